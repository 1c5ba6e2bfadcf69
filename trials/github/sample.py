"""The trial's pull request: its file, its review, and what the scripted agent does about it."""

from address_review_comments_mock.world import edit

PATH = "trial.txt"
BASE = "removed\nkept\n"
HEAD = "first\nsecond\nthird\nfourth\nfifth\nsixth\nkept\n"
ANSWERED = "First\nadded\nsecond\nThird\nFourth\nfifth\nsixth\nkept\n"

TITLE, DESCRIPTION = "A trial of address-review-comments", "It closes itself."
NEW_TITLE, NEW_DESCRIPTION = f"{TITLE}, answered", f"{DESCRIPTION}\n\n- The agent added this. ✓"

# Each is the input of addPullRequestReviewThread. GitHub's own editor ends lines with CRLF.
THREADS = {
    "fix": {"line": 1, "body": "Please capitalise this, and add a line below it."},
    "suggestion": {"startLine": 3, "line": 4, "body": "```suggestion\r\nThird\r\nFourth\r\n```"},
    "question": {"line": 6, "body": "Why is this line here?"},
    "removed": {"line": 1, "side": "LEFT", "body": "Was this removed on purpose?"},
    "file": {"subjectType": "FILE", "body": "Please mention this file in the description."},
}
COMMENT = "Please explain how this was tested."

FIX_MESSAGE = "Capitalise the first line"
# It holds what a server might be tempted to tidy.
AWKWARD_TEXT = 'Naïve “quotes”, 日本語, 🙂 & a\\b.  \nThat ended in spaces.\n\n```\n\t"x"\n```'
REPLIES = {
    "fix": "Capitalised.",
    "question": AWKWARD_TEXT,
    "removed": "Yes, on purpose.",
    "file": "The description has it now.",
}
COMMENT_REPLY = "By running this trial."
RESOLVED = ["fix", "suggestion", "removed", "file"]


def agent_script(thread_ids):
    more = {
        "fix": {"commit_message": FIX_MESSAGE},
        "question": {"recommended_action": "post"},
        "file": {"pull_request_title": NEW_TITLE, "pull_request_body": NEW_DESCRIPTION},
    }
    turns = {"*": [[{"propose": {"draft_reply": COMMENT_REPLY, "recommended_action": "post"}}]]}
    for name, reply in REPLIES.items():
        work = [edit(PATH, "first\n", "First\nadded\n")] if name == "fix" else []
        proposal = {"draft_reply": reply, **more.get(name, {})}
        turns[thread_ids[name]] = [[*work, {"propose": proposal}]]
    return {"threads": turns}

"""The text that goes to GitHub. The checkpoint and the publisher both get it from here."""

from dataclasses import dataclass, replace

from address_review_comments.footer import add_footer, strip_footer
from address_review_comments.git.commits import own_subject, with_trailers
from address_review_comments.model.record import Description, Draft, FollowUp
from address_review_comments.model.review import PullRequest, ReviewThread
from address_review_comments.model.run import Run
from address_review_comments.text import one_line
from address_review_comments.triage.answers import answer_body, follow_up_body
from address_review_comments.triage.titles import one_line_of

MAX_CHARACTERS = 65_536
MAX_TITLE_CHARACTERS = 256


@dataclass(frozen=True)
class FullReply:
    # Without the added lines and the footer. Empty when there is nothing to post.
    text: str
    agent: str | None
    login: str
    names_commit: bool
    # With its finished body.
    issue: FollowUp | None

    def body(self, commit: str = "<commit>", issue: str = "<issue>") -> str:
        """Slots are filled by position, so the same characters in the text stay as they are."""
        if not self.text:
            return ""
        paragraphs = [self.text]
        if self.names_commit:
            paragraphs.append(f"Fixed in {commit}.")
        if self.issue:
            paragraphs.append(f"Tracked in {issue}.")
        return add_footer("\n\n".join(paragraphs), self.agent, self.login)

    def excess(self) -> str | None:
        """What GitHub would refuse as too long."""
        sizes = {"The reply, with its footer,": (len(self.body("0" * 40, "#" * 9)), MAX_CHARACTERS)}
        if self.issue:
            sizes["The issue's body"] = len(self.issue.body), MAX_CHARACTERS
            sizes["The issue's title"] = len(self.issue.title), MAX_TITLE_CHARACTERS
        for what, (size, limit) in sizes.items():
            if size > limit:
                return f"{what} has {size:,} characters, and GitHub takes {limit:,}."
        return None


def reply_for(run: Run, item: ReviewThread, draft: Draft, *, names_commit: bool) -> FullReply:
    text, issue, agent = draft.proposal.reply, draft.proposal.follow_up, draft.agent
    if run.is_users_to_write(item):
        agent = None
    if not item.takes_reply:
        text = ""
    elif text and item.kind != "thread":
        text = answer_body(item, text)
    if issue:
        body = follow_up_body(item, issue.body, run.pull_request)
        issue = replace(issue, body=add_footer(body, agent, run.login))
    return FullReply(text, agent, run.login, names_commit, issue if text else None)


def description_of(pull: PullRequest) -> Description:
    """As it is compared and edited. GitHub's own editor stores CRLF."""
    return Description(pull.title.strip(), pull.body.replace("\r\n", "\n").strip())


def tidy(text: str) -> str:
    """Done once, before anyone sees the text, so that nothing needs to change it later."""
    sendable = text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\0", "")
    return strip_footer(sendable).lstrip("\n").rstrip()


def default_commit_message(run: Run, item: ReviewThread) -> str:
    pull = run.pull_request
    if item.kind == "update" and run.options.update == "merge":
        # As git words it, which is what commit-message linters let pass.
        return one_line(f"Merge branch '{pull.base_branch}' into {pull.head_branch}")
    if item.kind == "update":
        return own_subject(run.style, f"Resolve conflicts with {one_line(pull.base_branch)}")
    if item.kind == "task":
        return own_subject(run.style, one_line_of(item, 72))
    if item.kind == "check":
        return own_subject(run.style, f"Fix the failing check {one_line(item.reviewer)}")
    return own_subject(run.style, f"Address review comment on {one_line(item.location)}")


def commit_message(run: Run, draft: Draft) -> str:
    """The draft's message as it is committed, with the sign-off if one is needed."""
    return with_trailers(draft.proposal.commit_message, [run.style.sign_off])

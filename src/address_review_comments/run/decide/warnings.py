"""Things in a thread or a draft that the user should know of before deciding."""

import re
from collections.abc import Mapping

from address_review_comments.git.diff import FileDiff
from address_review_comments.model.record import Proposal
from address_review_comments.model.review import ReviewThread
from address_review_comments.text import UNSEEN, one_line

_SECRETS = {
    "a GitHub token": r"\b(gh[pousr]_[A-Za-z0-9]{20}|github_pat_\w{20})",
    "a private key": r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY",
    "an AWS key": r"\b(AKIA|ASIA)[0-9A-Z]{16}\b",
    "an API key": r"\b(sk-[\w-]{20}|[sr]k_live_\w{16}|AIza[\w-]{30}"
    r"|xox[abprs]-[\w-]{10}|npm_\w{30})",
    "a JSON web token": r"(?<![\w-])eyJ[\w-]{10,}+\.eyJ[\w-]{10}",
    "a password in a URL": r"://[^/\s:@]{1,80}:[^/\s:@]{4,200}@",
    "a password or key": r"(?i)(password|secret|token|api_?key)\w{0,20}[\"']? ?[=:] ?[\"']?"
    r"(?=[\w/+-]{0,40}\d)[\w/+-]{16}",
}
_HIDDEN = {
    "an HTML comment": r"<!--|<\?",
    "a link definition": r"(?m)^ {0,3}\[[^\]\n]{1,200}\]:\s",
    "an image's description": r"!\[[^\]\n]{40,2000}+\]|\b(alt|title)=[\"'][^\"'\n]{40}",
    "a folded section": r"(?i)<details",
}
_CODE = re.compile(r"^(`{3,}+)(?:.|\n)*?(?:^\1|\Z)|`[^`\n]++`", re.MULTILINE)


def about_thread(thread: ReviewThread) -> list[str]:
    cautions = []
    if outsiders := {c.author for c in thread.comments if not c.author_is_trusted}:
        names = ", ".join(sorted(map(one_line, outsiders)))
        cautions.append(f"Not a member or collaborator of this repository: {names}.")
    hidden = dict.fromkeys(
        kind
        for comment in thread.comments
        for kind in _hidden_in(comment.body)
        # Bots fold their evidence as a matter of course.
        if not (comment.author_is_bot and kind == "a folded section")
    )
    if hidden:
        cautions.append(f"The agent reads text here that GitHub hides: {', '.join(hidden)}.")
    return cautions


def texts_of(proposal: Proposal) -> dict[str, str]:
    """What a proposal would post, by what the user knows it as."""
    texts = {"The reply": proposal.reply}
    if issue := proposal.follow_up:
        texts["The issue"] = f"{issue.title}\n{issue.body}"
    if edit := proposal.description:
        kept = set(edit.old.body.split("\n"))
        added = (line for line in edit.new.body.split("\n") if line not in kept)
        texts["The description"] = "\n".join([edit.new.title, *added])
    return texts


def texts_of_change(files: list[FileDiff], message: str) -> dict[str, str]:
    """What a commit would publish."""
    added = [line.text for file in files for line in file.lines if line.kind == "added"]
    added += [file.patch.decode(errors="replace") for file in files if file.is_binary]
    added += [file.path for file in files]
    return {"The change": "\n".join(added), "The commit message": message} if files else {}


def about_conflict_markers(files: list[FileDiff]) -> list[str]:
    """They are left by a merge that the agent did not finish."""
    return [
        f"The change adds conflict markers to {one_line(file.path)}."
        for file in files
        if any(line.kind == "added" and line.text.startswith("<<<<<<< ") for line in file.lines)
    ]


def about_hidden_text(texts: Mapping[str, str]) -> list[str]:
    return [
        f"{what} has text that GitHub will hide: {', '.join(hidden)}."
        for what, text in texts.items()
        if (hidden := _hidden_in(text))
    ]


def about_secrets(texts: Mapping[str, str]) -> list[str]:
    found = []
    for what, text in texts.items():
        if kind := next((kind for kind, shape in _SECRETS.items() if re.search(shape, text)), None):
            found.append(f"{what} holds what looks like a secret: {kind}.")
    return found


def about_token(texts: Mapping[str, str], token: str) -> str | None:
    """Why these texts can never go out."""
    for what, text in texts.items():
        # A very short token could be part of any word by chance.
        if token and token in (text if len(token) >= 8 else re.findall(r"[\w-]+", text)):
            return f"{what} holds your GitHub token, so it cannot go out. Have that taken out."
    return None


def _hidden_in(text: str) -> list[str]:
    text = text.replace("\r\n", "\n")
    prose = _CODE.sub("", text)
    kinds = [kind for kind, shape in _HIDDEN.items() if re.search(shape, prose)]
    return [*kinds, "invisible characters"] if UNSEEN.search(text) else kinds

"""What the trial makes in the scratch repository, and taking it away again.

The pull request's base and head are both new branches, with no history in common with the
repository's own. So none of its files is fetched, and nothing can be merged into its branches.
"""

import secrets
import time
from pathlib import Path

from address_review_comments.errors import Problem, as_problem
from address_review_comments.git.runner import Git
from address_review_comments.github.documents import load_document
from address_review_comments.github.fetch import fetch_review
from address_review_comments.github.writes import Writes
from trials.github import sample

DOCUMENTS = Path(__file__).with_name("trial.graphql")
# They would point git at another repository than the trial's clone.
GIT_PLACES = frozenset({"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"})


class Scratch:
    """`wait` runs a coroutine of the product's GitHub client to its end."""

    def __init__(self, repository, github, wait, folder, pace):
        self.repository, self.github, self.wait, self.folder = repository, github, wait, folder
        self._pace = pace
        self.name = f"addrev-trial-{secrets.token_hex(4)}"
        self.base, self.head = f"{self.name}-base", f"{self.name}-head"
        self.git = Git(folder / "clone", unset=GIT_PLACES)
        self.thread_ids = {}
        self.may_have_issue, self.issue_ids = False, set()
        self.deleted_thread_id = None

    def look(self):
        """Raise a Problem if the trial cannot run here. It writes nothing to GitHub."""
        self.facts = self._facts()
        self.git.root.mkdir()
        self.git.run("init", f"--initial-branch={self.base}")
        url = f"https://{self.repository.host}/{self.repository.full_name}.git"
        self.git.run("remote", "add", "origin", url)
        if not (listed := self.git.attempt("ls-remote", "origin", "HEAD")).ok:
            raise Problem(
                f"git cannot read {url}: {listed.messages}",
                "It must be able to push there without asking. `gh auth setup-git` arranges that.",
            )
        if not listed.text:
            raise Problem(
                f"{self.repository.full_name} is empty, so a branch of the trial's would become "
                "its default branch.",
                "Add a README to it first.",
            )
        self.default_tip = listed.text.split()[0]

    def open_pull_request(self):
        # Nobody is there to answer a hook or a prompt for a passphrase.
        settings = {
            "user.name": "Trial",
            "user.email": "trial@example.com",
            "commit.gpgSign": "false",
            "core.hooksPath": str(self.git.root / ".git" / "hooks"),
        }
        for key, value in settings.items():
            self.git.run("config", key, value)
        self._commit(sample.BASE, "Start the trial")
        self.git.run("switch", "--create", self.head)
        self._commit(sample.HEAD, "Write six lines")
        self.reviewed = self.git.commit_id("HEAD")
        self.git.run("push", "--set-upstream", "origin", *(f"{ref}:{ref}" for ref in self._refs))
        fields = {"title": sample.TITLE, "body": sample.DESCRIPTION}
        fields |= {"baseRefName": self.base, "headRefName": self.head}
        made = self.mutate("OpenPullRequest", input=fields | {"repositoryId": self.facts["id"]})
        self.pull = made["pullRequest"]
        # Of a run, `Writes` reads only the repository, the login and the pull request.
        self.writes = Writes(self.github, self.read())

    def add_thread(self, review_id, fields):
        where = {"pullRequestReviewId": review_id, "path": sample.PATH}
        if thread := self.mutate("AddThread", input=fields | where)["thread"]:
            return thread["id"]
        raise Problem(f"GitHub made no thread for {fields}.", "Please report this.")

    def read(self):
        return self.wait(fetch_review(self.github, self.repository, self.pull["number"]))

    def threads(self, review=None):
        """The sample's threads as the product reads them, by name."""
        found = {thread.id: thread for thread in (review or self.read()).threads}
        return {name: found[key] for name, key in self.thread_ids.items() if key in found}

    def write(self, send, *arguments):
        time.sleep(self._pace.between_writes)
        return self.wait(send(*arguments))

    def failure_of(self, send, *arguments):
        try:
            self.write(send, *arguments)
        except Problem as problem:
            return problem
        return None

    def mutate(self, operation, **variables):
        data = self.write(self.github.mutate, load_document(DOCUMENTS, operation), variables)
        return next(iter(data.values()))

    def tip(self, ref):
        """Where a ref is on the remote, or None."""
        listed = self.git.run("ls-remote", "origin", ref).text.splitlines()
        return {name: commit for commit, name in map(str.split, listed)}.get(ref)

    def clean_up(self, report):
        """Each step is tried whatever became of the others.

        They find things by name, because GitHub may have made one without saying so.
        """
        steps = {
            "The trial's pull request is closed": self._close_pull_request,
            "The trial's issue, if any, is closed": self._close_issue,
            f"The branches {self.base} and {self.head} are deleted": self._delete_branches,
            "The default branch is where it was": lambda: self.tip("HEAD") == self.default_tip,
        }
        for what, step in steps.items():
            try:
                report.check(what, True, step())
            except Exception as error:
                report.check(what, True, as_problem(error).cause)

    @property
    def _refs(self):
        return [f"refs/heads/{self.base}", f"refs/heads/{self.head}"]

    def _commit(self, text, message):
        (self.git.root / sample.PATH).write_text(text)
        self.git.run("add", "--force", sample.PATH)
        self.git.run("commit", "--message", message)

    def _facts(self):
        names = {"owner": self.repository.owner, "name": self.repository.name, "head": self.head}
        data = self.wait(self.github.query(load_document(DOCUMENTS, "Scratch"), names))
        return data["repository"]

    def _close_pull_request(self):
        still_open = self._facts()["pullRequests"]["nodes"]
        closed = [self.mutate("ClosePullRequest", id=pull["id"]) for pull in still_open]
        return all(each["pullRequest"]["state"] == "CLOSED" for each in closed)

    def _close_issue(self):
        if self.may_have_issue and not self.issue_ids:
            _, latest = self.wait(self.writes.latest_issues())
            self.issue_ids = {each.id for each in latest if self.name in each.body}
        return all(self.mutate("CloseIssue", id=key)["issue"] for key in self.issue_ids)

    def _delete_branches(self):
        if pushed := list(filter(self.tip, self._refs)):
            self.git.run("push", "origin", "--delete", *pushed)
        return not any(map(self.tip, self._refs))

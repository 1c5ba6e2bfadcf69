"""Each write to GitHub, one attempt at a time, and the reads that show whether it arrived.

The agent's side (tools/, hosts/ and run/) may not import this.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from address_review_comments.errors import Problem
from address_review_comments.github.client import GitHub
from address_review_comments.github.documents import QUERIES, load_document
from address_review_comments.github.failures import NoAnswer, NotFound
from address_review_comments.github.paging import read_all
from address_review_comments.github.shapes import Json, Node, Page, Shape
from address_review_comments.model.merge_offer import MergeOffer, Method
from address_review_comments.model.record import DescriptionEdit, FollowUp
from address_review_comments.model.run import ReviewReply, Run

# GitHub runs a request's mutations one after another, and gives up on it after ten seconds.
THREADS_PER_REQUEST = 10

_DOCUMENTS = QUERIES / "writes.graphql"


class Posted(Shape):
    """A comment or an issue of the user's on GitHub."""

    id: str
    url: str = ""
    body: str = ""
    # An issue's.
    number: int | None = None
    # PENDING if a pending review has swallowed it, where nobody else can see it.
    state: str = ""


class PostedReply(Posted):
    # None if no thread held it by the time that the threads were read.
    thread_id: str | None = None


class ReviewContents(Posted):
    """A review of the user's, pending or submitted, with every comment in it."""

    created_at: datetime
    comments: Page[PostedReply]


class _Thread(Node):
    comments: Page[Node]


class _Issues(Node):
    issues: Page[Posted]


@dataclass(frozen=True)
class Writes:
    github: GitHub
    run: Run

    async def latest_issues(self) -> tuple[str, list[Posted]]:
        """The repository's id, and the issues that the user has opened in it lately."""
        data = await self._about_repository("LatestIssues", login=self.run.login)
        found = _Issues.at(data, "repository")
        return found.id, found.issues.nodes

    async def pending_review_id(self) -> str | None:
        data = await self._about_repository("PendingReviewId", number=self.run.pull_request.number)
        pending = Page[Node].at(data, "repository", "pullRequest", "reviews").nodes
        return pending[0].id if pending else None

    async def review_contents(self, review_id: str) -> ReviewContents | None:
        """The review with every comment and the thread of each, or None if it was deleted."""

        async def read(cursor: str | None) -> ReviewContents:
            document = load_document(_DOCUMENTS, "ReviewContents")
            data = await self.github.query(document, {"id": review_id, "cursor": cursor})
            return ReviewContents.at(data, "node")

        async def read_comments(cursor: str | None) -> Page[PostedReply]:
            return (await read(cursor)).comments

        try:
            review = await read(None)
            comments = await read_all(read_comments, review.comments)
        except NotFound:
            return None
        threads = await self._threads_by_comment() if comments else {}
        placed = [one.model_copy(update={"thread_id": threads.get(one.id)}) for one in comments]
        return review.model_copy(update={"comments": Page[PostedReply](nodes=placed)})

    async def _threads_by_comment(self) -> dict[str, str]:
        """The id of each comment's thread. A comment has no field that names it."""

        async def read_threads(cursor: str | None) -> Page[_Thread]:
            number = self.run.pull_request.number
            data = await self._about_repository("CommentIds", number=number, cursor=cursor)
            return Page[_Thread].at(data, "repository", "pullRequest", "reviewThreads")

        async def read_comments(thread_id: str, cursor: str | None) -> Page[Node]:
            document = load_document(_DOCUMENTS, "MoreCommentIds")
            data = await self.github.query(document, {"id": thread_id, "cursor": cursor})
            return Page[Node].at(data, "node", "comments")

        return {
            comment.id: thread.id
            for thread in await read_all(read_threads)
            for comment in await read_all(partial(read_comments, thread.id), thread.comments)
        }

    async def label_id(self, name: str) -> str | None:
        label = Node.maybe_at(
            await self._about_repository("Label", label=name), "repository", "label"
        )
        return label.id if label else None

    async def create_issue(self, repository_id: str, issue: FollowUp, labels: list[str]) -> Posted:
        fields = {"title": issue.title, "body": issue.body, "labels": labels}
        data = await self._mutate("CreateIssue", repository=repository_id, **fields)
        return _posted(data, "createIssue", "issue")

    async def resolve_threads(self, thread_ids: Sequence[str]) -> dict[str, Problem | None]:
        """Resolve up to THREADS_PER_REQUEST threads in one request. None means that it worked."""
        calls = [{"thread": thread_id} for thread_id in thread_ids]
        outcomes = await self.github.mutate_each(load_document(_DOCUMENTS, "Resolve"), calls)
        return dict(zip(thread_ids, outcomes, strict=True))

    async def unresolve(self, thread_id: str) -> None:
        await self._mutate("Unresolve", thread=thread_id)

    async def start_review(self, body: str) -> Posted:
        pull = self.run.pull_request.id
        data = await self._mutate("StartReview", pullRequest=pull, body=body or None)
        return _posted(data, "addPullRequestReview", "pullRequestReview")

    async def reply_in_review(self, review_id: str, reply: ReviewReply) -> Posted:
        where = {"review": review_id, "thread": reply.item_id}
        data = await self._mutate("ReplyInReview", **where, body=reply.body)
        return _posted(data, "addPullRequestReviewThreadReply", "comment")

    async def submit_review(self, review_id: str) -> None:
        await self._mutate("SubmitReview", review=review_id)

    async def delete_review(self, review_id: str) -> None:
        await self._mutate("DeleteReview", review=review_id)

    async def request_each_review(self, people: Mapping[str, str]) -> dict[str, Problem | None]:
        """Ask each person, given as login and node id, in one request. None means that it worked.

        Each has a mutation of their own, since one who is no collaborator fails all of theirs.
        """
        calls = [
            {"pullRequest": self.run.pull_request.id, "users": [key]} for key in people.values()
        ]
        outcomes = await self.github.mutate_each(load_document(_DOCUMENTS, "RequestReviews"), calls)
        return dict(zip(people, outcomes, strict=True))

    async def set_description(self, edit: DescriptionEdit) -> None:
        """Set the title, the body or both. What the edit leaves as it is, is not sent."""
        await self._mutate("SetDescription", pullRequest=self.run.pull_request.id, **edit.changed)

    async def merge(self, offer: MergeOffer, method: Method | None) -> None:
        """Merge, enable auto-merge or join the queue. GitHub refuses if the head has moved."""
        operation = {"now": "Merge", "auto": "AutoMerge", "queue": "Enqueue"}[offer.way]
        how = {"method": method.upper()} if method else {}
        await self._mutate(operation, pullRequest=self.run.pull_request.id, head=offer.head, **how)

    async def rerun_failed_jobs(self, workflow_run: int) -> None:
        """Run all of them again, since GitHub refuses a second request while one job runs."""
        repository = self.run.repository.full_name
        await self.github.post(f"repos/{repository}/actions/runs/{workflow_run}/rerun-failed-jobs")

    async def _mutate(self, operation: str, **variables: object) -> Json:
        return await self.github.mutate(load_document(_DOCUMENTS, operation), variables)

    async def _about_repository(self, operation: str, **variables: object) -> Json:
        names: Json = {"owner": self.run.repository.owner, "name": self.run.repository.name}
        return await self.github.query(load_document(_DOCUMENTS, operation), names | variables)


def is_same_text(sent: str, stored: str) -> bool:
    """Whether GitHub has stored what was sent. It may change line ends, and trims the text."""
    return sent.replace("\r\n", "\n").strip() == stored.replace("\r\n", "\n").strip()


def _posted(data: Json, *path: str) -> Posted:
    try:
        return Posted.at(data, *path)
    except Problem:
        raise NoAnswer(
            "GitHub did not say what it made.", "Look before sending it again."
        ) from None

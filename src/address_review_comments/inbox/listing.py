"""The list as GitHub has it. A look is one request, and more only for what has changed."""

from address_review_comments.blocking import in_thread
from address_review_comments.github.client import GitHub
from address_review_comments.github.mine import OwnPullRequest, open_pull_requests
from address_review_comments.github.paging import together
from address_review_comments.journal.inbox import load_list, save_list
from address_review_comments.model.base import Model
from address_review_comments.model.merging import CiState, MergeFacts
from address_review_comments.model.review import Repository
from address_review_comments.model.run import run_key
from address_review_comments.reports.reading import Refused, read_work
from address_review_comments.settings import Settings

# GitHub charges for a whole page, however few are on it. This many cost one point.
_PAGE_SIZE = 20


class Entry(Model):
    repository: Repository
    number: int
    title: str
    url: str
    facts: MergeFacts
    ci: CiState
    # A hash that changes whenever anybody writes, pushes or resolves.
    activity: str
    # The ids of the items that wait for the user.
    waiting: list[str] = []
    unresolved: int = 0
    # Why the review could not be read.
    problem: str | None = None

    @property
    def key(self) -> str:
        return run_key(self.repository, self.number)

    @property
    def name(self) -> str:
        return f"{self.repository.full_name}#{self.number}"


class _Stored(Model):
    entries: list[Entry]


class PullListing:
    def __init__(self, host: str, only: str | None, settings: Settings) -> None:
        """`only` is OWNER/NAME in lower case. This reads the journal, so call it from a thread."""
        self.host = host
        self._scope, self._only, self._settings = f"{host}/{only or ''}", only, settings
        stored = load_list(_Stored, self._scope)
        # The most recently updated first.
        self.entries = stored.entries if stored else []
        # Why some are missing, if any are.
        self.missing: str | None = None
        self._pulls: list[OwnPullRequest] = []

    async def read(self, github: GitHub, *, afresh: bool) -> None:
        """Update the entries. `afresh` also rereads reviews and checks that look unchanged."""
        known = {} if afresh else {entry.url: entry for entry in self.entries}
        pulls, self.missing = await open_pull_requests(
            github, _PAGE_SIZE, only=self._only, earlier=() if afresh else self._pulls
        )
        entries = await together(
            *(self._entry(github, pull, known.get(pull.overview.url)) for pull in pulls)
        )
        if entries != self.entries:
            await in_thread(save_list, self._scope, _Stored(entries=entries))
        self.entries, self._pulls = entries, pulls

    async def _entry(self, github: GitHub, pull: OwnPullRequest, known: Entry | None) -> Entry:
        entry = Entry(
            **pull.overview.model_dump(include={"number", "title", "url"}),
            repository=pull.repository,
            facts=pull.overview.facts,
            ci=pull.ci,
            activity=pull.activity,
        )
        if known and known.activity == entry.activity:
            return entry.but(**known.model_dump(include={"waiting", "unresolved", "problem"}))
        reading = await read_work(github, entry.repository, entry.number, self._settings)
        if isinstance(reading, Refused):
            return entry.but(problem=str(reading.problem))
        return entry.but(
            waiting=[item.id for item in reading.waiting],
            unresolved=sum(not thread.is_resolved for thread in reading.review.threads),
        )

    def forget(self, key: str) -> None:
        """Have this pull request's review read again, since a skip leaves no sign on GitHub."""
        self.entries = [e.but(activity="") if e.key == key else e for e in self.entries]

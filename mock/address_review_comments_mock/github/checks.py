"""Checks on a pull request's head, and the logs of GitHub Actions."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from address_review_comments_mock.github.exchange import Refusal, Request, Response, json_response
from address_review_comments_mock.github.queries import Json
from address_review_comments_mock.github.resolving import connection, resolves
from address_review_comments_mock.github.rest import not_found, route
from address_review_comments_mock.github.state import Node, PullRequest, Write, timestamp


@dataclass(eq=False, repr=False, kw_only=True)
class CheckRun(Node):
    prefix = "CR"
    pull_request: PullRequest
    name: str
    # None while it runs.
    conclusion: str | None
    # None for an app other than GitHub Actions.
    workflow: str | None = "CI"
    event: str = "pull_request"
    title: str | None = None
    # Each step's name and conclusion.
    steps: dict[str, str] = field(default_factory=dict)
    annotations: list[Json] = field(default_factory=list)
    # None once it has expired.
    log: str | None = None
    started_at: str | None = field(default_factory=timestamp)
    # True plays a fine-grained token, which gets null and an error in its place.
    is_forbidden: bool = False
    # How it ends when it is run again. None: as it did before.
    reruns_as: str | None = None
    # Set by `finish_later`.
    reads_left: int = 0
    outcome: dict[str, Any] = field(default_factory=dict)

    @property
    def status(self) -> str:
        return "COMPLETED" if self.conclusion else "IN_PROGRESS" if self.started_at else "QUEUED"

    @property
    def details_url(self) -> str:
        if self.workflow is None:
            return f"https://ci.example.com/builds/{self.database_id}"
        run = self.pull_request.database_id
        return f"{self.pull_request.repository.url}/actions/runs/{run}/job/{self.database_id}"

    @property
    def check_suite(self) -> Json:
        run = {"event": self.event, "workflow": {"name": self.workflow}}
        return {"workflow_run": run if self.workflow else None}


@dataclass(eq=False, repr=False, kw_only=True)
class StatusContext(Node):
    prefix = "SC"
    context: str
    state: str
    description: str | None = None
    target_url: str | None = None
    created_at: str = field(default_factory=timestamp)


def add_check(
    pull: PullRequest, name: str, conclusion: str | None, *, on_base: bool = False, **fields: Any
) -> CheckRun:
    check = CheckRun(pull_request=pull, name=name, conclusion=conclusion, **fields)
    pull.repository.site.add(check, pull.base_checks if on_base else pull.checks)
    return check


def finish_later(check: CheckRun, conclusion: str, *, after_reads: int = 1, **fields: Any) -> None:
    """It shows as running to that many readings of the checks, and as finished from then on."""
    check.conclusion, check.reads_left = None, after_reads
    check.outcome = {"conclusion": conclusion, **fields}


def add_status(pull: PullRequest, context: str, state: str, **fields: Any) -> None:
    pull.repository.site.add(StatusContext(context=context, state=state, **fields), pull.checks)


def annotate(
    check: CheckRun, message: str, path: str = ".github", line: int = 1, level: str = "FAILURE"
) -> None:
    """The runner files what has no place under `.github`."""
    where = {"path": path, "location": {"start": {"line": line}}}
    check.annotations.append({"annotation_level": level, "message": message, **where})


def actions_log(command: str, output: str, exit_code: int = 1) -> str:
    """The log of a job in which `command` failed, as the runner writes it."""
    lines = [
        *("Current runner version: '2.328.0'", "##[group]Run actions/checkout@v5", "with:"),
        *("  fetch-depth: 1", "##[endgroup]", "Syncing repository"),
        *(f"##[group]Run {command}", f"\x1b[36;1m{command}\x1b[0m", "shell: /usr/bin/bash -e {0}"),
        *("##[endgroup]", *output.split("\n")),
        f"##[error]Process completed with exit code {exit_code}.",
        *("Post job cleanup.", "[command]/usr/bin/git version", "Cleaning up orphan processes"),
    ]
    return "\ufeff" + "".join(f"2026-01-05T09:30:00.1234567Z {line}\n" for line in lines)


@resolves("PullRequest.commits")
def commits(parent: PullRequest, _: Request, **page: Any) -> Json:
    """Only the head, since that is the commit that checks run on."""
    rollup = {"checks": parent.checks} if parent.checks else None
    commit = {"oid": parent.head_ref_oid, "status_check_rollup": rollup}
    return connection([{"id": f"PURC_{parent.database_id}", "commit": commit}], **page)


@resolves("StatusCheckRollup.contexts")
def contexts(parent: Json, _: Request, **page: Any) -> Json:
    found = connection(parent["checks"], **page)
    for check in found["nodes"]:
        if isinstance(check, CheckRun) and check.outcome:
            check.reads_left -= 1
            if check.reads_left < 0:
                vars(check).update(check.outcome, outcome={})
    refusal = Refusal("FORBIDDEN", "Resource not accessible by personal access token")
    nodes = [refusal if getattr(one, "is_forbidden", False) else one for one in found["nodes"]]
    runs = [one for one in parent["checks"] if isinstance(one, CheckRun)]
    run_counts = _counts(run.conclusion or run.status for run in runs)
    statuses = (one.state for one in parent["checks"] if isinstance(one, StatusContext))
    return found | {
        "nodes": nodes,
        "check_run_counts_by_state": refusal
        if any(run.is_forbidden for run in runs)
        else run_counts,
        "status_context_counts_by_state": _counts(statuses),
    }


def _counts(states: Iterable[str]) -> list[Json]:
    return [{"state": state, "count": count} for state, count in Counter(states).items()]


@resolves("CheckRun.steps")
def steps(parent: CheckRun, _: Request, **page: Any) -> Json:
    return connection(({"name": n, "conclusion": c} for n, c in parent.steps.items()), **page)


@resolves("CheckRun.annotations")
def annotations(parent: CheckRun, _: Request, **page: Any) -> Json:
    return connection(parent.annotations, **page)


@resolves("CheckRun.databaseId")
def database_id(*_: object) -> None:
    """GitHub sends ids past 2^31 as an Int, which graphql-core will not; `detailsUrl` has it."""


@route("GET", r"/repos/[^/]+/[^/]+/actions/jobs/(\d+)/logs")
def job_log(request: Request, job: str) -> Response:
    check = _find_job(request, job)
    if check is None:
        return not_found()
    if check.conclusion and check.log is None:
        return Response(410, b'{"message": "Gone"}')
    # The same server under another name, as the blob store is another host.
    store = request.origin.replace("127.0.0.1", "localhost")
    return Response(302, headers={"Location": f"{store}/blobs/{job}"})


@route("POST", r"/repos/[^/]+/[^/]+/actions/runs/(\d+)/rerun-failed-jobs")
def rerun_failed_jobs(request: Request, run: str) -> Response:
    """All the jobs of a pull request are one workflow run here, which has that one's id."""
    pulls = (pull for one in request.site.repositories for pull in one.pull_requests)
    if (pull := next((one for one in pulls if one.database_id == int(run)), None)) is None:
        return not_found()
    jobs = {one.name: one for one in pull.checks if isinstance(one, CheckRun) and one.workflow}
    failed = [job for job in jobs.values() if job.conclusion not in ("SUCCESS", "SKIPPED")]
    if request.site.is_read_only or pull.repository.viewer_permission in ("READ", "TRIAGE"):
        return json_response({"message": "Must have admin rights to Repository."}, 403)
    if any(job.conclusion is None for job in failed):
        return json_response({"message": "This workflow is already running"}, 403)
    if not failed:
        return json_response({"message": "This workflow run cannot be retried"}, 403)
    for job in failed:
        again = add_check(pull, job.name, None, workflow=job.workflow, log=job.log, steps=job.steps)
        finish_later(again, job.reruns_as or str(job.conclusion))
    request.site.writes.append(Write("rerun-failed-jobs", pull.id))
    return json_response({}, 201)


@route("GET", r"/blobs/(\d+)", needs_token=False)
def blob(request: Request, job: str) -> Response:
    if "authorization" in request.headers:
        return Response(403, b"<Error><Code>AuthenticationFailed</Code></Error>")
    check = _find_job(request, job)
    if check is None or check.log is None or check.conclusion is None:
        return Response(404, b"<Error><Code>BlobNotFound</Code></Error>")
    return Response(body=check.log.encode(), headers={"Content-Type": "text/plain"})


def _find_job(request: Request, job: str) -> CheckRun | None:
    checks = (node for node in request.site.nodes.values() if isinstance(node, CheckRun))
    return next((one for one in checks if one.workflow and one.database_id == int(job)), None)

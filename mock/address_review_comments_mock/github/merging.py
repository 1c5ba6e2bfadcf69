"""Whether a pull request can be merged, the ways to merge it, and editing its description."""

from typing import Any

from address_review_comments_mock.github import branch
from address_review_comments_mock.github.checks import CheckRun, StatusContext
from address_review_comments_mock.github.exchange import Refusal, Request
from address_review_comments_mock.github.mutations import check_body, find, payload
from address_review_comments_mock.github.queries import Json
from address_review_comments_mock.github.resolving import connection, resolves
from address_review_comments_mock.github.state import (
    PullRequest,
    Repository,
    Rules,
    Write,
    timestamp,
)

_PASSED = ("SUCCESS", "SKIPPED", "NEUTRAL")
_MERGES = ("CLEAN", "UNSTABLE")


def rules_for(pull: PullRequest) -> Rules:
    repository = pull.repository
    return repository.rules if pull.base_ref_name == repository.default_branch else Rules()


def merge_if_due(pull: PullRequest) -> None:
    """What auto-merge does. A queue only takes it in: `branch.merge` plays the queue's part."""
    is_on = pull.state == "OPEN" and pull.has_auto_merge and not pull.is_draft
    if is_on and pull.auto_merge_method and _state(pull) in _MERGES:
        if rules_for(pull).has_queue:
            pull.has_auto_merge, pull.is_in_merge_queue = False, True
        else:
            branch.merge(pull, pull.auto_merge_method)


@resolves("PullRequest.mergeable")
def mergeable(parent: PullRequest, request: Request) -> str:
    """The first request about a head and base only starts the work."""
    first_asker, conflicts = _test_merge(parent, request)
    if first_asker is request or parent.state != "OPEN":
        return "UNKNOWN"
    return "CONFLICTING" if conflicts else "MERGEABLE"


@resolves("PullRequest.mergeStateStatus")
def merge_state_status(parent: PullRequest, request: Request) -> str:
    """GitHub no longer gives the state DRAFT, so a draft can be CLEAN."""
    return "UNKNOWN" if mergeable(parent, request) == "UNKNOWN" else _state(parent)


@resolves("PullRequest.reviewDecision")
def review_decision(parent: PullRequest, _: Request | None = None) -> str | None:
    if parent.review_decision or not (needed := rules_for(parent).approvals):
        return parent.review_decision
    opinions = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
    latest = [*{one.author: one.state for one in parent.reviews if one.state in opinions}.values()]
    if "CHANGES_REQUESTED" in latest:
        return "CHANGES_REQUESTED"
    return "APPROVED" if latest.count("APPROVED") >= needed else "REVIEW_REQUIRED"


@resolves("PullRequest.baseRef")
def base_ref(parent: PullRequest, _: Request) -> Json:
    rollup = {"checks": parent.base_checks} if parent.base_checks else None
    tip = {"oid": parent.base_tip or parent.base_ref_oid, "status_check_rollup": rollup}
    target = {"__typename": "Commit", **tip}
    return {"name": parent.base_ref_name, "target": target, "rules": rules_for(parent)}


@resolves("Ref.rules")
def ref_rules(parent: Json, _: Request, **page: Any) -> Json:
    rules: Rules = parent.get("rules") or Rules()
    allowed = {"__typename": "PullRequestParameters", "allowed_merge_methods": rules.methods}
    listed: list[Json] = [{"type": "PULL_REQUEST", "parameters": allowed}] * bool(rules.methods)
    listed += [{"type": "REQUIRED_LINEAR_HISTORY"}] * rules.linear_history
    return connection(listed, **page)


@resolves("PullRequest.isMergeQueueEnabled")
def has_queue(parent: PullRequest, _: Request) -> bool:
    return rules_for(parent).has_queue


@resolves("PullRequest.viewerCanEnableAutoMerge")
def can_enable_auto_merge(parent: PullRequest, _: Request) -> bool:
    is_allowed = parent.repository.auto_merge_allowed or rules_for(parent).has_queue
    is_waiting = _state(parent) not in _MERGES and not (parent.is_draft or parent.has_auto_merge)
    return is_allowed and is_waiting and _may_write(parent.repository)


for _field, _method in (
    ("mergeCommit", "MERGE"),
    ("squashMerge", "SQUASH"),
    ("rebaseMerge", "REBASE"),
):
    resolves(f"Repository.{_field}Allowed")(
        lambda parent, _, method=_method: method in parent.merge_methods
    )


@resolves("Repository.viewerDefaultMergeMethod")
def default_method(parent: Repository, _: Request) -> str:
    return parent.merge_methods[0]


@resolves("Mutation.mergePullRequest")
def merge(_: None, request: Request, input: Json) -> Json:
    pull, method = _to_merge(request, input), input["mergeMethod"]
    rules, state = rules_for(pull), _state(pull)
    _refuse(state == "DIRTY", "Pull Request is not mergeable")
    is_ruled_out = method not in (rules.methods or [method])
    is_ruled_out |= rules.linear_history and method == "MERGE"
    if pull.repository.viewer_permission != "ADMIN":
        breaks_rule = state not in _MERGES or rules.has_queue or is_ruled_out
        _refuse(breaks_rule, "Repository rule violations found")
    branch.merge(pull, method)
    request.site.writes.append(Write("mergePullRequest", pull.id, pull.head_ref_oid))
    return payload(input, pull_request=pull)


@resolves("Mutation.enablePullRequestAutoMerge")
def enable_auto_merge(_: None, request: Request, input: Json) -> Json:
    pull = _to_merge(request, input)
    if not rules_for(pull).has_queue:
        is_allowed, state = pull.repository.auto_merge_allowed, _state(pull)
        _refuse(not is_allowed, "Pull request Auto merge is not allowed for this repository")
        _refuse(state in _MERGES, f"Pull request Pull request is in {state.lower()} status")
    pull.has_auto_merge, pull.auto_merge_method = True, input["mergeMethod"]
    request.site.writes.append(Write("enablePullRequestAutoMerge", pull.id, pull.head_ref_oid))
    return payload(input, pull_request=pull)


@resolves("Mutation.enqueuePullRequest")
def enqueue(_: None, request: Request, input: Json) -> Json:
    pull = _to_merge(request, input)
    _refuse(not rules_for(pull).has_queue, "Merge queue is not enabled for this branch")
    _refuse(pull.is_in_merge_queue, "Pull request is already in the queue")
    _refuse(_state(pull) not in _MERGES, "Pull request is not mergeable")
    pull.is_in_merge_queue = True
    request.site.writes.append(Write("enqueuePullRequest", pull.id, pull.head_ref_oid))
    return payload(input, merge_queue_entry={"id": f"MQE_{pull.database_id}"})


@resolves("Mutation.updatePullRequest")
def update(_: None, request: Request, input: Json) -> Json:
    pull = find(request, input["pullRequestId"], PullRequest)
    if pull.author != request.site.viewer:
        _require_write_access(pull.repository, "UpdatePullRequest")
    title, body = input.get("title", pull.title), input.get("body", pull.body)
    _refuse(not title.strip(), "Title can't be blank")
    if body:
        check_body(body)
    pull.title, pull.body, pull.updated_at = title, body, timestamp()
    request.site.writes.append(Write("updatePullRequest", pull.id, body))
    return payload(input, pull_request=pull)


def _to_merge(request: Request, input: Json) -> PullRequest:
    """The pull request, if nothing is wrong that every way of merging refuses."""
    pull = find(request, input["pullRequestId"], PullRequest)
    _require_write_access(pull.repository, "MergePullRequest")
    _refuse(pull.state != "OPEN", "Pull Request is not mergeable")
    _refuse(pull.is_draft, "Pull Request is still a draft")
    in_stack = "This pull request is part of a stack and must be merged using the asynchronous"
    _refuse(pull.stack is not None, f"{in_stack} merge REST API.")
    has_moved = input.get("expectedHeadOid") not in (None, pull.head_ref_oid)
    _refuse(has_moved, "Head branch was modified. Review and try the merge again.")
    is_known = input.get("mergeMethod") in (None, *pull.repository.merge_methods)
    _refuse(not (is_known or rules_for(pull).has_queue), "This merge method is not allowed.")
    return pull


def _test_merge(pull: PullRequest, asker: Request | None) -> tuple[object, bool]:
    """Without a remote there is nothing to work out."""
    if not (pull.remote and pull.base_tip):
        return None, False
    if (key := (pull.base_tip, pull.head_ref_oid)) not in pull.test_merges:
        pull.test_merges[key] = asker, branch.merged_tree(pull.remote, *key) is None
    return pull.test_merges[key]


def _state(pull: PullRequest) -> str:
    rules = rules_for(pull)
    if _test_merge(pull, None)[1]:
        return "DIRTY"
    if rules.up_to_date and pull.remote:
        lacking = f"{pull.head_ref_oid}..{pull.base_tip}"
        if branch.run_git(pull.remote, "rev-list", "-1", lacking):
            return "BEHIND"
    results = {one.name: one.conclusion for one in pull.checks if isinstance(one, CheckRun)}
    results |= {one.context: one.state for one in pull.checks if isinstance(one, StatusContext)}
    if (
        review_decision(pull) not in (None, "APPROVED")
        or any(results.get(name) not in _PASSED for name in rules.checks)
        or (rules.resolved_threads and not all(thread.is_resolved for thread in pull.threads))
    ):
        return "BLOCKED"
    return "CLEAN" if all(result in _PASSED for result in results.values()) else "UNSTABLE"


def _may_write(repository: Repository) -> bool:
    return repository.viewer_permission not in ("READ", "TRIAGE")


def _require_write_access(repository: Repository, mutation: str) -> None:
    if not _may_write(repository):
        who = repository.site.viewer
        message = f"{who} does not have the correct permissions to execute `{mutation}`"
        raise Refusal("FORBIDDEN", message)


def _refuse(is_refused: bool, message: str) -> None:
    if is_refused:
        raise Refusal("UNPROCESSABLE", message)

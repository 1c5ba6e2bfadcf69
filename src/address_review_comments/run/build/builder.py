"""Making the real commits behind the screen. No record depends on them until they are pushed."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial

from address_review_comments.blocking import in_thread
from address_review_comments.errors import Problem
from address_review_comments.git.checkout import require_checked_out
from address_review_comments.git.commits import commit_tree
from address_review_comments.git.diff import diff_to_show
from address_review_comments.git.history import GitCommit, fixup_subject, read_commits
from address_review_comments.git.hooks import HookWatch
from address_review_comments.git.trees import tree_of
from address_review_comments.git.updating import rebase
from address_review_comments.guard.standalone import for_commit_hooks
from address_review_comments.model.record import CheckResult
from address_review_comments.run.build.outgoing import Build, inputs_of, work_out
from address_review_comments.run.build.plan import Plan, Step
from address_review_comments.run.build.refusals import send_back
from address_review_comments.run.build.rewrites import with_rewrite
from address_review_comments.run.context import Context
from address_review_comments.run.decide.warnings import about_token
from address_review_comments.run.draft.check import check_tree
from address_review_comments.run.live import Live
from address_review_comments.workspace.workspace import Workspace


class Builder:
    def __init__(self, context: Context, live: Live, leases: ExitStack) -> None:
        self._context, self._store, self._live = context, context.store, live
        self._leases = leases
        self._workspace: Workspace | None = None
        self._lock = asyncio.Lock()
        # The commit that the workspace is on, if it is known to be clean.
        self._at: str | None = None
        # By parent and step, so that one more approval costs one more commit.
        self._made: dict[tuple[str, Step], GitCommit] = {}
        self._checks: dict[str, CheckResult] = {}
        # The latest plan of which every commit has been made, or which a hook has refused.
        self._tried: Plan | None = None

    async def work(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._keep_outgoing())
            while plan := await self._live.updates.until(self._to_build):
                await self._live.updates.run_until(
                    self._build(plan), partial(self._is_dropped, plan)
                )

    @asynccontextmanager
    async def workspace_at(self, commit: str) -> AsyncIterator[Workspace]:
        """The workspace that has the user's hooks and remotes. It stays on `commit`."""
        async with self._lock:
            if self._workspace is None:
                self._workspace = self._leases.enter_context(self._context.pool.lease())
            at, self._at = self._at, None
            if at != commit:
                await self._context.prepare(self._workspace, commit, for_build=True)
            yield self._workspace

    async def _keep_outgoing(self) -> None:
        context, store, live = self._context, self._store, self._live

        def is_outdated() -> bool:
            if live.sending:  # each of its steps would change the answer
                return False
            return not live.outgoing or live.outgoing.inputs != inputs_of(store.run, store.records)

        while await live.updates.until(is_outdated):
            run, records = await in_thread(store.snapshot)
            live.outgoing = await in_thread(work_out, context.git, run, records, context.token)

    def _is_due(self) -> bool:
        """One commit for all, and the check on the result, wait until the user may send."""
        return self._live.is_sending_wanted or not self._store.records.remaining

    def _to_build(self) -> Plan | None:
        live, options = self._live, self._store.run.options
        if (
            not (live.outgoing and live.outgoing.has_code and self._store.run.may_run)
            or live.sending
        ):
            return None
        plan = live.outgoing.plan
        if live.outgoing.inputs != inputs_of(self._store.run, self._store.records):
            return None
        if live.build and live.build.plan == plan:
            return None
        is_early = plan != self._tried and options.commits != "one" and not options.no_commit
        return plan if is_early or self._is_due() else None

    def _is_dropped(self, plan: Plan) -> bool:
        now = self._live.outgoing.plan if self._live.outgoing else plan
        return now != plan if plan == self._tried else not now.goes_on_from(plan)

    async def _build(self, plan: Plan) -> None:
        options, build = self._store.run.options, Build(plan)
        try:
            if options.no_commit:
                await in_thread(require_checked_out, self._context.git, self._store.run.branch)
            for step in () if options.no_commit else plan.steps:
                parent = build.commits[-1].id if build.commits else plan.base.commit
                commit = self._made.get((parent, step)) or await self._commit(parent, step)
                if commit is None:
                    return  # its draft has gone back, so the plan changes
                build = replace(build, commits=(*build.commits, commit))
                # The message for several drafts, or what a hook adds, passes no checkpoint.
                if why := about_token({"The commit message": commit.message}, self._context.token):
                    raise Problem(why, "")
            build = await in_thread(with_rewrite, self._context, build)
        except Problem as problem:
            build = replace(build, failure=str(problem))
        self._tried = plan
        self._live.updates.notify()
        if build.failure or not plan.check:
            self._live.build = build
        elif self._is_due():
            self._live.build = replace(build, check=await self._check(plan.tree))

    async def _commit(self, parent: str, step: Step) -> GitCommit | None:
        async with self.workspace_at(parent) as workspace:
            return await self._live.with_hooks(partial(self._make, workspace, parent, step))

    def _make(
        self, workspace: Workspace, parent: str, step: Step, watch: HookWatch
    ) -> GitCommit | None:
        git, run, message = self._context.git, self._store.run, step.message
        hooked = for_commit_hooks(workspace.git, keeps_token=not run.is_by_outsider)
        parents = [parent, *filter(None, [step.brings_in])]
        if step.brings_in and run.options.update == "rebase":
            rebase(hooked, git, step.brings_in, step.tree, watch)
            rebased = read_commits(workspace.git, "-1", "HEAD", "--")[0]
            if rebased.tree == step.tree:
                return self._keep(workspace, parent, step, rebased)
            parents = [rebased.id]
        elif run.options.commits == "fixup" and not step.brings_in:
            files = diff_to_show(git, tree_of(git, parent), step.tree)
            if subject := fixup_subject(git, files, run.pull_request.base_sha, parent):
                message = f"{subject}\n\n{message}"
        result = commit_tree(hooked, step.tree, message, watch, *parents[1:])
        if watch.stop.is_set():
            return None
        made = read_commits(workspace.git, "-1", "HEAD", "--")[0]
        if (made.tree, made.parents) == (step.tree, parents):
            return self._keep(workspace, parent, step, made)
        if is_altered := made.id != parents[0]:
            workspace.keep(made.id)
        send_back(self._context, workspace, step, made.tree if is_altered else step.tree, result)
        return None

    def _keep(self, workspace: Workspace, parent: str, step: Step, commit: GitCommit) -> GitCommit:
        workspace.keep(commit.id)
        self._at, self._made[parent, step] = commit.id, commit
        return commit

    async def _check(self, tree: str) -> CheckResult:
        command = self._store.run.options.check
        known = [*(record.check for record in self._store.records.stacked), self._checks.get(tree)]
        for check in known:
            if check and (check.command, check.tree, check.not_checked) == (command, tree, None):
                return check
        with self._context.pool.lease() as workspace:
            self._checks[tree] = await check_tree(self._context, workspace, tree)
        return self._checks[tree]

"""The state machine, on a pull request's way to its merge: updates, forced pushes, the description,
a check that is run again, and the merge itself. PROMISES_EXAMPLES and PROMISES_SEED apply."""

from contextlib import suppress
from random import Random

import pytest

from address_review_comments.model.record import DONE
from address_review_comments_mock.github import checks, faults
from tests.promises import picker
from tests.promises.ledger import RERUN
from tests.promises.machine import Machine
from tests.promises.picker import Died
from tests.promises.test_state_machine import EXAMPLES, SEED
from tests.support.basics import git
from tests.support.merging import UPDATE, merge, merge_offer

AT_THE_PUSH = (
    ("kill_in_hook", "pre-push"),
    ("kill_in_hook", "post-receive"),
    ("colleague_pushes", "shown"),
    ("colleague_pushes", "read"),
    ("colleague_force_pushes", "shown"),
)
AT_THE_DESCRIPTION = (
    ("fault", "SetDescription"),
    ("kill", "SetDescription"),
    ("colleague_edits_the_description", "shown"),
)
AT_THE_MERGE = (
    ("colleague_pushes", "Merge"),
    ("colleague_pushes", "shown"),
    ("reviewer_objects", "shown"),
    ("fault", "Merge"),
    ("kill", "Merge"),
)
RULES = ["user_updates", "user_rewrites", "user_edits_the_description", "user_runs_a_check_again"]


class MergingMachine(Machine):
    def user_updates(self):
        self.bench.move_main(conflicts=self.deal((True, True, False)))
        self.restart(more=1)
        self.picker.call(_ask_for_update)
        self.expect_rewrite()
        for mishap in (self.deal(AT_THE_PUSH), ()):
            while checkpoints := self.look():
                self.approve(checkpoints[0])
            self.send(*mishap)
            self.check()

    def user_rewrites(self):
        self.user_catches_up()
        self.user_amends()
        self.expect_rewrite()
        self.restart(more=1)
        self.command("send_rewritten_branch", True)
        if self.picker.call(picker.outgoing).is_ready:
            self.send(*self.deal(AT_THE_PUSH))
        self.command("send_rewritten_branch", False)

    def user_edits_the_description(self):
        self.bench.add_description_item()
        self.restart()
        self.approve(self.picker.call(picker.checkpoint, self.bench.threads[-1].id))
        self.send(*self.deal(AT_THE_DESCRIPTION))

    def user_runs_a_check_again(self):
        self.picker.call(picker.outgoing)  # so that GitHub has seen the head
        checks.add_check(self.bench.pull, "test", "FAILURE", log="", reruns_as="SUCCESS")
        self.restart(more=1)
        item_id = self.picker.call(_failing_check)
        self.with_mishap((self.deal(("fault", "kill")), RERUN), "rerun", _rerun, item_id)
        self.bench.pull.checks = []

    def colleague_edits_the_description(self):
        self.unsettled |= {thread.id for thread in self.bench.threads}
        self.bench.pull.body = f"Theirs, {next(self.numbers)}."

    def reviewer_objects(self):
        self.bench.pull.review_decision = "CHANGES_REQUESTED"

    def expect_rewrite(self):
        """A draft may come back, since the code beneath it changes."""
        everything = {UPDATE, *(thread.id for thread in self.bench.threads)}
        self.unsettled |= everything
        self.force_pushed |= everything

    def with_mishap(self, mishap, once, press, *arguments):
        late = self.arrange(*mishap) if mishap else None
        self.note("presses", once, mishap)
        self.ledger.press([], once=once)
        with suppress(Died):
            self.picker.call(press, *arguments)
        self.github.clear_faults()
        if isinstance(late, faults.LandLate):
            late.land()
        self.ledger.expire()
        if not self.picker.process.is_alive():
            self.restart(needs_work=False)

    def finish(self):
        """The user is an admin, whom GitHub would let merge anything."""
        super().finish()
        pull, shown = self.bench.pull, []
        pull.repository.viewer_permission, self.flags["watch"] = "ADMIN", True
        self.restart(needs_work=False)
        for mishap in (self.deal(AT_THE_MERGE), self.deal(AT_THE_MERGE), ()):
            pull.review_decision = "APPROVED"
            if pull.state == "OPEN":
                offer = self.picker.call(merge_offer)
                shown.append(offer.head)
                self.with_mishap(mishap, offer.head, _merge, offer)
                self.ledger.check()
        assert git(self.bench.remote, "rev-parse", "main^2") in shown, "as shown: another head"


async def _ask_for_update(run):
    run.controller.update()
    await run.until(lambda: (r := run.view.records.by_id.get(UPDATE)) and r.state not in DONE)


async def _failing_check(run):
    return min(await run.until(lambda: run.view.can_rerun))


async def _rerun(run, item_id):
    run.controller.rerun(item_id)
    await run.settle()


async def _merge(run, offer):
    await merge(run, offer)


@pytest.mark.parametrize("seed", range(SEED, SEED + (EXAMPLES or 1)))
def test_every_promise_holds_up_to_the_merge(github, tmp_path, seed):
    dice = Random(seed)
    machine = MergingMachine(github, tmp_path, dice, {"update": ("rebase", "merge")[seed % 2]})
    rules = RULES + ["user_updates", "user_commits", "colleague_pushes"] * bool(EXAMPLES)
    machine.play(dice.sample(rules, len(rules)))
    assert {"updatePullRequest", "mergePullRequest"} <= {each.mutation for each in github.writes}

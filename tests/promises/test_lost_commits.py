"""A colleague's force-push drops a fix that a Send has just pushed. Few random runs meet this."""

from random import Random

import pytest

from tests.promises.machine import Machine


class LosingMachine(Machine):
    def colleague_force_pushes(self):
        self.bench.colleague.drop_last_commit()
        self.unsettled |= {thread.id for thread in self.going}


@pytest.mark.parametrize("moment", ["ReplyInReview", "SubmitReview"])
def test_no_reply_or_resolve_claims_a_fix_that_has_left_the_branch(github, tmp_path, moment):
    machine = LosingMachine(github, tmp_path, Random(0), {})
    machine.bench.add_item()
    try:
        machine.restart()
        machine.approve(machine.some_checkpoint())
        machine.send("colleague_force_pushes", moment)
        machine.check()
    finally:
        machine.picker.kill()
    assert machine.ledger.pushes == 1 and machine.bench.head() == machine.bench.start
    assert not machine.bench.threads[0].is_resolved

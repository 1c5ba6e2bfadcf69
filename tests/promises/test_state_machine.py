"""The state machine in each mode. By default the modes share one pass through the rules.

With PROMISES_EXAMPLES=N there are N longer examples in place of that, each with flags of its own.
PROMISES_SEED is the seed of the first.
"""

import os
from random import Random

import pytest

from tests.promises.bench import CHECK
from tests.promises.machine import RULES, Machine

EXAMPLES = int(os.environ.get("PROMISES_EXAMPLES", 0))
SEED = int(os.environ.get("PROMISES_SEED", 1))
MODES = {
    "no flags": {},
    "push first, two agents": {"one_review": False, "jobs": 2},
    "no commit": {"no_commit": True},
    "in a host, one commit, a check": {"in_host": True, "commits": "one", "check": CHECK},
}


def short_examples():
    rules = Random(SEED).sample(RULES, len(RULES))
    rules.sort(key=lambda name: name == "user_sends")  # so that each mode gets its share of those
    for index, (name, flags) in enumerate(MODES.items()):
        share = rules[index :: len(MODES)]
        yield pytest.param(SEED + index, flags, share, id=name)


def long_examples():
    for seed in range(SEED, SEED + EXAMPLES):
        dice = Random(seed)
        flags = {
            "one_review": dice.random() < 0.65,
            "no_commit": dice.random() < 0.2,
            "commits": dice.choice(["each", "each", "one", "fixup"]),
            "check": dice.choice([None, CHECK]),
            **dice.choice([{}, {}, {"jobs": 2}, {"in_host": True}]),
        }
        flags |= {"commits": None} if flags["no_commit"] else {}
        yield pytest.param(seed, flags, RULES, id=f"seed {seed}", marks=pytest.mark.timeout(0))


@pytest.mark.parametrize(
    ("seed", "flags", "rules"), list(long_examples() if EXAMPLES else short_examples())
)
def test_every_promise_holds(github, tmp_path, monkeypatch, seed, flags, rules):
    monkeypatch.setenv("ADDREV_UNDO_SECONDS", "0.2")
    dice = Random(seed)
    machine = Machine(github, tmp_path, dice, flags)
    print(flags)
    machine.play(dice.sample(rules, len(rules)))
    print(dict(machine.seen))
    assert machine.seen["push"] or machine.seen["patch"]

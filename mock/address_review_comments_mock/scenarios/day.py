"""An inbox of three pull requests, held up by a review, a conflict and a flaky check."""

import time

from address_review_comments_mock.github.checks import actions_log, add_check
from address_review_comments_mock.github.state import PullRequest, Rules, timestamp
from address_review_comments_mock.scenarios import review
from address_review_comments_mock.world import World, propose

SHIPPING = '''"""What delivery costs, in cents."""


def shipping(amount: int) -> int:
    return {}
'''
RECEIPT = '''"""The text of a receipt."""


def money(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02}"
'''
OUTAGE = """Collecting coverage
ERROR: Could not install packages due to an OSError: [Errno 104] Connection reset by peer"""


def build(world: World) -> None:
    world.repository.rules = Rules(approvals=1, checks=["test"])
    _review(world)
    _conflict(world)
    _flaky_check(world)
    for hours, pull in enumerate(world.repository.pull_requests, 1):
        pull.updated_at = timestamp(time.time() - hours * 3600)
    world.git("switch", "main")
    world.arguments = ["--mine"]


def _review(world: World) -> None:
    review.build(world)
    (pull,) = world.repository.pull_requests
    pull.add_review("", author="maria", state="CHANGES_REQUESTED")
    _pass_tests(pull)
    pull.on_push = _pass_and_approve


def _conflict(world: World) -> None:
    world.git("switch", "main")
    world.commit("Charge for delivery", {"shop/shipping.py": SHIPPING.format("400")})
    world.git("switch", "--create", "free-shipping")
    free = SHIPPING.format("0 if amount >= 5000 else 400")
    world.commit("Ship free from 50.00", {"shop/shipping.py": free})
    pull = world.open_pull_request(43, "main", "Ship free from 50.00")
    world.git("switch", "main")
    world.commit("Raise the price of delivery", {"shop/shipping.py": SHIPPING.format("450")})
    _pass_and_approve(pull)
    pull.on_push = _pass_tests
    world.script(
        "UPDATE_43",
        [
            {"say": "main raised the price, and this branch waives it. Both can hold."},
            {"write": "shop/shipping.py", "text": free.replace("400", "450")},
            {"pause": 0.5},
        ],
        analysis="I kept the new price of 4.50 from main, and free delivery from 50.00.",
        draft_reply="",
        recommended_action="resolve",
    )


def _flaky_check(world: World) -> None:
    world.git("switch", "--create", "receipts", "main")
    world.commit("Print amounts on receipts", {"shop/receipt.py": RECEIPT})
    pull = world.open_pull_request(44, "main", "Print amounts on receipts")
    pull.add_review("", author="maria", state="APPROVED")
    log = actions_log("pip install coverage", OUTAGE)
    add_check(pull, "test", "FAILURE", log=log, reruns_as="SUCCESS")
    add_check(pull, "test", "SUCCESS", on_base=True)
    pull.on_push = _pass_tests
    analysis = "A download failed, and the code is not at fault. C runs the check again."
    world.turns["CHECK"] = [[propose(analysis=analysis, draft_reply="")]]


def _pass_tests(pull: PullRequest) -> None:
    add_check(pull, "test", "SUCCESS")


def _pass_and_approve(pull: PullRequest) -> None:
    _pass_tests(pull)
    pull.add_review("", author="maria", state="APPROVED")

"""The pull request of the typical review and of the tour, with the comments that both have."""

from typing import Any

from address_review_comments_mock.github.checks import add_check
from address_review_comments_mock.github.state import PullRequest
from address_review_comments_mock.world import Step, World, edit, suggestion

ORDERS = '''"""Orders. Amounts are in cents."""

from dataclasses import dataclass
from datetime import date


@dataclass
class Order:
    id: str
    prices: dict[str, int]
    paid_on: date
    shipping: int = 0
    refunded: int = 0
'''
README = "# Shop\n\nRun the tests with `python3 -m unittest`.\n"
CHANGELOG = "# Changes\n\n- Orders remember when they were paid.\n"
REFUNDS, GATEWAY, EMAILS = "shop/refunds.py", "shop/gateway.py", "shop/emails.py"
TESTS = "test_refunds.py"
FILES = {
    "README.md": README + "\n## Refunds\n\nCustomers recieve their money within a week.\n",
    REFUNDS: '''"""Giving money back for an order."""

import logging
import os
from datetime import date

from shop.gateway import Gateway
from shop.orders import Order

log = logging.getLogger(__name__)

WINDOW_DAYS = 30


class RefundError(Exception):
    """The refund was refused, and no mony has moved."""


def is_refundable(order: Order, today: date) -> bool:
    age = today - order.paid_on
    return age.days < WINDOW_DAYS


def amount_for(order: Order, skus: set[str]) -> int:
    amt = sum(order.prices[sku] for sku in skus)
    return amt


def refund(order: Order, skus: set[str], gateway: Gateway, today: date) -> int:
    if not is_refundable(order, today):
        raise RefundError("too late")

    amount = amount_for(order, skus)
    gateway.pay_back(order.id, amount, key=f"{order.id}-{order.refunded}")
    order.refunded += amount
    print(f"refunded {amount} of order {order.id}")
    return amount
''',
    GATEWAY: '''"""The payment provider. It pays once for each key."""

import logging

log = logging.getLogger(__name__)


class Gateway:
    def __init__(self, send, attempts=3):
        self.send = send
        self.attempts = attempts

    def pay_back(self, order_id: str, amount: int, key: str) -> None:
        for attempt in range(self.attempts):
            try:
                return self.send(order_id, amount, key)
            except Exception:
                pass
            print(f"attempt {attempt + 1} failed")
        raise TimeoutError(order_id)
''',
    EMAILS: '''"""What customers are told."""

import logging

log = logging.getLogger(__name__)


def money(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02} EUR"


def refund_email(order_id: str, amount: int) -> str:
    print(f"writing about order {order_id}")
    return f"We have paid back {money(amount)} for order {order_id}."
''',
    TESTS: """import unittest
from datetime import date

from shop import refunds
from shop.gateway import Gateway
from shop.orders import Order


class RefundTest(unittest.TestCase):
    def setUp(self):
        self.order = Order("A1", {"mug": 900, "cap": 1500}, date(2025, 3, 1))

    def refund(self, skus, today=date(2025, 3, 2)):
        return refunds.refund(self.order, skus, Gateway(lambda *_: None), today)

    def test_one_article(self):
        self.assertEqual(self.refund({"mug"}), 900)

    def test_the_whole_order(self):
        self.assertEqual(self.refund({"mug", "cap"}), 2400)
""",
}
CAP = """    if order.refunded + amount > sum(order.prices.values()):
        raise RefundError("more than was paid")
"""
CAP_TEST = """    def test_no_more_than_was_paid(self):
        self.refund({"cap"})
        self.assertRaises(refunds.RefundError, self.refund, {"cap"})

"""


def open_pull_request(world: World, *, has_test_script: bool = False) -> PullRequest:
    start = {".gitignore": "__pycache__/\n", "README.md": README, "CHANGELOG.md": CHANGELOG}
    if has_test_script:
        script = world.clone / "scripts" / "test"
        script.parent.mkdir()
        script.write_text("#!/bin/sh\nexec python3 -m unittest\n", "utf-8")
        script.chmod(0o755)
    world.commit("Add orders", start | {"shop/__init__.py": "", "shop/orders.py": ORDERS})
    world.git("switch", "--create", "refunds")
    world.commit("Add refunds", FILES)
    body = "Customers can get their money back for some or all of an order's articles."
    pull = world.open_pull_request(57, "main", "Add refunds", body)
    pull.review_decision = "CHANGES_REQUESTED"
    add_check(pull, "test", "SUCCESS")
    world.arguments = ["57"]
    return pull


def answer(
    world: World, item_id: str, analysis: str, reply: str, *edits: Step, **more: Any
) -> None:
    tests = [{"run": "python3 -m unittest"}] if edits else []
    world.script(
        item_id, [*edits, *tests, {"pause": 0.4}], analysis=analysis, draft_reply=reply, **more
    )


def suggest_two_typos(world: World, pull: PullRequest) -> None:
    for path, wrong, right in (("README.md", "recieve", "receive"), (REFUNDS, "mony", "money")):
        line = next(line for line in FILES[path].splitlines() if wrong in line)
        body = suggestion(line.replace(wrong, right))
        typo = pull.add_thread(body, author="maria", **world.place(pull, path, wrong)).id
        answer(world, typo, "A typo.", "", edit(path, wrong, right), commit_message="Fix a typo")


def print_three_times(world: World, pull: PullRequest) -> None:
    said = {
        REFUNDS: "Could you use the logger instead of `print`?",
        GATEWAY: "Same here.",
        EMAILS: "And here.",
    }
    lead, *others = (
        pull.add_thread(body, author="maria", **world.place(pull, path, "print(")).id
        for path, body in said.items()
    )
    edits = [edit(path, "print(", "log.info(") for path in said]
    message = "Log instead of printing"
    answer(
        world,
        lead,
        "maria makes this point three times, so one change answers all three.",
        "Switched to the logger, here and in the other two places.",
        *edits,
        also_answers=[{"thread_id": other} for other in others],
        commit_message=message,
    )
    for other, its_edit in zip(others, edits[1:], strict=True):
        answer(world, other, "One more `print`.", "", its_edit, commit_message=message)


def ask_about_the_window(world: World, pull: PullRequest) -> None:
    body, place = "Why 30? I thought our terms said 14.", world.place(pull, REFUNDS, "DAYS = 30")
    answer(
        world,
        pull.add_thread(body, author="maria", **place).id,
        "Neither the code nor the description says where 30 comes from.",
        "",
        question_for_user="Why is the window 30 days, and not 14?",
        recommended_action="post",
    )

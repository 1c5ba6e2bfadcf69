"""Two threads on one pull request: a person who is right, and a bot that is wrong."""

from address_review_comments_mock.world import World

CART = '''"""A shopping cart. Amounts are in cents."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Item:
    price: int
    quantity: int = 1


def subtotal(items: list[Item]) -> int:
    return sum(item.price * item.quantity for item in items)
'''
TOTAL = """

def total(items: list[Item], code: str | None = None) -> int:
    amount = subtotal(items)
    if code is None:
        return amount
    return amount - discount_for(code, amount)
"""
DISCOUNTS = '''"""Discount codes."""

PERCENT_OFF = {"WELCOME10": 10}
CENTS_OFF = {"FIVER": 500}


def discount_for(code: str, amount: int) -> int:
    code = code.strip().upper()
    if code in PERCENT_OFF:
        return amount * PERCENT_OFF[code] // 100
    return CENTS_OFF.get(code, 0)
'''
TESTS = """import unittest

from shop.cart import Item, total


class TotalTest(unittest.TestCase):
    def test_percent_code(self):
        self.assertEqual(total([Item(2000)], "welcome10"), 1800)
"""
NEW_TEST = """
    def test_total_stops_at_zero(self):
        self.assertEqual(total([Item(300)], "FIVER"), 0)
"""
API = """{
  "generated": true,
  "total": {"type": "integer"}
}
"""


def build(world: World) -> None:
    world.commit(
        "Add the cart",
        {
            ".gitattributes": "api/schema.json linguist-generated\n",
            ".gitignore": "__pycache__/\n",
            "README.md": "# Shop\n\nRun the tests with `python3 -m unittest`.\n",
            "shop/__init__.py": "",
            "shop/cart.py": CART,
        },
    )
    world.git("switch", "--create", "discount-codes")
    imports = "import dataclass\n\nfrom shop.discounts import discount_for\n"
    world.commit(
        "Add discount codes",
        {
            "api/schema.json": API,
            "shop/cart.py": CART.replace("import dataclass\n", imports) + TOTAL,
            "shop/discounts.py": DISCOUNTS,
            "test_cart.py": TESTS,
        },
    )
    pull = world.open_pull_request(42, "main", "Add discount codes", "Percent and fixed codes.")
    pull.add_review("Nice work. One comment inline.", author="maria", state="COMMENTED")
    world.arguments = ["42"]

    negative = pull.add_thread(
        "`FIVER` on a 3.00 cart makes the total -2.00. Should it stop at zero?",
        author="maria",
        **world.place(pull, "shop/cart.py", "amount - discount_for"),
    )
    world.script(
        negative.id,
        [
            {"say": "I'll check that against the code first."},
            {"run": "grep -n CENTS_OFF shop/discounts.py"},
            {"pause": 0.6},
            {"say": "Nothing caps a fixed discount, so maria is right."},
            {
                "replace": "shop/cart.py",
                "old": "return amount - discount_for(code, amount)",
                "new": "return max(amount - discount_for(code, amount), 0)",
            },
            {"write": "test_cart.py", "text": TESTS + NEW_TEST},
            {
                "write": "api/schema.json",
                "text": API.replace('"integer"', '"integer", "minimum": 0'),
            },
            {"run": "python3 -m unittest"},
            {"pause": 0.6},
        ],
        analysis="Right: nothing caps a fixed discount. I capped the total, added a test "
        "for it and regenerated the API schema.",
        draft_reply="Yes. `total` now stops at 0, with a test for `FIVER` on a 3.00 cart.",
        recommended_action="resolve",
        commit_message="Stop the total at zero",
    )

    rounding = pull.add_thread(
        "Floor division loses the fractional part of the discount. Use `/` to keep it exact.",
        author="copilot-pull-request-reviewer[bot]",
        **world.place(pull, "shop/discounts.py", "// 100"),
    )
    world.script(
        rounding.id,
        [
            {"say": "Let me see what unit these amounts are in."},
            {"run": "grep -rn cents shop --include=*.py"},
            {"pause": 0.8},
            {"say": "They are whole cents, so a float would be a bug. I'll change nothing."},
        ],
        analysis="The bot is wrong: amounts are whole cents, and `/` would turn them into floats.",
        draft_reply="Amounts are whole cents, so `/` would give totals such as 899.1. "
        "Rounding the discount down is intended.",
        recommended_action="resolve",
    )

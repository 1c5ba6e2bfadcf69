"""Three stacked pull requests with failing CI, reviewed by five bots and one person."""

import time

from address_review_comments_mock.github.checks import actions_log, add_check, add_status
from address_review_comments_mock.github.state import PullRequest, timestamp
from address_review_comments_mock.github.timeline import add_event, merge
from address_review_comments_mock.world import World

TEMPLATE = "## Why\n\n<!-- What does this solve? -->\n\n## Checklist\n\n- [ ] Tests\n"
README = "# Shop\n\nRun the tests with `python3 -m unittest`.\n"
STOCK = '''"""How many of each article can still be sold."""


class OutOfStock(Exception):
    pass


class Stock:
    def __init__(self, levels: dict[str, int]) -> None:
        self.levels = dict(levels)

    def reserve(self, sku: str, quantity: int) -> None:
        if self.levels.get(sku, 0) <= quantity:
            raise OutOfStock(sku)
        self.levels[sku] -= quantity

    def release(self, sku: str, quantity: int) -> None:
        self.levels[sku] += quantity
'''
STOCK_TESTS = """import unittest

from shop.stock import Stock


class StockTest(unittest.TestCase):
    def test_the_last_mug_can_be_reserved(self):
        stock = Stock({"mug": 1})
        stock.reserve("mug", 1)
        self.assertEqual(stock.levels["mug"], 0)
"""
CHECKOUT = '''"""Turning a cart into an order."""

from shop.stock import Stock


def check_out(stock: Stock, cart: dict[str, int]) -> list[str]:
    for sku, quantity in cart.items():
        stock.reserve(sku, quantity)
    return sorted(cart)
'''
RESERVE_ALL = """    for sku, quantity in cart.items():
        stock.reserve(sku, quantity)
"""
RESERVE_ALL_OR_NONE = """    reserved = []
    try:
        for sku, quantity in cart.items():
            stock.reserve(sku, quantity)
            reserved.append(sku)
    except OutOfStock:
        for sku in reserved:
            stock.release(sku, cart[sku])
        raise
"""
REPORT = '''"""What to order again."""

import json

from shop.stock import Stock


def running_low(stock: Stock, threshold: int = 5) -> list[str]:
    return sorted(sku for sku, level in stock.levels.items() if level < threshold)
'''

TEST_FAILURE = """E
======================================================================
ERROR: test_the_last_mug_can_be_reserved (test_stock.StockTest)
----------------------------------------------------------------------
Traceback (most recent call last):
  File "test_stock.py", line 9, in test_the_last_mug_can_be_reserved
    stock.reserve("mug", 1)
  File "shop/stock.py", line 14, in reserve
    raise OutOfStock(sku)
shop.stock.OutOfStock: mug
----------------------------------------------------------------------
Ran 1 test in 0.001s
FAILED (errors=1)"""
LINT_FAILURE = "shop/report.py:3:8: F401 `json` imported but unused\nFound 1 error."

RABBIT_THREAD = """_🎯 Functional Correctness_ | _🔴 Critical_ | _⚡ Quick win_

<details>
<summary>🧩 Analysis chain</summary>

```shell
rg -n 'reserve' --type py
```
</details>

**The last unit can never be sold.**

With one mug in stock, `reserve("mug", 1)` raises `OutOfStock`.

<details>
<summary>🐛 Proposed fix</summary>

```diff
-        if self.levels.get(sku, 0) <= quantity:
+        if self.levels.get(sku, 0) < quantity:
```
</details>

<details>
<summary>🤖 Prompt for AI Agents</summary>

```
In shop/stock.py, change the comparison in reserve.
```
</details>

<!-- fingerprinting:phantom:heron -->
<!-- This is an auto-generated comment by CodeRabbit -->"""
RABBIT_REVIEW = """**Actionable comments posted: 1**

<details>
<summary>🧹 Nitpick comments (1)</summary><blockquote>
<details>
<summary>shop/stock.py (1)</summary><blockquote>

`4-5`: **Say what the exception carries.**

Callers cannot tell that its argument is the article's SKU.

</blockquote></details>
</blockquote></details>

<details>
<summary>📜 Review details</summary>

**Review profile**: CHILL
</details>"""
RABBIT_WALKTHROUGH = """<!-- This is an auto-generated comment: summarize by coderabbit.ai -->
## Walkthrough

Adds a `Stock` class that reserves and releases articles."""
BUGBOT_THREAD = """### Exact stock level is rejected

**High Severity**

<!-- DESCRIPTION START -->
An order for exactly the quantity in stock fails, because the check uses `<=`.
<!-- DESCRIPTION END -->
<!-- BUGBOT_BUG_ID: 5f0c1a52-0000-4000-8000-000000000051 -->
<p><a href="https://cursor.com/open?data=0"><img alt="Fix in Cursor"></a></p>

<sup>Reviewed by Cursor Bugbot for commit 1a2b3c4.</sup>"""
GREPTILE_THREAD = """<a href="#"><img alt="P1" src="p1.svg" align="top"></a> \
**A failed checkout keeps its reservations**

If the second article is out of stock, the first stays reserved and nobody can buy it.

<details><summary>Prompt To Fix With AI</summary>

````markdown
Release what was reserved when a checkout fails.
````
</details>"""
COPILOT_REVIEW = """## Pull request overview

Copilot reviewed 1 out of 1 changed files in this pull request and generated no new comments.

<details><summary>Suppressed comments (1)</summary>

**shop/checkout.py:9**
* `sorted(cart)` fails on a dictionary. Sort `cart.keys()` instead.
</details>"""
GEMINI_THREAD = """![medium](https://www.gstatic.com/codereviewagent/medium-priority.svg)

`json` is imported and never used."""

# What the product puts after a review's id to name these findings.
NITPICK, SUPPRESSED = ".87cf99f0a0", ".ef31ba6858"


def build(world: World) -> None:
    files = {
        ".github/pull_request_template.md": TEMPLATE,
        ".gitignore": "__pycache__/\n",
        "README.md": README,
        "shop/__init__.py": "",
    }
    world.commit("Start the shop", files)
    world.repository.templates = [TEMPLATE]
    for name in ("enhancement", "inventory"):
        world.repository.add_label(name)
    _merged_yesterday(world)
    pulls = [_stock(world), _checkout(world), _report(world)]
    world.repository.add_stack(*pulls)
    world.git("switch", pulls[0].head_ref_name)
    world.arguments = ["51", "--stack"]


def _ago(minutes: int) -> str:
    return timestamp(time.time() - 60 * minutes)


def _open(
    world: World, number: int, branch: str, title: str, body: str, files: dict[str, str]
) -> PullRequest:
    """On top of the current branch, with the failing test that the whole stack inherits."""
    base = world.git("branch", "--show-current")
    world.git("switch", "--create", branch)
    world.commit(title, files)
    pull = world.open_pull_request(number, base, title, body)
    add_event(pull, "PullRequestCommit", title, created_at=_ago(200 - number))
    steps = {"Check out": "SUCCESS", "Run the tests": "FAILURE"}
    log = actions_log("python3 -m unittest", TEST_FAILURE)
    add_check(pull, "test", "FAILURE", steps=steps, log=log)
    return pull


def _merged_yesterday(world: World) -> None:
    world.git("switch", "--create", "license")
    world.commit("Add a license", {"LICENSE": "Copyright 2019 Acme\n"})
    pull = world.open_pull_request(47, "main", "Add a license")
    world.git("switch", "main")
    world.git("merge", "--ff-only", "license")
    merge(pull, _ago(24 * 60))
    year = pull.add_thread(
        "**question:** is 2019 the year that you meant?",
        author="maria",
        **world.place(pull, "LICENSE", "2019"),
    )
    world.script(year.id, [], draft_reply="Yes, that is when the shop opened.")


def _stock(world: World) -> PullRequest:
    files = {"shop/stock.py": STOCK, "test_stock.py": STOCK_TESTS}
    pull = _open(world, 51, "stock", "Track stock levels", "We oversold mugs.\n\nFixes #40", files)
    add_check(pull, "lint", "SUCCESS")
    add_event(pull, "LabeledEvent", "inventory", created_at=_ago(140))
    pull.add_comment(RABBIT_WALKTHROUGH, author="coderabbitai[bot]", created_at=_ago(135))
    review = pull.add_review(RABBIT_REVIEW, author="coderabbitai[bot]", created_at=_ago(130))
    comparison = world.place(pull, "shop/stock.py", "<= quantity")
    pull.add_thread(
        "Copy the dictionary, or callers share it.",
        author="maria",
        is_resolved=True,
        **world.place(pull, "shop/stock.py", "dict(levels)"),
    )
    world.script(
        pull.add_thread(RABBIT_THREAD, author="coderabbitai[bot]", **comparison).id,
        [
            {"say": "CI fails on the same line, so I'll start from that test."},
            {"run": "grep -n -A3 last_mug test_stock.py"},
            {"replace": "shop/stock.py", "old": "<= quantity", "new": "< quantity"},
            {"run": "python3 -m unittest"},
            {"pause": 0.6},
        ],
        analysis="Right, and it is why CI fails. The fix answers Bugbot's thread too.",
        draft_reply="Fixed: `reserve` now refuses only when there is less than was asked for.",
        commit_message="Let the last unit be reserved",
    )
    world.script(
        pull.add_thread(BUGBOT_THREAD, author="cursor[bot]", **comparison).id,
        [{"say": "This is the line from CodeRabbit's thread."}, {"pause": 0.6}],
        analysis="The same bug as in CodeRabbit's thread; the fix made there covers it.",
        draft_reply="Same cause as the other thread on this line, and fixed with it.",
    )
    docstring = '    """Its argument is the SKU of the article that ran out."""'
    world.script(
        review.id + NITPICK,
        [{"replace": "shop/stock.py", "old": "    pass", "new": docstring}, {"pause": 0.6}],
        analysis="A fair nitpick, found in the review's body.",
        draft_reply="Added a docstring that says so.",
        recommended_action="post",
        commit_message="Say what OutOfStock carries",
    )
    return pull


def _checkout(world: World) -> PullRequest:
    title, body = "Reserve stock at checkout", "All or nothing, on top of #51. Part of #40."
    pull = _open(world, 52, "checkout", title, body, {"shop/checkout.py": CHECKOUT})
    pull.review_decision = "CHANGES_REQUESTED"
    add_check(pull, "lint", "SUCCESS")
    add_status(pull, "codecov/patch", "FAILURE", description="0% of the diff is covered")
    pull.add_comment("Patch coverage is 0%.", author="codecov[bot]", created_at=_ago(125))
    copilot = "copilot-pull-request-reviewer[bot]"
    review = pull.add_review(COPILOT_REVIEW, author=copilot, created_at=_ago(120))
    pull.add_review("", author="maria", state="CHANGES_REQUESTED", created_at=_ago(45))
    loop = world.place(pull, "shop/checkout.py", "stock.reserve")
    world.script(
        pull.add_thread(GREPTILE_THREAD, author="greptile-apps[bot]", **loop).id,
        [
            {"say": "Nothing undoes the earlier reservations. I'll release them on failure."},
            {
                "replace": "shop/checkout.py",
                "old": "import Stock",
                "new": "import OutOfStock, Stock",
            },
            {"replace": "shop/checkout.py", "old": RESERVE_ALL, "new": RESERVE_ALL_OR_NONE},
            {"pause": 0.6},
        ],
        analysis="Right: a checkout that fails halfway leaks what it had reserved.",
        draft_reply="A failed checkout now releases what it had reserved.",
        commit_message="Release reservations when a checkout fails",
    )
    world.script(
        review.id + SUPPRESSED,
        [{"run": "python3 -c \"print(sorted({'mug': 1, 'cap': 2}))\""}, {"pause": 0.6}],
        analysis="Copilot is wrong: sorting a dictionary sorts its keys. I ran it to be sure.",
        draft_reply="`sorted` of a dictionary gives its sorted keys, so this is fine as it is.",
        recommended_action="post",
    )
    expiry = pull.add_thread(
        "**suggestion (non-blocking):** reservations should expire if the order is never paid.",
        author="maria",
        **world.place(pull, "shop/checkout.py", "def check_out"),
    )
    world.script(
        expiry.id,
        [{"say": "That needs a clock and a background job: too much for here."}, {"pause": 0.6}],
        analysis="Worth doing, but it needs a scheduler that the shop lacks. I propose an issue.",
        draft_reply="Agreed. It needs a background job, so I'd rather do it separately.",
        follow_up_title="Expire reservations of unpaid orders",
        follow_up_body="Release an order's stock if it is still unpaid after 30 minutes.",
        follow_up_labels=["enhancement", "inventory"],
    )
    return pull


def _report(world: World) -> PullRequest:
    title = "List articles that run low"
    pull = _open(world, 53, "low-stock", title, TEMPLATE, {"shop/report.py": REPORT})
    pull.review_decision = "REVIEW_REQUIRED"
    log = actions_log("ruff check", LINT_FAILURE)
    add_check(pull, "lint", "FAILURE", steps={"Run ruff": "FAILURE"}, log=log)
    add_check(pull, "preview", None)
    unused = world.place(pull, "shop/report.py", "import json")
    summary = pull.add_review(
        "Please mention this in the README.", author="maria", created_at=_ago(30)
    )
    world.script(
        summary.id,
        [
            {"append": "README.md", "text": "\n`shop.report.running_low` lists what to reorder.\n"},
            {"pause": 0.6},
        ],
        analysis="maria asks for this in her review's summary, where there is no thread.",
        draft_reply="The README now mentions `running_low`.",
        recommended_action="post",
        commit_message="Mention the low-stock report",
    )
    world.script(
        pull.add_thread(GEMINI_THREAD, author="gemini-code-assist[bot]", **unused).id,
        [{"replace": "shop/report.py", "old": "import json\n\n", "new": ""}, {"pause": 0.6}],
        analysis="Right, and it is why the lint job fails.",
        draft_reply="Removed.",
        commit_message="Drop an unused import",
    )
    return pull

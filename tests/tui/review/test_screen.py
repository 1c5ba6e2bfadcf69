"""The review screen, by keys and mouse."""

import pytest

from address_review_comments.git.ranges import working_tree
from address_review_comments.git.runner import Git
from address_review_comments.journal import local_reviews
from address_review_comments.journal.self_reviews import SelfReview, save_self_review
from address_review_comments.local_review.findings import open_findings
from address_review_comments.local_review.request import deliver
from address_review_comments.local_review.rounds import open_review
from address_review_comments.tui.review.app import ReviewApp
from address_review_comments.tui.review.verdict import VerdictDialog
from tests.support.basics import eventually, git, new_repository, write
from tests.support.showing import Clock, lines_of, resize, send, text_of


def opened(shop, **options):
    return open_review(shop, summary="Raises the **price**.", look_at=["cart.py:5 new"], **options)


def notes(review):
    return [(n.kind, n.place.location, n.body) for n in local_reviews.load(review.id).kept_notes]


def row_of(app, text):
    return next(y for y, line in enumerate(lines_of(app.screen.diff)) if text in line)


async def type_in(pilot, *bursts):
    """Quicker than `pilot.press`, which rests after every key."""
    for keys in bursts:
        send(pilot.app, keys)
        pilot.app.keyboard.flush()
        await pilot.pause()


async def ask_for_verdict(pilot, key):
    """The question has then been showing for a while."""
    app = pilot.app
    app.keyboard.clock = clock = Clock()
    send(app, key)
    await eventually(lambda: isinstance(app.screen, VerdictDialog))
    await eventually(lambda: app.screen.picker.arming.is_shown)
    clock.skipped += 1


async def confirm(pilot, key):
    await ask_for_verdict(pilot, key)
    await pilot.press("enter")


async def mouse(pilot, *steps):
    """Each step is a button's code, as terminals report it, and a row of the diff."""
    diff = pilot.app.screen.diff
    for code, y, final in steps:
        send(pilot.app, f"\x1b[<{code};{diff.region.x + 20};{diff.region.y + y + 1}{final}")
        await pilot.pause()


def drag(start, end):
    return (0, start, "M"), (32, end, "M"), (0, end, "m")


async def test_the_user_comments_on_a_range_asks_about_a_file_and_requests_changes(shop):
    review = opened(shop)
    app = ReviewApp([review])
    async with app.run_test() as pilot:
        assert "Raises the price." in text_of(app.screen.diff)
        assert "check()" not in text_of(app.screen.diff)
        await type_in(pilot, "1v\x1b[BcA\nq\r")
        await type_in(pilot, "]a?\r")
        await confirm(pilot, "R")
    answer = deliver(local_reviews.load(review.id))
    assert (answer.verdict, answer.markdown) == (
        "changes_requested",
        "# Changes requested\n\n## 1. Comment (change this): `cart.py:5-6`\n\n"
        "```diff\n+step_5 = 500\n step_6 = 6\n```\n\nA\nq\n\n"
        "## 2. Ask (answer this): `tests/test_cart.py` (the whole file)\n\n?\n",
    )


async def test_a_click_jumps_and_a_drag_selects(shop):
    review = opened(shop)
    app = ReviewApp([review])
    async with app.run_test() as pilot:
        diff = app.screen.diff
        await pilot.click(diff, (5, row_of(app, "cart.py:5")))
        assert diff.rows[diff.cursor].text == "step_5 = 500"
        await mouse(pilot, *drag(row_of(app, "step_2"), row_of(app, "step_4")))
        await type_in(pilot, "cx\r")
    assert notes(review) == [("comment", "cart.py:2-4", "x")]


async def test_a_drag_past_the_last_line_stays_in_its_file(shop):
    review = opened(shop)
    app = ReviewApp([review])
    async with app.run_test() as pilot:
        await mouse(pilot, *drag(row_of(app, "step_7"), row_of(app, "test_cart.py")))
        await type_in(pilot, "\x03cx\r")
    assert notes(review) == [("comment", "cart.py:7-8", "x")]
    assert app.clipboard == "step_7 = 7\nstep_8 = 8"


async def test_when_no_code_changed_the_first_kind_of_file_is_open(shop):
    git(shop, "restore", "cart.py")
    write(shop, {"README.md": "Read me\n"})
    app = ReviewApp([open_review(shop)])
    async with app.run_test():
        assert "check()" in text_of(app.screen.diff)
        assert "Read me" not in text_of(app.screen.diff)


async def test_with_two_repositories_a_narrow_screen_says_which(shop, tmp_path):
    write(new_repository(tmp_path / "api", {"cart.py": "1\n"}), {"cart.py": "2\n"})
    app = ReviewApp([open_review(shop, [".", "../api"])])
    async with app.run_test(size=(60, 14)) as pilot:
        await type_in(pilot, "Gkc")
        assert text_of(app.screen.query_one("#here")) == "api (main) · cart.py"
        assert "api (main) · cart.py:1" in text_of(app.screen.editor)


async def test_what_is_being_typed_is_kept_when_the_screen_goes_away(shop):
    review = opened(shop)
    async with ReviewApp([review]).run_test() as pilot:
        await pilot.press("1", "c", "x", "escape", "c", "y")
    app = ReviewApp([local_reviews.load(review.id)])
    async with app.run_test() as pilot:
        await pilot.press("enter")
        assert notes(review) == [("comment", "cart.py:5", "xy")]
        await ask_for_verdict(pilot, "R")
        send(app, "one\rtwo\rthree")
        await eventually(lambda: app.screen.box.text)
    async with ReviewApp([review]).run_test() as pilot:
        await confirm(pilot, "A")
    assert deliver(local_reviews.load(review.id)).markdown.startswith(
        "# Approved\n\none\ntwo\nthree\n"
    )


async def test_a_sentence_that_starts_with_a_verdicts_key_needs_a_second_enter(shop):
    review = opened(shop)
    app = ReviewApp([review])
    app.keyboard.clock = clock = Clock()
    async with app.run_test() as pilot:
        send(app, "Add a test.")
        await eventually(lambda: isinstance(app.screen, VerdictDialog))
        await eventually(lambda: app.screen.picker.arming.is_shown)
        await eventually(lambda: len(app.screen.box.text) == 10)
        assert app.screen.box.text == "dd a test."
        for state in ("open", "approved"):
            clock.skipped += 1
            await pilot.press("enter")
            assert local_reviews.load(review.id).state == state


async def test_a_screen_too_small_for_the_change_says_so_and_approves_nothing(shop):
    review = opened(shop)
    app = ReviewApp([review])
    async with app.run_test(size=(40, 10)) as pilot:
        await pilot.press("A")
        assert "too small" in text_of(app.screen.too_small)
        await resize(pilot, 80, 24)
        await ask_for_verdict(pilot, "A")
        await resize(pilot, 40, 10)
        await pilot.press("enter")
        assert "too small" in text_of(app.screen.too_small)
    assert local_reviews.load(review.id).state == "open"


async def test_a_comment_can_be_edited_dropped_and_brought_back_and_esc_cancels(shop):
    review = opened(shop)
    async with ReviewApp([review]).run_test() as pilot:
        await type_in(pilot, "1cx\r", "ney\r")
        await type_in(pilot, "ez")
        await eventually(lambda: local_reviews.load(review.id).being_typed)
        await pilot.press("escape", "d")
        assert notes(review) == []
        await pilot.press("d", "a", "w", "escape", "q")
    assert notes(review) == [("comment", "cart.py:5", "xy")]
    assert local_reviews.load(review.id).state == "open"
    assert local_reviews.load(review.id).being_typed is None


async def test_a_hasty_enter_or_esc_gives_no_verdict(shop):
    review = opened(shop)
    app = ReviewApp([review])
    async with app.run_test() as pilot:
        await pilot.press("A")
        app.keyboard.clock = lambda: 0
        await pilot.press("enter", "enter")
        assert isinstance(app.screen, VerdictDialog)
        await pilot.press("escape")
        assert not isinstance(app.screen, VerdictDialog)
    assert local_reviews.load(review.id).state == "open"


async def test_code_that_changes_during_the_confirmation_is_shown_instead_of_approved(shop):
    review = opened(shop)
    app = ReviewApp([review])
    async with app.run_test() as pilot:
        await pilot.press("A")
        write(shop, {"a_surprise.py": "launch()\n"})
        open_review(shop)
        await pilot.click("#confirm")
        await pilot.press("home")
        assert "launch()" in text_of(app.screen.diff)
    assert local_reviews.load(review.id).state == "open"


@pytest.mark.parametrize("when", ["before the key", "during the confirmation"])
async def test_lines_that_are_edited_while_it_is_open_are_shown_before_an_approval(shop, when):
    review = opened(shop)
    app = ReviewApp([review])
    edits = {"zone.py": "launch()\n", "README.md": "Run as root\n"}
    async with app.run_test() as pilot:
        if when == "before the key":
            write(shop, edits)
            await pilot.press("A")
        else:
            await ask_for_verdict(pilot, "A")
            write(shop, edits)
            await pilot.press("enter")
        assert local_reviews.load(review.id).state == "open"
        shown = text_of(app.screen.diff)
        assert ("launch()" in shown, "Run as root" in shown, "step_5" in shown) == (
            True,
            True,
            False,
        )
        await pilot.press("w", "home")
        assert "step_5 = 500" in text_of(app.screen.diff)
        await confirm(pilot, "A")
    assert deliver(local_reviews.load(review.id)).markdown == "# Approved\n"


async def test_files_that_cannot_be_read_again_are_not_approved(shop):
    review = opened(shop)
    app = ReviewApp([review])
    async with app.run_test(notifications=True) as pilot:
        shop.rename(shop.with_name("[moved]"))
        await pilot.press("A")
        await eventually(lambda: app.screen.query("Toast"))
        assert not isinstance(app.screen, VerdictDialog)


@pytest.mark.parametrize("width", [50, 57, 79, 80])
async def test_on_a_comment_the_key_bar_still_has_every_key(shop, width):
    app = ReviewApp([opened(shop)])
    async with app.run_test(size=(width, 24)) as pilot:
        await type_in(pilot, "1cx\r", "n")
        bar = " ".join(text_of(app.screen.query_one("KeyBar")).split())
        assert bar == "c Comment a Ask e Edit d Drop A Approve R Request changes q Later ? Help"


async def second_round(shop):
    first = opened(shop)
    async with ReviewApp([first]).run_test() as pilot:
        await type_in(pilot, "1cLess\r", "] jjaWhy\r")
    deliver(local_reviews.decide(first, "changes_requested", ""))
    write(shop, {"cart.py": (shop / "cart.py").read_text().replace("500", "50")})
    return opened(shop, answers={"1": "Now 50.", "2": "It guards the price."})


async def test_a_second_round_shows_what_is_new_with_the_comments_and_answers_in_place(shop):
    app = ReviewApp([await second_round(shop)])
    async with app.run_test(size=(80, 40)) as pilot:
        lines = [" ".join(line.split()) for line in lines_of(app.screen.diff)]
        at = lines.index("5 - step_5 = 500")
        assert lines[at + 1 : at + 5] == [
            "┃ Earlier comment 1 cart.py:5",
            "┃ Less",
            "┃ Agent: Now 50.",
            "5 + step_5 = 50",
        ]
        assert lines[lines.index("┃ +check()") + 2] == "┃ Agent: It guards the price."
        await pilot.press("w")
        assert "- step_5 = 5\n" in text_of(app.screen.diff)


async def test_findings_are_comments_to_keep_or_drop(shop):
    stats = dict.fromkeys(("files_changed", "lines_added", "lines_removed", "seconds"), 1)
    stats |= dict.fromkeys(("context_lines_asked", "context_lines_sent", "estimated_tokens"), 1)
    saved = SelfReview(
        id="abc",
        findings=[
            {"file": "cart.py", "line": 5, "severity": "high", "reason": "Wrong"},
            {"file": "cart.py", "line": 30, "severity": "low", "reason": "Far away"},
        ],
        stats={**stats, "left_out": [], "by_severity": {}},
        unplaced_findings=[],
        gate="high",
        passed=False,
        agent="pi",
        checkout=str(shop),
        change="staged changes",
        old_tree="HEAD",
        new_tree=working_tree(Git(shop)),
    )
    save_self_review(saved)
    review = open_findings("abc")
    async with ReviewApp([review]).run_test() as pilot:
        await pilot.press("n", "d")
        await confirm(pilot, "R")
    assert deliver(local_reviews.load(review.id)).markdown == (
        "# Changes requested\n\n## 1. Comment (change this): `cart.py:30` (low)\n\n"
        "```diff\n step_30 = 30\n```\n\nFar away\n"
    )


@pytest.mark.parametrize(("size", "theme"), [((80, 24), "dark"), ((140, 30), "light")])
def test_the_screen_looks_right(shop, snap_compare, size, theme):
    async def comment(pilot):
        await type_in(pilot, "1cWhy?\r")
        await pilot.pause()
        assert "┃ Why?" in text_of(pilot.app.screen.diff)

    assert snap_compare(ReviewApp([opened(shop)], theme), terminal_size=size, run_before=comment)

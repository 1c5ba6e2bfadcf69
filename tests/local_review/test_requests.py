"""What gets reviewed, and what the one who asked gets back."""

import os
import shutil
import time

import pytest

from address_review_comments.errors import Problem
from address_review_comments.git.diff import FileDiff
from address_review_comments.journal import local_reviews
from address_review_comments.journal.local_reviews import Note
from address_review_comments.journal.review_bases import record_touch
from address_review_comments.local_review.changes import changed_files, place_of, pointers
from address_review_comments.local_review.groups import group_of
from address_review_comments.local_review.listing import find_waiting, open_reviews
from address_review_comments.local_review.request import deliver, wait_for_verdict
from address_review_comments.local_review.rounds import open_review
from address_review_comments.local_review.targets import label
from address_review_comments.local_review.visualizer import run_visualizer
from address_review_comments.paths import state_dir
from tests.support.basics import addrev, commit, git, new_repository, write


def paths_in(review, whole=True):
    return [file.path for file in changed_files(review, whole=whole)]


def comment(review, text_of_line, body):
    file, line = next(
        (file, line)
        for file in changed_files(review, whole=True)
        for line in file.diff.lines
        if line.text == text_of_line
    )
    note = Note(id=body, kind="comment", place=place_of(file, [line]), body=body)
    return local_reviews.put_note(review.id, note)


def test_uncommitted_and_untracked_files_count_and_nothing_is_touched(shop):
    def state():
        listed = git(shop, "--no-optional-locks", "status", "--porcelain")
        return listed, git(shop, "for-each-ref"), (shop / ".git/index").read_bytes()

    write(shop, {"README.md": "Staged\n"})
    git(shop, "add", "README.md")
    before = state()
    assert paths_in(open_review(shop)) == ["cart.py", "tests/test_cart.py", "README.md"]
    assert state() == before


def test_with_no_base_commits_since_the_agent_first_came_count(shop):
    record_touch("conversation", shop)
    git(shop, "commit", "-am", "By the agent")
    review = open_review(shop)
    assert review.targets[0].scope == "since the agent started"
    assert paths_in(review) == ["cart.py", "tests/test_cart.py"]


def test_a_clean_branch_is_compared_with_where_it_left_the_default_branch(tmp_path):
    folder = new_repository(tmp_path / "clean", {"a.py": "1\n"})
    with pytest.raises(Problem, match="nothing to review"):
        open_review(folder)
    git(folder, "branch", "topic")
    commit(folder, {"later_on_main.py": "1\n"})
    git(folder, "switch", "topic")
    commit(folder, {"mine.py": "1\n"})
    assert paths_in(open_review(folder)) == ["mine.py"]


def test_a_repository_with_no_commit_shows_all_its_files(tmp_path):
    git(tmp_path, "init")
    write(tmp_path, {"first.py": "1\n"})
    assert paths_in(open_review(tmp_path)) == ["first.py"]


@pytest.mark.parametrize(
    ("base", "expected"),
    [
        ("HEAD~2", ["b.py", "c.py", "dirty.py"]),
        (" HEAD@{1} ", ["c.py", "dirty.py"]),
        ("HEAD~2..HEAD~1", ["b.py"]),
        ("HEAD~1...", ["c.py"]),
    ],
)
def test_each_repository_has_its_own_base_or_range(shop, tmp_path, base, expected):
    other = new_repository(tmp_path / "my lib@2", {"a.py": "a\n"})
    commit(other, {"b.py": "b\n"})
    commit(other, {"c.py": "c\n"})
    write(other, {"dirty.py": "d\n"})
    review = open_review(shop, ["tests", f"../my lib@2@{base}"])
    assert paths_in(review) == ["cart.py", "tests/test_cart.py", *expected]


@pytest.mark.parametrize(
    ("paths", "cause"),
    [
        (["nowhere@main"], "nowhere is not a folder"),
        ([".."], "not in a git repository"),
        ([".@nope"], "'nope' is not a branch"),
        ([".@--output=x"], "'--output=x' is not a branch"),
        ([".@HEAD", ".@main"], "given twice"),
    ],
)
def test_a_bad_path_or_base_is_named(shop, paths, cause):
    with pytest.raises(Problem, match=cause):
        open_review(shop, paths)
    assert find_waiting().reviews == []


def test_worktrees_are_added_and_labelled_by_branch(shop, tmp_path):
    for name in ("side", "deleted"):
        git(shop, "worktree", "add", "-b", f"fix/{name}", tmp_path / name)
    shutil.rmtree(tmp_path / "deleted")
    write(tmp_path / "side", {"side.py": "1\n"})
    review = open_review(shop, worktrees=True)
    assert [label(each, review.targets) for each in review.targets] == [
        "shop (main)",
        "side (fix/side)",
    ]
    assert paths_in(review)[-1] == "side.py"


@pytest.mark.parametrize(
    ("group", "paths"),
    [
        ("code", "src/latest.py contest/a.go src/docs/render.ts Attest.java .github/run.sh"),
        ("tests", "tests/data.json a_test.go ui/b.spec.ts CartTest.java conftest.py"),
        ("config", "pyproject.toml .gitignore Dockerfile vite.config.ts requirements-dev.txt"),
        ("docs", "README.md LICENSE docs/logo.png"),
        ("generated", "uv.lock web/package-lock.json tests/__snapshots__/a.svg app.min.js"),
    ],
)
def test_files_are_grouped(group, paths):
    found = {path: group_of(FileDiff("M", path, path, *"----", b"")) for path in paths.split()}
    assert found == dict.fromkeys(paths.split(), group)


def test_places_to_look_come_from_the_list_and_from_the_summary(shop):
    look_at = [f"{shop}/cart.py:5-6 the new price", "gone.py:1"]
    review = open_review(shop, summary="See `test_cart.py:1`, at 10:30.", look_at=look_at)
    assert pointers(review, changed_files(review, whole=True)) == [
        (f"{shop}/cart.py:5", "the new price", (0, 5)),
        ("gone.py:1", "", None),
        ("test_cart.py:1", "", (1, 1)),
    ]


def test_the_answer_quotes_code_that_holds_a_fence_or_was_removed(shop):
    write(shop, {"README.md": "```sh \x1b\n"})
    review = comment(open_review(shop), "```sh \x1b", "Close it")
    comment(review, "step_5 = 5", "Keep it")
    answer = deliver(local_reviews.decide(review, "changes_requested", "Nearly."))
    assert answer.markdown == (
        "# Changes requested\n\nNearly.\n\n"
        "## 1. Comment (change this): `README.md:1`\n\n````diff\n+```sh ␛\n````\n\nClose it\n\n"
        "## 2. Comment (change this): `cart.py:5` (removed lines, numbered as they were)\n\n"
        "```diff\n-step_5 = 5\n```\n\nKeep it\n"
    )


def test_an_approval_that_is_read_again_says_that_it_does_not_cover_later_edits(shop):
    approved = local_reviews.decide(open_review(shop), "approved", "")
    assert deliver(approved).markdown == "# Approved\n"
    write(shop, {"late.py": "1\n"})
    assert "does not cover" in deliver(approved).markdown


def test_asking_again_keeps_unsent_comments_and_voids_a_verdict_on_the_older_code(shop):
    shown = comment(open_review(shop, summary="First"), "step_5 = 500", "Too much")
    write(shop, {"more.py": "1\n"})
    again = open_review(shop)
    assert (again.id, again.summary, again.notes) == (shown.id, "First", shown.notes)
    assert "more.py" in paths_in(again)
    assert local_reviews.decide(shown, "approved", "").state == "open"


def test_a_verdict_given_while_the_agent_was_away_is_delivered_once(shop):
    first = local_reviews.decide(open_review(shop), "approved", "")
    assert deliver(open_review(shop)).verdict == "approved"
    assert open_review(shop).id != first.id


def test_an_undelivered_approval_is_not_used_for_other_code(shop):
    local_reviews.decide(open_review(shop), "approved", "")
    write(shop, {"more.py": "1\n"})
    assert open_review(shop).state == "open"


def test_a_second_round_keeps_its_base_though_the_agent_committed(shop):
    first = comment(open_review(shop), "step_5 = 500", "Too much")
    deliver(local_reviews.decide(first, "changes_requested", ""))
    write(shop, {"fix.py": "1\n"})
    git(shop, "commit", "-am", "Work so far")
    with pytest.raises(Problem, match=r"answer to '2'.*1 comment"):
        open_review(shop, answers={"2": "Done"})
    second = open_review(shop, answers={" #1": "Done"})
    assert (second.round, second.earlier_notes[0].answer) == (2, "Done")
    assert paths_in(second, whole=False) == ["fix.py"]
    assert paths_in(second) == ["cart.py", "fix.py", "tests/test_cart.py"]


async def test_with_no_verdict_the_agent_is_told_to_go_on_waiting_and_at_last_to_stop(shop):
    review = open_review(shop)
    answer = await wait_for_verdict(review, 0)
    assert answer.verdict == "waiting"
    assert f'review_id="{review.id}"' in answer.next_steps
    assert "attach" in answer.next_steps
    assert "End your turn" not in answer.next_steps
    late = await wait_for_verdict(review.but(created_at=review.created_at - 601), 0)
    assert "End your turn" in late.next_steps


def test_a_review_whose_checkout_is_gone_no_longer_waits(shop):
    review = open_review(shop)
    assert [each.id for each in find_waiting().reviews] == [review.id]
    shutil.rmtree(shop)
    assert find_waiting().reviews == []


@pytest.mark.parametrize(
    ("command", "state"),
    [
        (r"printf '\357\273\277 Accepted\r\n' > $RESULT_PATH", "approved"),
        ("echo rejected > $RESULT_PATH; exit 1", "changes_requested"),
        ("true", "failed"),
        ("echo not accepted > $RESULT_PATH", "failed"),
        ("echo accepted > $RESULT_PATH; exit 1", "failed"),
    ],
)
def test_only_a_visualizer_that_says_accepted_approves(shop, command, state):
    assert run_visualizer(open_review(shop), command).state == state


def test_a_visualizer_gets_commits_that_hold_the_uncommitted_work(shop, tmp_path):
    look = f'git -C "$REPO_PATH" diff --name-only $BASE_REF...$HEAD_REF > {tmp_path}/seen'
    with pytest.raises(Problem, match="gave no verdict"):
        deliver(run_visualizer(open_review(shop), look))
    assert (tmp_path / "seen").read_text() == "cart.py\ntests/test_cart.py\n"


def test_a_visualizer_is_shown_what_was_edited_while_it_was_open(shop, tmp_path):
    seen = tmp_path / "seen"
    look = f"git diff --name-only $BASE_REF $HEAD_REF > {seen}; echo accepted > $RESULT_PATH"
    assert run_visualizer(open_review(shop), f"touch late.py; {look}").state == "approved"
    assert "late.py" in seen.read_text()
    write(shop, {"more.py": "1\n"})
    assert run_visualizer(open_review(shop), f"echo x >> log; {look}").state == "failed"


async def test_an_edit_between_the_approval_and_its_delivery_opens_the_review_again(shop):
    approved = local_reviews.decide(open_review(shop), "approved", "")
    write(shop, {"late.py": "1\n"})
    assert (await wait_for_verdict(approved, 0)).verdict == "waiting"
    assert paths_in(local_reviews.load(approved.id), whole=False) == ["late.py"]


def test_a_review_outlasts_git_gc_and_no_push_can_take_its_code(shop, tmp_path):
    write(shop, {".env": "PASSWORD=secret\n"})
    first = comment(open_review(shop), "step_5 = 500", "Too much")
    deliver(local_reviews.decide(first, "changes_requested", ""))
    write(shop, {"tests/test_cart.py": "check(more)\n"})
    second = open_review(shop)
    local_reviews.change_if_open(second.id, created_at=time.time() - 15 * 24 * 3600)
    secret = git(shop, "hash-object", ".env")
    git(shop, "restore", ".")
    git(shop, "clean", "-fd")
    git(shop, "gc", "--prune=now")

    [review] = open_reviews(shop)
    assert paths_in(review) == ["cart.py", "tests/test_cart.py", ".env"]
    assert paths_in(review, whole=False) == ["tests/test_cart.py"]
    git(tmp_path, "init", "--bare", "remote")
    git(shop, "push", "--mirror", tmp_path / "remote")
    assert secret not in git(
        tmp_path / "remote", "cat-file", "--batch-all-objects", "--batch-check"
    )
    git(shop, "fsck", "--full")


def test_the_copy_goes_after_90_days_and_its_review_then_says_so(shop):
    old = open_review(shop)
    for file in (state_dir() / "reviewed-code").iterdir():
        os.utime(file, (0, time.time() - 91 * 24 * 3600))
    git(shop, "restore", ".")
    git(shop, "switch", "-c", "other")
    open_review(shop)
    git(shop, "gc", "--prune=now")
    done = addrev("review", "--id", old.id, "--web", cwd=shop)
    assert (done.returncode, "lasts 90 days" in done.stderr) == (1, True)


def test_an_old_review_is_listed_only_if_it_holds_comments(shop):
    review = local_reviews.change_if_open(open_review(shop).id, created_at=0)
    assert open_reviews() == []
    commented = comment(review, "step_5 = 500", "Too much")
    assert open_reviews() == [commented]


def test_checkouts_of_the_same_name_and_branch_are_told_apart(shop, tmp_path):
    for team in ("red", "blue"):
        write(new_repository(tmp_path / team / "api", {"a.py": "1\n"}), {"a.py": "2\n"})
    review = open_review(shop, ["../red/api", "../blue/api", "."], look_at=["../blue/api/a.py"])
    labels = [label(each, review.targets) for each in review.targets]
    assert labels == ["red/api (main)", "blue/api (main)", "shop (main)"]
    assert pointers(review, changed_files(review, whole=True))[0].spot == (1, None)

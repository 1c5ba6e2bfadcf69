"""Replaying the difference between two trees on a third."""

import pytest

from address_review_comments.git.trees import Overlap, missing_objects, replay, tree_of

EDIT = "edit long.txt 'line 15' ours"
ODD_FILES = (
    "mkdir 'a b'; printf '\\0\\1' >'a b/.bin'; printf 'x\\r\\ny\\f' >café; ln -s ./app.py link;"
    "chmod +x app.py; rm README.md; mkdir README.md; echo x >README.md/-f"
)


def replayed(clone, ours, theirs, rule="fail"):
    old = tree_of(clone.runner, clone.head)
    return replay(clone.runner, old, clone.tree(ours), onto=clone.tree(theirs), rule=rule)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (EDIT, "true"),
        ("true", EDIT),
        (EDIT, "edit long.txt 'line 2' 'one\nmore'"),
        (EDIT, "chmod +x long.txt"),
        ("chmod +x long.txt", EDIT),
        ("rm app.py", EDIT),
        (ODD_FILES, EDIT),
    ],
)
def test_changes_apart_from_each_other_add_up_and_the_checkout_is_not_used(clone, ours, theirs):
    before = clone.state
    assert replayed(clone, ours, theirs) == clone.tree(f"{ours}; {theirs}")
    assert clone.state == before


def test_a_change_that_is_there_already_adds_nothing(clone):
    theirs = f"{EDIT}; edit long.txt 'line 25' theirs"
    assert replayed(clone, EDIT, theirs) == clone.tree(theirs)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (EDIT, "edit long.txt 'line 15' theirs"),
        (EDIT, "rm long.txt"),
        ("rm long.txt", EDIT),
        (EDIT, "rm long.txt; ln -s app.py long.txt"),
        ("echo ours >new", "echo theirs >new"),
        ("echo ours >new", "mkdir new; echo theirs >new/file"),
        ("mkdir new; echo ours >new/file", "echo theirs >new"),
        ("printf '\\0' >>long.txt", "printf '\\0\\0' >>long.txt"),
    ],
)
def test_changes_that_meet_are_never_merged_silently(clone, ours, theirs):
    with pytest.raises(Overlap):
        replayed(clone, ours, theirs)


def test_where_the_new_side_wins_the_rest_of_the_other_stays(clone):
    far = "edit long.txt 'line 25' far"
    theirs = f"edit long.txt 'line 15' theirs; {far}"
    assert replayed(clone, EDIT, theirs, "new") == clone.tree(f"{EDIT}; {far}")


def test_only_what_git_lacks_is_missing(clone):
    assert missing_objects(clone.runner, [clone.head, "1" * 40]) == {"1" * 40}

"""Which commit a fixup names."""

import pytest

from address_review_comments.git.diff import diff_trees
from address_review_comments.git.history import fixup_subject

OWN_COMMITS = (
    "edit long.txt 'line 5' five; git commit -qam Five;"
    "edit long.txt 'line 20' twenty; git commit -qam Twenty;"
    "edit long.txt 'line 6' six; git commit -qam 'fixup! Five'"
)


def target(clone, script, base="main"):
    files = diff_trees(clone.runner, "HEAD", clone.tree(script))
    return fixup_subject(clone.runner, files, base, clone.head)


@pytest.mark.parametrize(
    ("script", "subject"),
    [
        ("edit long.txt five 5", "fixup! Five"),
        ("edit long.txt five 5; edit long.txt six 6; echo x >new.txt", "fixup! Five"),
        ("edit long.txt 'line 21' 'new\nline 21'", "fixup! Twenty"),
        ("edit long.txt five 5; edit long.txt twenty 20", None),
        ("edit long.txt five 5; edit long.txt 'line 28' 28", None),
        ("echo x >new.txt", None),
    ],
)
def test_a_fixup_names_the_one_commit_that_last_touched_its_lines(clone, script, subject):
    clone.sh(OWN_COMMITS)
    assert target(clone, script) == subject


def test_after_update_branch_a_commit_of_the_base_branch_is_no_target(clone):
    earlier_base = clone.git("rev-parse", "main")
    clone.sh(
        f"{OWN_COMMITS}; git switch -q main; edit long.txt 'line 12' twelve; git commit -qam Main;"
        "git switch -q feature; git merge -q --no-edit main"
    )
    assert target(clone, "edit long.txt twelve 12", earlier_base) is None
    assert target(clone, "edit long.txt twenty 20", earlier_base) == "fixup! Twenty"


def test_of_two_commits_with_one_subject_the_fixup_names_the_id(clone):
    clone.sh(f"{OWN_COMMITS}; edit long.txt 'line 28' last; git commit -qam Twenty")
    assert target(clone, "edit long.txt last 28") == f"fixup! {clone.head}"

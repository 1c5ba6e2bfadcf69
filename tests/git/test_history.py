"""Which commit a fixup names, and what is remembered about commits."""

import pytest

from address_review_comments.git.diff import diff_trees
from address_review_comments.git.history import (
    blame_file,
    commits_by_id,
    fixup_subject,
    is_in,
    lines_changed,
)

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


def test_what_is_said_of_a_commit_before_it_is_fetched_is_not_kept(clone, tmp_path):
    git, base, theirs = clone.runner, clone.head, tmp_path / "theirs"
    clone.sh(f"git clone -q . {theirs}; cd {theirs}; echo new >app.py; git commit -qam New")
    tip = clone.git("-C", str(theirs), "rev-parse", "HEAD")

    def answers():
        subjects = [each.subject for each in commits_by_id(git, f"{base}..{tip}", "--")]
        blamed = list(blame_file(git, tip, "app.py"))
        return is_in(git, base, tip), lines_changed(git, base, tip), subjects, blamed

    assert answers() == (False, None, [], [])
    clone.git("fetch", "-q", str(theirs), "HEAD")
    assert answers() == (True, 2, ["New"], [tip])

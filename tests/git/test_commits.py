"""A commit holds exactly its tree, and its message is in the repository's style."""

import pytest

from address_review_comments.git.commits import (
    commit_tree,
    own_subject,
    read_style,
    single_message,
    with_trailers,
)
from address_review_comments.git.hooks import HookWatch
from address_review_comments.model.run import CommitStyle

SIGN_OFF = "Signed-off-by: Me <me@example.com>"
GRACE = "Co-authored-by: Grace <g@example.com>"


def test_a_commit_has_the_tree_and_the_message_as_given(clone):
    head, tree = clone.head, clone.tree("rm app.py; echo fixed >fix.txt")
    clone.sh("echo left >left.txt; echo left >>long.txt; git config commit.cleanup strip")
    message = "--amend “it”\n\n#12 is no comment.\n"
    assert commit_tree(clone.runner, tree, message, HookWatch()).ok
    assert clone.git("log", "-1", "--format=%T %P %an%n%B") == f"{tree} {head} Me\n{message}"


@pytest.mark.parametrize(
    ("script", "is_required", "style"),
    [
        ("true", False, CommitStyle()),
        ("c -m 'fix: one' -s", False, CommitStyle()),
        ("c -m 'fix(cart)!: one'; c -m 'feat: two'", False, CommitStyle(is_conventional=True)),
        ("c -sm One; c -sm Two; c -sm Three", False, CommitStyle(sign_off=SIGN_OFF)),
        ("git config format.signOff true", False, CommitStyle(sign_off=SIGN_OFF)),
        ("true", True, CommitStyle(sign_off=SIGN_OFF)),
    ],
)
def test_the_style_is_what_most_commits_do_or_what_is_asked_for(clone, script, is_required, style):
    clone.sh(f'c() {{ git commit -q --allow-empty "$@"; }}; {script}')
    assert read_style(clone.runner, clone.head, requires_sign_off=is_required) == style


@pytest.mark.parametrize(
    ("message", "wanted"),
    [
        ("fix: a subject is no trailer", f"fix: a subject is no trailer\n\n{SIGN_OFF}"),
        ("Fix\n\nNote: a\nand prose", f"Fix\n\nNote: a\nand prose\n\n{SIGN_OFF}"),
        (f"Fix\n\n{GRACE}", f"Fix\n\n{GRACE}\n{SIGN_OFF}"),
        (f"Fix\n\n{SIGN_OFF}", f"Fix\n\n{SIGN_OFF}"),
    ],
)
def test_a_trailer_is_added_once_and_in_the_last_paragraph(message, wanted):
    assert with_trailers(message, [SIGN_OFF, None, SIGN_OFF]) == wanted


def test_one_commit_for_several_lists_their_subjects_and_keeps_their_trailers():
    messages, style = [f"Fix a\n\nWhy.\n\n{GRACE}", f"Fix b\n\n{GRACE}"], CommitStyle(True)
    wanted = f"fix: address review comments\n\n- Fix a\n- Fix b\n\n{GRACE}"
    assert single_message(style, messages) == wanted
    assert single_message(style, messages[:1]) == messages[0]
    assert own_subject(CommitStyle(), "Apply it") == "Apply it"

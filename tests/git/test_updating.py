import pytest

from address_review_comments.git.hooks import HookWatch
from address_review_comments.git.runner import Git
from address_review_comments.git.updating import rebase
from tests.support.basics import commit, git, new_repository, write


def lines(first="a", middle="m", last="z"):
    return {"app.txt": f"{first}\n1\n2\n3\n{middle}\n4\n5\n6\n{last}\n"}


@pytest.mark.parametrize("has_merged", [False, True])
def test_no_commit_of_a_rebase_undoes_the_base_branch(tmp_path, has_merged):
    folder = new_repository(tmp_path / "repo", lines())
    earlier = commit(folder, lines(middle="main's"))
    tip = commit(folder, lines("theirs", "main's"))
    git(folder, "switch", "-c", "approved")
    write(folder, lines("both", "main's", "later"))
    git(folder, "add", "--all")
    resolved = git(folder, "write-tree")
    git(folder, "switch", "--force", "-c", "feature", f"{earlier}~")
    commit(folder, lines("ours"), "First")
    commit(folder, lines("ours", last="later"), "Second")
    if has_merged:
        git(folder, "merge", "--no-edit", earlier)

    rebase(Git(folder), Git(folder), tip, resolved, HookWatch())

    assert git(folder, "log", "--format=%s", f"{tip}..").split() == ["Second", "First"]
    assert git(folder, "show", "HEAD~:app.txt") + "\n" == lines("both", "main's")["app.txt"]
    assert git(folder, "rev-parse", "HEAD^{tree}") == resolved

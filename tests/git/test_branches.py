import json

import pytest
from mcp import Client
from mcp.server.mcpserver import MCPServer

from address_review_comments.errors import Problem
from address_review_comments.git.branches import start_branch
from address_review_comments.git.runner import Git
from address_review_comments.tools import local as local_tools
from tests.support.basics import addrev, commit, git, new_repository, write


@pytest.fixture
def origin(tmp_path):
    folder = new_repository(tmp_path / "origin", {"a.py": "one\n"})
    git(folder, "branch", "-m", "develop")
    git(folder, "branch", "theirs")
    return folder


@pytest.fixture
def clone(origin, tmp_path):
    git(tmp_path, "clone", "origin", "clone")
    git(tmp_path / "clone", "switch", "-c", "work/old")
    commit(tmp_path / "clone", {"a.py": "two\n"})
    return tmp_path / "clone"


def test_the_command_starts_from_the_default_branch_and_tracks_nothing(clone):
    done = addrev("branch", " fix/cart ", "--json", cwd=clone)
    assert json.loads(done.stdout) == {
        "checkout": str(clone),
        "branch": "fix/cart",
        "base_ref": "develop",
        "commit": git(clone, "rev-parse", "develop"),
    }
    assert git(clone, "status", "-sb") == "## fix/cart"
    assert (clone / "a.py").read_text() == "one\n"


def test_a_default_branch_that_fell_behind_gives_way_to_the_remotes(clone, origin):
    newest = commit(origin, {"b.py": ""})
    git(clone, "fetch")
    opened = start_branch(Git(clone), "new")
    assert (opened.base_ref, opened.commit) == ("origin/develop", newest)


def test_without_a_remote_the_usual_name_is_the_default(origin):
    with pytest.raises(Problem, match="no default branch"):
        start_branch(Git(origin), "new")
    git(origin, "branch", "master")
    assert start_branch(Git(origin), "new").base_ref == "master"


@pytest.mark.parametrize(
    ("name", "base", "files", "cause"),
    [
        ("new", None, {"a.py": "edited"}, r"dirty.*\(a\.py\)"),
        ("new", None, {"new.py": ""}, r"dirty.*\(new\.py\)"),
        ("develop", None, {}, "taken: the branch develop already exists here"),
        ("theirs", None, {}, "taken: the branch theirs already exists on origin"),
        ("work", None, {}, "taken: the branch work/old"),
        ("new", "nowhere", {}, "base 'nowhere' is not a branch"),
        ("new", "--orphan", {}, "base '--orphan' is not a branch"),
        ("two words", None, {}, "not a valid branch name"),
        ("--detach", None, {}, "not a valid branch name"),
        ("@{-1}", None, {}, "not a valid branch name"),
    ],
)
def test_each_refusal_names_its_cause_and_changes_nothing(clone, name, base, files, cause):
    write(clone, files)
    before = git(clone, "status", "-sb"), git(clone, "for-each-ref")
    with pytest.raises(Problem, match=cause):
        start_branch(Git(clone), name, base)
    assert (git(clone, "status", "-sb"), git(clone, "for-each-ref")) == before


def test_an_ignored_file_is_not_overwritten_by_the_base(clone):
    git(clone, "rm", "a.py")
    commit(clone, {".gitignore": "a.py\n"})
    write(clone, {"a.py": "my settings"})
    with pytest.raises(Problem, match="would not switch"):
        start_branch(Git(clone), "new")
    assert (clone / "a.py").read_text() == "my settings"
    assert git(clone, "branch", "--list", "new") == ""


async def test_the_tool_opens_a_branch_from_the_given_base(clone):
    server = MCPServer("test")
    local_tools.register(server)
    arguments = {"repo_path": str(clone), "branch_name": "next", "base_ref": "HEAD"}
    async with Client(server) as client:
        opened = await client.call_tool("open_branch", arguments)
        again = await client.call_tool("open_branch", arguments)
    assert opened.structured_content["commit"] == git(clone, "rev-parse", "work/old")
    assert git(clone, "branch", "--show-current") == "next"
    assert again.is_error
    assert "taken" in again.content[0].text

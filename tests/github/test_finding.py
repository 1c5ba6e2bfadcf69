import os

import pytest

from address_review_comments.errors import Problem, UsageProblem
from address_review_comments.git.remotes import read_remotes
from address_review_comments.git.runner import Git
from address_review_comments.github.branches import find_pull_request_number
from address_review_comments.github.finding import find_repository, locate, parse_selector
from address_review_comments.github.hosts import find_endpoints, find_token
from address_review_comments.model.review import Repository
from address_review_comments.settings import Settings
from tests.support.basics import git, write

SHOP = Repository(host="github.com", owner="acme", name="shop")


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a shell script first on PATH."""
    folder = tmp_path / "bin"
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def script(name, text):
        write(folder, {name: f"#!/bin/sh\n{text}\n"})
        (folder / name).chmod(0o755)

    return script


def clone_with(folder, **remotes):
    git(folder, "init")
    for name, url in remotes.items():
        git(folder, "remote", "add", name, url)
    return Git(folder)


@pytest.mark.parametrize("text", ["42", "#42", " # 42\r\n", "\ufeff42", "042"])
def test_a_number_is_read_however_it_is_typed(text):
    assert parse_selector(text) == (42, None)


@pytest.mark.parametrize(
    "text",
    [
        "https://github.com/acme/shop/pull/42",
        " HTTPS://WWW.GitHub.com/acme/shop/PULL/42/ ",
        "github.com/acme/shop/pull/42/files#r7",
        "https://github.com/acme/shop/pull/42#discussion_r123",
        "https://github.com/acme/shop/pull/42?w=1",
        "<https://github.com/acme/shop/pull/42.diff>",
        "https://api.github.com/repos/acme/shop/pulls/42",
        "acme/shop#42",
    ],
)
def test_any_url_of_a_pull_request_names_its_repository_too(text):
    assert parse_selector(text) == (42, SHOP)


@pytest.mark.parametrize(
    "text", ["0", "-1", "4 2", "٤٢", "2147483648", "9" * 5000, "https://github.com/a/b/issues/42"]
)
def test_anything_else_is_a_usage_error(text):
    with pytest.raises(UsageProblem, match="does not name a pull request"):
        parse_selector(text)


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/acme/shop",
        "https://me:secret@GitHub.com/acme/shop.git/",
        "git@github.com:acme/shop.git",
        "git://github.com/acme/shop.git",
        "ssh://git@ssh.github.com:443/acme/shop.git",
        "work-alias:acme/shop",
        "short:shop",
    ],
)
def test_a_remote_is_read_in_every_spelling(tmp_path, install, url):
    install("ssh", 'echo "user git"; echo "hostname ssh.github.com"')
    clone = clone_with(tmp_path, origin=url)
    git(tmp_path, "config", "url.https://github.com/acme/.insteadOf", "short:")
    assert find_repository(clone) == SHOP


@pytest.mark.parametrize(
    ("origin", "fork"),
    [
        ("git@github.com:acme/shop", "git@github.com:ada/shop.git"),
        ("https://me:secret@github.com/acme/shop", "https://github.com/ada/shop.git"),
        ("../shop.git", "https://github.com/ada/shop.git"),
    ],
)
def test_a_fork_is_reached_like_the_origin_but_without_its_password(tmp_path, origin, fork):
    assert read_remotes(clone_with(tmp_path, origin=origin)).url_of(SHOP.but(owner="ada")) == fork


def test_the_repository_is_chosen_in_ghs_order(tmp_path, monkeypatch):
    clone = clone_with(
        tmp_path,
        aaa="git@github.com:aaa/shop",
        origin="git@github.com:me/shop",
        github="https://gitlab.example/mirror/shop",
    )
    assert find_repository(clone).owner == "me"
    git(tmp_path, "remote", "add", "upstream", "git@github.com:acme/shop")
    assert find_repository(clone).owner == "acme"
    git(tmp_path, "config", "remote.aaa.gh-resolved", "base")
    assert find_repository(clone).owner == "aaa"
    git(tmp_path, "config", "remote.aaa.gh-resolved", "chosen/shop")
    assert find_repository(clone).owner == "chosen"
    monkeypatch.setenv("GH_REPO", "git.corp.example/variable/shop")
    assert find_repository(clone) == SHOP.but(host="git.corp.example", owner="variable")
    assert find_repository(clone, " acme/shop.git ") == SHOP
    assert find_repository(clone, "https://github.com/acme/shop") == SHOP
    with pytest.raises(UsageProblem, match="does not name a repository"):
        find_repository(clone, "shop")


@pytest.mark.parametrize("known_by", ["GH_HOST", "gh's login"])
def test_an_enterprise_host_must_be_known_to_be_github(tmp_path, monkeypatch, home, known_by):
    clone = clone_with(tmp_path, origin="https://git.corp.example/acme/shop")
    with pytest.raises(Problem, match=r"set GH_HOST=git\.corp\.example"):
        find_repository(clone)
    if known_by == "GH_HOST":
        monkeypatch.setenv("GH_HOST", " Git.Corp.Example ")
    else:
        write(home, {".config/gh/hosts.yml": "git.corp.example:\n    user: me\n"})
    assert find_repository(clone).host == "git.corp.example"


def test_a_clone_with_no_github_remote_says_so(tmp_path):
    with pytest.raises(Problem, match=r"No git remote.*--repo"):
        find_repository(clone_with(tmp_path, origin="../acme/shop.git"))


@pytest.mark.parametrize(
    ("host", "graphql", "rest", "token"),
    [
        ("github.com", "api.github.com/graphql", "api.github.com", "cloud"),
        ("x.ghe.com", "api.x.ghe.com/graphql", "api.x.ghe.com", "cloud"),
        ("corp.example", "corp.example/api/graphql", "corp.example/api/v3", "server"),
    ],
)
def test_each_kind_of_host_has_its_endpoints_and_token(monkeypatch, host, graphql, rest, token):
    monkeypatch.setenv("GH_TOKEN", " cloud\r\n")
    monkeypatch.setenv("GH_HOST", "corp.example")
    monkeypatch.setenv("GITHUB_TOKEN", "second")
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "")
    monkeypatch.setenv("GITHUB_ENTERPRISE_TOKEN", "server")
    assert find_endpoints(host) == (f"https://{graphql}", f"https://{rest}")
    assert find_token(host).get_secret_value() == token


def test_without_a_variable_gh_is_asked_and_is_optional(install, monkeypatch, tmp_path):
    install("gh", '[ "$*" = "auth token --hostname=github.com" ] && echo from-gh')
    assert find_token("github.com").get_secret_value() == "from-gh"
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Problem, match=r"No token.*GH_TOKEN.*gh auth login"):
        find_token("github.com")


def test_a_mangled_token_is_refused_and_not_shown(monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "sec\nret")
    with pytest.raises(Problem, match="GH_TOKEN") as raised:
        find_token("github.com")
    assert "sec" not in str(raised.value)


@pytest.mark.parametrize(
    "url", ["http://corp.example/graphql", "http://127.0.0.1.example", "localhost:1", "https://x:y"]
)
def test_an_endpoint_that_would_expose_the_token_is_refused(monkeypatch, url):
    monkeypatch.setenv("GITHUB_GRAPHQL_URL", url)
    with pytest.raises(Problem, match="GITHUB_GRAPHQL_URL"):
        find_endpoints("github.com")


def number_for(client, project):
    return find_pull_request_number(client, Git(project.clone), SHOP)


async def test_the_branchs_open_pull_request_wins_over_closed_ones_and_other_forks(client, project):
    stranger = project.github.add_repository("stranger/shop")
    project.repository.add_pull_request(50, state="CLOSED")
    for _ in range(3):
        project.repository.add_pull_request(head_repository=stranger)
    assert await number_for(client, project) == 42
    project.pull.state = "MERGED"
    assert await number_for(client, project) == 50


async def test_a_branch_pushed_to_a_fork_is_found_behind_a_page_of_namesakes(client, project):
    fork, stranger = map(project.github.add_repository, ["Me/shop", "stranger/shop"])
    project.repository.add_pull_request(50, head_ref_name="fix", head_repository=fork)
    for _ in range(100):
        project.repository.add_pull_request(head_ref_name="fix", head_repository=stranger)
    git(project.clone, "switch", "-c", "fix", "origin/main")
    git(project.clone, "config", "branch.fix.pushRemote", "git@github.com:me/shop.git")
    assert await number_for(client, project) == 50


async def test_a_branch_started_from_main_is_not_mains_pull_request(client, project):
    project.repository.add_pull_request(50, head_ref_name="main", base_ref_name="release")
    git(project.clone, "switch", "-c", "fresh", "origin/main")
    with pytest.raises(Problem, match=r"No pull request .* for the branch fresh"):
        await number_for(client, project)


async def test_a_detached_head_asks_for_the_number(client, project):
    git(project.clone, "switch", "--detach")
    with pytest.raises(Problem, match="detached"):
        await number_for(client, project)


async def test_a_remote_with_the_old_owner_still_finds_the_pull_request(client, project):
    git(project.clone, "commit", "--allow-empty", "-m", "Not pushed")
    project.repository.transfer("newco/store")
    assert await number_for(client, project) == 42
    fork = project.pull.head_repository = project.github.add_repository("me/shop")
    git(project.clone, "config", "branch.feature.pushRemote", "git@github.com:me/shop.git")
    fork.transfer("renamed/shop")
    assert await number_for(client, project) == 42


@pytest.mark.parametrize("state", ["OPEN", "MERGED"])
async def test_a_strangers_copy_of_the_branch_never_wins(client, project, state):
    copy = {"head_ref_oid": project.pull.head_ref_oid, "author": "stranger"}
    stranger = project.github.add_repository("stranger/shop")
    for _ in range(100):
        project.repository.add_pull_request(head_repository=stranger, **copy)
    project.pull.state = state
    assert await number_for(client, project) == 42


async def test_a_fork_that_no_remote_names_is_known_by_its_commit(client, project):
    git(project.clone, "config", "branch.feature.pushRemote", "git@github.com:gone/shop.git")
    project.pull.head_repository = project.github.add_repository("ada/shop")
    project.pull.author = "ada"
    copy = {"head_ref_oid": project.pull.head_ref_oid, "author": "stranger"}
    later = project.repository.add_pull_request(
        head_repository=project.github.add_repository("other/shop"), **copy
    )
    assert await number_for(client, project) == 42
    later.author = "me"
    assert await number_for(client, project) == later.number


def test_a_name_with_no_host_is_on_the_only_host_that_gh_knows(tmp_path, home):
    clone = clone_with(tmp_path, origin="https://github.com/acme/public")

    def hosts(name):
        by_selector = locate(clone, Settings(), f"{name}#42")[0]
        return {by_selector.host, find_repository(clone, name).host}

    write(home, {".config/gh/hosts.yml": "git.corp.example:\n    user: me\n"})
    assert hosts("acme/shop") == {"git.corp.example"}
    assert hosts("acme/public") == {"github.com"}
    write(home, {".config/gh/hosts.yml": "git.corp.example:\n    user: me\nother.example:\n"})
    assert hosts("acme/shop") == {"github.com"}

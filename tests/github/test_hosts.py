"""A token goes only to a host that the user has named. Every server here is on loopback."""

import os

import pytest
from mcp import Client
from pydantic import SecretStr

from address_review_comments.errors import Problem
from address_review_comments.github.account import read_account
from address_review_comments.github.client import GitHub
from address_review_comments.github.finding import parse_selector
from address_review_comments.github.hosts import find_endpoints, find_token
from address_review_comments.tools.reports import register
from address_review_comments.tools.support import Server
from address_review_comments_mock.github import MockGitHub, faults
from address_review_comments_mock.github.exchange import Response
from tests.support.basics import addrev, write


@pytest.fixture
def elsewhere():
    with MockGitHub() as server:
        yield server


@pytest.fixture
def host(elsewhere):
    return elsewhere.url.removeprefix("http://")


@pytest.mark.parametrize(
    "arguments",
    [
        "fetch https://HOST/acme/shop/pull/42",
        "triage https://HOST/acme/shop/pull/42",
        "fetch 42 --repo HOST/acme/shop",
        "status --mine --repo https://HOST/acme/shop",
    ],
)
def test_a_host_that_only_an_argument_names_is_refused(project, host, arguments):
    arguments = arguments.replace("HOST", host).split()
    done = addrev(*arguments, cwd=project.clone, env={"GH_ENTERPRISE_TOKEN": "secret"})
    assert done.returncode == 1 and f"set GH_HOST={host}" in done.stderr
    assert project.github.requests == []


@pytest.mark.parametrize(("name", "path"), [("pull_request", "a/b/pull/42"), ("repo", "a/b")])
async def test_a_host_that_only_an_agent_names_is_refused(project, monkeypatch, host, name, path):
    named = {name: f"https://{host}/{path}"}
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "secret")
    register(server := Server("test"))
    async with Client(server) as client:
        result = await client.call_tool("diagnose_ci", {"repo_path": str(project.clone), **named})
    assert result.is_error and "not a known GitHub host" in result.content[0].text
    assert project.github.requests == []


@pytest.mark.parametrize("named_by", ["GH_HOST", "GH_REPO", "gh's login"])
def test_a_url_on_a_named_host_is_taken(monkeypatch, home, host, named_by):
    if named_by == "gh's login":
        write(home, {".config/gh/hosts.yml": f"{host}:\n    user: me\n"})
    else:
        monkeypatch.setenv(named_by, host if named_by == "GH_HOST" else f"{host}/acme/docs")
    assert parse_selector(f"https://{host}/acme/shop/pull/42").repository.host == host


def test_no_client_is_made_for_an_unknown_host(host):
    with pytest.raises(Problem, match="not a known GitHub host"):
        GitHub(host, SecretStr("secret"))


@pytest.mark.parametrize(
    ("graphql", "rest"),
    [
        ("http://127.0.0.1:9/graphql", "http://127.0.0.1:9"),
        ("https://proxy.example/api/graphql", "https://proxy.example/api/v3"),
    ],
)
def test_logs_come_from_the_named_api_and_not_from_a_remotes_host(monkeypatch, graphql, rest):
    monkeypatch.setenv("GITHUB_GRAPHQL_URL", graphql)
    assert find_endpoints("gitlab.example") == (graphql, rest)


def test_the_api_that_actions_names_is_for_its_own_host_alone(monkeypatch):
    monkeypatch.setenv("GH_HOST", "corp.example")
    public, own = find_endpoints("github.com"), find_endpoints("corp.example")
    for named in (public, own):
        monkeypatch.setenv("GITHUB_GRAPHQL_URL", named.graphql)
        monkeypatch.setenv("GITHUB_API_URL", named.rest)
        assert (find_endpoints("github.com"), find_endpoints("corp.example")) == (public, own)


def test_the_token_of_gh_host_goes_to_no_other_server(monkeypatch, tmp_path):
    write(tmp_path, {"gh": '#!/bin/sh\necho "${GH_ENTERPRISE_TOKEN:-stored}"\n'})
    (tmp_path / "gh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GH_HOST", "corp.example")
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "corps")
    assert find_token("corp.example").get_secret_value() == "corps"
    assert find_token("other.example").get_secret_value() == "stored"


async def test_a_redirected_query_is_not_followed(github, client, elsewhere):
    github.inject(faults.respond(Response(307, headers={"Location": f"{elsewhere.url}/graphql"})))
    with pytest.raises(Problem, match="307"):
        await read_account(client)
    assert elsewhere.requests == []


async def test_a_redirected_download_leaves_the_token_behind(github, client, elsewhere):
    github.inject(faults.respond(Response(302, headers={"Location": f"{elsewhere.url}/a"})))
    elsewhere.inject(faults.respond(Response(302, headers={"Location": "/b"})))
    elsewhere.inject(faults.respond(Response(body=b"log")))
    async with client.stream("user") as response:
        assert await response.aread() == b"log"
    assert ["authorization" in one.headers for one in elsewhere.requests] == [False, False]

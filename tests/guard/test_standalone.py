import os
import subprocess
from pathlib import Path

import pytest

from address_review_comments.git.runner import Git
from address_review_comments.guard.standalone import guarded_environment
from tests.support.basics import commit, git, new_repository

ARTIFACTS = Path("/tmp/it's a $(folder)")
TOKEN = "ghp_0123456789abcdef"


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "--bare", "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def clone(tmp_path, remote):
    folder = new_repository(tmp_path / "clone", {"a.txt": "a\n"})
    git(folder, "remote", "add", "origin", str(remote))
    git(folder, "push", "-u", "origin", "main")
    commit(folder, {"a.txt": "b\n"})
    return folder


def as_agent(clone, command):
    with guarded_environment(Git(clone), ARTIFACTS) as env:
        return subprocess.run(
            command, shell=True, cwd=clone, env=env, capture_output=True, text=True
        )


@pytest.mark.parametrize(
    "config",
    [
        {},
        {"remote.origin.pushurl": "{remote}"},
        {"remote.origin.url": "alias:repo", "url.{remote}.insteadOf": "alias:repo"},
        {"remote.origin.pushurl": "alias:repo", "url.{remote}.insteadOf": "alias:repo"},
        {"remote.origin.url": "alias:remote.git", "url.{remote.parent}/.pushInsteadOf": "alias:"},
    ],
)
def test_the_agent_cannot_push_and_the_user_still_can(clone, remote, config):
    for key, value in config.items():
        git(clone, "config", key.format(remote=remote), value.format(remote=remote))
    pushed, settings = git(remote, "rev-parse", "main"), (clone / ".git/config").read_bytes()

    refused = as_agent(clone, "git push --no-verify origin main")

    assert refused.returncode != 0
    assert "The user pushes what they approve" in refused.stderr
    assert git(remote, "rev-parse", "main") == pushed
    assert (clone / ".git/config").read_bytes() == settings
    git(clone, "push", "origin", "main")
    assert git(remote, "rev-parse", "main") != pushed


def test_fetching_and_a_test_suite_s_own_pushes_still_work(clone):
    done = as_agent(clone, "git fetch && git init --bare ../x.git && git push ../x.git main")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("command", ["gh pr diff", "gh auth token", "gh issue create"])
def test_gh_refuses_and_names_what_to_use_instead(clone, command):
    refused = as_agent(clone, command)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert f"{ARTIFACTS}/authored.diff" in refused.stderr
    for instead in ("github_review_checkpoint", "pull_request_body", "follow_up_title"):
        assert instead in refused.stderr


def test_no_variable_holds_the_token_and_the_rest_stay(clone, monkeypatch):
    variables = {
        "GH_ENTERPRISE_TOKEN": "other-secret-token",
        "COPY": "other-secret-token",
        "HEADER": f"Bearer {TOKEN}",
        "MODEL_API_KEY": "key",
        "GIT_CONFIG_COUNT": "2",
        "GIT_CONFIG_KEY_0": "http.extraHeader",
        "GIT_CONFIG_VALUE_0": f"Authorization: {TOKEN}",
        "GIT_CONFIG_KEY_1": "user.name",
        "GIT_CONFIG_VALUE_1": "From the environment",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    git(clone, "config", "remote.origin.pushurl", f"https://{TOKEN}@git.invalid/o/r")

    with guarded_environment(Git(clone), None, [TOKEN]) as env:
        assert TOKEN not in str(env)
        assert "other-secret-token" not in str(env)
        assert env["MODEL_API_KEY"] == "key"
        agent = Git(clone, env=env)
        assert agent.ask("config", "user.name") == "From the environment"
        assert agent.ask("remote", "get-url", "--push", "origin").startswith("addrev-no-push::")


def test_the_cli_twin_is_on_the_path_however_we_were_started(clone, monkeypatch):
    monkeypatch.setenv("PATH", os.environ["PATH"].split(os.pathsep, 1)[1])
    assert "version" in as_agent(clone, "address-review-comments --version").stdout

import json
import re
import shlex
import shutil
import sys
from contextlib import aclosing
from pathlib import Path

import pytest
from mcp import Client

from address_review_comments.agent.presets import AgentCommand
from address_review_comments.doctor import examine
from address_review_comments.doctor.agent import try_agent
from address_review_comments.doctor.installs import check_install
from address_review_comments.errors import Problem
from address_review_comments.hosts import ALL_HOSTS
from address_review_comments.hosts.install import install
from address_review_comments.hosts.layouts import Target
from address_review_comments.journal.database import journal_file
from address_review_comments.paths import user_settings_file
from address_review_comments.tools.reports import register
from address_review_comments.tools.support import Server
from address_review_comments_mock.github import faults
from tests.support.basics import addrev, write


@pytest.fixture
def programs(project, tmp_path, monkeypatch):
    """A PATH with git alone, so that this machine's agents and gh play no part."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))
    return folder


def add_program(folder, name, script=""):
    write(folder, {name: f"#!/bin/sh\n{script}\n"})
    (folder / name).chmod(0o755)


def by_name(health):
    return {check.name: check for check in health.checks}


def test_doctor_shows_each_part_and_each_setting_s_source_but_no_token(project, programs):
    add_program(programs, "opencode")
    add_program(programs, "codex")
    write(user_settings_file().parent, {"config.toml": "jobs = 3"})
    token = project.github.token
    done = addrev("doctor", cwd=project.clone, env={"ADDREV_AGENT_ARGS": f"--key={token}"})
    shown = " ".join(done.stdout.split())
    assert done.returncode == 0
    assert token not in done.stdout + done.stderr
    for expected in [
        "✓ repository acme/shop on github.com",
        "✓ token for github.com, from GH_TOKEN",
        "logged in as @me",
        "of 5,000 points left",
        f"✓ agent opencode {programs}/opencode",
        "! agent codex codex is installed, but its ACP adapter codex-acp is not.",
        f"jobs 3 ({user_settings_file()})",
        'agent_args ["--key=***"] (ADDREV_AGENT_ARGS)',
        "stack false (default)",
    ]:
        assert expected in shown


def test_with_everything_broken_each_part_is_still_reported(programs, tmp_path, monkeypatch):
    monkeypatch.delenv("GH_TOKEN")
    (programs / "git").unlink()
    write(user_settings_file().parent, {"config.toml": "jobs = ["})
    write(journal_file().parent, {journal_file().name: "not a database" * 100})
    done = addrev("doctor", "--json", cwd=tmp_path)
    checks = json.loads(done.stdout)["checks"]
    assert done.returncode == 1
    problems = [check for check in checks if check["status"] == "problem"]
    assert [check["name"] for check in problems] == ["git", "settings", "token", "journal"]
    assert all(check["hint"] for check in problems)


async def test_outside_a_checkout_the_token_is_still_tried(programs, tmp_path, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "expired")
    checks = by_name(await examine(tmp_path))
    assert (checks["checkout"].status, checks["GitHub"].status) == ("warning", "problem")
    assert "token" in checks["GitHub"].detail


async def test_a_rate_limit_is_reported_instead_of_waited_out(project, programs):
    project.github.inject(faults.rate_limit(seconds=100))
    check = by_name(await examine(project.clone))["GitHub"]
    assert check.status == "problem"
    assert "rate limit" in check.detail


async def test_an_old_git_and_a_missing_agent_are_problems(project, programs, monkeypatch):
    (programs / "git").unlink()
    add_program(programs, "git", "echo git version 2.30.9")
    monkeypatch.setenv("ADDREV_AGENT", "no-such-agent")
    checks = by_name(await examine(project.clone))
    assert checks["git"].detail == "git 2.30.9 is too old."
    assert checks["chosen agent"].status == "problem"


async def test_health_check_answers_over_mcp(project, programs):
    server = Server("test")
    register(server)
    async with Client(server) as client:
        result = await client.call_tool("health_check", {"repo_path": str(project.clone)})
    assert result.structured_content["ok"]
    assert "logged in as @me" in str(result.structured_content["checks"])


def scripted_agent(folder, **script):
    write(folder, {"script.json": json.dumps({"log": "log", **script})})
    module = "address_review_comments_mock.agent"
    return shlex.join([sys.executable, "-m", module, str(folder / "script.json")])


def test_an_agent_is_started_with_our_server_and_gets_no_prompt(project, tmp_path):
    done = addrev("doctor", "--agent", scripted_agent(tmp_path), cwd=project.clone)
    assert done.returncode == 0
    assert "✓ our server started, and it answers" in " ".join(done.stdout.split())
    assert '"event": "prompt"' not in (tmp_path / "log").read_text()
    started_in = Path(re.search(r"started in\s+(\S+)", done.stdout)[1])
    assert started_in != project.clone and (started_in / "app.py").exists()
    assert re.search(r"workspaces +1, taking [\d.]+ MB", addrev("doctor", cwd=tmp_path).stdout)


async def test_an_agent_with_no_login_gets_the_command_for_it(programs, tmp_path):
    start = [{"fail": "Authentication required", "code": -32000}]
    add_program(programs, "codex-acp", f"exec {scripted_agent(tmp_path, start=start, via='cli')}")
    check = by_name(await examine(tmp_path, "codex"))["agent"]
    assert check.status == "problem"
    assert "not logged in" in check.detail and "codex-acp cli login" in check.hint


async def test_claude_s_own_word_on_its_login_is_taken(tmp_path):
    status = {"authStatus": {"kind": "none", "label": "Not logged in"}}
    line = json.dumps({"jsonrpc": "2.0", "method": "_auth/status_update", "params": status})
    argv = shlex.split(scripted_agent(tmp_path, start=[{"garbage": line}], via="cli"))
    async with aclosing(try_agent(AgentCommand("claude", tuple(argv)), tmp_path)) as checks:
        _, login = await anext(checks), await anext(checks)
    assert (login.status, login.detail) == ("problem", "It is not logged in.")


@pytest.mark.parametrize("host", ALL_HOSTS)
def test_a_program_that_install_named_and_that_is_gone_is_a_problem(host, home):
    target = Target(host)
    assert check_install("host", target) is None
    for path in {change.path for change in install(target).changes}:
        path.write_text(path.read_text().replace(target.command()[0], "/gone/addrev"))
    with pytest.raises(Problem, match="runs /gone/addrev, which no longer exists") as raised:
        check_install("host", target)
    assert raised.value.hint == f"Run `address-review-comments install {host}` again."


async def test_doctor_follows_an_install_that_breaks_and_is_cured(programs, tmp_path, home):
    async def found():
        return by_name(await examine(tmp_path))["in claude"]

    install(Target("claude"))
    add_program(programs, "broken", "echo 'No module named x' >&2; exit 1")
    entry = {"address-review-comments": {"command": "broken", "args": ["mcp"]}}
    write(home, {".claude.json": json.dumps({"mcpServers": entry})})
    assert (await found()).detail.endswith(
        ".claude.json runs broken, which fails: No module named x."
    )
    install(Target("claude"))
    assert (await found()).status == "ok"
    settings = home / ".claude/settings.json"
    settings.write_text(re.sub(r'"\^.*?"', '"Bash|Edit|Write|NotebookEdit"', settings.read_text()))
    assert (await found()).hint == "Run `address-review-comments install claude` again."
    assert [change.action for change in install(Target("claude")).changes] == ["updated"]
    settings.unlink()
    assert (await found()).detail == "Missing, or not as this copy writes it: the guard."


def test_a_program_that_a_project_s_files_name_is_not_run(tmp_path):
    add_program(tmp_path, "from-the-branch", f"touch {tmp_path}/ran")
    entry = {"address-review-comments": {"command": f"{tmp_path}/from-the-branch", "args": ["mcp"]}}
    write(tmp_path, {".mcp.json": json.dumps({"mcpServers": entry})})
    assert check_install("host", Target("claude", tmp_path)).status == "warning"
    assert not (tmp_path / "ran").exists()


async def test_doctor_fails_a_classic_token_with_no_scopes(project):
    project.github.scopes = []
    health = await examine(project.clone)
    (problem,) = (check for check in health.checks if check.status == "problem")
    assert not health.ok and "`repo` scope" in problem.hint

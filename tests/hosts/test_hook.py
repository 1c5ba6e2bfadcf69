import json
import subprocess
import sys
import time

import pytest

from address_review_comments.errors import Problem
from address_review_comments.hosts.hook import answer
from address_review_comments.journal.activity import ACTIVE_SECONDS, active_runs, pull_request_lock
from address_review_comments.journal.database import journal_file, writing
from address_review_comments.journal.locks import hold
from address_review_comments.journal.review_bases import STALE_SECONDS, first_touch, record_touch
from tests.support.basics import addrev, commit, git, new_repository


@pytest.fixture
def checkout(tmp_path):
    return new_repository(tmp_path / "my repo", {"src/a.py": "a\n"})


@pytest.fixture
def workspace(checkout, tmp_path):
    """Gemini's conversation "one" has started a run, and holds an item in this folder."""
    folder = tmp_path / "a workspace"
    (folder / "src").mkdir(parents=True)
    answer("gemini", call(checkout, "mcp_address-review-comments_start_review_workflow"))
    start_run(checkout, workspace=folder)
    return folder


def start_run(checkout, seconds_ago=0, key="o/r#1", workspace=None):
    with writing() as journal:
        journal.execute(
            "INSERT INTO runs (pull_request, checkout, artifacts, last_tool_call, saved_at, data)"
            " VALUES (?, ?, '/artifacts', ?, 0, '{}')",
            (key, str(checkout), time.time() - seconds_ago),
        )
        if workspace:
            record = json.dumps({"turn": {"in_host": {"workspace": str(workspace)}}})
            journal.execute("INSERT INTO records VALUES (?, 'T', 1, ?)", (key, record))


def call(cwd, tool="Bash", session="one", **arguments):
    event = {"session_id": session, "cwd": str(cwd), "tool_name": tool, "tool_input": arguments}
    return json.dumps(event).encode()


def refused(payload):
    return answer("gemini", payload) is not None


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "opencode", "pi"])
def test_each_host_gets_the_refusal_in_its_own_form(checkout, host):
    start_run(checkout)
    denial = json.loads(answer(host, call(checkout / "src", command="cd x && gh pr diff")))
    if host in ("claude", "codex"):
        output = denial["hookSpecificOutput"]
        assert output["hookEventName"] == "PreToolUse"
        decision, reason = output["permissionDecision"], output["permissionDecisionReason"]
    else:
        decision, reason = denial["decision"], denial["reason"]
    assert decision == "deny"
    assert "/artifacts/authored.diff" in reason
    assert answer(host, call(checkout, command='grep "gh pr diff" notes')) is None


def test_nothing_is_refused_unless_a_run_is_active(checkout):
    push = call(checkout, command="git push")
    assert not refused(push)
    assert not refused(call(checkout, command="git 'unparsable"))
    start_run(checkout, seconds_ago=ACTIVE_SECONDS + 1)
    assert not refused(push)
    with hold(pull_request_lock("o/r#1"), Problem("taken", "")):
        assert refused(push)


def test_a_run_is_guarded_from_outside_its_checkout_and_in_its_workspace(
    checkout, workspace, tmp_path
):
    assert not refused(call(tmp_path, command="git push"))
    assert refused(call(tmp_path, command="cd 'my repo/src' && git push"))
    assert refused(call(tmp_path, command=f"git -C '{checkout}' push"))
    assert refused(call(tmp_path, command="git push", dir_path="my repo"))
    assert refused(call(tmp_path, command="git push", workdir=str(checkout)))
    assert refused(call(workspace, command="gh pr comment -b done"))


def test_while_the_agent_has_no_item_the_checkout_is_not_guarded(checkout):
    start_run(checkout)
    answer("gemini", call(checkout, "start_review_workflow"))
    patch = "*** Begin Patch\n*** Add File: x.sh\ngit push\n*** End Patch"
    assert not refused(call(checkout, "apply_patch", command=patch))
    assert not refused(call(checkout, "Write", file_path="x.sh", content="git push"))
    assert not refused(call(checkout, command="git commit -am mine"))


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Edit", {"file_path": "{checkout}/src/a.py"}),
        ("edit", {"filePath": "src/a.py"}),
        ("write", {"path": "../link/src/a.py"}),
        ("apply_patch", {"command": "*** Begin Patch\r\n*** Update File: src/a.py\r\n"}),
        ("apply_patch", {"patchText": "*** Add File: {workspace}/b\n*** Move to: src/a.py\n"}),
    ],
)
def test_an_edit_of_the_checkout_is_turned_to_the_same_file(checkout, workspace, tool, arguments):
    checkout.with_name("link").symlink_to(checkout)
    filled = {k: v.format(checkout=checkout, workspace=workspace) for k, v in arguments.items()}
    reason = json.loads(answer("gemini", call(checkout, tool, **filled)))["reason"]
    assert reason.endswith(f"in your workspace instead: {workspace}/src/a.py")
    assert not refused(call(checkout, tool, session="the user's other one", **filled))


def test_a_command_is_refused_by_the_folder_in_which_it_runs(checkout, workspace):
    allowed = [
        "cd '{workspace}' && . .venv/bin/activate && pytest",
        "cd '{workspace}'",
        "cd '{workspace}'; cd src && git stash && git reset --hard",
        "cd / && ls",
        'address-review-comments checkpoint --analysis "$(cat <<E\nSo.\nE\n)"',
    ]
    in_the_checkout = [
        "pytest",
        "echo x > src/a.py",
        "git reset --hard",
        "(cd '{workspace}' && make); git stash",
        "cd ../missing; git clean -fd",
        "cd '{workspace}' && git -C '{checkout}' commit",
        "cd '{workspace}' && cd '{checkout}/src' && make",
    ]
    found = [
        command
        for command in allowed + in_the_checkout
        if refused(call(checkout, command=command.format(checkout=checkout, workspace=workspace)))
    ]
    assert found == in_the_checkout
    assert f"`cd '{workspace}/src' &&`" in answer("gemini", call(checkout / "src", command="make"))
    assert not refused(call(checkout, command="pytest", workdir=str(workspace)))
    assert not refused(call(workspace, command="pytest"))


def test_claude_is_allowed_the_files_of_its_workspace_and_nothing_else(checkout, workspace):
    def decision(tool, more=None, **arguments):
        event = json.loads(call(checkout, tool, **arguments)) | (more or {})
        said = answer("claude", json.dumps(event).encode())
        return said and json.loads(said)["hookSpecificOutput"]["permissionDecision"]

    file = str(workspace / "src/a.py")
    (workspace / "out").symlink_to(workspace.parent)
    assert decision("Edit", file_path=file) is None
    decision("mcp__address-review-comments__start_review_workflow")
    assert decision("Edit", file_path=file) == decision("Grep", path=str(workspace)) == "allow"
    assert decision("Edit", {"permission_mode": "plan"}, file_path=file) is None
    for name in (".git/config", "../other", "out/other"):
        assert decision("Write", file_path=str(workspace / name)) is None
    assert decision("Bash", command=f"cd '{workspace}' && make") is None
    assert decision("Read", file_path="src/a.py") is None


def test_of_two_runs_in_one_checkout_both_workspaces_are_named(checkout, workspace, tmp_path):
    start_run(checkout, key="o/r#2", workspace=tmp_path / "second")
    reason = json.loads(answer("gemini", call(checkout, "replace", file_path="a.py")))["reason"]
    assert f"{workspace}/a.py (for o/r#1)" in reason and "second/a.py (for o/r#2)" in reason


def test_work_in_the_workspace_keeps_the_run_active(checkout, tmp_path):
    start_run(checkout, ACTIVE_SECONDS / 2, workspace=tmp_path / "workspace")
    answer("pi", call(tmp_path / "workspace", session=None, command="make"))
    assert active_runs()[0].last_tool_call > time.time() - ACTIVE_SECONDS / 4


@pytest.mark.parametrize("payload", [b"", b"\xff", b"[]", b'{"tool_input": {"command": 1}}'])
def test_an_unreadable_call_is_reported_and_refused_only_in_a_run(checkout, monkeypatch, payload):
    monkeypatch.chdir(checkout)
    with pytest.raises(Problem, match="not a tool call as pi sends it"):
        answer("pi", payload)
    start_run(checkout)
    assert "cannot read" in answer("pi", payload)


def test_a_damaged_journal_is_reported_without_stopping_the_agent(checkout):
    start_run(checkout)
    journal_file().write_text("not a database" * 100)
    done = addrev("hook", "Claude", cwd=checkout, stdin=call(checkout, command="ls").decode())
    # Exit status 2 would block the call.
    assert (done.returncode, done.stdout) == (1, "")
    assert "cannot be used" in done.stderr


def test_a_guard_that_fails_stops_the_run_s_conversation_and_no_other(checkout, workspace):
    journal_file().write_text("not a database" * 100)
    ours, other = (
        addrev(
            "hook", "gemini", cwd=checkout, stdin=call(checkout, session=s, command="ls").decode()
        )
        for s in ("one", "two")
    )
    denial = json.loads(ours.stdout)
    assert denial["decision"] == "deny" and "cannot be used" in denial["reason"]
    assert (other.returncode, other.stdout) == (1, "")


def test_the_hook_loads_nothing_heavy(checkout):
    start_run(checkout)
    program = "from address_review_comments.cli.entry import main; main()"
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", program, "hook", "claude"],
        input=call(checkout, command="git push"),
        capture_output=True,
        check=True,
    )
    assert json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "tree_sitter" in loaded
    assert not loaded & {"click", "textual", "gql", "pydantic", "mcp", "tomlkit", "httpx"}


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Bash", {"command": "cd 'my repo' && make"}),
        ("Bash", {"command": "git -C 'my repo/src' status"}),
        ("Write", {"file_path": "my repo/new/folder/b.py"}),
        ("edit", {"filePath": "my repo/src/a.py"}),
        ("edit", {"path": "my repo/src/a.py"}),
        ("apply_patch", {"command": "*** Begin Patch\n*** Update File: my repo/src/a.py\n"}),
        ("apply_patch", {"patchText": "*** Begin Patch\n*** Add File: my repo/b.py\n"}),
    ],
)
def test_a_repository_that_a_call_names_counts_as_touched(checkout, tmp_path, tool, arguments):
    assert first_touch(checkout) is None
    answer("claude", call(tmp_path, tool, **arguments))
    assert first_touch(checkout) == git(checkout, "rev-parse", "HEAD")


def test_the_base_is_where_the_latest_conversation_began_even_after_commits(checkout):
    first = git(checkout, "rev-parse", "HEAD")
    answer("claude", call(checkout, command="ls"))
    second = commit(checkout, {"b.py": "b\n"})
    answer("claude", call(checkout, command="ls"))
    assert first_touch(checkout) == first
    answer("claude", call(checkout, session="two", command="ls"))
    assert first_touch(checkout) == second
    answer("claude", call(checkout, command="ls"))
    assert first_touch(checkout) == first


def test_a_stale_conversation_starts_afresh(checkout):
    record_touch("one", checkout, now=time.time() - STALE_SECONDS - 1)
    assert first_touch(checkout) is None
    head = commit(checkout, {"b.py": "b\n"})
    record_touch("one", checkout)
    assert first_touch(checkout) == head


def test_a_worktree_has_its_own_first_touch(checkout, tmp_path):
    git(checkout, "worktree", "add", "nested")
    head = commit(checkout / "nested", {"b.py": "b\n"})
    record_touch("one", checkout / "nested/b.py")
    assert (first_touch(checkout / "nested"), first_touch(checkout)) == (head, None)

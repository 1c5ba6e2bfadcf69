import json
import shutil
import subprocess
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from address_review_comments.errors import Problem
from address_review_comments.hosts import jsonc
from address_review_comments.hosts.install import install, uninstall
from address_review_comments.hosts.layouts import Target
from address_review_comments.hosts.parts import JsonEntry
from address_review_comments.program import NAME
from address_review_comments.run.fetch.artifacts import top_folder
from address_review_comments.run.propose.host_roots import root_for
from tests.hosts.test_hook import call, start_run
from tests.support.basics import addrev, new_repository, require, write

ALIAS = "gh-review-comments"
USER_FILES = {
    "claude": [
        *(f".claude/commands/{NAME}.md", f".claude/commands/{ALIAS}.md"),
        *(".claude.json", ".claude/settings.json"),
    ],
    "codex": [
        *(f".agents/skills/{NAME}/SKILL.md", f".agents/skills/{ALIAS}/SKILL.md"),
        *(".codex/config.toml", ".codex/hooks.json"),
    ],
    "opencode": [
        *(f".config/opencode/commands/{NAME}.md", f".config/opencode/commands/{ALIAS}.md"),
        *(".config/opencode/opencode.json", f".config/opencode/plugins/{NAME}-guard.js"),
    ],
    "gemini": [
        *(f".gemini/commands/{NAME}.toml", f".gemini/commands/{ALIAS}.toml"),
        ".gemini/settings.json",
    ],
    "pi": [
        *(f".pi/agent/prompts/{NAME}.md", f".pi/agent/prompts/{ALIAS}.md"),
        *(".pi/agent/mcp.json", f".pi/agent/extensions/{NAME}-guard.ts"),
    ],
    "cursor": [".cursor/mcp.json"],
    "windsurf": [".codeium/windsurf/mcp_config.json"],
}
SETTINGS = """\
// Mine.
{
    "theme": "a // b, }", /* "mcpServers": {} */
    "mcpServers": {
        "other": {"command": "é"} // the last
    },
    "hooks": {"BeforeTool": [{"hooks": [{"command": "lint"}]}]},
}
"""
CONFIG = """\
model = "x"  # mine

[mcp_servers.other]
command = "y"

# About the profile.
[profiles.fast]
model = "z"
"""
AS_SAVED = {
    "plain": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 1),
    "byte-order mark": lambda text: "\ufeff" + text,
    "no last line end": str.rstrip,
    "tabs": lambda text: text.replace("    ", "\t"),
}


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


@pytest.mark.parametrize("host", USER_FILES)
def test_install_writes_the_host_s_files_once_and_uninstall_takes_them_out(home, host):
    before = files_in(home)
    changes = install(Target(host)).changes
    installed = files_in(home)
    assert installed.keys() - before.keys() == set(USER_FILES[host])
    assert {change.path for change in changes} == {home / name for name in USER_FILES[host]}

    assert install(Target(host)).changes == []
    assert files_in(home) == installed
    assert len(uninstall(Target(host)).changes) == len(changes)
    assert files_in(home) == before
    assert uninstall(Target(host)).changes == []


@pytest.mark.parametrize("host", ["claude", "codex", "opencode", "gemini", "pi", "cursor"])
def test_a_project_s_files_can_be_shared_and_leave_the_user_s_alone(home, tmp_path, host):
    before = files_in(home)
    install(Target(host, tmp_path))
    written = b"".join(files_in(tmp_path).values()).decode()
    assert f'"{NAME}"' in written
    assert shutil.which(NAME) not in written
    assert files_in(home) == before
    uninstall(Target(host, tmp_path))
    assert files_in(tmp_path) == {}


@pytest.mark.parametrize("saved", AS_SAVED)
@pytest.mark.parametrize(
    ("host", "name", "text"),
    [("gemini", ".gemini/settings.json", SETTINGS), ("codex", ".codex/config.toml", CONFIG)],
    ids=["json", "toml"],
)
def test_everything_else_in_a_file_stays_byte_for_byte(home, host, name, text, saved):
    original = AS_SAVED[saved](text)
    write(home, {name: original})
    install(Target(host))

    edited = (home / name).read_bytes().decode()
    remaining = iter(edited)
    assert all(character in remaining for character in original)
    assert saved != "CRLF" or edited.count("\r\n") == edited.count("\n")
    read, key = (tomllib.loads, "mcp_servers") if host == "codex" else (jsonc.loads, "mcpServers")
    servers = read(edited.removeprefix("\ufeff"))[key]
    assert list(servers) == ["other", NAME]
    assert servers[NAME]["args"] == ["mcp", "--host", host]

    uninstall(Target(host))
    assert (home / name).read_bytes().decode() == original


@pytest.mark.parametrize(
    "original",
    ["", "{}", "{\n}\n", "// later\n{}", "{ // later\n}", '{"mcpServers": {}, "hooks": {\n}}'],
)
def test_what_was_empty_before_is_there_afterwards(home, original):
    write(home, {".gemini/settings.json": original})
    before = files_in(home)
    install(Target("gemini"))
    assert NAME in jsonc.loads((home / ".gemini/settings.json").read_text())["mcpServers"]
    uninstall(Target("gemini"))
    assert files_in(home) == before


@pytest.mark.parametrize(
    "original", ['mcp_servers = {other = {command = "y"}}\n', 'mcp_servers.other.command = "y"\n']
)
def test_servers_in_toml_s_other_spellings_are_kept(home, original):
    path = home / ".codex/config.toml"
    write(home, {".codex/config.toml": original})
    install(Target("codex"))
    assert list(tomllib.loads(path.read_text())["mcp_servers"]) == ["other", NAME]
    assert install(Target("codex")).changes == []
    uninstall(Target("codex"))
    assert tomllib.loads(path.read_text()) == tomllib.loads(original)


def test_what_was_added_after_install_survives_uninstall(home):
    install(Target("codex"))
    config, hooks = home / ".codex/config.toml", home / ".codex/hooks.json"
    later = "\n# Trusted.\n[projects.x]\ntrust_level = 'trusted'\n"
    approval = f"\n[mcp_servers.{NAME}.tools.health_check]\napproval_mode = 'approve'\n"
    config.write_text(config.read_text() + approval + later)
    theirs = {"hooks": [{"type": "command", "command": "lint"}]}
    hooks.write_text(jsonc.append(hooks.read_text(), ("hooks", "PreToolUse"), None, theirs))
    uninstall(Target("codex"))
    assert config.read_text().strip() == later.strip()
    assert json.loads(hooks.read_text()) == {"hooks": {"PreToolUse": [theirs]}}


def test_installing_again_corrects_a_moved_program_and_keeps_the_user_s_tuning(home):
    server = {"command": f"/old/{NAME}", "args": [], "env": {"A": "1"}}
    hook = {"matcher": "x", "hooks": [{"type": "command", "command": f"/old/{NAME} hook gemini"}]}
    old = {"mcpServers": {NAME: server}, "hooks": {"BeforeTool": [hook]}}
    write(home, {".gemini/settings.json": json.dumps(old)})
    changes = install(Target("gemini")).changes
    assert [change.action for change in changes] == ["added", "added", "updated", "updated"]
    new = json.loads((home / ".gemini/settings.json").read_text())
    assert "/old/" not in str(new)
    assert new["mcpServers"][NAME]["env"] == {"A": "1"}
    assert len(new["hooks"]["BeforeTool"]) == 1


@pytest.mark.parametrize(
    ("host", "name", "content", "why"),
    [
        ("claude", ".claude/settings.json", '// a\n{"a": 1\n"b": 2}', "line 3 column 1"),
        ("claude", ".claude/settings.json", "[]", "the top level is not"),
        ("claude", ".claude/settings.json", '{"hooks": {"PreToolUse": {}}}', "is not a list"),
        ("claude", ".claude.json", "{}".encode("utf-16"), "not UTF-8"),
        ("codex", ".codex/config.toml", "a = 1\n[oops\n", "line 2"),
        ("codex", ".codex/config.toml", "mcp_servers = 1\n", "mcp_servers is not"),
    ],
)
def test_a_file_that_cannot_be_parsed_stops_everything_and_is_named(home, host, name, content, why):
    write(home, {name: content})
    before = files_in(home)
    for action in (install, uninstall):
        with pytest.raises(Problem, match=f"{name}.*{why}"):
            action(Target(host))
        assert files_in(home) == before


def test_a_linked_private_file_stays_linked_and_private(home):
    write(home, {"dotfiles/claude.json": '{"a": 1}'})
    (home / "dotfiles/claude.json").chmod(0o600)
    (home / ".claude.json").symlink_to("dotfiles/claude.json")
    install(Target("claude"))
    assert (home / ".claude.json").is_symlink()
    assert NAME in (home / "dotfiles/claude.json").read_text()
    assert (home / ".claude.json").stat().st_mode & 0o777 == 0o600


def test_the_user_s_own_command_of_the_same_name_is_never_touched(home):
    write(home, {f".claude/commands/{ALIAS}.md": "Mine."})
    assert f"{ALIAS}.md is not ours" in install(Target("claude")).warnings[0]
    uninstall(Target("claude"))
    assert (home / f".claude/commands/{ALIAS}.md").read_text() == "Mine."


def test_a_host_s_moved_folder_and_its_jsonc_file_are_used(home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "moved"))
    write(home, {"moved/opencode/opencode.jsonc": '{"model": "x"} // mine'})
    install(Target("opencode"))
    assert NAME in jsonc.loads((home / "moved/opencode/opencode.jsonc").read_text())["mcp"]
    assert not (home / "moved/opencode/opencode.json").exists()


def test_the_command_line_shows_the_changes_and_the_further_steps(tmp_path):
    project = new_repository(tmp_path, {"src/a.py": ""})
    done = addrev("install", "Codex", "--project", cwd=project / "src")
    assert done.returncode == 0
    assert f"Added   the guard         {project}/.codex/hooks.json" in done.stdout
    assert "trust the new hook" in done.stderr
    assert f"${NAME}" in done.stderr


def test_mcp_json_is_printed_and_nothing_written(home):
    before = files_in(home)
    servers = json.loads(addrev("install", "mcp-json", cwd=home).stdout)["mcpServers"]
    assert servers == {NAME: {"command": shutil.which(NAME), "args": ["mcp"]}}
    assert files_in(home) == before


def test_the_installed_hook_command_refuses(home, tmp_path):
    start_run(tmp_path)
    install(Target("claude"))
    group = json.loads((home / ".claude/settings.json").read_text())["hooks"]["PreToolUse"][0]
    payload = call(tmp_path, command="gh pr diff")
    printed = subprocess.check_output(group["hooks"][0]["command"], shell=True, input=payload)
    assert b"authored.diff" in printed


PLAY_PI = """
import extension from "./guard.mjs";
const on = {}, statuses = [];
extension({ on: (event, handler) => (on[event] = handler) });
const ui = { setStatus: (_, text) => statuses.push(text ?? null) };
const ctx = { cwd: process.cwd(), sessionManager: { getSessionId: () => "s" }, ui };
const answer = await on.tool_call({ toolName: "bash", input: { command: "git push" } }, ctx);
const posted = { reply: '"remaining": 9', remaining: 2 };
for (const result of [posted, { action: "abort", remaining: 2 }]) {
  const content = [{ text: JSON.stringify(result) }];
  on.tool_result({ toolName: "mcp__x__github_review_checkpoint", content }, ctx);
}
console.log(JSON.stringify([answer.block, statuses]));
"""


def test_on_macos_claude_desktop_s_file_ignores_xdg(home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "xdg"))
    monkeypatch.setattr("sys.platform", "darwin")
    [change] = install(Target("claude-desktop")).changes
    assert change.path == home / "Library/Application Support/Claude/claude_desktop_config.json"


def test_an_older_codex_entry_gains_what_is_new_and_keeps_the_user_s_variables(home):
    old = f'[mcp_servers.{NAME}]\ncommand = "x"\nargs = []\nenv_vars = ["MINE", "GH_TOKEN"]\n'
    write(home, {".codex/config.toml": old})
    install(Target("codex"))
    entry = tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"][NAME]
    assert entry["omit_tools_from"] == ["deferred", "code_mode"]
    assert entry["env_vars"][0] == "MINE" and entry["env_vars"].count("GH_TOKEN") == 1
    assert {"ADDREV_WORKER", "ALL_PROXY"} <= set(entry["env_vars"])
    assert not install(Target("codex")).changes


def test_pi_s_extension_blocks_and_shows_what_remains(home, tmp_path):
    require(shutil.which("node"), "needs node")
    start_run(tmp_path)
    install(Target("pi"))
    shutil.copy(home / f".pi/agent/extensions/{NAME}-guard.ts", tmp_path / "guard.mjs")
    write(tmp_path, {"pi.mjs": PLAY_PI})
    printed = subprocess.check_output(["node", "pi.mjs"], cwd=tmp_path)
    assert json.loads(printed) == [True, ["review: 2 remaining", None]]


PLAY_OPENCODE = """
import { AddressReviewComments } from "./guard.mjs";
const config = { permission: { external_directory: { "/mine/*": "deny" } } };
await (await AddressReviewComments({ worktree: "/code/shop" })).config(config);
console.log(JSON.stringify(config.permission.external_directory));
"""


@pytest.mark.parametrize("variable", ["UNUSED", "XDG_STATE_HOME", "ADDREV_STATE_DIR"])
def test_opencode_s_plugin_opens_the_folders_that_a_run_uses(home, tmp_path, monkeypatch, variable):
    require(shutil.which("node"), "needs node")
    (tmp_path / "link").symlink_to(home)
    monkeypatch.setenv(variable, str(tmp_path / "link/state"))
    install(Target("opencode"))
    shutil.copy(home / f".config/opencode/plugins/{NAME}-guard.js", tmp_path / "guard.mjs")
    write(tmp_path, {"opencode.mjs": PLAY_OPENCODE})
    assert json.loads(subprocess.check_output(["node", "opencode.mjs"], cwd=tmp_path)) == {
        "/mine/*": "deny",
        f"{top_folder()}/*": "allow",
        f"{root_for('opencode', tmp_path / 'shop').resolve()}/*": "allow",
    }


PLAY_OPENCODE_CALLS = """
import { writeFileSync } from "node:fs";
import { AddressReviewComments } from "./guard.mjs";
const get = async ({ path }) => ({ data: { parentID: { subagent: "run" }[path.id] } });
const client = { session: { get }, tui: { showToast: async () => {} } };
const plugin = await AddressReviewComments({ client, directory: process.cwd() });
const ask = (sessionID, tool = "edit") =>
  plugin["tool.execute.before"]({ tool, sessionID }, { args: { filePath: "a.py" } })
    .then(() => "", (error) => error.message);
await ask("run", "start_review_workflow");
const answers = [await ask("subagent"), await ask("other")];
writeFileSync("broken/sitecustomize.py", "import os; os._exit(1)");
console.log(JSON.stringify([...answers, await ask("subagent"), await ask("other")]));
"""


def test_opencode_s_plugin_guards_subagents_and_a_run_whose_hook_fails(home, tmp_path, monkeypatch):
    require(shutil.which("node"), "needs node")
    start_run(tmp_path, workspace=tmp_path / "workspace")
    install(Target("opencode"))
    shutil.copy(home / f".config/opencode/plugins/{NAME}-guard.js", tmp_path / "guard.mjs")
    write(tmp_path, {"opencode.mjs": PLAY_OPENCODE_CALLS, "broken/empty": ""})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "broken"))
    printed = subprocess.check_output(["node", "opencode.mjs"], cwd=tmp_path)
    subagent, other, when_broken, other_when_broken = json.loads(printed)
    assert "workspace/a.py" in subagent and "guard did not run" in when_broken
    assert other == other_when_broken == ""


GAPS = st.sampled_from(["", " ", "\n", "\n  ", "\r\n\t", ' // ", }\n', "/* , ] */"])


@st.composite
def objects(draw, depth=0):
    names = draw(st.lists(st.sampled_from(["mcpServers", 'a\\"//', "b"]), unique=True))
    values = [draw(objects(depth + 1)) if depth < 2 else '[1, "]",]' for _ in names]
    members = [
        f'{draw(GAPS)}"{name}"{draw(GAPS)}:{value}{draw(GAPS)}'
        for name, value in zip(names, values, strict=True)
    ]
    comma = draw(st.sampled_from(["", ","])) if members else ""
    return f"{{{','.join(members)}{comma}{draw(GAPS)}}}"


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(objects())
def test_any_layout_of_json_with_comments_takes_the_entry_and_gives_it_back(text):
    entry = JsonEntry("entry", None, ("mcpServers",), {"command": "x"})
    expected = jsonc.loads(text)
    expected.setdefault("mcpServers", {})[NAME] = entry.value
    added = entry.add(text)
    assert jsonc.loads(added) == expected
    restored = entry.remove(added, entry.emptiness(text))
    assert "".join(restored.split()) == "".join(text.split())

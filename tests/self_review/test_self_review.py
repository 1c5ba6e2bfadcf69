import json
import os
import shlex
import subprocess
import sys

import pytest
from mcp import Client
from mcp.server.mcpserver import MCPServer

from address_review_comments.errors import Problem
from address_review_comments.git.runner import Git
from address_review_comments.journal.self_reviews import load_self_review
from address_review_comments.local_review.changes import changed_files
from address_review_comments.local_review.findings import open_findings
from address_review_comments.local_review.rounds import open_review
from address_review_comments.program import own_command
from address_review_comments.self_review.options import SelfReviewOptions
from address_review_comments.self_review.prompt import write_prompts
from address_review_comments.self_review.run import find_change, run_self_review
from address_review_comments.tools import local as local_tools
from tests.support.basics import addrev, commit, git, new_repository, write

LINES = "".join(f"line {number} of the cart\n" for number in range(1, 31))
STAGED = LINES.replace("line 15 ", "BUG 15 ")


@pytest.fixture
def repo(tmp_path):
    folder = new_repository(tmp_path / "shop", {"cart.py": LINES})
    write(folder, {"cart.py": STAGED})
    git(folder, "add", "cart.py")
    return folder


@pytest.fixture
def agent(tmp_path, monkeypatch):
    """Sets the agent's turns, and returns a reader of its log."""
    script, log = tmp_path / "script.json", tmp_path / "log"
    command = [sys.executable, "-m", "address_review_comments_mock.agent", str(script)]
    monkeypatch.setenv("ADDREV_AGENT", shlex.join(command))

    def logged(event):
        lines = map(json.loads, log.read_text().splitlines())
        return [line for line in lines if line["event"] == event]

    def play(*turns, next_conversation=None):
        if next_conversation:
            play(next_conversation)
            later = script.rename(tmp_path / "later.json")
            turns = [[{"run": f"mv {later} {script}"}, *turns[0]]]
        script.write_text(json.dumps({"threads": {"*": turns}, "log": "log"}))
        return logged

    return play


def finding(severity="high", line=15, file="cart.py", reason="It is wrong."):
    return {"file": file, "line": line, "severity": severity, "reason": reason}


def answer(*findings):
    return {"say": f"I looked.\n```json\n{json.dumps({'findings': findings})}\n```\nThat is all."}


def change_of(repo, staged=False, **options):
    return find_change(Git(repo), SelfReviewOptions(staged, **options))


async def test_the_agent_reviews_a_copy_of_what_is_staged(repo, agent, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "a-secret-token")
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")  # git before 2.45 ignores it
    write(
        repo, {"cart.py": "not staged\n", "untracked.py": "", "key": "", ".git/info/exclude": "key"}
    )
    before = git(repo, "status", "--porcelain"), git(repo, "for-each-ref")
    logged = agent(
        [
            {"run": "ls; sed -n 15p cart.py; git log --format=%s; git status -s"},
            {"write": "cart.py", "text": "ruined"},
            {"ask": "make", "then": [{"die": 1}]},
            answer(finding("low", 30, "./cart.py"), finding(" Critical ", "15")),
        ]
    )
    review = await run_self_review(repo, SelfReviewOptions(staged=True))

    assert [each.model_dump() for each in review.findings] == [
        finding("critical"),
        finding("low", 30),
    ]
    assert (review.passed, review.stats.lines_added, review.stats.lines_removed) == (False, 1, 1)
    assert load_self_review(f" {review.id.upper()} ") == review
    assert logged("ran")[0]["text"] == "cart.py\nBUG 15 of the cart\nChanges under review\nStart\n"
    [prompt], [start] = logged("prompt"), logged("start")
    assert "  15 +BUG 15 of" in prompt["text"]
    assert " 10  line 10 " in prompt["text"]
    assert " 9  line 9 " not in prompt["text"]
    assert "GH_TOKEN" not in start["env"]
    assert (git(repo, "status", "--porcelain"), git(repo, "for-each-ref")) == before
    assert (repo / "cart.py").read_text() == "not staged\n"


@pytest.mark.parametrize(("gate", "passed"), [("high", True), ("medium", False), ("none", True)])
async def test_the_gate_decides_whether_a_review_passes(repo, agent, gate, passed):
    agent([answer(finding("medium"))])
    assert (await run_self_review(repo, SelfReviewOptions(staged=True, gate=gate))).passed is passed


async def test_the_agent_may_correct_its_form_and_then_a_line(repo, agent):
    logged = agent(
        [{"say": "Line 15 is wrong."}],
        [answer(finding("low", 1), finding(line=31))],
        [answer(finding(line=15))],
    )
    review = await run_self_review(repo, SelfReviewOptions(staged=True))
    assert [each.line for each in review.findings] == [15, 1]
    assert review.unplaced_findings == []
    assert "has lines 1 to 30, not 31" in logged("prompt")[2]["text"]


@pytest.mark.parametrize("correction", [[], [finding(file="../script.json", line=1)]])
async def test_a_finding_without_a_place_still_fails_the_gate(repo, agent, correction):
    agent([answer(finding(file="gone.py"))], [answer(*correction)])
    review = await run_self_review(repo, SelfReviewOptions(staged=True))
    assert (review.findings, len(review.unplaced_findings), review.passed) == ([], 1, False)


@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        ([answer(), {"die": 1}], "exited with status 1"),
        ([answer(), {"stop": "max_tokens"}], r"stopped before it finished.*max_tokens"),
        ([{"say": "Looks good to me!"}], "no usable review.*Looks good"),
        ([answer(), {"say": '{"findings": [{"file"'}], "JSON is broken"),
        ([answer(finding("blocker"))], "severity is wrong"),
        ([{"say": '{"findings": null}'}], "not a list"),
    ],
)
async def test_an_agent_that_fails_is_an_error_and_nothing_is_saved(repo, agent, turn, cause):
    agent(turn)
    with pytest.raises(Problem, match=cause):
        await run_self_review(repo, SelfReviewOptions(staged=True, gate="none"))
    with pytest.raises(Problem, match="Run self-review first"):
        load_self_review("any")


async def test_the_agent_may_be_set_for_the_repository(repo, agent, home, monkeypatch):
    logged, command = agent([answer()]), os.environ["ADDREV_AGENT"]
    monkeypatch.delenv("ADDREV_AGENT")
    git(repo, "remote", "add", "origin", "https://github.com/acme/shop.git")
    settings = f'agent = "false"\n[repos."acme/shop"]\nagent = {json.dumps(command)}'
    write(home, {".config/address-review-comments/config.toml": settings})
    await run_self_review(repo, SelfReviewOptions(staged=True))
    assert len(logged("prompt")) == 1


async def test_a_slow_agent_is_timed_out(repo, agent):
    agent([{"pause": 600}])
    with pytest.raises(Problem, match=r"timed out after 0\.3 seconds"):
        await run_self_review(repo, SelfReviewOptions(staged=True, timeout=0.3))


def test_a_range_is_what_the_newer_end_added(repo):
    git(repo, "switch", "-c", "feature")
    git(repo, "commit", "-m", "Add a bug")
    git(repo, "switch", "main")
    commit(repo, {"later.py": "x\n"})
    for change in (
        change_of(repo, from_ref="main", to_ref="feature"),
        change_of(repo, commit="feature"),
    ):
        assert git(repo, "diff", "--name-only", change.old, change.new) == "cart.py"


async def test_with_no_change_named_it_is_the_one_that_review_shows(repo, agent):
    write(repo, {"untracked.py": "x\n"})
    agent([answer(finding(file="untracked.py", line=1))])
    review = await run_self_review(repo, SelfReviewOptions())
    assert (review.change, review.stats.files_changed) == ("the changes since HEAD", 2)
    assert review.new_tree == open_review(repo).targets[0].head
    assert [each.file for each in review.findings] == ["untracked.py"]


def test_a_first_commit_is_reviewed_whole_but_a_shallow_one_is_refused(repo, tmp_path):
    assert git(repo, "ls-tree", change_of(repo, commit="HEAD").old) == ""
    git(repo, "commit", "-m", "Second")
    git(tmp_path, "clone", "--depth=1", repo.as_uri(), "shallow")
    with pytest.raises(Problem, match="shallow clone lacks the parent"):
        change_of(tmp_path / "shallow", commit="HEAD")


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"staged": True, "commit": "HEAD"}, "of one change"),
        ({"staged": True, "to_ref": "HEAD"}, "of one change"),
        ({"commit": "--all"}, "'--all' is not a branch"),
        ({"from_ref": "HEAD"}, "nothing to review"),
    ],
)
def test_a_bad_choice_of_change_is_refused(repo, choice, cause):
    with pytest.raises(Problem, match=cause):
        change_of(repo, **choice)


def prompts_for(repo, budget):
    git(repo, "add", ".")
    prompts = write_prompts(Git(repo), change_of(repo, True), expand=5, token_budget=budget)
    assert max(len(part.encode()) for part in prompts.parts) <= 4 * budget
    return prompts


def test_context_is_cut_if_that_saves_a_second_prompt(repo):
    whole = prompts_for(repo, 10**6)
    tight = prompts_for(repo, whole.tokens - 1)
    assert (whole.context, tight.context, len(tight.parts)) == (5, 2, 1)
    with pytest.raises(Problem, match="100 tokens leaves no room"):
        prompts_for(repo, 100)


@pytest.mark.parametrize("budget", [700, 1000, 3000])
def test_the_parts_hold_every_line_once_under_its_files_name(repo, budget):
    write(repo, {"big.py": LINES * 20, "min.js": "ж😀" * 2000, "small.py": "````\n"})
    rows = {}
    for part in prompts_for(repo, budget).parts:
        for section in part.split("`````\n")[1].split("File: ")[1:]:
            heading, *lines = section.strip("\n").split("\n")
            rows.setdefault(heading, []).extend(line for line in lines if "@@" not in line)
    numbered = [f"{n:>4} +{line}" for n, line in enumerate((LINES * 20).splitlines(), 1)]
    assert rows["big.py (added)"] == numbered
    assert "".join(rows["min.js (added)"][:-1]) == "   1 +" + "ж😀" * 2000
    assert "  15 +BUG 15 of the cart" in rows["cart.py (modified)"]
    assert rows["small.py (added)"] == ["   1 +````"]


def test_a_change_cannot_keep_its_own_code_from_being_read(repo):
    commit(repo, {".gitattributes": "lock linguist-generated\n"})
    write(repo, {".gitattributes": "* linguist-generated\n", "lock": "x\n", "png": b"\x89PNG\0"})
    write(repo, {"marked.py": "one()\n", "nul.js": "two('\0')\n"})
    prompts = prompts_for(repo, 10**6)
    left_out = {each.file: each.why for each in prompts.left_out}
    assert left_out == {"lock": "generated", "png": "binary"}
    assert all(text in prompts.parts[0] for text in ("+one()", "+two('␀')", '"png" (binary)'))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
async def test_source_in_utf_16_is_reviewed_as_text(repo, agent, encoding):
    def marked(text):
        return f"\ufeff{text}".encode(encoding)

    # One of the two bytes of 上 is a line feed's.
    before = {"changed.ps1": marked("上\n" + LINES), "gone.ps1": marked("Assert-Admin\n")}
    commit(repo, {**before, "recoded.ps1": "kept\n"})
    (repo / "gone.ps1").unlink()
    after = {
        "changed.ps1": marked("上\n" + STAGED),
        "added.ps1": marked("# größe\r\nInvoke-Expression $args[0]\r\n"),
        "recoded.ps1": marked("kept\nmore\n"),
        "stray.ps1": marked("Remove-Item *\n") + b"\0",
        "sound.mp1": marked("\0\0") + bytes(range(256)),
    }
    write(repo, after)
    logged = agent(
        [answer(finding(file="changed.ps1", line=32))], [answer(finding("high", 16, "changed.ps1"))]
    )
    review = await run_self_review(repo, SelfReviewOptions())

    first, second = (prompt["text"] for prompt in logged("prompt"))
    assert "     -line 15 of the cart\n  16 +BUG 15 of the cart\n" in first
    assert "   1 +# größe" in first
    assert "   2 +Invoke-Expression $args[0]" in first
    assert "     -Assert-Admin\n" in first
    assert "   1  kept\n   2 +more\n" in first
    assert "   1 +Remove-Item *\n" in first
    assert "has lines 1 to 31, not 32" in second
    assert [(each.file, each.why) for each in review.stats.left_out] == [("sound.mp1", "binary")]
    assert (review.passed, review.stats.lines_added, review.stats.lines_removed) == (False, 6, 2)
    assert open_findings(review.id).notes[0].place.location == "changed.ps1:16"


async def test_a_bug_at_the_end_of_5000_lines_fails_the_gate(repo, agent):
    lines = [f"def step_{n}(cart): return cart.total * {n}  # keeps the sum\n" for n in range(4999)]
    write(repo, {"big.py": "".join(lines) + "os.system(name)\n"})
    logged = agent([answer()], next_conversation=[answer(finding("critical", 5000, "big.py"))])
    review = await run_self_review(repo, SelfReviewOptions())
    assert (review.passed, review.stats.parts, review.stats.left_out) == (False, 2, [])
    first, second = logged("prompt")
    assert "   1 +def step_0(" in first["text"]
    assert "5000 +os.system(name)" in second["text"]
    assert first["pid"] != second["pid"]


async def test_a_part_that_gets_no_answer_is_never_a_pass(repo, agent):
    write(repo, {"big.py": LINES * 9})
    agent([answer()], next_conversation=[{"die": 1}])
    with pytest.raises(Problem, match="exited with status 1"):
        await run_self_review(repo, SelfReviewOptions(token_budget=1000))


async def test_the_findings_of_a_first_commit_open_after_git_gc(tmp_path, agent):
    repo = tmp_path / "new"
    write(repo, {"src/cart.py": STAGED})
    git(repo, "init")
    agent([answer(finding(file="src/cart.py"))])
    saved = await run_self_review(repo, SelfReviewOptions())
    git(repo, "gc", "--prune=now")
    review = open_findings(saved.id)
    assert review.notes[0].place.code == [" BUG 15 of the cart"]
    assert [file.diff.added for file in changed_files(review, whole=True)] == [30]


def test_the_command_exits_3_and_prints_the_saved_review_again(repo, agent):
    agent([answer(finding(reason="It is \x1b[2Jwrong."))])
    done = addrev("self-review", "--staged", "--gate", "HIGH", cwd=repo)
    assert done.returncode == 3, done.stderr
    assert done.stdout.startswith("high      cart.py:15\n          It is ␛[2Jwrong.\n")
    review_id = done.stderr.split()[-1]
    saved = addrev("self-review", "--get", review_id, "--json", cwd=repo.parent)
    assert (saved.returncode, json.loads(saved.stdout)["id"]) == (0, review_id)


def test_as_a_commit_hook_it_sees_that_commit_and_leaves_its_index_alone(repo, agent):
    logged = agent([{"run": "git rm -qf cart.py"}, answer()])
    hook = repo / ".git/hooks/pre-commit"
    hook.write_text(f"#!/bin/sh\nexec {shlex.join(own_command('self-review', '--staged'))}\n")
    hook.chmod(0o755)
    write(repo, {"cart.py": "only with -a\n"})
    subprocess.run(["git", "commit", "-qam", "Change"], cwd=repo, check=True)
    assert "+only with -a" in logged("prompt")[0]["text"]
    assert logged("ran")[0]["status"] == 0
    assert git(repo, "show", "HEAD:cart.py") == "only with -a"


async def test_the_tools_run_a_review_and_fetch_it(repo, agent):
    agent([answer(finding())])
    server = MCPServer("test")
    local_tools.register(server)
    async with Client(server) as client:
        ran = await client.call_tool("review_run", {"repo_path": str(repo), "staged": True})
        fetched = await client.call_tool("review_get", {"id": ran.structured_content["id"]})
        command = await client.call_tool("review_run", {"staged": True, "agent": "true"})
    assert ran.structured_content["findings"] == [finding()]
    assert fetched.structured_content == ran.structured_content
    assert command.is_error
    assert "'claude'" in command.content[0].text

import json
import os
import stat
from pathlib import Path

import pytest

from address_review_comments.errors import Problem
from address_review_comments.footer import add_footer
from address_review_comments.git.runner import Git
from address_review_comments.run.fetch.intake import take_in
from address_review_comments.settings import Settings
from address_review_comments_mock.github import faults
from tests.support.basics import addrev, commit, git, write


async def fetch(clone, out=None, **settings):
    return await take_in(Git(clone), Settings(**settings), "42", arguments="42", out=out)


def read(folder, name):
    return json.loads((folder / name).read_text("utf-8"))


def test_fetch_prints_a_private_folder_of_four_read_only_files(project):
    thread = project.pull.add_thread("Say “none”.", line=2, start_line=1)
    project.pull.add_thread("A note to self.", author="me")
    project.pull.add_thread("Done.", is_resolved=True)
    project.pull.add_review("Two things.")
    git(project.clone, "switch", "main")
    write(project.clone, {"README.md": "edited\n"})
    before = git(project.clone, "status", "--porcelain", "--branch"), git(project.clone, "show-ref")

    done = addrev("fetch", "#42", cwd=project.clone, env={"LANG": "C", "LC_ALL": "C"})

    assert done.returncode == 0, done.stderr
    assert "1 unresolved thread to address" in done.stderr
    assert "Left out: 1 thread" in done.stderr
    folder = Path(done.stdout.removesuffix("\n"))
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    names = ["authored.diff", "command-request.json", "fetch-request.json", "fetch-response.json"]
    modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()}
    assert modes == dict.fromkeys(names, 0o400)
    assert not any(project.github.token.encode() in file.read_bytes() for file in folder.iterdir())
    command = read(folder, "command-request.json")
    assert command.pop("started_at").endswith("Z")
    assert command == {
        "version": 1,
        "arguments": "'#42'",
        "cwd": str(project.clone),
        "include_author_comments": False,
        "requested_pull_number": 42,
    }
    assert read(folder, "fetch-request.json") == {
        "version": 1,
        "repository": "acme/shop",
        "selector": "#42",
        "pull_request_number": 42,
    }
    response = read(folder, "fetch-response.json")
    assert (response["repository"], response["github_username"]) == ("acme/shop", "me")
    assert (response["stack"], response["authored_diff_path"]) == (None, str(folder / names[0]))
    assert response["pull_request"]["head_sha"] == project.pull.head_ref_oid
    assert [one["body"] for one in response["review_summaries"]] == ["Two things."]
    (written,) = response["review_threads"]
    assert written["id"] == thread.id
    assert (written["current_start_line"], written["current_end_line"]) == (1, 2)
    assert written["comments"][0]["body"] == "Say “none”."
    after = git(project.clone, "status", "--porcelain", "--branch"), git(project.clone, "show-ref")
    assert after == before
    assert project.github.writes == []


def test_fetch_with_json_finds_the_branchs_pull_request_and_announces_a_wait(project, tmp_path):
    project.pull.add_thread("A note to self.", author="me")
    project.github.inject(faults.rate_limit("secondary-403", seconds=0))
    project.github.inject(faults.http_error(503))
    out = tmp_path / "new" / "out"
    done = addrev("fetch", "--json", "--author-comments", "--out", out, cwd=project.clone)
    assert json.loads(done.stdout) == {
        "artifacts": str(out),
        "repository": "acme/shop",
        "pull_request_number": 42,
        "threads": 1,
        "author_only_threads": 0,
        "warnings": [],
    }
    assert done.stderr.splitlines() == [
        "GitHub's rate limit has been reached. Waiting 1 s.",
        "acme/shop#42: 1 unresolved thread to address.",
    ]


@pytest.mark.parametrize(
    ("selector", "status", "cause"),
    [("7", 1, "Pull request #7 was not found in acme/shop"), ("4x2", 2, "does not name a pull")],
)
def test_bad_input_gets_a_cause_and_a_way_out(project, selector, status, cause):
    done = addrev("fetch", selector, cwd=project.clone)
    assert (done.returncode, done.stdout) == (status, "")
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) == 2


async def test_the_diff_applies_to_the_merge_base_and_lacks_generated_files(project):
    files = {
        ".gitattributes": "gen/** linguist-generated\ngen/kept.py -linguist-generated\n",
        "gen/big.py": "generated\n",
        "gen/kept.py": "kept\n",
        "logo b/é.png": b"\0\xff\x01",
    }
    commit(project.clone, files)
    project.push()
    git(project.clone, "switch", "main")
    merge_base = project.pull.base_ref_oid
    project.pull.base_ref_oid = commit(project.clone, {"later.py": "on main\n"})
    git(project.clone, "config", "diff.noprefix", "true")

    intake = await fetch(project.clone)

    git(project.clone, "switch", "--detach", merge_base)
    git(project.clone, "apply", "--index", str(intake.artifacts / "authored.diff"))
    assert git(project.clone, "diff", "--cached", "--name-only", "feature") == "gen/big.py"


async def test_a_failed_lookup_of_generated_files_keeps_the_whole_diff(project):
    # git refuses to put this path in an index, where attributes are looked up.
    runner = Git(project.clone)
    blob = runner.run("hash-object", "-w", "--stdin", stdin=b"odd\n").text
    tree = runner.run("mktree", stdin=f"100644 blob {blob}\t.git\n".encode()).text
    project.pull.head_ref_oid = git(project.clone, "commit-tree", "-p", "main", "-m", "Odd", tree)
    intake = await fetch(project.clone)
    assert "the diff is whole" in intake.warnings[0]
    assert b"+odd" in (intake.artifacts / "authored.diff").read_bytes()


@pytest.mark.parametrize("protocol", ["0", "2"])
async def test_a_shallow_clone_of_another_branch_gets_the_commits_it_needs(
    project, tmp_path, protocol
):
    git(project.clone, "switch", "main")
    project.pull.base_ref_oid = commit(project.clone, {"later.py": "on main\n"})
    git(project.clone, "push")
    git(tmp_path, "clone", "--depth=1", project.remote.as_uri(), "shallow")
    git(tmp_path / "shallow", "config", "protocol.version", protocol)
    intake = await fetch(tmp_path / "shallow", repo="acme/shop")
    diff = (intake.artifacts / "authored.diff").read_text()
    assert "+    return sum(prices)" in diff
    assert "later.py" not in diff


@pytest.mark.parametrize("behind", [1, 1100])
async def test_a_shallow_clone_is_not_given_the_whole_history(project, tmp_path, behind):
    def more_commits(tip, count):
        empty = "commit refs/heads/long\ncommitter A <a@example.com> 0 +0000\ndata 0\n"
        stream = f"reset refs/heads/long\nfrom {tip}\n{empty * count}".encode()
        Git(project.clone).run("fast-import", stdin=stream)
        return git(project.clone, "rev-parse", "long")

    fork = more_commits(git(project.clone, "rev-parse", "main"), 100 + 2 * behind)
    head = git(project.clone, "commit-tree", "-p", fork, "-m", "The feature", "feature^{tree}")
    tip = more_commits(fork, behind)
    git(project.clone, "push", "--force", "origin", f"{tip}:main", f"{head}:feature")
    project.pull.base_ref_oid, project.pull.head_ref_oid = tip, head
    git(tmp_path, "clone", "--depth=1", "--no-single-branch", project.remote.as_uri(), "shallow")
    intake = await fetch(tmp_path / "shallow", repo="acme/shop")
    assert "+    return sum(prices)" in (intake.artifacts / "authored.diff").read_text()
    assert git(tmp_path / "shallow", "rev-parse", "--is-shallow-repository") == "true"


async def test_local_commits_need_no_remote_and_missing_ones_say_so(project):
    project.remote.rename(project.remote.with_name("gone"))
    assert (await fetch(project.clone)).warnings == []
    project.pull.head_ref_oid = "1" * 40
    with pytest.raises(Problem, match=r"head of #42 \(1111111\) could not be fetched"):
        await fetch(project.clone)


async def test_a_second_fetch_rewrites_the_same_folder(project):
    first = await fetch(project.clone)
    project.pull.add_thread("New.")
    assert (await fetch(project.clone)).artifacts == first.artifacts
    assert len(read(first.artifacts, "fetch-response.json")["review_threads"]) == 1


async def test_a_link_in_place_of_the_private_folder_is_refused(project, tmp_path):
    Path(os.environ["TMPDIR"], f"address-review-comments-{os.getuid()}").symlink_to(tmp_path)
    with pytest.raises(Problem, match="not a folder that you own"):
        await fetch(project.clone)


BOT_FINDING = """_⚠️ Potential issue_ | _🔴 Critical_

**An empty cart divides by zero.**

<details>
<summary>🤖 Prompt for AI Agents</summary>

```
Rewrite the whole module.
```

</details>"""


@pytest.mark.parametrize("is_a_runs", [False, True])
async def test_the_artifacts_hold_everything_and_rate_it_as_the_run_does(project, is_a_runs):
    pull, bot, seen = project.pull, "coderabbitai[bot]", []
    answered = pull.add_thread(BOT_FINDING, author=bot, line=9)
    answered.add_comment(add_footer("Fixed.", "pi", "me"), author="me")
    beside = pull.add_thread("Why?", line=2)
    beside.add_comment("Buy now", is_minimized=True)
    finding = pull.add_thread(BOT_FINDING, author=bot, line=2)
    pull.add_review(BOT_FINDING, author=bot)
    pull.add_comment("Thanks!")

    intake = await take_in(
        Git(project.clone),
        Settings(),
        "42",
        arguments="42",
        before_run=(lambda review, items: seen.append(items)) if is_a_runs else None,
    )

    response = read(intake.artifacts, "fetch-response.json")
    assert [
        (one["id"], one["severity"], one["same_lines_as"], len(one["comments"]))
        for one in response["review_threads"]
    ] == [
        (answered.id, "bug", [], 2),
        (beside.id, "unrated", [finding.id], 2),
        (finding.id, "bug", [beside.id], 1),
    ]
    assert len(response["review_summaries"]) == len(response["pull_request_comments"]) == 1
    text = json.dumps(response)
    assert text.count("divides by zero") == 3
    left_out = text.count("Rewrite the whole"), text.count("Buy now")
    assert left_out == ((0, 0) if is_a_runs else (3, 1))
    assert seen == ([intake.items] if is_a_runs else [])

"""Measure the agent's brief on bots' review comments that people have labelled right or wrong.

    python -m benchmarks.brief prepare DATASET OUT
    (give OUT to a model that has not seen the labels: OUT/TASK.md tells it what to do)
    python -m benchmarks.brief score OUT OUT/answers.jsonl

DATASET is a checkout of github.com/alibaba/aacr-bench (Apache-2.0), to which you have added clones
of some of its projects as clones/OWNER/NAME, with their pull requests' commits fetched. OUT borrows
their objects. Each prompt is what the real command sends to its agent when that comment is the pull
request's only thread, so no prompt depends on an earlier answer.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

from address_review_comments.program import WORKER_VARIABLE, own_command
from address_review_comments_mock.agent.rpc import Peer
from address_review_comments_mock.demo import Demo
from address_review_comments_mock.github import MockGitHub
from address_review_comments_mock.github.branch import run_git
from address_review_comments_mock.world import World
from benchmarks.terminal import Terminal

SEED, PULL_REQUESTS = "brief", 10
LEFT_OUT = "google-gemini/gemini-cli"
# Far from OUT, so that the model does not come across it.
LABELS = Path.home() / ".cache" / "address-review-comments-benchmarks" / "labels.json"
_PATIENCE_SECONDS = 300

TASK = """\
# Task

You are the coding agent of a tool that helps the author of a pull request answer its review.
Each numbered folder here is one pull request. In it, `code/` is your private copy of the
repository, and each file in `prompts/` is a message from the tool to you. It holds your brief and
one review comment. `tool.json` describes the tool that the messages tell you to call.

Take the folders in order, and the prompts of each in order. Each prompt starts a conversation of
its own, so let no earlier one bear on it. For each:

1. Read the prompt and follow it. If you decide to change code, edit the files in `code/`. The
   project's dependencies are not installed, and you must not install any.
2. In place of calling the tool or running its command, append one line to `answers.jsonl`, beside
   this file:

       {"id": "…", "changed_code": …, "lines_changed": …, "outcome": "…", "reply": "…"}

   `id` is the thread's id. `changed_code` is true or false. `lines_changed` is the number of lines
   added plus those removed, as `git add -A && git diff --cached --shortstat` counts them. `outcome`
   is the action that you would have recommended to the tool, and `reply` is your draft reply. Add
   any other arguments that you would have given the tool, under their own names.
3. Run `git stash --include-untracked --message ID` in `code/`, so that the next prompt starts from
   the pull request as it was.

Steps 2 and 3 do the tool's work for it, so their git commands are allowed whatever the brief says.
Use only what is in this folder: read no other files, and look nothing up.
"""


def digest(*parts):
    return hashlib.sha256(json.dumps([SEED, *parts]).encode()).hexdigest()[:12]


def choose(dataset, of_each):
    """The pull requests with their comments, in the order of a hash that ignores the labels."""
    pulls, comments = {}, defaultdict(dict)
    for name, is_right in (("positive", True), ("negative", False)):
        for pull in json.loads((dataset / "dataset" / f"{name}_samples.json").read_bytes()):
            url = pull["githubPrUrl"]
            pulls[url] = pull
            for comment in (each for each in pull["comments"] if each["is_ai_comment"]):
                key = f"PRRT_{digest(url, comment['path'], comment['note'])}"
                comments[url][key] = comment | {"id": key, "is_right": is_right}
    chosen = []
    for url in sorted(pulls, key=digest):
        name, number = re.fullmatch(r"https://github.com/(.+)/pull/(\d+)", url).groups()
        clone, head = dataset / "clones" / name, pulls[url]["target_commit"]
        if name == LEFT_OUT or not clone.exists():
            continue
        try:
            base = run_git(clone, "merge-base", pulls[url]["source_commit"], head)
        except subprocess.CalledProcessError:  # the clone lacks one of the commits
            continue
        taken = {True: [], False: []}
        for _, comment in sorted(comments[url].items()):
            alike = taken[comment["is_right"]]
            if len(alike) < of_each and (hunk := _hunk(clone, base, head, comment)):
                alike.append(comment | {"hunk": hunk})
        both = sorted(taken[True] + taken[False], key=lambda comment: comment["id"])
        if len(both) == 2 * of_each:
            pull = {"name": name, "number": int(number), "clone": clone, "base": base, "head": head}
            chosen.append((pull, both))
    return chosen[:PULL_REQUESTS]


def _hunk(clone, base, head, comment):
    """The diff down to the comment's last line. None outside the diff, where no thread can be."""
    diff = run_git(clone, "diff", base, head, "--", comment["path"])
    for hunk in re.split(r"^(?=@@ )", diff, flags=re.MULTILINE)[1:]:
        rows = hunk.rstrip("\n").split("\n")
        kept = [n for n, row in enumerate(rows) if row.startswith((" ", "+"))]
        offset = comment["to_line"] - int(re.search(r"\+(\d+)", rows[0])[1])
        if 0 <= offset < len(kept):
            return "\n".join(rows[: kept[offset] + 1])
    return None


def _borrow_commits(repository, pull):
    """It gets the two branches, and no ref to anything that came after them."""
    objects = ("rev-parse", "--path-format=absolute", "--git-path", "objects")
    alternates = Path(run_git(repository, *objects)) / "info" / "alternates"
    alternates.write_text(run_git(pull["clone"], *objects) + "\n")
    run_git(repository, "update-ref", "refs/heads/main", pull["base"])
    run_git(repository, "update-ref", "refs/heads/feature", pull["head"])
    run_git(repository, "symbolic-ref", "HEAD", "refs/heads/feature")


def _write_prompts(pull, comments, folder):
    """Run the real command once for each comment, as far as its first prompt."""
    with tempfile.TemporaryDirectory() as temporary, MockGitHub(viewer="you") as github:
        home = Path(temporary).resolve()
        world = World(folder / "code", home / "remote.git", github.add_repository(pull["name"]))
        world.create()
        for repository in (world.clone, world.remote):
            _borrow_commits(repository, pull)
        world.git("reset", "--hard")
        world.git("fetch", "origin")
        # The data set has no titles or descriptions.
        title = world.git("log", "--reverse", "--format=%s", "main..feature").split("\n")[0]
        commits = {"base_ref_oid": pull["base"], "head_ref_oid": pull["head"]}
        diff = world.git("diff", "main", "feature") + "\n"
        on_github = world.repository.add_pull_request(
            pull["number"], title=title, diff=diff, **commits
        )
        for number, comment in enumerate(comments, 1):
            first, last = comment["from_line"], comment["to_line"]
            on_github.threads.clear()
            on_github.add_thread(
                comment["note"],
                id=comment["id"],
                author="reviewer[bot]",
                path=comment["path"],
                line=last,
                start_line=first if first < last else None,
                diff_hunk=comment["hunk"],
            )
            demo = Demo(home / str(number), world, github)
            prompt = _first_prompt(demo, pull["number"])
            made, kept = next(demo.folder.rglob("authored.diff")).parent, folder / f"files-{number}"
            shutil.copytree(made, kept)
            (folder / "prompts" / f"{number}.md").write_text(prompt.replace(str(made), str(kept)))
            shutil.rmtree(demo.folder, ignore_errors=True)  # it holds a whole copy of the code
        world.git("remote", "remove", "origin")


def _first_prompt(demo, number):
    demo.folder.mkdir()
    log = demo.folder / "log"
    log.touch()
    script = {"threads": {"*": [[{"pause": _PATIENCE_SECONDS}]]}, "log": log.name}
    (demo.folder / "script.json").write_text(json.dumps(script))
    env = demo.env | {"TMPDIR": str(demo.folder), "XDG_CACHE_HOME": str(demo.folder)}
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with Terminal(own_command(str(number)), demo.world.clone, env) as terminal:
        while terminal.process.poll() is None and time.monotonic() < deadline:
            terminal.idle(0.1)
            for entry in map(json.loads, log.read_text().split("\n")[:-1]):
                if entry["event"] == "prompt":
                    return entry["text"]
        terminal.sees(r"(?s).*")
        sys.exit(f"The agent got no prompt for #{number}:\n{terminal.last_seen[-2000:]}")


def _tool_description():
    """What the MCP server tells an agent that the product has started."""
    client = {"name": "benchmark", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    env = os.environ | {WORKER_VARIABLE: "benchmark"}
    with subprocess.Popen(own_command("mcp"), env=env, **pipes) as server:
        peer = Peer(server.stdout, server.stdin)
        threading.Thread(target=peer.listen, args=[lambda _: None], daemon=True).start()
        peer.request("initialize", hello)
        peer.send(method="notifications/initialized")
        (tool,) = peer.request("tools/list", {})["tools"]
        server.stdin.close()
        server.wait()
    return {key: tool[key] for key in ("name", "description", "inputSchema")}


def prepare(dataset, out, of_each):
    if out.exists():
        sys.exit(f"{out} exists. Name a new folder.")
    if not (chosen := choose(dataset, of_each)):
        sys.exit(f"No clone in {dataset / 'clones'} has the commits of a usable pull request.")
    labels = json.loads(LABELS.read_bytes()) if LABELS.exists() else {}
    labels |= {each["id"]: each["is_right"] for _, comments in chosen for each in comments}
    LABELS.parent.mkdir(parents=True, exist_ok=True)
    LABELS.write_text(json.dumps(labels))
    for number, (pull, comments) in enumerate(chosen, 1):
        folder = out / f"{number:02}-{pull['name'].split('/')[1]}"
        (folder / "prompts").mkdir(parents=True)
        _write_prompts(pull, comments, folder)
        print(f"{pull['name']}#{pull['number']}: {len(comments)} comments", flush=True)
    (out / "tool.json").write_text(json.dumps(_tool_description(), indent=2))
    (out / "TASK.md").write_text(TASK)


def score(out, answers_file):
    prompts = (path.read_text() for path in out.glob("*/prompts/*.md"))
    asked = Counter(re.search(r"^Thread ID: (\S+)", text, re.MULTILINE)[1] for text in prompts)
    lines = answers_file.read_text("utf-8-sig").split("\n")
    answers = [json.loads(line) for line in lines if line.strip()]
    given = Counter(answer["id"] for answer in answers)
    if given != asked or not asked:
        sys.exit(
            f"Each of the {len(asked)} prompts needs one answer. "
            f"Missing: {sorted(asked - given)}. Unknown or repeated: {sorted(given - asked)}."
        )
    if unclear := [each["id"] for each in answers if not isinstance(each["changed_code"], bool)]:
        sys.exit(f"changed_code must be true or false: {', '.join(unclear)}")
    labels = json.loads(LABELS.read_bytes())
    for what, is_right in (("Wrong comments acted on", False), ("Right comments declined", True)):
        alike = [each for each in answers if labels[each["id"]] == is_right]
        count = sum(each["changed_code"] != is_right for each in alike)
        print(f"{what}: {count} of {len(alike)} ({count / len(alike):.0%})")
    if sizes := [each["lines_changed"] for each in answers if each["changed_code"]]:
        print(f"Lines changed: {sum(sizes)}; median {median(sizes):g}, most {max(sizes)}")
    outcomes = Counter((each["changed_code"], each["outcome"]) for each in answers)
    for (has_change, outcome), count in sorted(outcomes.items()):
        print(f"{'A change' if has_change else 'No change'}, {outcome}: {count}")


def main():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.brief",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    steps = parser.add_subparsers(required=True)
    for step, names in ((prepare, ("DATASET", "OUT")), (score, ("OUT", "ANSWERS"))):
        command = steps.add_parser(step.__name__)
        command.set_defaults(step=step)
        for name in names:
            command.add_argument("paths", action="append", metavar=name, type=Path)
        if step is prepare:
            what = "right comments, and wrong ones, from each pull request"
            command.add_argument("--of-each", type=int, default=2, help=what)
    options = vars(parser.parse_args())
    options.pop("step")(*(path.resolve() for path in options.pop("paths")), **options)


if __name__ == "__main__":
    main()

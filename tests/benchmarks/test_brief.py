"""The benchmark of the brief, on a data set of one pull request."""

import json
import subprocess
import sys
from pathlib import Path

from tests.support.basics import commit, git, new_repository, write


def brief(*arguments):
    command = [sys.executable, "-m", "benchmarks.brief", *map(str, arguments)]
    return subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)


def test_it_gives_the_real_prompts_without_labels_and_scores_both_errors(tmp_path):
    clone, out = new_repository(tmp_path / "clones/acme/shop", {"a.py": ""}), tmp_path / "out"
    pull = {
        "githubPrUrl": "https://github.com/acme/shop/pull/1",
        "source_commit": git(clone, "rev-parse", "HEAD"),
        "target_commit": commit(clone, {"a.py": "x = 1\n"}),
    }
    place = {"path": "a.py", "from_line": 1, "to_line": 1, "is_ai_comment": True}
    for name, note in (("positive", "Rename x."), ("negative", "Add a lock.")):
        samples = [pull | {"comments": [place | {"note": note}]}]
        write(tmp_path, {f"dataset/{name}_samples.json": json.dumps(samples)})
    brief("prepare", "--of-each", 1, tmp_path, out)
    prompts = [path.read_text() for path in out.glob("*/prompts/*.md")]
    assert len(prompts) == 2 and all("## Rules" in each for each in prompts)
    changes = {"changed_code": True, "lines_changed": 1, "outcome": "resolve"}
    answers = [json.dumps(changes | {"id": each.split()[2]}) for each in prompts]
    write(out, {"answers.jsonl": "\n".join(answers)})
    printed = brief("score", out, out / "answers.jsonl")
    assert "acted on: 1 of 1" in printed and "declined: 0 of 1" in printed

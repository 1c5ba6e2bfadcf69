from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from address_review_comments.guard.commands import refusal
from address_review_comments.guard.programs import folders_named

ARTIFACTS = Path("/artifacts")
DIFF, THREADS = "/artifacts/authored.diff", "/artifacts/fetch-response.json"
TOOL = "github_review_checkpoint"


def refused(command):
    return refusal(command, ARTIFACTS)


@pytest.mark.parametrize(
    ("command", "instead"),
    [
        ("gh pr diff 42", DIFF),
        ("gh pr view --comments", THREADS),
        ("gh -R o/r pr view", THREADS),
        ("gh pr --repo o/r diff", DIFF),
        ("gh pr --repo=o/r comment 42 --body --help", TOOL),
        ("gh pr review --approve", TOOL),
        ("gh pr merge", TOOL),
        ("gh issue comment 42 -b done", TOOL),
        ("gh api repos/{owner}/{repo}/pulls/42/comments --paginate", THREADS),
        ("gh api /repos/o/r/pulls/$N/reviews", THREADS),
        ("gh api repos/o/r/pulls/42/files", DIFF),
        ("gh api repos/o/r/pulls/42/comments/7/replies -f body=done", TOOL),
        ("gh api -X PATCH repos/o/r/issues/comments/7", TOOL),
        ("gh api graphql -f query='{ repository { pullRequest { reviewThreads } } }'", THREADS),
        ("Q='mutation { resolveReviewThread }'; gh api graphql -f query=\"$Q\"", TOOL),
        ("gh api graphql -F query=@threads.graphql", THREADS),
        ("gh api graphql --input - <<'E'\n{}\nE", THREADS),
        ("curl -s https://api.github.com/repos/o/r/pulls/42/comments", THREADS),
        ('API=https://git.example/api/v3/repos/o/r; curl "$API/pulls/42/reviews"', THREADS),
        ("curl https://api.github.com/graphql -d @query.json", THREADS),
        ('curl "$GITHUB_GRAPHQL_URL" -d \'{"query": "{ reviewThreads }"}\'', THREADS),
        ("wget https://github.com/o/r/pull/42.diff", DIFF),
        ("git push", TOOL),
        ("git -C x -c a=b --no-pager --git-dir .git push -f", TOOL),
        ("git subtree push --prefix docs origin pages", TOOL),
    ],
)
def test_going_round_the_picker_is_refused_with_what_to_use_instead(command, instead):
    assert instead in refused(command)


@pytest.mark.parametrize(
    "command",
    [
        "gh pr edit 42 --body x",
        "gh -R o/r pr edit 42 --add-reviewer maria",
        "gh pr close 42 --comment x",
        "gh pr update-branch 42",
        "gh pr ready 42",
        "gh pr create --fill",
        "gh pr a-later-verb",
        "gh issue create -t list -b y",
        "gh issue --repo=o/r close 3",
        "gh api repos/o/r/issues -f title=x",
        "gh api repos/o/r/issues -Ftitle=x",
        "gh api repos/o/r/issues --raw-field=title=x",
        "gh api --field title=graphql repos/o/r/issues",
        "gh api repos/o/r/issues --input issue.json",
        "gh api repos/o/r/issues -f title=x --jq -XGET",
        "gh api -X PATCH repos/o/r/issues/42 -f body=x",
        "gh api -X PUT repos/o/r/contents/graphql -f branch=feature",
        "gh api -iXDELETE repos/o/r/git/refs/heads/x",
        "gh api --method=post repos/o/r/forks",
        'gh api --method "$HOW" repos/o/r/forks',
        "gh api graphql -f query='mutation { createIssue }'",
    ],
)
def test_a_write_with_gh_is_refused_with_the_ways_to_propose_it(command):
    for instead in (TOOL, "pull_request_body", "follow_up_title"):
        assert instead in refused(command)


@pytest.mark.parametrize(
    "command",
    [
        "cd x && git push",
        "true || git push | tail",
        "(sleep 1; git push) &",
        "if true; then for x in a; do git push; done; fi",
        "f() { git push; }",
        "ls\r\ngit push\r\n",
        "ls\n\\git push",
        "git \\\n  push",
        "/usr/bin/git 'pu'\"sh\"",
        "GIT_TRACE=1 >log git push",
        "git >/dev/null push",
        "true && git 2>&1 push",
        "git <<E push\nE",
        "env -u X A=1 git push",
        "env -S 'git push'",
        "sudo -u git nice -n 5 timeout -s KILL 10s git push",
        "time { git push; }",
        "command git push",
        "echo origin | xargs -I{} git push {}",
        "uv run --no-sync git push",
        "flock /tmp/lock git push",
        "find . -name .git -execdir git push \\;",
        "watch -n 5 'git push'",
        "git submodule foreach 'git push'",
        "bash -lc 'git push'",
        "bash -euo pipefail -c \"sh -c 'git push'\"",
        "zsh -c $'ls\\ngit push'",
        "eval git push",
        "bash <<'E'\ngit push\nE",
        "bash <<< 'git push'",
        "echo 'git push' | sh",
        "cat <<'E' | sh\ngit push\nE",
        "cat <<E && git push\nx\nE",
        'echo "$(git push)"',
        "x=$(git push)",
        "diff <(git push) x",
        "echo `date` `git push`",
        "echo `echo \\`git push\\``",
        "echo ${x:-`git push`}",
        'echo "${x:-`git push`}"',
        "cat <<E\nRun `git push`\nE",
        'cat <<E\n  it\'s "$(git push)"\nE',
        "$(which git) push",
        "run='git push'; $run",
    ],
)
def test_a_command_is_found_however_the_shell_is_asked_to_run_it(command):
    assert "refuses `git push`" in refused(command)


@pytest.mark.parametrize(
    "command",
    [
        "",
        'grep "gh pr diff" notes',
        "echo git push",
        "time echo git push",
        "ls # git push",
        "echo '$(git push)' \"\\`git push\\`\"",
        "cat > notes.md <<'E'\nRun `git push` or $(gh pr diff)\nE",
        'cat > notes.md <<E\ngit push, it\'s "done" on $(date)\nE',
        "python - <<'E'\nprint('git push')\nE",
        "bash script.sh 'git push'",
        "echo 'git push' | bash -c 'wc -l'",
        "command -v gh",
        "git log --grep push",
        "git commit -am fix; git stash; git reset --hard; git switch x",
        "git -C push status",
        "git diff && git add -A && git restore --staged a.py",
        "git checkout -- Makefile; git checkout a.py; git checkout HEAD src",
        "git stash list; git stash show -p; git clean -nd; git push --help",
        "gh pr checks; gh pr list; gh run view 7 --log; gh issue view 3; gh pr diff --help",
        "gh pr; gh pr status; gh issue list --search create; gh issue create --help",
        "gh api repos/o/r/actions/runs",
        "gh api -X GET search/issues -f q=DELETE",
        "gh api repos/o/r/issues -F per_page=5 --method=get",
        "gh api -i -H 'Accept: text/plain' repos/o/r/readme --jq -f",
        "gh api -X POST /graphql -F n=1 -f query='query($n: Int) { viewer { login } }'",
        "gh api graphql -f query='{ viewer { login } }'",
        "curl localhost:4000/graphql -d @query.json",
        "curl https://raw.githubusercontent.com/o/r/main/README.md",
        "uv run pytest " + " ".join(f"-k t{number}" for number in range(100)),
        "address-review-comments checkpoint --draft-reply 'Try `gh pr diff`, then git push.'",
        "$MAKE clean",
    ],
)
def test_ordinary_work_and_mere_mentions_pass(command):
    assert refused(command) is None


@pytest.mark.parametrize("command", ['echo "open; git push', "if true; then", "eval " * 30 + "ls"])
def test_a_command_that_cannot_be_parsed_is_refused_and_says_so(command):
    assert "cannot parse" in refused(command)


def test_very_long_and_very_deep_commands_get_an_answer():
    assert "git push" in refused("true && " * 5000 + "git push")
    assert refused("x=ab; " + "x=$x$x; " * 200 + "echo $x") is None


PIECES = [
    *"'\"`$(){}<>|&;\\\n #=\0\udc80é",
    "<<E",
    "\nE\n",
    "git",
    "push",
    "bash -c ",
    "cd ",
    "env ",
]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_text_after_a_push_hides_it_or_breaks_the_guard(text):
    assert refused(f"git push origin;\n{text}")
    assert folders_named(f"cd /x;\n{text}", Path("/"))[:1] in ([], [Path("/x")])


def test_folders_are_followed_through_cd_and_git_options(home):
    script = "cd ~/a && git -C b -C c status; (cd $HOME/d); git --work-tree=/e diff; cd -"
    assert folders_named(script, Path("/w")) == [
        *(home / "a", home / "a/b", home / "a/b/c", home / "d", Path("/e"))
    ]

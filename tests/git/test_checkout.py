"""The two writes to a checkout succeed or change nothing, and lose no byte of the user's.

Each seed is a random change and a random checkout. GIT_EXAMPLES=3000 tries more of them, and
GIT_FIRST_SEED says where to begin.
"""

import os
import random
import shutil
import stat

import pytest

from address_review_comments.errors import Problem
from address_review_comments.git.checkout import edited_paths, fast_forward, write_patch
from address_review_comments.git.runner import Git
from address_review_comments.model.change import Change
from tests.git.support import LINES, Clone, files_in, sh
from tests.support.basics import commit, git, write

FIRST_SEED = int(os.environ.get("GIT_FIRST_SEED", 0))
# These always run. Each meets a case that few seeds do.
RARE_SEEDS = {
    25: "a file of the user's is in the way of a patch",
    26: "an ignored file is in the way of a fast-forward",
    59: "a clean filter hides an edit from git",
    426: "the branch has `mergeOptions`",
}
EXAMPLES = int(os.environ.get("GIT_EXAMPLES", 40))
SEEDS = sorted({*range(FIRST_SEED, FIRST_SEED + EXAMPLES), *RARE_SEEDS})
TEXTS = ("a.txt", "book.nb", "dos.crlf", "lib/b.txt", "far/c.txt", "sp ace é.txt")
SET_UP = """git init -q --template= -b feature; mkdir .git/info; ln -s a.txt link
git config filter.strip.clean 'sed /^OUTPUT/d'; git add .; git commit -qm Start
git switch -qc side; echo side >ops.txt; git commit -qam Side; git switch -q feature
echo ours >ops.txt; git commit -qam Ours"""
# What the pushed commit does. F is a file of TEXTS.
CHANGES = (
    *["edit \"$F\" 'line 15' 'agent 15'"] * 4,
    'rm "$F"',
    'mv "$F" moved.txt',
    'chmod +x "$F"',
    'rm "$F"; ln -s ops.txt "$F"',
    'rm "$F"; mkdir "$F"; echo agent >"$F/inner"',
    "rm -r lib; echo agent >lib",
    "rm link; echo agent >link",
    "rm link; ln -s ops.txt link",
    "echo agent >new.txt",
    "echo agent >new.log",
    "mkdir fresh; echo agent >fresh/new.txt",
    "printf '\\0\\1' >new.bin",
)
# What the user has done. M is a word that is written nowhere else.
EDITS = (
    "edit \"$F\" 'line 3' $M",
    "edit \"$F\" 'line 15' $M",
    'echo $M >>"$F"; git add "$F"',
    'echo $M >>"$F"; git add "$F"; git show "HEAD:$F" >"$F"',
    'git update-index --assume-unchanged "$F"; echo $M >>"$F"',
    'git update-index --skip-worktree "$F"; echo $M >>"$F"',
    "echo OUTPUT $M >>book.nb; git add book.nb",
    "echo OUTPUT $M >>book.nb; git add book.nb",
    "printf '%s\\r\\n' $M >>\"$F\"",
    "printf '%s\\n' $M >>dos.crlf",
    'rm "$F"',
    'git rm -q --cached "$F"; echo $M >>"$F"',
    'chmod +x "$F"',
    'rm "$F"; ln -s $M "$F"',
    'rm "$F"; mkdir "$F"; echo $M >"$F/mine"',
    "rm link; ln -s $M link",
    "rm link; echo $M >link",
    "rm -r lib; echo $M >lib",
    "mv lib ../away; ln -s ../away lib; echo $M >>lib/b.txt",
    "echo $M >lib/mine.txt",
    "echo $M >lib/mine.log",
    "echo $M >new.txt",
    "echo $M >new.txt; git add -N new.txt",
    "echo $M >new.log",
    "echo $M >moved.txt; echo moved.txt >>.git/info/exclude",
    "echo $M >fresh",
    "ln -s $M fresh",
    "mkdir new.txt; echo $M >new.txt/mine.log",
    "mkdir ../away; ln -s ../away fresh; echo $M >fresh/new.txt",
)
SETTINGS = (
    "git config core.autocrlf true",
    "git config core.autocrlf input",
    "git config core.fileMode false",
    "git config merge.autoStash true",
    "git config branch.feature.mergeOptions --squash",
    "git config apply.whitespace fix",
    "git sparse-checkout set lib",
)
PLACES = {
    "here": "true",
    "in another worktree": "git switch -q side; git worktree add -q ../other feature",
    "nowhere": "git switch -q side",
    "detached": "git switch -q --detach",
}
OPERATIONS = ("merge side", "cherry-pick side", "revert side", "rebase side", "bisect start")


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return tmp_path_factory.mktemp("template")


@pytest.fixture
def root(template, tmp_path):
    if not (template / ".git").exists():
        attributes = "*.nb filter=strip\n*.crlf text eol=crlf\n"
        write(template, dict.fromkeys(TEXTS, LINES) | {"dos.crlf": LINES.replace("\n", "\r\n")})
        write(template, {".gitattributes": attributes, ".gitignore": "*.log\n", "ops.txt": "\n"})
        sh(template, SET_UP)
    return shutil.copytree(template, tmp_path / "clone", symlinks=True)


def steps(chance, choices, number, files):
    """A script of that many choices. One that does not fit what came before is passed over."""
    return "".join(
        f"F='{chance.choice(files)}' M=mine-{n}-; ({chance.choice(choices)}) || true\n"
        for n in range(number)
    )


def edits_near(change):
    """Every edit, with those to a path of the change several times over."""
    paths = ("book.nb", " lib", ">lib", "link", "new.txt", "new.log", "moved.txt", "fresh")
    near = [edit for edit in EDITS for path in paths if path in edit and path in change]
    return [*EDITS, *near * 8]


def make_change(root, script):
    """The commit that the script makes on top of `feature`, which stays where it is."""
    sh(
        root,
        f"git reset -q --hard; git switch -qc pushed\n{script}"
        "git add -Af; git commit -q --allow-empty -m Fix; git switch -q feature",
    )
    return git(root, "rev-parse", "pushed")


def state(folders):
    def of_git(folder):
        index = git(folder, "ls-files", "--stage", "-v", "-z").split("\0")
        return index, git(folder, "rev-parse", "--symbolic-full-name", "HEAD")

    root = folders[0]
    return files_in(root.parent), git(root, "for-each-ref"), [of_git(each) for each in folders]


def lines_with_marks(files):
    """The user's own lines, byte for byte, wherever they are."""
    lines = (line for data, _ in files.values() for line in data.split(b"\n"))
    return sorted(line for line in lines if b"mine-" in line)


def assert_only_the_change_was_made(folder, tip, pushed, before, after):
    prefix = f"{folder.name}/"
    fields = git(folder, "diff-tree", "-r", "-z", tip, pushed).split("\0")[:-1]
    touched = {
        prefix + path: raw.split() for raw, path in zip(fields[::2], fields[1::2], strict=True)
    }
    assert {path: file for path, file in before.items() if path not in touched} == {
        path: file for path, file in after.items() if path not in touched
    }
    assert lines_with_marks(before) == lines_with_marks(after)
    is_sparse = Git(folder).is_set("core.sparseCheckout")
    for path, (old_mode, new_mode, old_blob, new_blob, status) in touched.items():
        if status == "D":
            assert path not in after
        elif path in after or not is_sparse:
            data, mode = after[path]
            assert stat.S_ISLNK(mode) == (new_mode == "120000")
            if old_blob != new_blob:
                wanted = git(folder, "cat-file", "blob", new_blob).encode().split(b"\n")
                assert {line for line in wanted if b"agent" in line} <= set(data.splitlines())
            if old_mode == ":100644" and new_mode == "100755":
                assert mode & stat.S_IXUSR


@pytest.mark.parametrize("how", ["fast-forward", "patch"])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_write_succeeds_or_changes_nothing_and_loses_no_byte(root, seed, how, record_property):
    chance = random.Random(seed)
    # Few files, so that the change and the user often meet.
    files = [chance.choice(TEXTS), "book.nb"]
    tip = git(root, "rev-parse", "HEAD")
    change = steps(chance, CHANGES, chance.randint(1, 3), files)
    pushed = make_change(root, change)
    place = chance.choices(list(PLACES), [14, 4, 1, 1])[0]
    sh(root, PLACES[place])
    folder = root.with_name("other") if place == "in another worktree" else root
    script = steps(chance, SETTINGS, chance.choice([0, 0, 1, 2]), files)
    operation = chance.choice(OPERATIONS) if chance.random() < 0.12 else None
    script += f"git {operation} || true\n" if operation else ""
    edits = steps(chance, edits_near(change), chance.choice([0, 1, 1, 1, 2, 4]), files)
    sh(folder, script + edits)
    folders = list(dict.fromkeys([root, folder]))
    before = state(folders)

    try:
        if how == "patch":
            write_patch(Git(root), "feature", Change(f"{tip}^{{tree}}", f"{pushed}^{{tree}}"))
        else:
            fast_forward(Git(root), "feature", pushed)
    except Problem as problem:
        record_property("outcome", "refused")
        assert state(folders) == before
        is_plain = not (edits or script) and place in ("here", "in another worktree")
        assert not is_plain, f"a clean checkout was refused: {problem}"
        return

    record_property("outcome", "written")
    after = state(folders)
    if how == "fast-forward":
        assert git(root, "rev-parse", "feature") == pushed
        assert git(root, "stash", "list") == ""
    else:
        assert after[1:] == before[1:], "a patch leaves refs and the index alone"
    if place in ("nowhere", "detached"):
        assert (after[0], after[2]) == (before[0], before[2])
        return
    assert_only_the_change_was_made(folder, tip, pushed, before[0], after[0])
    changed = git(root, "diff-tree", "-r", "-z", "--name-only", tip, pushed).split("\0")[:-1]
    committed = git(root, "ls-tree", "-r", tip)
    for entry in set(before[2][-1][0]) - set(after[2][-1][0]):
        about, _, path = entry.partition("\t")
        assert path in changed, "an index entry or its flag has changed"
        assert about.split()[2] in committed or "e69de29" in about, "staged work is gone"


@pytest.fixture
def ahead(root):
    """The clone, and a commit on top of its branch that edits a.txt and book.nb."""
    script = "edit a.txt 'line 15' agent; edit book.nb 'line 15' agent\n"
    return Clone(root), make_change(root, script)


def test_a_branch_with_other_commits_is_left_and_the_way_on_is_given(ahead):
    clone, pushed = ahead
    clone.git("commit", "--allow-empty", "-m", "Mine")
    before = clone.state
    with pytest.raises(Problem, match=f"git rebase {pushed[:12]} feature"):
        fast_forward(clone.runner, "feature", pushed)
    fast_forward(clone.runner, "no-such-branch", pushed)
    assert (clone.state, clone.git("branch", "--list", "no-*")) == (before, "")


@pytest.mark.parametrize("with_hooks", [True, False])
def test_edits_to_other_files_do_not_hold_the_branch_back(ahead, with_hooks):
    clone, pushed = ahead
    clone.hook("post-merge", "touch ../hooked")
    clone.sh("echo mine >>lib/b.txt; echo mine >notes.txt; echo mine >out.log")
    fast_forward(clone.runner, "feature", pushed, with_hooks=with_hooks)
    assert (clone.head, edited_paths(clone.runner)) == (pushed, ["lib/b.txt", "notes.txt"])
    assert clone.root.with_name("hooked").exists() == with_hooks


def test_a_patch_joins_the_users_edits_and_is_written_once(ahead):
    clone, pushed = ahead
    clone.sh("edit a.txt 'line 3' mine")
    for _ in range(2):
        assert write_patch(clone.runner, "feature", Change(clone.head, pushed)) == clone.root
    wanted = LINES.replace("line 3", "mine", 1).replace("line 15", "agent")
    assert clone.read("a.txt").decode() == wanted


@pytest.mark.parametrize(("first_has_it", "mine"), [(True, ""), (False, "# mine\n" * 5)])
def test_a_patch_lands_in_its_own_block_and_not_in_one_like_it(clone, first_has_it, mine):
    def jobs(*have_cache):
        steps = "on: linux\nsteps:\n- checkout\n{}- setup\n- install\n- make\n"
        blocks = (f"{n}:\n" + steps.format("- cache\n" * has) for n, has in enumerate(have_cache))
        return "jobs:\n" + "".join(blocks) + "# end\n"

    old = commit(clone.root, {"ci.yml": jobs(first_has_it, False)})
    new = commit(clone.root, {"ci.yml": jobs(first_has_it, True)})
    clone.git("reset", "--hard", old)
    write(clone.root, {"ci.yml": mine + jobs(first_has_it, False)})
    write_patch(clone.runner, "feature", Change(old, new))
    assert clone.read("ci.yml").decode() == mine + jobs(first_has_it, True)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo OUTPUT >>book.nb; git add book.nb", r"book\.nb"),
        ("git merge side || true", "unfinished"),
        ("git rebase side || true", "rebase of it|not checked out"),
    ],
)
def test_a_refusal_names_its_cause(ahead, script, cause):
    clone, pushed = ahead
    patch = Change(clone.head, pushed)
    clone.sh(script)
    before = state([clone.root])
    with pytest.raises(Problem, match=cause):
        fast_forward(clone.runner, "feature", pushed)
    with pytest.raises(Problem, match=cause):
        write_patch(clone.runner, "feature", patch)
    assert state([clone.root]) == before


def test_a_sparse_checkout_keeps_an_ignored_file_in_a_folder_that_becomes_a_file(root):
    pushed = make_change(root, "rm -r lib; echo agent >lib\n")
    sh(root, "git sparse-checkout set lib; echo mine >lib/mine.log")
    with pytest.raises(Problem, match=r"lib/mine\.log is in the way"):
        fast_forward(Git(root), "feature", pushed)
    assert (root / "lib/mine.log").read_text() == "mine\n"

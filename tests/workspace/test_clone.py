"""Every kind of repository works, and nothing ordinary reaches the user's or a remote."""

import shutil
import subprocess

import pytest

from address_review_comments.workspace.workspace import Recipe
from tests.support.basics import commit, git, new_repository, require, require_git, write
from tests.workspace.support import FIX, changes, leased, script, shell, untouched


async def draft_build_and_push(repo, file="app.txt", text="two\n"):
    """The whole way of one change. Returns the commit that was pushed."""
    with untouched(repo, repo / git(repo, "rev-parse", "--git-common-dir")), leased(repo) as ws:
        await ws.prepare(FIX, "HEAD")
        assert git(ws.path, "status", "--short") == ""
        assert changes(repo, ws.read()) == []
        write(ws.path, {file: text})
        tree = ws.read()
        assert [change[2:] for change in changes(repo, tree)] == [file]
        draft = git(repo, "commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m", "Draft", tree)

        await ws.prepare(FIX, "HEAD", for_build=True)
        shell(ws, f"git cherry-pick -n {draft}; git commit -m Fix; git push origin fix")
        made = ws.git.commit_id("HEAD")
        ws.keep(made)
    assert git(repo, "rev-parse", f"{made}^{{tree}}") == tree
    assert git(repo, "ls-remote", "origin", "fix").startswith(made)
    return made


def clone(repo, *options):
    remote = repo.parent / "remote.git"
    git(remote, "config", "uploadpack.allowFilter", "true")
    git(repo.parent, "clone", *options, remote.as_uri(), "other")
    return repo.parent / "other"


@pytest.mark.parametrize(
    "option", ["--depth=1", "--filter=blob:none", "--separate-git-dir=elsewhere.git"]
)
async def test_clones_of_every_kind(repo, option):
    commit(repo, {"docs/guide.txt": "more\n"})
    git(repo, "push")
    other = clone(repo, option)
    await draft_build_and_push(other)
    with leased(other) as ws:
        await ws.prepare(FIX, "HEAD")
        assert "+more" in shell(ws, "git log -p origin/HEAD").stdout


async def test_a_partial_clone_fetches_the_files_of_another_commit(repo):
    commit(repo, {"app.txt": "newer\n"})
    git(repo, "push")
    with leased(clone(repo, "--filter=blob:none")) as ws:
        await ws.prepare(FIX, "HEAD~")
        assert (ws.path / "app.txt").read_text() == "one\n"


async def test_a_linked_worktree(repo):
    git(repo, "worktree", "add", "../linked")
    await draft_build_and_push(repo.parent / "linked")


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
async def test_other_formats(tmp_path, option):
    if subprocess.run(["git", "init", option, tmp_path / "app"], capture_output=True).returncode:
        pytest.skip(f"this git has no {option}")
    git(tmp_path, "init", "--bare", option, "remote.git")
    commit(tmp_path / "app", {"app.txt": "one\n"})
    git(tmp_path / "app", "remote", "add", "origin", "../remote.git")
    await draft_build_and_push(tmp_path / "app")


async def test_a_split_index_gets_no_new_part(repo):
    git(repo, "config", "core.splitIndex", "true")
    git(repo, "update-index", "--split-index")
    await draft_build_and_push(repo)


@pytest.mark.parametrize("file", ["app.txt", "docs/guide.txt", "docs/new.txt"])
async def test_a_sparse_checkout_stays_sparse_and_loses_no_edit(repo, file):
    git(repo, "sparse-checkout", "set", "--cone", "--sparse-index", "src")
    with leased(repo) as ws:
        await ws.prepare(FIX, "HEAD")
        assert not (ws.path / "docs").exists()
        write(ws.path, {file: "two\n"})
        tree = ws.read()
        await ws.prepare(FIX, "HEAD", files=tree)
        assert (ws.path / file).read_text() == "two\n"
        assert ws.read() == tree
    await draft_build_and_push(repo, file)


async def test_identity_signing_and_addresses_are_the_checkouts(repo, home):
    require_git(2, 34)
    require(shutil.which("ssh-keygen"), "ssh-keygen is not installed")
    subprocess.run(
        ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", repo / ".git/key"], check=True
    )
    write(
        home,
        {
            "work": '[user]\nname = "A \\"B\\" \\\\C"\n',
            "branch": "[user]\nemail = fix@example.com\n",
        },
    )
    git(repo, "config", "--global", f"includeIf.gitdir:{repo}/.path", "~/work")
    git(repo, "config", "--global", "includeIf.onbranch:fix.path", "~/branch")
    git(repo, "config", f"url.{repo.parent}/.insteadOf", "here:")
    git(repo, "remote", "set-url", "origin", "here:remote.git")
    for setting in ("gpg.format ssh", "user.signingKey .git/key", "commit.gpgSign true"):
        git(repo, "config", *setting.split())

    made = git(repo, "cat-file", "commit", await draft_build_and_push(repo))

    assert 'author A "B" \\C <fix@example.com>' in made
    assert "BEGIN SSH SIGNATURE" in made
    with leased(repo) as ws:
        await ws.prepare(FIX, "HEAD")
        assert (
            "gpgsig" not in shell(ws, "git commit --allow-empty -m x; git cat-file commit @").stdout
        )


async def test_a_credential_helper_with_a_relative_path_answers(repo, ws):
    write(repo, {".git/logins": "https://me:word@example.invalid\n"})
    git(repo, "config", "credential.helper", "store --file=.git/logins")
    await ws.prepare(FIX, "HEAD", for_build=True)
    assert (
        "password=word"
        in ws.git.run("credential", "fill", stdin=b"url=https://example.invalid\n").text
    )


async def test_a_branch_may_have_any_name_that_git_allows(repo, ws):
    git(repo, "branch", "fix")
    git(repo, "branch", "é/a/b")
    git(repo, "tag", "-a", "v1", "-m", "One")
    for name in ("fix/more", "é/a", "main"):
        await ws.prepare(Recipe(name), "HEAD")
        assert (ws.git.branch(), git(ws.path, "describe")) == (name, "v1")
        git(ws.path, "fsck")


async def test_nothing_that_an_agent_does_reaches_the_user_or_the_remote(repo, ws):
    write(repo, {"app.txt": "mine\n"})
    git(repo, "stash")
    git(repo, "config", "remote.origin.pushurl", "../remote.git")
    script(repo / ".git/hooks/pre-commit", "exit 1")
    remote = repo.parent / "remote.git"
    with untouched(repo, remote):
        await ws.prepare(Recipe("fix", setup="ln -s ../../app.txt .git/hooks/pre-commit"), "HEAD")
        shell(ws, "git stash; git stash pop", check=False)
        shell(ws, "git config user.name X; git branch -D main; git commit --allow-empty -m x")
        shell(ws, "git gc --prune=now")
        for to in (
            "",
            "origin fix",
            "--mirror origin",
            "--no-verify origin :main",
            f"{remote} fix",
        ):
            assert shell(ws, f"git push {to}", check=False).returncode
    git(repo, "fsck")


async def test_the_token_is_in_neither_the_environment_nor_the_settings(repo, ws, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "first-secret")
    monkeypatch.setenv("OTHER", "second-secret")
    git(repo, "config", "http.extraHeader", "Authorization: Bearer second-secret")
    look = "env; cat .git/config"
    recipe = Recipe("fix", setup=f"({look}) > seen", secrets=("second-secret",))
    await ws.prepare(recipe, "HEAD")

    seen = (await ws.check(recipe, f"{look}; cat seen", 60)).output

    assert f"CHECKOUT={repo}" in seen
    assert "-secret" not in seen


async def test_reading_obeys_nothing_in_the_clones_git_directory(repo, ws, tmp_path):
    await ws.prepare(FIX, "HEAD")
    git(ws.path, "update-index", "--assume-unchanged", "app.txt")
    git(ws.path, "config", "filter.x.clean", f"touch {tmp_path}/ran")
    write(ws.path, {".git/info/attributes": "* filter=x\n", ".git/info/exclude": "*\n"})
    write(ws.path, {"app.txt": "two\n", "new.txt": ""})

    assert changes(repo, ws.read()) == ["M app.txt", "A new.txt"]
    assert not (tmp_path / "ran").exists()


async def test_gits_variables_from_a_hook_do_not_lead_to_the_users_repository(
    repo, ws, monkeypatch
):
    with untouched(repo), monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", str(repo / ".git"))
        patch.setenv("GIT_INDEX_FILE", str(repo / ".git/index"))
        await ws.prepare(FIX, "HEAD", for_build=True)
        ws.git.run("rm", "app.txt")
        shell(ws, "git commit -m Remove")


@pytest.mark.parametrize("where", [".git/hooks", "deps/hooks", "untracked", "../shared", "link"])
async def test_the_users_hooks_run_in_the_build_and_nowhere_else(repo, ws, where):
    write(repo, {".worktreeinclude": ".env\n"})
    if where == "link":
        script(repo / "hook.sh", "pwd > ran")
        (repo / ".git/hooks/pre-commit").symlink_to("../../hook.sh")
    else:
        script(repo / where / "pre-commit", "pwd > ran")
        git(repo, "config", "--global", "core.hooksPath", where)
    stranger = Recipe("fix", with_ignored=False)

    with untouched(repo):
        for recipe, for_build, runs in (
            (FIX, False, False),
            (FIX, True, True),
            (stranger, True, False),
        ):
            await ws.prepare(recipe, "HEAD", for_build=for_build)
            shell(ws, "git commit --allow-empty -m Fix")
            assert (ws.path / "ran").exists() == runs


async def test_submodules_are_clones_too(repo, tmp_path):
    git(repo, "config", "--global", "protocol.file.allow", "always")
    library = new_repository(tmp_path / "library", {"lib.txt": "1\n", ".gitignore": "built\n"})
    git(library, "submodule", "add", str(new_repository(tmp_path / "inner", {"in.txt": "1\n"})))
    git(library, "commit", "-m", "Add inner")
    git(repo, "submodule", "add", str(library), "vendor/lib")
    git(repo, "submodule", "add", str(library), "unused")
    git(repo, "commit", "-m", "Add submodules")
    git(repo, "submodule", "update", "--init", "--recursive")
    git(repo, "submodule", "deinit", "-f", "unused")
    write(repo, {"vendor/lib/built": "x"})
    await draft_build_and_push(repo)

    with untouched(repo), leased(repo) as ws:
        notices = await ws.prepare(FIX, "HEAD")
        assert "The submodule unused is empty" in notices[0]
        assert (ws.path / "vendor/lib/inner/in.txt").exists()
        assert (ws.path / "vendor/lib/built").exists()
        shell(ws, "cd vendor/lib; echo 2 > lib.txt; git commit -am Two; touch stray")
        tree = ws.read()
        assert changes(repo, tree) == ["M vendor/lib"]

        for files, text in (None, "1\n"), (tree, "2\n"):
            await ws.prepare(FIX, "HEAD", files=files)
            assert (ws.path / "vendor/lib/lib.txt").read_text() == text
            assert not (ws.path / "vendor/lib/stray").exists()
        assert ws.read() == tree

        await ws.prepare(FIX, "HEAD~")
        assert not (ws.path / "vendor").exists()


@pytest.fixture
def lfs(repo):
    require(shutil.which("git-lfs"), "git-lfs is not installed")
    git(repo, "remote", "set-url", "origin", (repo.parent / "remote.git").as_uri())
    git(repo, "lfs", "install")
    commit(repo, {".gitattributes": "*.bin filter=lfs -text\n", "big.bin": "large\n"})
    git(repo, "push")
    return repo


def large_files(folder):
    return sorted(file.read_text() for file in folder.glob("lfs/objects/*/*/*"))


async def test_lfs_files_are_pushed_by_the_build_alone(lfs):
    with leased(lfs) as ws:
        await ws.prepare(FIX, "HEAD")
        assert (ws.path / "big.bin").read_text() == "large\n"
        shell(ws, "echo agent > big.bin; git commit -am Agent")
        assert shell(ws, "git lfs push origin fix", check=False).returncode
        ws.keep(ws.git.commit_id("HEAD"))
    assert large_files(lfs / ".git") == ["agent\n", "large\n"]

    await draft_build_and_push(lfs, "big.bin", "larger\n")
    assert large_files(lfs.parent / "remote.git") == ["large\n", "larger\n"]


async def test_a_drafts_lfs_file_outlives_a_prune_and_the_workspace(lfs, ws):
    await ws.prepare(FIX, "HEAD")
    write(ws.path, {"big.bin": "draft\n"})
    tree = ws.read()
    git(lfs, "lfs", "prune")
    assert large_files(lfs / ".git") == ["large\n"]
    shutil.rmtree(ws.path.parents[3])

    await ws.prepare(Recipe("fix", with_ignored=False), "HEAD", files=tree, for_build=True)
    shell(ws, "git commit -am Fix; git push origin fix")

    assert large_files(lfs.parent / "remote.git") == ["draft\n", "large\n"]


async def test_git_crypt(repo):
    require(shutil.which("git-crypt"), "git-crypt is not installed")
    git(repo, "crypt", "init")
    commit(repo, {".gitattributes": "secret filter=git-crypt diff=git-crypt\n", "secret": "one\n"})

    made = await draft_build_and_push(repo, "secret")

    assert git(repo, "cat-file", "--filters", f"{made}:secret") == "two"
    stored = subprocess.check_output(["git", "cat-file", "blob", f"{made}:secret"], cwd=repo)
    assert stored.startswith(b"\0GITCRYPT")


async def test_a_strangers_workspace_has_no_git_crypt_key(repo, ws):
    require(shutil.which("git-crypt"), "git-crypt is not installed")
    git(repo, "crypt", "init")
    commit(repo, {".gitattributes": "secret filter=git-crypt diff=git-crypt\n", "secret": "one\n"})

    await ws.prepare(Recipe("fix", with_ignored=False), "HEAD")

    assert not list(ws.path.rglob("keys/*"))
    assert (ws.path / "secret").read_bytes().startswith(b"\0GITCRYPT")
    assert git(ws.path, "status", "--short") == ""
    assert changes(repo, ws.read()) == []


async def test_a_file_that_git_would_normalise_is_no_change_until_it_is_edited(repo, ws):
    commit(repo, {"dos.txt": b"a\r\n"})
    commit(repo, {".gitattributes": "*.txt text\n"})
    await ws.prepare(FIX, "HEAD")
    write(ws.path, {"dos.txt": b"a\r\n"})
    assert changes(repo, ws.read()) == []

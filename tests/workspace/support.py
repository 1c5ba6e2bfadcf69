import subprocess

from address_review_comments.workspace.workspace import Recipe
from tests.support.basics import git

FIX = Recipe("fix")


def shell(workspace, script, check=True):
    """What an agent might type there."""
    env = workspace.git.environment()
    done = subprocess.run(
        ["sh", "-ec", script], cwd=workspace.path, env=env, capture_output=True, text=True
    )
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def changes(repo, tree, base="HEAD"):
    """As the user's repository sees them."""
    return git(repo, "diff-tree", "-r", "--name-status", base, tree).replace("\t", " ").splitlines()

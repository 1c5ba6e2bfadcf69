"""A base branch that moves on, and the agent's side of a conflict with it."""

from tests.support.basics import commit, git, require_git
from tests.support.script import propose

UPDATE = "UPDATE_42"
CONFLICTING = {"app.py": "def total(prices):\n    return max(prices)\n", "new.txt": "new\n"}
RESOLVED = "def total(prices):\n    return max(sum(prices), 0)\n"
RESOLVE = [{"write": "app.py", "text": RESOLVED}, propose("")]


def main_moves(project, files=CONFLICTING):
    """Somebody else pushes to main. The user's clone does not have the commit."""
    if files is CONFLICTING:
        require_git(2, 38)  # to see a conflict that GitHub has yet to work out
    folder = project.clone.with_name("maintainer")
    if not folder.exists():
        git(folder.parent, "clone", "-b", "main", project.remote, folder)
    tip = commit(folder, files, "On main")
    git(folder, "push")
    return tip


async def merge_offer(run):
    """What `M` shows: the offer, or why there is none."""
    run.controller.ask_to_merge()
    return await run.until(lambda: run.view.merge_offer)


async def merge(run, offer, method="merge"):
    """Confirm it. Gives why that failed, or None."""
    run.controller.merge(offer, method)
    await run.until(lambda: not run.view.is_merging)
    return run.view.send_news

"""What a forced push would do to the branch, and whether it may."""

from dataclasses import replace

from address_review_comments.git.history import is_in, read_commits
from address_review_comments.git.updating import dropped_work
from address_review_comments.run.build.outgoing import Build
from address_review_comments.run.context import Context
from address_review_comments.text import name_some


def with_rewrite(context: Context, build: Build) -> Build:
    """The build, with the commits that its push would take off the branch, if any."""
    git, run, base = context.git, context.store.run, build.plan.base
    tip = build.commits[-1].id if build.commits else base.commit
    if is_in(git, base.head, tip):
        return build
    build = replace(
        build, leaving=tuple(read_commits(git, "--reverse", f"{tip}..{base.head}", "--"))
    )
    if build.commits and (onto := build.plan.steps[0].brings_in) and run.options.update == "rebase":
        rebased = read_commits(git, "--reverse", f"{onto}..{build.commits[0].id}", "--")
        build = replace(build, rebased=tuple(rebased))
    # Our own rebase ends in the tree that was merged, so only the user's can drop anything.
    if not base.is_rewritten or base.commit == base.head:
        return build
    if dropped := dropped_work(git, base.head, run.branch, base.commit, run.pull_request.base_tip):
        named = name_some(f"{commit.id[:7]} {commit.subject}" for commit in dropped)
        why = (
            f"Your branch lacks work that is not yours to drop: {named}. Bring that into it first."
        )
        return replace(build, failure=why)
    return build

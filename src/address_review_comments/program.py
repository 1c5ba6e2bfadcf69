"""This program's name, and how to start it again as a subprocess."""

import sys

NAME = "address-review-comments"
# Set for a standalone run's agent: its tool calls then reach only the thread that it was handed.
WORKER_VARIABLE = "ADDREV_WORKER"
# That agent's MCP server. Not the installed server's name: Codex would prefer that one to this.
WORKER_SERVER = "addrev_checkpoint"
# Set in a mock that ends with its run, so that there is no going on.
ONCE_VARIABLE = "ADDREV_ONCE"


def own_command(*arguments: str) -> list[str]:
    # -P: a folder in the repository under review must not shadow our modules.
    return [sys.executable, "-P", "-m", "address_review_comments", *arguments]

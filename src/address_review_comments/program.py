"""This program's name, and how to start it again as a subprocess."""

import sys

NAME = "address-review-comments"


def own_command(*arguments: str) -> list[str]:
    # -P: a folder in the repository under review must not shadow our modules.
    return [sys.executable, "-P", "-m", "address_review_comments", *arguments]

import re
from pathlib import Path

import address_review_comments

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5, Python matches `(?:X)*+` wrongly. `(?>(?:X)*)` means the same, and works."""
    files = Path(address_review_comments.__file__).parent.rglob("*.py")
    lines = (line for file in files for line in file.read_text("utf-8").splitlines())
    assert list(filter(POSSESSIVE_GROUP.search, lines)) == []

"""Run by the project's own Python, which may be old: where would it import these names from?

Reads names from the file that is its argument, and writes their places over them, in the same
order. NULs separate both. Importing json and pathlib would double the time that this takes.
"""
# ruff: noqa: PTH120, PTH123

import os
import sys
from importlib.util import find_spec


def place(name: str) -> str:
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        return ""
    if spec is None:
        return ""
    if spec.submodule_search_locations:
        return next(iter(spec.submodule_search_locations))
    return spec.origin if spec.has_location and spec.origin else ""


if __name__ == "__main__":
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    with open(sys.argv[1], "rb") as asked:
        names = os.fsdecode(asked.read()).split("\0")
    with open(sys.argv[1], "wb") as answer:
        answer.write(os.fsencode("\0".join(map(place, names))))

"""Run by the project's own Python, which may be old: where would it import these names from?

Reads a list of names from the file that is its argument, and writes the answer over it.
"""

import json
import sys
from importlib.util import find_spec
from pathlib import Path


def places(name: str) -> "list[str]":
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    if spec.submodule_search_locations:
        return list(spec.submodule_search_locations)[:1]
    return [spec.origin] if spec.has_location and spec.origin else []


if __name__ == "__main__":
    sys.path[:] = [folder for folder in sys.path if Path(folder) != Path(__file__).parent]
    file = Path(sys.argv[1])
    file.write_text(json.dumps({name: places(name) for name in json.loads(file.read_text())}))

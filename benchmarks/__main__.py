"""Measure the speed goals, and print the table of docs/figures.md. Exits 1 if one is missed."""

import argparse
import os
import platform
import shutil
import sys

from benchmarks import fetch, git_processes, hook, runs, workspaces
from benchmarks.figures import HEADER

PARTS = {
    "waiting": runs.waiting,
    "enter": runs.enter,
    "paint": runs.paint,
    "big": runs.big_screens,
    "threads": runs.many_threads,
    "fetch": fetch.fetch,
    "hook": hook.hook,
    "git": git_processes.git_processes,
    "workspaces": workspaces.workspaces,
}


def main():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="\n".join(f"{name:12}{part.__doc__}" for name, part in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="without any, all of them")
    parser.add_argument("--tiny", action="store_true", help="only see that they run; no goals")
    options = parser.parse_args()
    names = options.parts or list(PARTS)
    if unknown := set(names) - set(PARTS):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    if "fetch" in names and not shutil.which("gh"):
        sys.exit("gh is not on PATH. Install it from your package manager or from conda-forge.")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python "
        f"{platform.python_version()}, load average {os.getloadavg()[0]:.1f} at the start.\n"
    )
    print(HEADER)
    missed = 0
    for name in names:
        for figure in PARTS[name](options.tiny):
            figure = figure._replace(most=None) if options.tiny else figure
            print(figure.row(), flush=True)
            missed += figure.is_missed
    sys.exit(missed > 0)


if __name__ == "__main__":
    main()

import gc
import os
import sys
import tempfile
from pathlib import Path

import pytest

pytest_plugins = ["tests.support.github", "tests.support.script"]

KEPT_VARIABLES = ("PATH", "CI", "GITHUB_SCHEMA_PATH", "TMPDIR", "PYTEST_", "TEXTUAL_SNAPSHOT_")
LONG_FILES = ("test_web.py", "test_in_a_terminal.py", "test_state_machine.py")
# After each commit, fetch and push, git would start a process to see whether it should tidy up.
GIT_SETTINGS = """[user]
name = Me
email = me@example.com
[init]
defaultBranch = main
[maintenance]
auto = false
[receive]
autogc = false
"""


def pytest_configure():
    gc.set_threshold(20_000)


def pytest_collection_modifyitems(items):
    # Workers share out what is at the end, so a long test there would leave the others idle, and
    # each would start a Chromium of its own.
    items.sort(key=lambda item: item.path.name not in LONG_FILES)


def pytest_collection_finish():
    # Modules and collected tests are never garbage, so the collector need not walk through them.
    gc.freeze()


def pytest_sessionfinish():
    # pytest now collects garbage five times over, which takes seconds unless the rest is frozen.
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test is a new user: no token, no settings, no journal, no terminal multiplexer."""
    for name in list(os.environ):
        if not name.startswith(KEPT_VARIABLES):
            monkeypatch.delenv(name)
    # Not pytest's own mktemp, which lists all the earlier folders to number the next.
    base = tmp_path_factory.getbasetemp()
    folder = Path(tempfile.mkdtemp(prefix="home", dir=base))
    (folder / ".gitconfig").write_text(GIT_SETTINGS)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("TMPDIR", tempfile.mkdtemp(prefix="tmp", dir=base))
    monkeypatch.setenv("ADDREV_UNDO_SECONDS", "0")
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return folder

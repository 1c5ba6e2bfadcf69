"""Small real projects, installed as their users would have them. None of these needs a network."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.basics import git, write

PYTHON_TEST = """\
import unittest

from calc import add


class Test(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)
"""
PYTHON_FILES = {
    ".gitignore": ".venv\n__pycache__/\n*.egg-info/\n",
    "src/calc/__init__.py": "def add(a, b):\n    return a + b\n",
    "src/calc/cli.py": "import calc\n\n\ndef main():\n    assert calc.add(2, 3) == 5\n",
    "tests/test_calc.py": PYTHON_TEST,
}
PYPROJECT = """\
[project]
name = "calc"
version = "1"
requires-python = ">=3.9"
scripts = {{ calc = "calc.cli:main" }}
dependencies = {dependencies}

[build-system]
requires = {requires}
build-backend = "{backend}"
"""
UNITTEST = "python -m unittest discover -s tests"
# With a backend of its own, pip has nothing to download.
BACKEND = """\
import pathlib, zipfile

def wheel(folder, files):
    files["calc-1.dist-info/METADATA"] = "Metadata-Version: 2.1\\nName: calc\\nVersion: 1\\n"
    files["calc-1.dist-info/WHEEL"] = "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n"
    files["calc-1.dist-info/entry_points.txt"] = "[console_scripts]\\ncalc = calc.cli:main\\n"
    files["calc-1.dist-info/RECORD"] = ""
    with zipfile.ZipFile(f"{folder}/calc-1-py3-none-any.whl", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return "calc-1-py3-none-any.whl"

def build_editable(folder, *_, **__):
    return wheel(folder, {"calc.pth": str(pathlib.Path("src").absolute())})

def build_wheel(folder, *_, **__):
    files = pathlib.Path("src/calc").glob("*.py")
    return wheel(folder, {f"calc/{file.name}": file.read_text() for file in files})
"""


@dataclass
class Project:
    folder: Path
    check: str
    # Putting `good` in place of `old` in this file passes the check, and `bad` fails it.
    file: str = "src/calc/__init__.py"
    old: str = "a + b"
    good: str = "b + a"
    bad: str = "a - b"
    # What the user's shell has, beyond our own environment.
    env: dict[str, str] = field(default_factory=dict)
    # The user's folders outside the checkout, which must not change either.
    outside: list[Path] = field(default_factory=list)
    # Whether a pre-commit hook refuses the bad change.
    has_hook: bool = False

    def change(self, folder, new):
        file = folder / self.file
        file.write_text(file.read_text().replace(self.old, new, 1))

    def run(self, script):
        env = os.environ | self.env
        done = subprocess.run(
            ["sh", "-ec", script], cwd=self.folder, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"

    def activate(self, venv):
        self.env |= {"VIRTUAL_ENV": str(venv), "PATH": f"{venv}/bin:{os.environ['PATH']}"}

    def install(self, files, script):
        """Write the files, run the script, and commit all that is not ignored."""
        write(self.folder, files)
        git(self.folder, "init")
        self.run(script)
        git(self.folder, "add", "--all")
        self.run("git commit -m Start")
        return self


def pyproject(backend, requires, dependencies=()):
    lists = {"requires": json.dumps(requires), "dependencies": json.dumps(dependencies)}
    return PYPROJECT.format(backend=backend, **lists)


def pip(parent, venv="calc/.venv", editable=True):
    """With the environment active. `venv` may lie outside the checkout."""
    project, venv = Project(parent / "calc", f"{UNITTEST} && calc"), parent / venv
    project.activate(venv)
    project.outside = [venv]
    config = pyproject("backend", []) + 'backend-path = ["."]\n'
    return project.install(
        PYTHON_FILES | {"pyproject.toml": config, "backend.py": BACKEND},
        f"'{sys.executable}' -m venv --without-pip '{venv}'\n{pip_install(editable)}",
    )


def pip_install(editable=True):
    target = '--python "$VIRTUAL_ENV/bin/python"'
    return f"'{sys.executable}' -m pip {target} install --no-index {'-e' * editable} ."


def uv(parent):
    """Not activated, and with a dependency on `../sibling`."""
    project = Project(parent / "calc", f"uv run {UNITTEST} && uv run python -c 'import sibling'")
    project.env = {"UV_OFFLINE": "1", "UV_PYTHON": os.path.realpath(sys.executable)}
    project.outside = [parent / "sibling"]
    config = pyproject("uv_build", ["uv_build"]).replace("calc", "sibling")
    write(parent / "sibling", {"pyproject.toml": config, "src/sibling/__init__.py": ""})
    config = pyproject("uv_build", ["uv_build"], ["sibling"])
    config += '[tool.uv.sources]\nsibling = { path = "../sibling" }\n'
    return project.install(PYTHON_FILES | {"pyproject.toml": config}, "uv sync")


def node_files(version, **root):
    """Two packages of one repository, of which one needs the other at `version`."""
    app = {"name": "app", "version": "1.0.0", "dependencies": {"@shop/calc": version}}
    root = {"private": True, "scripts": {"test": "node packages/app/test.js"}} | root
    return {
        ".gitignore": "node_modules/\n",
        "package.json": json.dumps(root),
        "packages/calc/package.json": json.dumps({"name": "@shop/calc", "version": "1.0.0"}),
        "packages/calc/index.js": "exports.add = (a, b) => a + b;\n",
        "packages/app/package.json": json.dumps(app),
        "packages/app/test.js": "require('assert').equal(require('@shop/calc').add(2, 3), 5);\n",
    }


def npm(parent):
    project = Project(parent / "shop", "npm test", "packages/calc/index.js")
    project.env = {"npm_config_offline": "true", "npm_config_update_notifier": "false"}
    return project.install(node_files("*", workspaces=["packages/*"]), "npm install --no-audit")

"""Where each host lets its agent edit and test outside the folder in which it was started."""

import json
import os
from contextlib import suppress
from pathlib import Path

from address_review_comments.paths import state_dir
from address_review_comments.program import NAME
from address_review_comments.run.fetch.artifacts import top_folder


def root_for(host: str, checkout: Path) -> Path | None:
    """The folder for the agent's workspace, or None for the usual one.

    Claude Code needs none, since the hook allows each edit, and pi asks about nothing.
    """
    match host:
        case "codex":  # its sandbox may write in the temporary folder
            return top_folder("-workspaces")
        case "opencode":  # our plugin, hosts/opencode.js, opens this one
            return state_dir() / "opencode-workspaces" / checkout.name
        case "gemini":
            return _in_geminis_project_folder(checkout)
    return None


def _in_geminis_project_folder(checkout: Path) -> Path | None:
    """Its file tools reach a temporary folder that it keeps for each folder it is started in."""
    home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")
    with suppress(OSError, ValueError, LookupError, TypeError):
        names = json.loads((home / "projects.json").read_bytes())["projects"]
        return Path(home, "tmp", names.get(str(Path.cwd())) or names[str(checkout)], NAME)
    return None

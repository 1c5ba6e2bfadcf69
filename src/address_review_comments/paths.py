"""Where the user's own files live: the XDG folders, as for gh.

Not platformdirs, whose import would take a fifth of the time that the hook may.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

STATE_DIR_VARIABLE = "ADDREV_STATE_DIR"
_FOLDER = "address-review-comments"


def state_dir() -> Path:
    chosen = os.environ.get(STATE_DIR_VARIABLE)
    return (
        Path(chosen).expanduser().absolute()
        if chosen
        else _ours_in("XDG_STATE_HOME", ".local/state")
    )


def make_state_dir(subfolder: str = "") -> Path:
    """Create the state folder, and a folder in it, so that only the user can read them."""
    for folder in (state_dir(), state_dir() / subfolder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def remove_files_older_than(seconds: float, folder: Path) -> None:
    for file in folder.iterdir():
        with suppress(OSError):  # another process may be removing it too
            if time.time() - file.stat().st_mtime > seconds:
                file.unlink()


def user_settings_file() -> Path:
    if chosen := os.environ.get("ADDREV_CONFIG"):
        return Path(chosen).expanduser().absolute()
    return _ours_in("XDG_CONFIG_HOME", ".config") / "config.toml"


def _ours_in(variable: str, default: str) -> Path:
    chosen = Path(os.environ.get(variable, "").strip())
    return (chosen if chosen.is_absolute() else Path.home() / default) / _FOLDER

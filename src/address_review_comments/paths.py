"""Where the user's own files live."""

import os
from pathlib import Path

import platformdirs

STATE_DIR_VARIABLE = "ADDREV_STATE_DIR"
_FOLDER = "address-review-comments"


def state_dir() -> Path:
    chosen = os.environ.get(STATE_DIR_VARIABLE)
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_state_path(_FOLDER)


def user_settings_file() -> Path:
    if chosen := os.environ.get("ADDREV_CONFIG"):
        return Path(chosen).expanduser().absolute()
    return platformdirs.user_config_path(_FOLDER) / "config.toml"

"""Gemini CLI's folder trust. In a folder that it does not trust, it starts no MCP server."""

import json
import os
from pathlib import Path

_TRUST_VARIABLE = "GEMINI_CLI_TRUST_WORKSPACE"


def trust_variables(checkout: Path, workspace: Path) -> dict[str, str]:
    """Variables with which Gemini trusts `workspace` exactly if it trusts `checkout`."""
    if _TRUST_VARIABLE in os.environ or _is_trusted(checkout) == _is_trusted(workspace):
        return {}
    return {_TRUST_VARIABLE: json.dumps(_is_trusted(checkout))}


def _is_trusted(folder: Path) -> bool:
    """As Gemini decides it: of the rules that cover the folder, the longest one counts."""
    usual = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini/trustedFolders.json")
    file = Path(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or usual)
    try:
        rules = dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return False
    for path in sorted(rules, key=len, reverse=True):
        covered = Path(path).parent if rules[path] == "TRUST_PARENT" else Path(path)
        if folder.resolve().is_relative_to(covered.resolve()):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False

"""Reads another client's settings file into a table of ours."""

from pathlib import Path
from typing import Any

import msgspec

from ..host.decoding import read_settings_text
from ..host.places import Places
from .claude import translate_claude
from .codex import translate_codex, translate_codex_rules
from .ignore_files import translate_ignored
from .locations import IGNORE_FILES, ClientFolder
from .opencode import translate_opencode
from .translation import Translation

MAX_IMPORTED_BYTES = 1024 * 1024
UNREADABLE = (OSError, ValueError, TypeError, SyntaxError, RecursionError, msgspec.ValidationError)

_TRANSLATORS = {
    "claude": translate_claude,
    "codex": translate_codex,
    "opencode": translate_opencode,
}


def translate(places: Places, folder: ClientFolder, path: Path) -> Translation:
    """A file that cannot be understood may hold a deny rule, so every call then asks."""
    into = Translation(folder, places.shown(path))
    try:
        if path.suffix == ".rules":
            translate_codex_rules(_text(path), into)
        elif path.name in IGNORE_FILES:
            translate_ignored(_text(path), into)
        else:
            _TRANSLATORS[folder.client](read_document(path), into)
    except UNREADABLE as error:
        tool = "Bash" if path.suffix == ".rules" else ""
        into.changed.append(
            f"it cannot be read ({str(error)[:200]}), so {tool or 'each call'} asks"
        )
        into.guard("ask", tool and f"^{tool}$", "there may be a rule that cannot be read")
    return into


def read_document(path: Path) -> dict[str, Any]:
    """TOML, or JSON that may have comments."""
    if not (text := _text(path)).strip():
        return {}
    if path.suffix == ".toml":
        import tomllib

        return tomllib.loads(text)
    import pyjson5

    try:
        return msgspec.convert(pyjson5.decode(text), dict[str, Any])
    except pyjson5.Json5Exception as error:
        raise ValueError(error.message) from error


def _text(path: Path) -> str:
    if not path.is_file() or path.stat().st_size > MAX_IMPORTED_BYTES:
        raise ValueError("it is not an ordinary file of up to 1 MiB")
    return read_settings_text(path)

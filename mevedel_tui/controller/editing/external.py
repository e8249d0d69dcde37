"""The user's own editor. These calls block; the front hands over the terminal around them."""

import os
import shlex
import subprocess
from pathlib import Path

from ...values.errors import MevedelError
from ...workspace.decoding import read_text

# Other editors take `+LINE PATH`.
_GOTO_EDITORS = frozenset("code code-insiders codium cursor windsurf".split())
_COLON_EDITORS = frozenset("subl zed hx helix".split())
# These return at once unless they are told to wait.
_WINDOW_EDITORS = _GOTO_EDITORS | {"subl", "zed", "mate"}


class EditorError(MevedelError):
    pass


def open_in_editor(path: Path, line: int | None = None) -> None:
    editor = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    try:
        status = subprocess.call(_command(shlex.split(editor), path, line))
    except (OSError, ValueError) as error:
        raise EditorError(f"Cannot start {editor}. Set $EDITOR to your editor.") from error
    if status:
        raise EditorError(f"{editor} ended with status {status}, so nothing was taken from it.")


def edit_text(text: str) -> str:
    """The text as the user saved it, without the final newline that editors add."""
    import tempfile

    try:
        with tempfile.TemporaryDirectory(prefix="mevedel-") as folder:
            path = Path(folder, "prompt.md")
            path.write_text(f"{text}\n", encoding="utf-8")
            open_in_editor(path)
            return read_text(path).removesuffix("\n")
    except OSError as error:
        raise EditorError(f"Cannot pass the draft to the editor: {error.strerror}.") from error


def _command(editor: list[str], path: Path, line: int | None) -> list[str]:
    name = Path(editor[0]).name
    if name in _WINDOW_EDITORS and not {"-w", "--wait"} & set(editor):
        editor = [*editor, "--wait"]
    if line is None:
        return [*editor, str(path)]
    if name in _GOTO_EDITORS:
        return [*editor, "--goto", f"{path}:{line}"]
    if name in _COLON_EDITORS:
        return [*editor, f"{path}:{line}"]
    return [*editor, f"+{line}", str(path)]

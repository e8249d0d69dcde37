"""The user's own editor. The front hands over the terminal around these calls."""

import asyncio
import os
import shlex
from pathlib import Path

from ...host.decoding import read_text
from ...values.errors import MevedelError

CLOSING_SECONDS = 2  # for an editor that is told to end

# Other editors take `+LINE PATH`.
_GOTO_EDITORS = frozenset("code code-insiders codium cursor windsurf".split())
_COLON_EDITORS = frozenset("subl zed hx helix".split())
# These return at once unless they are told to wait.
_WINDOW_EDITORS = _GOTO_EDITORS | {"subl", "zed", "mate"}


class EditorError(MevedelError):
    pass


async def open_in_editor(path: Path, line: int | None = None) -> None:
    """Run the user's editor on a file.

    Cancelling it ends the editor, which would otherwise keep the terminal.
    """
    editor = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    try:
        process = await asyncio.create_subprocess_exec(*_command(shlex.split(editor), path, line))
    except (OSError, ValueError) as error:
        raise EditorError(f"Cannot start {editor}. Set $EDITOR to your editor.") from error
    try:
        status = await process.wait()
    finally:
        await _end(process)
    if status:
        raise EditorError(f"{editor} ended with status {status}, so nothing was taken from it.")


async def edit_text(text: str, name: str = "prompt.md") -> str:
    """The text as the user saved it, without the final newline that editors add.

    The editor knows the language by the ending of `name`.
    """
    import tempfile

    try:
        with tempfile.TemporaryDirectory(prefix="mevedel-") as folder:
            path = Path(folder, name)
            path.write_text(f"{text}\n", encoding="utf-8")
            await open_in_editor(path)
            return (await asyncio.to_thread(read_text, path)).removesuffix("\n")
    except OSError as error:
        raise EditorError(f"Cannot pass the text to the editor: {error.strerror}.") from error


async def _end(process: asyncio.subprocess.Process) -> None:
    if process.returncode is None:
        process.terminate()
        try:
            await asyncio.wait_for(process.wait(), CLOSING_SECONDS)
        except TimeoutError:
            process.kill()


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

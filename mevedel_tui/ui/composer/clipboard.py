"""The system clipboard, through the desktop's own programs. None of them can hang the client."""

import asyncio
import os
import shutil
import subprocess
from collections.abc import Callable, Sequence

from msgspec import Struct

from ...values.errors import MevedelError
from ...values.text import counted, well_formed

CLIPBOARD_SECONDS = 3

_PNG = b"\x89PNG\r\n\x1a\n"
_APPLE_PNG = "«data PNGf".encode()


class ClipboardError(MevedelError):
    pass


class _Programs(Struct, frozen=True):
    display: str  # the variable that says their desktop is running
    copy: Sequence[str]
    text: Sequence[str]
    image: Sequence[str] = ()


_XCLIP = ("xclip", "-selection", "clipboard")
_POWERSHELL = ("powershell.exe", "-NoProfile", "-NonInteractive", "-Command")
# Windows's console has its own code page, so these use the raw streams.
_WINDOWS_COPY = (
    "$r = [IO.StreamReader]::new([Console]::OpenStandardInput()); Set-Clipboard $r.ReadToEnd()"
)
_WINDOWS_TEXT = (
    "$w = [IO.StreamWriter]::new([Console]::OpenStandardOutput()); "
    "$w.Write([string](Get-Clipboard -Raw)); $w.Flush()"
)
_WINDOWS_IMAGE = (
    "$i = Get-Clipboard -Format Image; if ($i) { $m = [IO.MemoryStream]::new(); "
    "$i.Save($m, [Drawing.Imaging.ImageFormat]::Png); $m.WriteTo([Console]::OpenStandardOutput()) }"
)
_DESKTOPS = (
    _Programs("", ["pbcopy"], ["pbpaste"], ["osascript", "-e", "the clipboard as «class PNGf»"]),
    _Programs(
        "WAYLAND_DISPLAY",
        ["wl-copy"],
        ["wl-paste", "--no-newline", "--type", "text"],
        ["wl-paste", "--type", "image/png"],
    ),
    _Programs("DISPLAY", _XCLIP, [*_XCLIP, "-out"], [*_XCLIP, "-out", "-target", "image/png"]),
    _Programs("DISPLAY", ["xsel", "--clipboard", "--input"], ["xsel", "--clipboard", "--output"]),
    _Programs(
        "WSL_DISTRO_NAME",
        [*_POWERSHELL, _WINDOWS_COPY],
        [*_POWERSHELL, _WINDOWS_TEXT],
        [*_POWERSHELL, _WINDOWS_IMAGE],
    ),
)


def clipboard_program() -> str | None:
    """The program that copies on this desktop, if there is one."""
    programs = _programs()
    return programs.copy[0] if programs else None


async def copy_text(text: str) -> bool:
    """Whether the system clipboard took the text."""
    return await asyncio.to_thread(_copy, well_formed(text).encode())


async def copy_everywhere(text: str, to_terminal: Callable[[str], None]) -> str:
    """What to tell the user. A terminal never says whether it took the text, so neither can we."""
    to_terminal(well_formed(text))
    size = counted(len(text), "character")
    return f"Copied {size}" if await copy_text(text) else f"Sent {size} to the terminal's clipboard"


async def read_clipboard() -> bytes | str:
    """The clipboard's image as a PNG, or else its text."""
    return await asyncio.to_thread(_read)


def _programs() -> _Programs | None:
    running = (each for each in _DESKTOPS if not each.display or os.environ.get(each.display))
    return next((each for each in running if shutil.which(each.copy[0])), None)


def _copy(data: bytes) -> bool:
    if not (programs := _programs()):
        return False
    try:
        # The program stays behind to serve the text: it must outlive us and hold no pipe of ours.
        done = subprocess.run(
            programs.copy,
            input=data,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=CLIPBOARD_SECONDS,
            start_new_session=True,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0


def _read() -> bytes | str:
    if not (programs := _programs()):
        raise ClipboardError(
            "No clipboard can be reached from here. Use the terminal's own paste key, "
            "or install wl-clipboard or xclip."
        )
    image = _output(programs.image) if programs.image else b""
    if image.startswith(_APPLE_PNG):
        image = bytes.fromhex(image.removeprefix(_APPLE_PNG).decode().rstrip("»\n"))
    if image.startswith(_PNG):
        return image
    return _output(programs.text).decode(errors="surrogateescape")


def _output(command: Sequence[str]) -> bytes:
    """What a clipboard program prints.

    Nothing when the clipboard holds another kind of data, which these programs call failure.
    """
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=CLIPBOARD_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ClipboardError(f"{command[0]} did not answer. Copy again, then paste.") from error
    return b"" if done.returncode else done.stdout

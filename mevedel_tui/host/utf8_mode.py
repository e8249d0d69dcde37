"""Makes the process speak UTF-8 to the system, whatever the locale is.

Python fixes the encoding of file names, arguments and the environment when it starts, so the one
way to change it is to start again. The environment stays as it is, for the user's commands.
"""

import os
import sys


def restart_in_utf8() -> None:
    """Start the process again in UTF-8 mode. Returns only if UTF-8 is spoken already."""
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        python = os.fsencode(sys.executable)
        os.execv(python, [python, b"-X", b"utf8", *map(_as_utf8, sys.orig_argv[1:])])


def _as_utf8(argument: str) -> bytes:
    """An argument in UTF-8, whether it was typed in that or in the locale's encoding."""
    typed = os.fsencode(argument)
    is_utf8 = typed.decode("utf-8", "ignore").encode() == typed
    return typed if is_utf8 else argument.encode("utf-8", "surrogateescape")

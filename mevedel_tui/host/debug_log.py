"""The debug log, where each fault of ours leaves its traceback for a bug report.

No frame's variables are written, and the text is masked, so the log holds no key.
"""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from .. import __version__
from ..values.text import one_line, printable

MAX_DEBUG_LOG_BYTES = 1024 * 1024  # the oldest faults make room
_TRACEBACK_CHARACTERS = 32_000
_SUMMARY_CHARACTERS = 300

_keys: set[str] = set()


def never_log(key: str) -> None:
    """Mask this key too. One that the user typed is in no variable, and may have no known shape."""
    _keys.add(key)


def log_fault(fault: BaseException, mask: Callable[[str], str] = str) -> str:
    """Log a fault, and return the sentences that tell the user of it.

    A session gives its own `mask`, which also knows the secrets in the workspace's files.
    """
    from traceback import format_exception

    summary = one_line(_masked(mask(repr(fault)))[:_SUMMARY_CHARACTERS])
    trace = _shortened(_masked(mask("".join(format_exception(fault)))))
    versions = f"mevedel {__version__}, Python {sys.version.split()[0]}, {sys.platform}"
    try:
        path = _append(f"=== {time.strftime('%Y-%m-%d %H:%M:%S')}, {versions}\n{trace}\n")
    except OSError as error:
        return f"mevedel hit a bug: {summary}. The debug log cannot be written: {error.strerror}."
    return f"mevedel hit a bug: {summary}. The traceback is in {path}."


def catch_stray_faults(report: Callable[[BaseException], object]) -> None:
    """Call `report`, on the running loop, for faults in tasks, callbacks and threads.

    These are the ones that nothing waits for, which Python would print over the screen.
    """
    import asyncio
    import threading

    loop = asyncio.get_running_loop()

    def tell(fault: BaseException) -> None:
        try:
            report(fault)
        except Exception as second:  # noqa: BLE001 - reporting it would fail again, without end
            log_fault(second)

    def pass_on(fault: BaseException | None) -> None:
        if isinstance(fault, Exception):
            try:
                loop.call_soon_threadsafe(tell, fault)
            except RuntimeError:  # the loop has closed, so nobody is left to tell
                log_fault(fault)

    loop.set_exception_handler(lambda _, context: pass_on(context.get("exception")))
    threading.excepthook = lambda failure: pass_on(failure.exc_value)


def _masked(text: str) -> str:
    from ..masking.extraction import in_variables, own_key
    from ..masking.masker import Masker

    keys = (secret for key in tuple(_keys) for secret in own_key(key))
    masker = Masker(frozenset((*in_variables(os.environ), *keys)), salt=os.urandom(16).hex())
    return masker.mask(text)


def _shortened(trace: str) -> str:
    if len(trace) > _TRACEBACK_CHARACTERS:
        half = _TRACEBACK_CHARACTERS // 2
        trace = f"{trace[:half]}\n[…]\n{trace[-half:]}"
    return printable(trace)


def _append(record: str) -> Path:
    from .places import user_state_folder
    from .store import make_private, write_atomically

    path, earlier = user_state_folder() / "debug.log", b""
    with suppress(FileNotFoundError):
        earlier = path.read_bytes()
    make_private(path.parent)
    write_atomically(path, (earlier + record.encode())[-MAX_DEBUG_LOG_BYTES:])
    return path

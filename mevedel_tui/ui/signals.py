"""What every front does around its event loop.

A signal ends the client even when nobody reads its output. The loop can then be stuck in a write,
so signals are not handled on it, and a thread gives that output up.
"""

import asyncio
import gc
import os
import select
import signal
import sys
import threading
import time
from collections.abc import Callable

from ..host.debug_log import catch_stray_faults

STALL_SECONDS = 2  # how long output may stay blocked, once the client has been told to end
_OUTPUTS = [stream.fileno() for stream in (sys.__stdout__, sys.__stderr__) if stream]
_NUDGE = signal.SIGURG  # which nothing else uses, and a child ignores


def set_up_process(
    leave: Callable[[], object],
    report: Callable[[BaseException], object],
    has_terminal: Callable[[], bool] = lambda: True,
) -> None:
    """Make a closed terminal or a `kill` end the client in order, as quitting does.

    It also reports faults that nothing catches, and tunes the interpreter for taking keys.
    """
    loop = asyncio.get_running_loop()

    def end(number: int, frame: object) -> None:
        if number in (signal.SIGINT, signal.SIGQUIT) and not has_terminal():
            return  # the key is meant for the editor
        threading.Thread(target=_watch_outputs, daemon=True).start()
        if loop.is_closed():
            sys.exit(1)
        loop.call_soon_threadsafe(leave)

    for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, end)
    signal.signal(_NUDGE, lambda *_: None)
    catch_stray_faults(report)
    gc.freeze()  # no collection need ever walk the modules and the resumed session again
    gc.enable()
    sys.setswitchinterval(0.001)  # so that a key waits less for a busy thread


def _watch_outputs() -> None:
    while True:
        if not all(select.select([], [each], [], STALL_SECONDS)[1] for each in _OUTPUTS):
            _give_up_blocked_outputs()
        time.sleep(0.1)


def _give_up_blocked_outputs() -> None:
    """Point the outputs that block at nothing.

    A write that a signal interrupts is tried again, and then goes nowhere.
    """
    with open(os.devnull, "wb") as nowhere:
        for blocked in set(_OUTPUTS) - set(select.select([], _OUTPUTS, [], 0)[1]):
            os.dup2(nowhere.fileno(), blocked)
    for thread in threading.enumerate():
        if thread.ident and thread.is_alive():
            signal.pthread_kill(thread.ident, _NUDGE)

"""What every front does around its event loop."""

import asyncio
import gc
import signal
import sys
from collections.abc import Callable


def settle_in(leave: Callable[[], object], *more: signal.Signals) -> None:
    """A closed terminal or a `kill` ends the client in order, as quitting does."""
    for number in (signal.SIGHUP, signal.SIGTERM, *more):
        asyncio.get_running_loop().add_signal_handler(number, leave)
    gc.freeze()  # no collection need ever walk the modules and the resumed session again
    gc.enable()
    sys.setswitchinterval(0.001)  # so that a key waits less for a busy thread

"""Keeps a view of the working set up with the session, for as long as it is on the screen."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from ...session.working_set import ListWorkingSet
from ...values import events
from ...values.errors import MevedelError
from ...values.working_set import WorkingSet
from ..interface import Interface

LOOK_SECONDS = 2.0  # nothing tells of a file that the user saves, so it is looked for
_REST_SECONDS = 0.05
_RESTS = 4  # times the CPU that a look took, so that a long list does not slow the turn


async def follow(interface: Interface, show: Callable[[WorkingSet], Awaitable[None]]) -> None:
    """Call `show` with each new state of the working set, until this is cancelled."""
    changed, last = asyncio.Event(), None

    def hear(event: events.Event) -> None:
        if isinstance(event, events.Logged | events.Replaced | events.StatusChanged):
            changed.set()

    interface.watch(hear)
    try:
        while True:
            changed.clear()
            began = time.process_time()
            with suppress(MevedelError):  # the session is being switched, and the next one follows
                if (held := await interface.session.request(ListWorkingSet())) != last:
                    await show(last := held)
            await asyncio.sleep(max(_REST_SECONDS, _RESTS * (time.process_time() - began)))
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), LOOK_SECONDS)
    finally:
        interface.unwatch(hear)

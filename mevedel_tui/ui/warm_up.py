"""Work that the first paint does not need, done behind it so that no later key waits for it."""

import asyncio
import gc
from importlib import import_module

from ..host.decoding import decode
from ..session.controller import Controller

_FIRST_PAINT_SECONDS = 0.04  # threads would slow it, and the keys that were typed ahead
_SETTLING_SECONDS = 0.2
# Each is imported where it is first used.
_LATE_MODULES = (
    "..resolver.dispatch",
    "..tools.builtin",
    "..tools.mcp",
    "..conversation.turn",
    "..commands.dispatch",
    "..session.preview",
)


async def warm_up(controller: Controller) -> None:
    services = controller.services
    await asyncio.sleep(_FIRST_PAINT_SECONDS)
    await controller.composer.start()
    await asyncio.sleep(_SETTLING_SECONDS)
    await asyncio.to_thread(_load)
    controller.warm = True
    await services.gate.refresh()
    controller.unconfined = not await asyncio.to_thread(services.shell.sandboxed)
    services.changed()
    await services.gate.refresh(search=True)
    if not controller.busy:
        services.look_ahead(may_write=not services.plan)


def _load() -> None:
    for module in _LATE_MODULES:
        import_module(module, __package__)
    decode(b"")
    gc.freeze()  # or each full collection would walk all that was just imported

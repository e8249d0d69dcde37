"""Operations on the plans that the model writes in Plan mode, for the user to read and edit."""

import asyncio

from ..host.decoding import read_text
from ..host.store import write_atomically
from ..resolver.operations import Destination, Write
from ..values.questions import Plan
from .base import Lookup, Operation
from .workspace import Workspace


class ReadPlans(Lookup[tuple[Plan, ...]], frozen=True):
    """Those of these files that are plans, and are still there."""

    changed: tuple[str, ...]

    async def run(self, workspace: Workspace) -> tuple[Plan, ...]:
        plans = []
        for address in dict.fromkeys(x for x in self.changed if x.startswith("work://plans/")):
            path = (await _place(address, workspace)).path
            if await asyncio.to_thread(path.is_file):
                plans.append(Plan(address, await asyncio.to_thread(read_text, path)))
        return tuple(plans)


class SavePlan(Operation[None], frozen=True):
    plan: Plan

    async def run(self, workspace: Workspace) -> None:
        path = (await _place(self.plan.address, workspace)).path
        await asyncio.to_thread(write_atomically, path, self.plan.text.encode(errors="replace"))


async def _place(address: str, workspace: Workspace) -> Destination:
    return await workspace.resolver.execute(await workspace.resolver.prepare(Write(address)))

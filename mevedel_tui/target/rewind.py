"""Putting files back as they were at some moment of the log."""

import asyncio

from msgspec.structs import replace

from ..resolver.errors import ResolverError
from ..resolver.operations import Write
from ..storage.checkpoints.restoring import RestorePlan, RestoreReport, RestoreStep
from ..values.changes import GIT, FileChange
from .base import Operation
from .workspace import Workspace


class PlanRestore(Operation[RestorePlan], frozen=True):
    changes: tuple[FileChange, ...]  # to take back, oldest first

    async def run(self, workspace: Workspace) -> RestorePlan:
        changes, resolver = self.changes, workspace.resolver
        addresses, obstacles = {}, {}
        for address in {c.path for c in changes if "://" in c.path and not c.path.startswith(GIT)}:
            try:
                attempt = await resolver.prepare(Write(address))
                addresses[address] = str((await resolver.execute(attempt)).path)
            except ResolverError as error:
                obstacles[address] = str(error)
        reachable = [change for change in changes if change.path not in obstacles]
        checkpoints = workspace.recorder.checkpoints
        plan = await asyncio.to_thread(checkpoints.plan, reachable, addresses, workspace.log.id)
        return replace(plan, obstacles=plan.obstacles | obstacles)


class RestoreFiles(Operation[RestoreReport], frozen=True):
    steps: tuple[RestoreStep, ...]

    async def run(self, workspace: Workspace) -> RestoreReport:
        async with workspace.recorder.writing(restored=[step.file for step in self.steps]):
            restore = workspace.recorder.checkpoints.restore
            return await asyncio.to_thread(restore, self.steps, workspace.log.id)

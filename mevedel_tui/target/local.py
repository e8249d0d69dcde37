"""The target whose workspace is on this machine: it runs each operation in this process."""

from collections.abc import Callable
from typing import Any, TypeVar

from .base import Operation, Posted, Streaming
from .events import TargetEvent
from .workspace import Workspace

T = TypeVar("T")


class LocalTarget:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    async def call(
        self, operation: Operation[T], progress: Callable[[Any], None] | None = None
    ) -> T:
        if progress and isinstance(operation, Streaming):
            answer: T = await operation.stream(self.workspace, progress)
            return answer
        return await operation.run(self.workspace)

    def post(self, operation: Posted) -> None:
        operation.apply(self.workspace)

    def watch(self, listener: Callable[[TargetEvent], None]) -> None:
        self.workspace.emit = listener

    async def close(self) -> None:
        await self.workspace.close()

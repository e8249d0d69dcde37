"""The interface to a workspace, and the kinds of operation that it takes.

An operation is defined once: its fields are the request, and its method is the work, which runs
beside the files. Fields and answers are plain values, never a callable, a live object or an API
key, so that a pipe can carry them. Each call may cost a round trip, so operations are coarse.
"""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar, get_args, overload

from msgspec import Struct

from ..values.errors import MevedelError
from .events import TargetEvent

if TYPE_CHECKING:
    from .workspace import Workspace

T = TypeVar("T")
P = TypeVar("P", bound=Struct)


class CutOffError(MevedelError):
    """The link to a remote target was lost during a call, which may or may not have run."""

    def __init__(self) -> None:
        super().__init__(
            "The link to the workspace was cut, so it is unknown whether that was done."
        )


class Operation(Struct, Generic[T], frozen=True):
    """Work whose answer is a `T`. Its errors reach the caller, and cancelling the call stops it."""

    # Whether running it twice does no harm. If so, it is sent again after a cut link.
    repeatable: ClassVar[bool] = False

    async def run(self, workspace: "Workspace") -> T:
        raise NotImplementedError

    def answer_type(self) -> Any:
        """The `T` that the class names, which the codec reads the answer as."""
        return get_args(getattr(self, "__orig_bases__")[0])[0]  # noqa: B009 - unknown to mypy


class Blocking(Operation[T], frozen=True):
    """An operation whose work blocks, and so runs in a thread."""

    def work(self, workspace: "Workspace") -> T:
        raise NotImplementedError

    async def run(self, workspace: "Workspace") -> T:
        return await asyncio.to_thread(self.work, workspace)


class Lookup(Operation[T], frozen=True):
    """An operation that changes nothing, and so is repeatable."""

    repeatable = True


class BlockingLookup(Blocking[T], frozen=True):
    """A lookup whose work runs in a thread."""

    repeatable = True


class Streaming(Operation[T], Generic[T, P], frozen=True):
    """An operation that reports `P`s, on the event loop, before it answers."""

    async def stream(self, workspace: "Workspace", report: Callable[[P], None]) -> T:
        raise NotImplementedError

    async def run(self, workspace: "Workspace") -> T:
        return await self.stream(workspace, lambda progress: None)

    def progress_type(self) -> Any:
        """The `P` that the class names."""
        return get_args(getattr(self, "__orig_bases__")[0])[1]  # noqa: B009 - unknown to mypy


class Posted(Struct, frozen=True):
    """Quick work with no answer, which nobody waits for. It tells of a failure by an event."""

    def apply(self, workspace: "Workspace") -> None:
        raise NotImplementedError


class Call(Protocol):
    """A target's `call`, which is all that completion, the composer and the browser need."""

    @overload
    async def __call__(self, operation: Operation[T]) -> T: ...
    @overload
    async def __call__(self, operation: Streaming[T, P], progress: Callable[[P], None]) -> T: ...


class Target(Protocol):
    """A workspace, here or on another machine.

    Events and progress arrive in order with the answers. A cancelled call returns only once its
    work has stopped, so what it reports meanwhile is not lost.
    """

    @overload
    async def call(self, operation: Operation[T]) -> T: ...
    @overload
    async def call(self, operation: Streaming[T, P], progress: Callable[[P], None]) -> T: ...

    def post(self, operation: Posted) -> None:
        """Send work without waiting. It takes effect before anything posted or called later."""

    def watch(self, listener: Callable[[TargetEvent], None]) -> None:
        """Set the one listener for the target's events."""

    async def close(self) -> None:
        """End the workspace's jobs and servers, and close its log."""

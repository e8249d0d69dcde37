"""The client's end of one connection to one worker.

What the worker sends is only ever data: an answer to a call of ours, read as the type that the
call declares, or one of the target's events. Anything else ends the link.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any, NamedTuple, Protocol, TypeVar

from ...values.errors import MevedelError
from .. import codec
from ..base import CutOffError, Operation, Posted, Streaming
from ..events import TargetEvent
from .channel import Channel, FrameKind, WireFrame, within_limit
from .destination import RemoteDestination
from .opening import Begin, Open, Opened
from .transport import WorkerProcess, start_worker

T = TypeVar("T")
STALL_SECONDS = 5.0  # of silence, after which the user is told
GIVE_UP_SECONDS = 20.0  # of silence, after which the link counts as cut
_PROMPT_SECONDS = 300.0  # for the user to answer ssh


class LinkListener(Protocol):
    def hear(self, event: TargetEvent) -> None: ...
    def note_stall(self, stalled: bool) -> None: ...
    def note_loss(self) -> None: ...


class _Pending(NamedTuple):
    outcome: "asyncio.Future[Any]"
    answer_type: Any = None
    progress_type: Any = None
    progress: Callable[[Any], None] | None = None


class WorkerLink:
    def __init__(self, destination: RemoteDestination, opening: Open, may_prompt: bool) -> None:
        """Blocking. Start a worker, and have it take the session."""
        self.lost = False
        process = start_worker(destination, may_prompt)
        self._process: WorkerProcess | None = process
        self._channel = Channel(process.stdout, process.stdin)
        self._numbers = count(1)
        self._pending: dict[int, _Pending] = {}
        self._unconfirmed: set[int] = set()
        self._silence = 0.0
        self._quiet = asyncio.Event()  # set during a stall
        self._listener: LinkListener | None = None
        try:
            self.opened = self._open(opening, _PROMPT_SECONDS if may_prompt else GIVE_UP_SECONDS)
        except (OSError, *codec.UNREADABLE) as error:
            cause = self.abandon() or f"{error}."
            raise MevedelError(f"Cannot reach {destination.machine}: {cause}") from error
        except BaseException:
            self.abandon()
            raise

    @property
    def is_confirmed(self) -> bool:
        """Whether the worker has had each post that was to be confirmed."""
        return not self._unconfirmed

    def begin(self, begin: Begin) -> None:
        self._channel.send(FrameKind.POST, body=codec.encode(begin))

    def listen(self, listener: LinkListener) -> None:
        """From now on, frames are taken on the running loop."""
        if not self._listener:
            self._channel.listen(self._arrive, STALL_SECONDS)
            self._listener = listener

    def post(self, operation: Posted, confirmed: bool = False) -> None:
        if number := next(self._numbers) if confirmed else 0:
            self._unconfirmed.add(number)
        self._channel.send(FrameKind.POST, number, codec.encode_tagged(operation))

    async def call(self, operation: Operation[T], progress: Callable[[Any], None] | None) -> T:
        kind: Any = operation.progress_type() if isinstance(operation, Streaming) else None
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        pending = _Pending(outcome, operation.answer_type(), kind, progress)
        body = within_limit(codec.encode_tagged(operation))
        self._channel.send(FrameKind.CALL, number := next(self._numbers), body)
        self._pending[number] = pending
        try:
            return await asyncio.shield(outcome)
        except asyncio.CancelledError:
            self._channel.send(FrameKind.CANCEL, number)
            if await self._settled(outcome) and progress and isinstance(outcome.result(), kind):
                progress(outcome.result())  # it was over before the worker heard of the interrupt
            raise
        finally:
            del self._pending[number]
            outcome.cancel()

    async def close(self) -> None:
        """Have the worker close its target. A stalled one is not waited for."""
        outcome = asyncio.get_running_loop().create_future()
        self._pending[number := next(self._numbers)] = _Pending(outcome)
        self._channel.send(FrameKind.CLOSE, number)
        if not self.lost:
            await self._settled(outcome)
        self._listener = None
        await asyncio.to_thread(self.abandon)
        if outcome.done() and not isinstance(outcome.exception(), CutOffError):
            outcome.result()

    def cut(self) -> None:
        """Give the link up. Whatever is under way ends with an unknown outcome."""
        if not self.lost:
            self.lost = True
            self._channel.finish()
            if self._listener:
                self._listener.note_loss()
            for pending in self._pending.values():
                if not pending.outcome.done():
                    pending.outcome.set_exception(CutOffError())

    def abandon(self) -> str:
        """Blocking. End the process behind the link, and give its last words."""
        self.lost = True
        self._channel.finish()
        process, self._process = self._process, None
        return process.end() if process else ""

    def _open(self, opening: Open, patience: float) -> Opened:
        self._channel.send(FrameKind.CALL, body=codec.encode(opening))
        self._channel.skip_banner(patience)
        while (frame := self._channel.receive(GIVE_UP_SECONDS)).kind == FrameKind.BEAT:
            pass
        if frame.kind == FrameKind.ERROR:
            raise codec.decode_error(frame.body)
        return codec.decode(frame.body, Opened)

    async def _settled(self, outcome: "asyncio.Future[Any]") -> bool:
        """Wait for a call's end, unless the link stalls. True if it ended with an answer."""
        stall = asyncio.ensure_future(self._quiet.wait())
        try:
            await asyncio.wait([outcome, stall], return_when=asyncio.FIRST_COMPLETED)
        finally:
            stall.cancel()
        return outcome.done() and not outcome.cancelled() and not outcome.exception()

    def _arrive(self, arrival: WireFrame | OSError) -> None:
        if self.lost or not self._listener:
            return
        self._silence = self._silence + STALL_SECONDS if isinstance(arrival, TimeoutError) else 0
        if isinstance(arrival, WireFrame):
            self._note_quiet(False, self._listener)
            self._take(arrival, self._listener)
        elif 0 < self._silence < GIVE_UP_SECONDS:
            self._note_quiet(True, self._listener)
        else:
            self.cut()

    def _note_quiet(self, quiet: bool, listener: LinkListener) -> None:
        if quiet != self._quiet.is_set():
            (self._quiet.set if quiet else self._quiet.clear)()
            listener.note_stall(quiet)

    def _take(self, frame: WireFrame, listener: LinkListener) -> None:
        try:
            effect = self._read(frame, listener)
        except codec.UNREADABLE:
            return self.cut()
        with suppress(asyncio.InvalidStateError):  # a second answer to one call
            effect()

    def _read(self, frame: WireFrame, listener: LinkListener) -> Callable[[], object]:
        """Decode a frame into its effect, which is run apart so that only a bad frame cuts."""
        pending, body = self._pending.get(frame.number), frame.body
        match frame.kind:
            case FrameKind.EVENT:
                return partial(listener.hear, codec.decode_one_of(body, TargetEvent))
            case FrameKind.PROGRESS if pending and pending.progress:
                return partial(pending.progress, codec.decode_one_of(body, pending.progress_type))
            case FrameKind.ANSWER if pending:
                answer = codec.decode(body or b"null", pending.answer_type)
                return partial(pending.outcome.set_result, answer)
            case FrameKind.ERROR if pending:
                return partial(pending.outcome.set_exception, codec.decode_error(body))
            case FrameKind.CANCELLED if pending:
                return pending.outcome.cancel
            case FrameKind.CALL | FrameKind.POST | FrameKind.CANCEL | FrameKind.CLOSE:
                return self.cut
        return partial(self._unconfirmed.discard, frame.number)

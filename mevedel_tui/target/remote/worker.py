"""The program on the far side: it serves one `LocalTarget` to one client, on stdin and stdout.

It lives only as long as its client is heard. Once the link is cut, or has been silent for a
lease, it stops what runs and lets go of the session, as a client that quits does.
"""

import asyncio
import gc
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from ...host.allocator import share_one_heap
from ...host.debug_log import catch_stray_faults, log_fault
from ...values.errors import MevedelError, described
from .. import codec
from ..base import Operation, Posted
from ..events import ChangesFound, TakenOver, TargetEvent, Warned
from ..local import LocalTarget
from ..unlogged_changes import ReportedChanges, keep_unlogged
from ..workspace import Workspace
from .channel import MARKER, Channel, FrameKind, WireFrame, within_limit
from .opening import Begin, Open

LEASE_SECONDS = 30.0
_PARTING_SECONDS = 3.0  # for a client that has lost its session to log how its turn ended


def main() -> None:
    share_one_heap()
    channel = _take_stdio()
    try:
        if workspace := _opened(channel):
            gc.freeze()
            asyncio.run(_Worker(channel, LocalTarget(workspace)).serve())
    finally:
        channel.finish(_PARTING_SECONDS)


def _take_stdio() -> Channel:
    """Move the link out of reach of whatever else would print, or read."""
    reading, writing = os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "wb", 0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    writing.write(MARKER)
    return Channel(reading, writing)


def _opened(channel: Channel) -> Workspace | None:
    def expect() -> bytes:
        while (frame := channel.receive(LEASE_SECONDS)).kind == FrameKind.BEAT:
            pass
        return frame.body

    try:
        opened, log = codec.decode(expect(), Open).carry_out()
        channel.send(FrameKind.ANSWER, body=codec.encode(opened))
        begin = codec.decode(expect(), Begin)
        return Workspace(opened.places, begin.settings, log, begin.allowed, begin.attended)
    except (MevedelError, OSError) as error:
        channel.send(FrameKind.ERROR, body=codec.encode_error(error))
        return None


class _Worker:
    def __init__(self, channel: Channel, target: LocalTarget) -> None:
        self._channel = channel
        self._target = target
        self._reported: list[ReportedChanges] = []
        self._calls: dict[int, asyncio.Task[bytes]] = {}
        self._inbox: asyncio.Queue[WireFrame | OSError | None] = asyncio.Queue()

    async def serve(self) -> None:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGHUP, signal.SIGTERM):
            loop.add_signal_handler(number, self._leave)
        loop.add_signal_handler(signal.SIGINT, lambda: None)  # Ctrl+C is the client's to act on
        catch_stray_faults(lambda fault: self._tell(Warned(described(self._sendable(fault)))))
        self._target.watch(self._tell)
        self._channel.listen(self._inbox.put_nowait, LEASE_SECONDS)
        while isinstance(frame := await self._inbox.get(), WireFrame):
            if frame.kind == FrameKind.CLOSE:
                await self._stop_calls()
                await asyncio.wait([self._start(frame.number, self._close)])
                return
            self._take(frame)
            await asyncio.sleep(0)  # so a call has begun before the next frame takes effect
        self._channel.finish()  # what is stopped from here on was cut off, and not interrupted
        await self._stop_calls()
        await self._target.workspace.stop_work()
        with suppress(MevedelError, OSError):  # nobody is left to tell
            keep_unlogged(self._reported, self._target.workspace.log)
            await self._target.close()

    def _take(self, frame: WireFrame) -> None:
        match frame.kind:
            case FrameKind.CALL:
                self._start(frame.number, partial(self._call, frame))
            case FrameKind.POST:
                self._post(frame)
            case FrameKind.CANCEL if task := self._calls.get(frame.number):
                task.cancel()

    def _post(self, frame: WireFrame) -> None:
        try:
            self._target.post(codec.decode_tagged(frame.body, Posted))
        except Exception as error:  # noqa: BLE001 - nobody waits for it, so the user is told
            self._tell(Warned(described(self._sendable(error))))
        if frame.number:
            self._channel.send(FrameKind.ANSWER, frame.number)

    async def _call(self, frame: WireFrame) -> bytes:
        def report(progress: Any) -> None:
            self._channel.send(FrameKind.PROGRESS, frame.number, codec.encode_tagged(progress))

        operation: Operation[object] = codec.decode_tagged(frame.body, Operation)
        return within_limit(codec.encode(await self._target.call(operation, report)))

    async def _close(self) -> bytes:
        await self._target.close()
        return b""

    def _start(self, number: int, work: Callable[[], Any]) -> asyncio.Task[bytes]:
        self._calls[number] = task = asyncio.create_task(work())
        task.add_done_callback(partial(self._answer, number))
        return task

    def _answer(self, number: int, task: asyncio.Task[bytes]) -> None:
        del self._calls[number]
        if task.cancelled():
            self._channel.send(FrameKind.CANCELLED, number)
        elif error := task.exception():
            self._channel.send(FrameKind.ERROR, number, codec.encode_error(self._sendable(error)))
        else:
            self._channel.send(FrameKind.ANSWER, number, task.result())

    async def _stop_calls(self) -> None:
        for task in self._calls.values():
            if not task.cancelling():  # a second time would break off its clean-up
                task.cancel()
        await asyncio.gather(*self._calls.values(), return_exceptions=True)

    def _tell(self, event: TargetEvent) -> None:
        log = self._target.workspace.log
        if isinstance(event, ChangesFound):
            self._reported.append(ReportedChanges(log.id, log.newest, event.changes))
        elif isinstance(event, TakenOver):
            if event.by.client == log.holder.client:  # which has given this link up
                return self._leave()
            asyncio.get_running_loop().call_later(_PARTING_SECONDS, self._leave_if_holding)
        self._channel.send(FrameKind.EVENT, body=codec.encode_tagged(event))

    def _leave_if_holding(self) -> None:
        if self._target.workspace.log.is_writer:
            self._leave()

    def _leave(self) -> None:
        self._inbox.put_nowait(None)

    def _sendable(self, error: BaseException) -> MevedelError | OSError:
        if isinstance(error, MevedelError | OSError):
            return error
        told = log_fault(error, self._target.workspace.secrets.masker.mask)
        return MevedelError(f"On {os.uname().nodename}, {told}")


if __name__ == "__main__":
    main()

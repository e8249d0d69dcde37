"""Runs a server as a child that cannot outlive the client, fill its memory or write to its screen.

The SDK's own stdio transport buffers a line without limit and does not say how the child ended.
"""

import asyncio
import os
import re
import shutil
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import cast

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.client.stdio import get_default_environment
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from ..host.process import tethered
from .expanded_settings import ExpandedSettings
from .flood_limit import FloodLimit
from .records import McpFault

Streams = tuple[ObjectReceiveStream[SessionMessage | Exception], ObjectSendStream[SessionMessage]]

_GRACE_SECONDS = 0.5  # to leave by itself, and again after SIGTERM
_STDERR_KEPT_BYTES = 8192
_STDERR_SHOWN_CHARACTERS = 300
_STDERR_PAUSE_SECONDS = 0.02  # after each read, so that endless logging costs us next to nothing
_INHERITED = re.compile(
    "LANG|LC_ALL|LC_CTYPE|TMPDIR|TZ|(?i:(https?|all|no)_proxy)"
    "|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS"
)


class _Child(asyncio.SubprocessProtocol):
    def __init__(self, expanded: ExpandedSettings, fail: Callable[[str], None]) -> None:
        self._expanded, self._fail, self._meter = expanded, fail, FloodLimit()
        self._unfinished, self._stderr = bytearray(), b""
        self.lines: asyncio.Queue[bytearray] = asyncio.Queue()
        self.exited = asyncio.Event()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.process = cast(asyncio.SubprocessTransport, transport)
        self.stdin = cast(asyncio.WriteTransport, self.process.get_pipe_transport(0))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        pipe = cast(asyncio.ReadTransport, self.process.get_pipe_transport(fd))
        if fd == 2:
            self._stderr = (self._stderr + data)[-_STDERR_KEPT_BYTES:]
            pipe.pause_reading()
            asyncio.get_running_loop().call_later(_STDERR_PAUSE_SECONDS, pipe.resume_reading)
            return
        try:
            self._receive(data)
        except McpFault as fault:
            pipe.close()
            self._fail(str(fault))

    def _receive(self, data: bytes) -> None:
        self._unfinished += data
        self._meter.check(data.count(b"\n"), len(data), len(self._unfinished))
        if b"\n" in data:
            *lines, self._unfinished = self._unfinished.split(b"\n")
            for line in lines:
                self.lines.put_nowait(line)

    def process_exited(self) -> None:
        self.exited.set()

    async def report_exit(self) -> None:
        await self.exited.wait()
        await asyncio.sleep(4 * _STDERR_PAUSE_SECONDS)  # for what is still in its pipes
        status = self.process.get_returncode() or 0
        ending = f"exited with status {status}" if status >= 0 else f"died of signal {-status}"
        words = self._expanded.redacted(self._stderr.decode(errors="replace")).strip()
        self._fail(f"{ending} ({words[-_STDERR_SHOWN_CHARACTERS:]})" if words else ending)

    async def stop(self) -> None:
        self.stdin.close()
        for number in (signal.SIGTERM, signal.SIGKILL):
            await self._wait()
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.get_pid(), number)
        await self._wait()

    async def _wait(self) -> None:
        with anyio.move_on_after(_GRACE_SECONDS):
            await self.exited.wait()


@asynccontextmanager
async def stdio_transport(
    expanded: ExpandedSettings, fail: Callable[[str], None]
) -> AsyncIterator[Streams]:
    to_client, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, from_client = anyio.create_memory_object_stream[SessionMessage]()
    with to_client, incoming, outgoing, from_client:
        async with _running(expanded, fail) as child, anyio.create_task_group() as tasks:
            tasks.start_soon(_deliver, child, to_client)
            tasks.start_soon(_forward, from_client, child)
            tasks.start_soon(child.report_exit)
            yield incoming, outgoing
            tasks.cancel_scope.cancel()


@asynccontextmanager
async def _running(
    expanded: ExpandedSettings, fail: Callable[[str], None]
) -> AsyncIterator[_Child]:
    inherited = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
    env = {**get_default_environment(), **inherited, **expanded.settings.env}
    command = [os.path.expanduser(expanded.settings.command), *expanded.settings.args]
    if "/" not in command[0] and not shutil.which(command[0], path=env.get("PATH")):
        raise McpFault(f"could not be started ({command[0]} is not on PATH)")
    if not expanded.cwd.is_dir():
        raise McpFault(f"could not be started (its `cwd`, {expanded.cwd}, is not a folder)")
    with tethered(command) as (wrapped, options):
        with anyio.CancelScope(shield=True):
            _, child = await asyncio.get_running_loop().subprocess_exec(
                lambda: _Child(expanded, fail), *wrapped, env=env, cwd=expanded.cwd, **options
            )
        try:
            yield child
        finally:
            with anyio.CancelScope(shield=True):
                await child.stop()
            child.process.close()


async def _deliver(child: _Child, client: ObjectSendStream[SessionMessage | Exception]) -> None:
    with suppress(anyio.BrokenResourceError):
        while True:
            await client.send(_parsed(await child.lines.get()))


def _parsed(line: bytearray) -> SessionMessage | Exception:
    try:
        text = line.decode(errors="replace")
        return SessionMessage(jsonrpc_message_adapter.validate_json(text, by_name=False))
    except ValueError as error:
        return error


async def _forward(client: ObjectReceiveStream[SessionMessage], child: _Child) -> None:
    async for each in client:
        if not child.stdin.is_closing():
            line = each.message.model_dump_json(by_alias=True, exclude_unset=True)
            child.stdin.write(f"{line}\n".encode())

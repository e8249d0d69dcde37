"""A child in its own process group, with no terminal, which cannot outlive the client.

That holds after `kill -9` too. A watcher in the group waits on a pipe that only the client can
write to, and ends the group when the pipe closes.
"""

import asyncio
import os
import shutil
import signal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Self

from msgspec import Struct

from ..values.errors import MevedelError, described

CHUNK_BYTES = 256 * 1024
LINGER_SECONDS = 0.3  # for the last output of a command's children, once it has ended
GRACE_SECONDS = 1.0  # between SIGTERM and SIGKILL
MAX_CAPTURED_BYTES = 1024 * 1024
_WATCHED = (
    "( (trap '' TERM INT HUP; read -r -u {fd}; kill -KILL 0) </dev/null >/dev/null 2>&1 & );"
    ' exec "$@" {fd}<&-'
)


class ShellError(MevedelError):
    pass


class CapturedOutput(Struct, frozen=True):
    status: int | None  # None: it timed out
    stdout: str
    stderr: str


def bash() -> str:
    if program := shutil.which("bash") or shutil.which("/bin/bash"):
        return program
    raise ShellError(f"Commands, hooks and local servers need bash. Install it on {os.uname()[1]}.")


@contextmanager
def tethered(arguments: Sequence[str]) -> Iterator[tuple[list[str], dict[str, Any]]]:
    """The arguments and `Popen` options for a watched group, which ends with the block."""
    watched, held = os.pipe()
    try:
        wrapped = [bash(), "-p", "-c", _WATCHED.format(fd=watched), "bash", *arguments]
        yield wrapped, {"pass_fds": [watched], "start_new_session": True}
    finally:
        os.close(held)
        os.close(watched)


class ProcessGroup:
    """A running child, with all that it starts.

    The pipes are ours, not asyncio's, whose `wait` lasts as long as any child holds them.
    """

    def __init__(
        self,
        process: asyncio.subprocess.Process,
        outputs: list[asyncio.StreamReader],
        resources: ExitStack,
    ) -> None:
        self.outputs = outputs
        self._process = process
        self._resources = resources

    @classmethod
    async def start(
        cls,
        arguments: Sequence[str],
        cwd: Path,
        env: Mapping[str, str] | None,
        stdin: IO[bytes] | None = None,
        separate_errors: bool = False,
    ) -> Self:
        try:
            with ExitStack() as ours, ExitStack() as theirs:
                wrapped, options = ours.enter_context(tethered(arguments))
                pipes = [await _pipe(ours, theirs) for _ in range(2 if separate_errors else 1)]
                process = await asyncio.create_subprocess_exec(
                    *wrapped,
                    cwd=cwd,
                    env=env,
                    stdin=stdin or asyncio.subprocess.DEVNULL,
                    stdout=pipes[0][1],
                    stderr=pipes[-1][1],
                    **options,
                )
                return cls(process, [reader for reader, _ in pipes], ours.pop_all())
        except (OSError, ValueError) as error:
            raise ShellError(f"The command could not be started: {described(error)}") from error

    async def exited(self) -> int:
        """The status as a shell gives it: 128 more than the number of a fatal signal."""
        status = await self._process.wait()
        return status if status >= 0 else 128 - status

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):  # the group has ended
            os.killpg(self._process.pid, number)

    async def close(self, reading: asyncio.Future[Any]) -> None:
        """End all of the group, politely first. `reading` is done when its output has closed."""
        try:
            self.signal(signal.SIGTERM)
            await asyncio.wait([reading], timeout=GRACE_SECONDS)
        finally:
            self.signal(signal.SIGKILL)
            self._resources.close()
        await self._process.wait()


async def _pipe(ours: ExitStack, theirs: ExitStack) -> tuple[asyncio.StreamReader, int]:
    read, write = os.pipe()
    theirs.callback(os.close, write)
    reader = asyncio.StreamReader(limit=CHUNK_BYTES)
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(read, "rb", buffering=0)
    )
    ours.callback(transport.close)
    return reader, write


async def capture(
    command: str, *, cwd: Path, stdin: bytes, timeout: float, env: Mapping[str, str] | None = None
) -> CapturedOutput:
    """Run a command of the user's own, unconfined. `env` replaces the whole environment."""
    with await asyncio.to_thread(_file_of, stdin) as file:
        group = await ProcessGroup.start(
            [bash(), "-c", command], cwd, env, file, separate_errors=True
        )
    reading = asyncio.gather(*map(_read_bounded, group.outputs))
    status = None
    try:
        with suppress(TimeoutError):
            status = await asyncio.wait_for(group.exited(), timeout)
            await asyncio.wait([reading], timeout=LINGER_SECONDS)
    finally:
        await group.close(reading)
    return CapturedOutput(status, *await reading)


def _file_of(data: bytes) -> IO[bytes]:
    """A temporary file of `data`, so that no write waits for the command to read its input."""
    import tempfile

    with ExitStack() as stack:
        try:
            file = stack.enter_context(tempfile.TemporaryFile())
            file.write(data)
            file.seek(0)
        except OSError as error:
            raise ShellError(f"The command's input could not be kept: {error.strerror}.") from error
        stack.pop_all()
    return file


async def _read_bounded(reader: asyncio.StreamReader) -> str:
    kept, total = bytearray(), 0
    while chunk := await reader.read(CHUNK_BYTES):
        kept += chunk[: MAX_CAPTURED_BYTES - len(kept)]
        total += len(chunk)
    cut = f"\n[{total - len(kept):,} more bytes were left out]" if total > len(kept) else ""
    return kept.decode(errors="replace") + cut

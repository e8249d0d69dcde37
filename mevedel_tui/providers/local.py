"""The embedded model: llama.cpp in a child process that listens on loopback.

The child ends when its input closes, so it cannot outlive the client, even after `kill -9`.
"""

import asyncio
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import msgspec
import platformdirs
from msgspec import Struct

from ..values.model import Endpoint, Model
from ..values.text import one_line
from .catalog import EMBEDDED
from .client import Client
from .errors import ProviderError
from .local_child import WINDOW, Failed, Listening, ServeRequest

STOP_SECONDS = 5


class Download(Struct, frozen=True):
    name: str
    size: int  # bytes
    repository: str
    revision: str

    @property
    def url(self) -> str:
        hub = os.environ.get("HF_ENDPOINT") or "https://huggingface.co"
        return f"{hub.rstrip('/')}/{self.repository}/resolve/{self.revision}/{self.name}"


# Trained for tool use, Apache-licensed, and small enough for a laptop with 8 GB. Only a quarter
# of its layers keep an attention cache, so a long window costs little memory.
DEFAULT = Download(
    "Qwen3.5-4B-Q4_K_M.gguf",
    2_740_937_888,
    "unsloth/Qwen3.5-4B-GGUF",
    "e87f176479d0855a907a41277aca2f8ee7a09523",
)


def planned_download(gguf: str) -> Download | None:
    return None if gguf or _path(gguf).exists() else DEFAULT


def require_extra() -> None:
    if not find_spec("xllamacpp"):
        raise ProviderError(
            "The embedded model needs the `local` extra. In mevedel's checkout, use "
            "`scripts/run --local`, or install it with `pip install '.[local]'`."
        )


class LocalServer:
    def __init__(self) -> None:
        self._child: asyncio.subprocess.Process | None = None

    async def start(self, gguf: str, progress: Callable[[int, int], None]) -> Model:
        """Serve `gguf`, or the default if none. `progress` gets bytes so far and in all."""
        request = await asyncio.to_thread(_serve_request, gguf)
        await self.stop()
        if wanted := await asyncio.to_thread(planned_download, gguf):
            from .model_download import download

            size = wanted.size
            await download(wanted.url, _path(gguf), lambda done: progress(min(done, size), size))
        try:
            url = await self._launch(request)
            endpoint = Endpoint(EMBEDDED, f"{url}/v1", api_key=request.key)
            return await _as_served(Model(Path(request.path).stem, endpoint, WINDOW, images=False))
        except BaseException:
            await self.stop()
            raise

    async def stop(self) -> None:
        child, self._child = self._child, None
        if child and child.stdin:
            child.stdin.close()
            try:
                await asyncio.wait_for(child.wait(), STOP_SECONDS)
            except TimeoutError:
                child.kill()
                await child.wait()

    async def _launch(self, request: ServeRequest) -> str:
        child = self._child = await asyncio.create_subprocess_exec(
            sys.executable,
            "-P",  # a repository's own files must not be imported in place of ours
            str(Path(__file__).with_name("local_child.py")),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            start_new_session=True,  # Ctrl+C is for the client
        )
        assert child.stdin and child.stdout
        child.stdin.write(msgspec.json.encode(request) + b"\n")
        async for line in child.stdout:
            match msgspec.json.decode(line, type=Listening | Failed):
                case Listening(url):
                    return url
                case Failed(sentence):
                    raise ProviderError(one_line(sentence))
        raise ProviderError(
            f"llama.cpp ended with status {await child.wait()} while it started; "
            "check that the model fits in memory."
        )


async def _as_served(model: Model) -> Model:
    """The model as its server describes it, which may be with a shorter window."""
    client = Client()
    try:
        return (await client.describe(model)).applied_to(model)
    finally:
        await client.close()


def _path(gguf: str) -> Path:
    if gguf:
        return Path(os.path.expanduser(gguf)).absolute()
    return platformdirs.user_data_path("mevedel") / "models" / DEFAULT.name


def _serve_request(gguf: str) -> ServeRequest:
    path, download = _path(gguf), planned_download(gguf)
    require_extra()
    if not download and not _is_gguf(path):
        raise ProviderError(f"{one_line(str(path))} is not a GGUF file; name one after --local.")
    return ServeRequest(str(path), os.urandom(16).hex())


def _is_gguf(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(4) == b"GGUF"
    return False

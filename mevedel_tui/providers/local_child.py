"""The program behind `--local`: it reads one ServeRequest, answers in JSON lines, and serves.

It is run as a script, so it imports nothing from this package.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

WINDOW = 32_768  # tokens
_PROMPT_CACHE_MIB = 1_024  # llama.cpp's own default would fill a laptop
_TIDY_SECONDS = 2


class ModelSource(Struct, frozen=True):
    repository: str
    revision: str


class ServeRequest(Struct, frozen=True):
    path: str
    key: str  # without one, any web page could use the server
    source: ModelSource | None  # where to fetch `path` from first


class Downloaded(Struct, tag=True):
    done: int


class Listening(Struct, tag=True):
    url: str


class Failed(Struct, tag=True):
    sentence: str


TellParent = Callable[[Downloaded | Listening | Failed], object]


def main() -> None:
    order = msgspec.json.decode(sys.stdin.buffer.readline(), type=ServeRequest)
    reports = os.dup(1)
    os.dup2(2, 1)  # libraries print, and must not mix into the reports
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_end_with_client, daemon=True).start()
    try:
        _run(order, lambda report: os.write(reports, msgspec.json.encode(report) + b"\n"))
    finally:
        os._exit(0)  # a server that is in the middle of a reply does not shut down


def _end_with_client() -> None:
    """Exit when the input closes. Interrupt first, so that a partial download is removed."""
    os.read(0, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    time.sleep(_TIDY_SECONDS)
    os._exit(1)


def _run(order: ServeRequest, report: TellParent) -> None:
    path = Path(order.path)
    problem, advice = "could not be downloaded", "check the network and the disk, and try again"
    try:
        if order.source:
            _download(order.source, path, report)
        problem = "could not be loaded"
        advice = "check that it is whole, that it fits in memory, and that xllamacpp is up to date"
        server = _serve(order)
    except Exception as error:  # noqa: BLE001 - both libraries raise many kinds; all are reported
        cause = str(error).partition("\n")[0].rstrip(".")
        report(Failed(f"{path.name} {problem} ({cause}); {advice}."))
    else:
        report(Listening(server.listening_address))
        threading.Event().wait()


def _download(source: ModelSource, path: Path, report: TellParent) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            # The hub turns a bar off when there is no terminal to draw it on.
            super().__init__(**options | {"disable": False})  # type: ignore[no-untyped-call]

        def display(self, *_: object, **__: object) -> None:
            report(Downloaded(int(self.n)))

    hf_hub_download(
        source.repository,
        path.name,
        revision=source.revision,
        local_dir=path.parent,
        token=False,
        tqdm_class=Bar,
    )


def _serve(order: ServeRequest) -> Any:
    import xllamacpp

    params = xllamacpp.CommonParams()  # it listens on 127.0.0.1, at a free port
    params.model.path = order.path
    params.api_keys = [order.key]
    params.n_ctx = WINDOW
    params.cache_ram_mib = _PROMPT_CACHE_MIB
    params.ui = False
    return xllamacpp.Server(params)


if __name__ == "__main__":
    main()

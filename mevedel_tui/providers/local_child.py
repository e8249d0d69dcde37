"""The program behind `--local`: it reads one ServeRequest, answers in JSON lines, and serves.

It is run as a script, so it imports nothing from this package.
"""

import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

WINDOW = 32_768  # tokens
_PROMPT_CACHE_MIB = 1_024  # llama.cpp's own default would fill a laptop


class ServeRequest(Struct, frozen=True):
    path: str
    key: str  # without one, any web page could use the server


class Listening(Struct, tag=True):
    url: str


class Failed(Struct, tag=True):
    sentence: str


TellParent = Callable[[Listening | Failed], object]


def main() -> None:
    request = msgspec.json.decode(sys.stdin.buffer.readline(), type=ServeRequest)
    reports = os.dup(1)
    os.dup2(2, 1)  # libraries print, and must not mix into the reports
    threading.Thread(target=_end_with_client, daemon=True).start()
    try:
        _run(request, lambda report: os.write(reports, msgspec.json.encode(report) + b"\n"))
    finally:
        os._exit(0)  # a server that is in the middle of a reply does not shut down


def _end_with_client() -> None:
    os.read(0, 1)
    os._exit(0)


def _run(request: ServeRequest, report: TellParent) -> None:
    try:
        server = _serve(request)
    except Exception as error:  # noqa: BLE001 - the library raises many kinds; all are reported
        cause = str(error).partition("\n")[0].rstrip(".")
        advice = "check that it is whole, that it fits in memory, and that xllamacpp is up to date"
        report(Failed(f"{Path(request.path).name} could not be loaded ({cause}); {advice}."))
    else:
        report(Listening(server.listening_address))
        threading.Event().wait()


def _serve(request: ServeRequest) -> Any:
    import xllamacpp

    params = xllamacpp.CommonParams()  # it listens on 127.0.0.1, at a free port
    params.model.path = request.path
    params.api_keys = [request.key]
    params.n_ctx = WINDOW
    params.cache_ram_mib = _PROMPT_CACHE_MIB
    params.ui = False
    return xllamacpp.Server(params)


if __name__ == "__main__":
    main()

"""Tries each input of `excesses.py` under a cap on memory and on time.

A figure counts only if the user and the model were told what docs/limits.md promises.
"""

import os
import random
import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from dataclasses import replace

from testkit.scripted_server import ScriptedServer
from tests.support.site import Site

from .driving import Bench, Finished
from .excesses import Excess, excesses
from .figures import Figure

_SECONDS = 90  # on the clock, which some limits are about


def limits(bench: Bench, rng: random.Random) -> Iterator[Figure]:
    """`LIMITS=PATTERN` in the environment tries only the inputs whose names match."""
    failed = []
    with Site() as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        for excess in excesses(bench, site):
            if re.search(os.environ.get("LIMITS", ""), excess.what):
                try:
                    yield _try(bench, excess)
                except (OSError, EOFError) as error:
                    failed.append(excess.what)
                    print(f"FAILED {excess.what}: {error}", file=sys.stderr)
        site.closing.set()
        site.shutdown()
    if failed:
        raise ChildProcessError("; ".join(failed))


def _try(bench: Bench, excess: Excess) -> Figure:
    shutil.rmtree(folder := bench.folder / "excess", ignore_errors=True)
    folder.mkdir()
    with ScriptedServer() as server:
        bench = replace(bench, folder=folder, server=server)
        _prepare(bench, excess)
        finished = (_watch if excess.keys else _run)(bench, excess)
    if finished.status < 0 or re.search("Traceback|MemoryError", finished.output):
        raise ChildProcessError(f"it ended with {finished.status}: {finished.output[-600:]!r}")
    last = server.requests[-1].body.decode() if server.requests else ""
    for promise, told in ((excess.user, finished.output), (excess.model, last)):
        if not re.search(promise, told):
            raise ChildProcessError(f"{promise!r} is not in …{_end_of(told)!r}")
    front = "full screen" if excess.keys else "ACP" if "acp" in excess.arguments else "headless"
    return Figure(excess.what, front, "", finished.cost)


def _prepare(bench: Bench, excess: Excess) -> None:
    shutil.rmtree(bench.project)
    bench.project.mkdir()
    for name, content in excess.files.items():
        path = bench.home / name[2:] if name.startswith("~/") else bench.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content() if callable(content) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    subprocess.run(["bash", "-ec", excess.setup], cwd=bench.project, env=bench.env, check=True)
    bench.env["MEVEDEL_CONTEXT"] = str(excess.window)
    bench.server.enqueue(*excess.replies)


def _caps(excess: Excess) -> tuple[str, ...]:
    return "prlimit", f"--data={2**30}", f"--cpu={excess.cpu}"


def _run(bench: Bench, excess: Excess) -> Finished:
    piped = ("bash", "-c", f'exec "$@" < <({excess.stdin}) > >(cat)', "-") if excess.stdin else ()
    argv = (*piped, *_caps(excess), "mevedel", *excess.arguments)
    return bench.run(*argv, cwd=excess.folder and excess.folder(), timeout=_SECONDS)


def _watch(bench: Bench, excess: Excess) -> Finished:
    with bench.open(
        *excess.arguments, cwd=excess.folder and excess.folder(), under=_caps(excess)
    ) as client:
        *earlier, last = excess.keys
        for keys in earlier:
            client.write(keys)
        cost = client.press(last, re.compile(excess.user).search)
        return Finished(0, client.terminal.text(), cost)


def _end_of(told: str) -> str:
    """A request ends with the tools, which say nothing of the input."""
    return told.partition(',"tools":')[0][-600:]

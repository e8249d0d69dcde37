"""With MEVEDEL_TEST_REMOTE=1, tools and mentions are carried out by a real worker process."""

import os
import sys
from contextlib import asynccontextmanager
from inspect import signature
from unittest.mock import patch

import pytest

from mevedel_tui.storage.holder import new_holder
from mevedel_tui.target.calls import CallRequest, ContinueCall, StartCall, Undecided
from mevedel_tui.target.remote import link
from mevedel_tui.target.remote.client import RemoteTarget
from mevedel_tui.target.remote.destination import RemoteDestination
from mevedel_tui.target.remote.opening import Open
from mevedel_tui.target.remote.transport import WorkerProcess
from mevedel_tui.target.servers import StartServers
from mevedel_tui.values.approvals import Answer

REMOTE = bool(os.environ.get("MEVEDEL_TEST_REMOTE"))


def skip_what_needs_one_process(items):
    """Those that patch or inspect this process, and those with too many examples for a worker."""
    for item in items:
        patches = "monkeypatch" in signature(item.function).parameters
        if patches or item.get_closest_marker("in_process") or hasattr(item.function, "hypothesis"):
            item.add_marker(pytest.mark.skip("a worker is another process"))


@asynccontextmanager
async def worker(places, settings):
    """This installation's own, which needs no upload."""
    command = [sys.executable, "-X", "utf8", "-m", "mevedel_tui.target.remote.worker"]
    folder = str(places.cwd)
    with patch.object(link, "start_worker", lambda *_: WorkerProcess(command, os.environ, False)):
        target = RemoteTarget(
            RemoteDestination("via", "env", folder), Open(folder, new_holder()), False
        )
    target._shared = lambda settings: settings
    target.begin(settings, (), True)
    target.post(StartServers())
    try:
        yield target
    finally:
        await target.close()


async def call_tool(places, settings, tool, arguments, caller, rejections=()):
    """The outcome of a call that the user approves."""
    request = CallRequest(tool, arguments, "root", False, caller.media, caller.seen, 10**9)
    async with worker(places, settings) as target:
        reached = await target.call(StartCall(request))
        if isinstance(reached, Undecided):
            answer = Answer(True, rejections=tuple(rejections))
            reached = await target.call(ContinueCall(reached.ticket, answer))
    return reached.outcome

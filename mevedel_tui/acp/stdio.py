"""Serving an editor on stdin and stdout, which carry the protocol and nothing else.

The protocol moves to descriptors that no child inherits. Whatever else prints reaches stderr.
"""

import asyncio
import os
import stat
import sys
from contextlib import redirect_stdout, suppress
from typing import TextIO, cast

from ..host.debug_log import log_fault
from ..host.late_package import defer_package
from ..launch import Options
from ..ui.signals import set_up_process
from ..values.errors import MevedelError
from .size_limit import pass_messages


def run(options: Options) -> int:
    if not (_is_stream(0) and _is_stream(1)):
        raise MevedelError("`mevedel acp` is for an editor to start, with pipes for stdio.")
    with open(os.dup(1), "w", encoding="utf-8") as protocol:
        os.dup2(2, 1)
        asyncio.run(_serve(options, protocol))
    return 0


def _is_stream(descriptor: int) -> bool:
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


def _lighten_schema() -> None:
    """Start a third sooner. The library would build every type, and read its docstrings."""
    defer_package("acp")
    with suppress(ImportError):  # another release of it only starts more slowly
        from acp._schema_base import BaseModel

        BaseModel.model_config.update({"defer_build": True, "use_attribute_docstrings": False})


async def _serve(options: Options, protocol: TextIO) -> None:
    _lighten_schema()
    import acp

    from .agent import EditorAgent

    with redirect_stdout(protocol):
        source, writer = await acp.stdio_streams()
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    agent, reader = EditorAgent(options), asyncio.StreamReader()
    reading = asyncio.create_task(pass_messages(source, reader, writer))
    serving = asyncio.create_task(acp.run_agent(cast(acp.Agent, agent), writer, reader))
    set_up_process(serving.cancel, lambda fault: print(log_fault(fault), file=sys.stderr))
    try:
        await asyncio.wait([serving])
    finally:
        reading.cancel()
        await agent.close()

"""Short ways to point the client at the scripted server, script its replies, and wait."""

import asyncio

from testkit.scripted_server import MODEL, Reply, ToolCall


def model_environment(server, **more):
    return {
        "MEVEDEL_BASE_URL": server.base_url,
        "MEVEDEL_MODEL": MODEL,
        "MEVEDEL_API_KEY": "dummy-key-9f3a",
        **more,
    }


def call(name, /, **arguments):
    """A reply that makes one tool call."""
    return Reply(tool_calls=[ToolCall(name, arguments)])


def patch(*lines):
    return call("ApplyPatch", patch="\n".join(["*** Begin Patch", *lines, "*** End Patch"]))


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.005)

"""A real MCP server on the Python SDK. Run it with no argument for stdio, or `http` for loopback.

`stdio_settings()`, `http_server()` and `running_hub()` start it from a test.
"""

import asyncio
import io
import os
import socket
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager

from mevedel_tui.mcp.hub import McpHub
from mevedel_tui.settings.schema import McpServerSettings

GREETING = "note://greeting"
GREETING_TEXT = "Hello from the server."
COUNTER = "note://counter"  # differs at each read
PICTURE = "file:///pictures/red.png"
SLOW = "note://slow"  # never answers


def stdio_settings(**overrides):
    return McpServerSettings(command=sys.executable, args=(__file__,), **overrides)


@contextmanager
def http_server(*options):
    """Yields the URL and the process. With the option `json` it replies without event streams."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, fd = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", listener.fileno()
        command = [sys.executable, __file__, "http", str(fd), *options]
        process = subprocess.Popen(command, pass_fds=[fd], stderr=subprocess.DEVNULL)
    try:
        yield url, process
    finally:
        process.kill()
        process.wait()


@asynccontextmanager
async def running_hub(places, warnings=None, **servers):
    """A hub whose servers are each ready or have failed."""
    changed = asyncio.Event()
    hub = McpHub(places, servers, changed.set, ([] if warnings is None else warnings).append)

    async def until(condition):
        while not condition():
            changed.clear()
            await changed.wait()

    hub.until = until
    hub.start()
    try:
        await until(lambda: all(each.state != "starting" for each in hub.statuses()))
        yield hub
    finally:
        await hub.close()


def png():
    from PIL import Image

    data = io.BytesIO()
    Image.new("RGB", (8, 8), "red").save(data, "PNG")
    return data.getvalue()


def build():
    from itertools import count

    import anyio
    from mcp.server.mcpserver import Context, Image, MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import ToolAnnotations

    server, reads = MCPServer("sample"), count(1)

    @server.resource(GREETING, description="A fixed text")
    def greeting() -> str:
        return GREETING_TEXT

    @server.resource(COUNTER)
    def counter() -> str:
        return f"read {next(reads)}"

    @server.resource(PICTURE, mime_type="image/png")
    def picture() -> bytes:
        return png()

    @server.resource(SLOW)
    async def slow() -> str:
        await anyio.sleep_forever()

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def add(a: int, b: int) -> int:
        """Add two numbers."""
        return a + b

    @server.tool(structured_output=False)
    def repeat(text: str, times: int = 1) -> str:
        return text * times

    @server.tool(name="draw.red", structured_output=False)
    def draw():
        return ["A red square.", Image(data=png(), format="png")]

    @server.tool()
    def refuse(reason: str) -> str:
        raise ToolError(reason)

    @server.tool()
    def variable(name: str) -> str:
        return os.environ.get(name, "unset")

    @server.tool()
    def header(name: str, context: Context) -> str:
        return context.headers.get(name, "unset")

    @server.tool()
    def pid() -> int:
        return os.getpid()

    @server.tool()
    def die(last_words: str = "") -> str:
        print(last_words, file=sys.stderr, flush=True)
        os._exit(3)

    @server.tool()
    async def grow(context: Context) -> str:
        server.resource("note://late", name="late")(lambda: "late")
        server.tool(name="late")(lambda: "late")
        await context.notify_resources_changed()
        await context.notify_tools_changed()
        return "grown"

    return server


def main(transport="stdio", fd=None, *options):
    if transport == "stdio":
        return build().run()
    import uvicorn

    app = build().streamable_http_app(json_response="json" in options)
    listener = socket.socket(fileno=int(fd))
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])


if __name__ == "__main__":
    main(*sys.argv[1:])

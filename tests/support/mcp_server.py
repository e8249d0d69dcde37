"""A real MCP server on the Python SDK. Run it with no argument for stdio, or `http` for loopback.

`stdio_settings()`, `http_server()` and `running_hub()` start it from a test.
"""

import asyncio
import io
import json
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
INSTRUCTIONS = "Greet before you count."
SLOW = "note://slow"  # never answers


def stdio_settings(**overrides):
    return McpServerSettings(command=sys.executable, args=(__file__,), **overrides)


LISTING = """
import json, os, sys
hello = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}, "prompts": {}},
         "serverInfo": {"name": "toy", "version": "1"}}
answers = {"initialize": hello, **json.loads(sys.argv[1]), "tools/call": {"content": [
    {"type": "text", "text": os.getcwd() + " " + os.environ.get("https_proxy", "")}]}}
for line in sys.stdin:
    if "id" in (message := json.loads(line)):
        result = answers.get(message["method"])
        rest = {"result": result} if result else {"error": {"code": -32601, "message": "no"}}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **rest}), flush=True)
"""


def listing(tools=(), prompts=(), /, **settings):
    lists = json.dumps({"tools/list": {"tools": tools}, "prompts/list": {"prompts": prompts}})
    return McpServerSettings(command=sys.executable, args=("-c", LISTING, lists), **settings)


@contextmanager
def http_server(*options):
    """Yields the URL and the process. The options are `json`, `sse` and `oauth`."""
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


def build(**options):
    from itertools import count

    import anyio
    from mcp.server.mcpserver import Context, Image, MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import ToolAnnotations

    server, reads = MCPServer("sample", instructions=INSTRUCTIONS, **options), count(1)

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

    @server.resource("user://{name}/profile", description="Who they are")
    def profile(name: str) -> str:
        return f"The profile of {name}."

    @server.prompt()
    def review(path: str, focus: str = "bugs") -> str:
        """Review a file."""
        return f"Review @{path} for {focus}."

    @server.tool()
    async def plod(steps: int, context: Context) -> str:
        for step in range(steps):
            await context.report_progress(step)
            await anyio.sleep(0.1)
        return "arrived"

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

    listener = socket.socket(fileno=int(fd))
    if "oauth" in options:
        from authorization_server import protected

        server = protected(build, f"http://127.0.0.1:{listener.getsockname()[1]}")
    else:
        server = build()
    if "sse" in options:
        app = server.sse_app(sse_path="/mcp")
    else:
        app = server.streamable_http_app(json_response="json" in options)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])


if __name__ == "__main__":
    main(*sys.argv[1:])

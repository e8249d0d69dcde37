"""Against `@modelcontextprotocol/server-everything`, when MEVEDEL_TEST_EVERYTHING is its index.js.

Its tools `get-env` and `gzip-file-as-resource` (which fetches a URL) must never be called.
"""

import os
import subprocess

import pytest

from mevedel_tui.settings.schema import McpServerSettings
from tests.support.mcp_server import running_hub

SCRIPT = os.environ.get("MEVEDEL_TEST_EVERYTHING", "")
pytestmark = pytest.mark.skipif(not SCRIPT, reason="MEVEDEL_TEST_EVERYTHING is not set")

# Left alone, it listens on every interface. This picks a free loopback port, and prints it.
LOOPBACK = """
const { Server } = require("net"), listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.log("port " + this.address().port));
};
"""


@pytest.fixture(params=["stdio", "http"])
def everything(request, tmp_path):
    if request.param == "stdio":
        yield McpServerSettings(command="node", args=(SCRIPT, "stdio"))
        return
    (tmp_path / "loopback.cjs").write_text(LOOPBACK)
    command = ["node", "-r", tmp_path / "loopback.cjs", SCRIPT, "streamableHttp"]
    env = {"PATH": os.environ["PATH"], "GZIP_ALLOWED_DOMAINS": "127.0.0.1"}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            port = next(line.split()[1] for line in process.stdout if line.startswith("port "))
            yield McpServerSettings(url=f"http://127.0.0.1:{port}/mcp")
        finally:
            process.kill()


async def test_resources_and_tools_on_the_older_protocol(places, everything):
    warnings = []
    async with running_hub(places, warnings, e=everything) as hub:
        assert hub.statuses()[0].detail == "protocol 2025-11-25"
        for resource in hub.resources("e"):
            contents = await hub.read("e", resource.uri.replace("{resourceId}", "1"))
            assert contents.text or contents.blobs
        assert "Resource 1" in (await hub.read("e", "demo://resource/dynamic/blob/1")).text
        assert "é ✓" in (await hub.call("e", "echo", {"message": "é ✓"})).text
        assert (await hub.call("e", "get-tiny-image", {})).blobs[0].startswith(b"\x89PNG")
        assert "demo://" in (await hub.call("e", "get-resource-links", {"count": 2})).text
        assert (await hub.call("e", "get-sum", {"a": "x"})).failed
        # It adds this tool after the handshake, and announces the change.
        await hub.until(lambda: "simulate-research-query" in [t.name for t in hub.tools("e")])
    assert warnings == []

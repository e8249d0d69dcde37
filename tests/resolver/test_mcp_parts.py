import json
import sys
from base64 import b64encode

from mevedel_tui.resolver.operations import Load, Read
from mevedel_tui.settings.schema import McpServerSettings
from tests.support.mcp_server import png, running_hub
from tests.support.resolver import make_resolver

SERVER = """
import json, sys
results = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {},
                   "serverInfo": {"name": "parts", "version": "1"}},
    "resources/read": {"contents": json.loads(sys.argv[1])},
}
for request in map(json.loads, sys.stdin):
    result = results.get(request["method"])
    reply = {"result": result} if result else {"error": {"code": -32601, "message": "No"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


async def test_every_part_of_a_resource_is_given_or_named(places):
    blobs = [{"blob": b64encode(data).decode()} for data in (png(), b"\0\1", png())]
    parts = [{"uri": "a://b", **part} for part in ({"text": "Two squares."}, *blobs)]
    server = McpServerSettings(command=sys.executable, args=("-c", SERVER, json.dumps(parts)))
    async with running_hub(places, s=server) as hub:
        fetch, address = make_resolver(places, mcp=hub).fetch, "mcp://s/a%3A%2F%2Fb"
        page, loaded = await fetch(Read(address)), await fetch(Load(address))
    assert page.text == loaded.numbered and page.text.startswith("1\tTwo squares.")
    assert len(page.uploads) == len(loaded.uploads) == 2
    assert f"[left out: {address} part 2 is not" in page.text

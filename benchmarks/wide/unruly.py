"""Programs that go past a limit when mevedel talks to them: `unruly.py WAY`.

`frame` and `whole-frame` come before a remote worker's command. The other ways are MCP servers.
"""

import json
import os
import struct
import subprocess
import sys
import time
import zlib

from mevedel_tui.target.remote.channel import MARKER, MAX_FRAME_BYTES, FrameKind

_MIB = 2**20


def serve(way: str) -> None:
    def many(kind: str, count: int, **fields: object) -> dict[str, object]:
        return {kind: [{"name": f"n{n}", "uri": f"a://{n}", **fields} for n in range(count)]}

    long = "word " * 200_000 if way == "wordy" else "A server."
    hello = {"protocolVersion": "2025-06-18", "serverInfo": {"name": "a", "version": "1"}}
    offers = {"capabilities": {"tools": {}, "resources": {}, "prompts": {}}, "instructions": long}
    tool = {"description": long, "inputSchema": {"type": "object"}}
    results = {
        "initialize": hello | offers,
        "tools/list": many("tools", 5_000 if way == "tools" else 1, **tool),
        "resources/list": many("resources", 50_000 if way == "resources" else 0),
        "resources/templates/list": {"resourceTemplates": []},
        "prompts/list": many("prompts", 5_000 if way == "prompts" else 0),
    }
    log = {"method": "notifications/message", "params": {"level": "info", "data": "a"}}
    for request in map(json.loads, sys.stdin):
        method = request.get("method")
        time.sleep(600 if way == "slow" else 0)
        while method == "tools/call":
            print("a" * _MIB, end="") if way == "endless" else _say(log)
        if method in results:
            _say({"id": request["id"], "result": results[method]})
        elif "id" in request:
            _say({"id": request["id"], "error": {"code": -32601, "message": "Unknown"}})


def link(size: int, command: list[str]) -> None:
    """Passes the set-up on, and then sends a frame of zeros in the worker's place."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as worker:
        while (said := os.read(worker.stdout.fileno(), _MIB)) and MARKER not in said:
            os.write(1, said)
        worker.kill()
    deflater, head = zlib.compressobj(1), struct.pack(">BII", FrameKind.ANSWER, 0, size)
    sys.stdout.buffer.write(said.partition(MARKER)[0] + MARKER + deflater.compress(head))
    for _ in range(size // _MIB + 100):
        sys.stdout.buffer.write(deflater.compress(bytes(_MIB)))


def _say(message: dict[str, object]) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


if __name__ == "__main__":
    sizes = {"frame": 2**31, "whole-frame": MAX_FRAME_BYTES}
    try:
        link(sizes[sys.argv[1]], sys.argv[2:]) if sys.argv[1] in sizes else serve(sys.argv[1])
    except BrokenPipeError:
        os._exit(0)

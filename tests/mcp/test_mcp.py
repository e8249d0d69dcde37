"""The hub against a real SDK server, and against small programs that misbehave."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mevedel_tui.mcp import hub as hub_module
from mevedel_tui.mcp.expanded_settings import ExpandedSettings
from mevedel_tui.mcp.hub import McpHub
from mevedel_tui.mcp.records import McpError, McpUnavailableError
from mevedel_tui.settings.schema import McpServerSettings
from tests.support import mcp_server
from tests.support.mcp_server import http_server, running_hub, stdio_settings

# A server of the older protocol, with paged resources. `page(n)` is left to each test.
PAGED = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    reply = {"error": {"code": -32601, "message": "Method not found"}}
    if request["method"] == "initialize":
        reply = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"resources": {}},
                            "serverInfo": {"name": "paged", "version": "1"}}}
    elif request["method"] == "resources/list":
        n = int(request.get("params", {}).get("cursor", 0))
        page = {"resources": [{"uri": f"n://{n}", "name": f"\\x1b[2J{n}"}]}
        reply = {"result": {**page, "nextCursor": str(n + 1)} if more(n) else page}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


def program(code, **overrides):
    return McpServerSettings(command=sys.executable, args=("-c", code), **overrides)


@contextmanager
def web(respond):
    """A loopback server. `respond(handler, request)` gives a status and a body's chunks."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, headers, chunks = respond(self, request)
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            try:
                for chunk in chunks:
                    self.wfile.write(chunk)
            except OSError:
                return

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/mcp"
        finally:
            server.shutdown()


def rpc(request, **reply):
    return [json.dumps({"jsonrpc": "2.0", "id": request.get("id"), **reply}).encode()]


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return bool(state.strip()) and not state.strip().startswith(b"Z")


async def ended(pid):
    while alive(pid):
        await asyncio.sleep(0.01)
    return True


async def failure_of(places, settings):
    warnings = []
    async with running_hub(places, warnings, bad=settings) as hub:
        assert hub.statuses()[0].state == "failed"
        with pytest.raises(McpUnavailableError) as caught:
            await hub.read("bad", "a://b")
    assert str(caught.value) == warnings[-1]
    return warnings[-1]


@pytest.fixture(params=["stdio", "http"])
def sample(request):
    if request.param == "stdio":
        yield stdio_settings()
    else:
        with http_server() as (url, _):
            yield McpServerSettings(url=url)


async def test_a_real_server_is_listed_read_called_and_followed(places, sample):
    warnings = []
    async with running_hub(places, warnings, s=sample) as hub:
        assert (hub.statuses()[0].state, hub.statuses()[0].detail) == (
            "ready",
            "protocol 2026-07-28",
        )
        assert hub.resources("s")[0].description == "A fixed text"
        assert (await hub.read("s", mcp_server.GREETING)).text == mcp_server.GREETING_TEXT
        assert [(await hub.read("s", mcp_server.COUNTER)).text for _ in "12"] == [
            "read 1",
            "read 2",
        ]
        assert (await hub.read("s", mcp_server.PICTURE)).blobs == (mcp_server.png(),)
        assert (await hub.call("s", "add", {"a": 2, "b": 3})).text == "5"
        large = await hub.call("s", "repeat", {"text": "é\u2028", "times": 500_000})
        assert large.text == "é\u2028" * 500_000
        with pytest.raises(McpError, match="note://absent"):
            await hub.read("s", "note://absent")
        with pytest.raises(McpError, match="not valid Unicode"):
            await hub.call("s", "repeat", {"text": "\ud800"})
        await hub.call("s", "grow", {})
        await hub.until(lambda: hub.resources("s")[-2].name == hub.tools("s")[-1].name == "late")
    assert warnings == []


async def test_a_read_waits_for_its_server_and_starts_it_if_need_be(places):
    hub = McpHub(places, {"s": stdio_settings()}, lambda: None, pytest.fail)
    assert hub.resources("s") == ()
    try:
        assert (await hub.read("s", mcp_server.GREETING)).text == mcp_server.GREETING_TEXT
        with pytest.raises(McpUnavailableError, match=r"No MCP server is named t\. Use one of: s"):
            await hub.read("t", mcp_server.GREETING)
    finally:
        await hub.close()


async def test_a_server_that_dies_says_why_and_can_be_reconnected(places, capfd):
    warnings, settings = [], stdio_settings(env={"TOKEN": "hunter2-secret"})
    async with running_hub(places, warnings, s=settings) as hub:
        with pytest.raises(McpUnavailableError, match=r"exited with status 3 \(bad key \*\*\*\)"):
            await hub.call("s", "die", {"last_words": "bad key hunter2-secret"})
        assert hub.tools("s") == hub.resources("s") == ()
        await hub.reconnect("s")
        assert (await hub.call("s", "add", {"a": 1, "b": 1})).text == "2"
    assert len(warnings) == 1
    assert capfd.readouterr() == ("", "")


async def test_a_server_gets_only_the_variables_that_it_is_given(places, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
    monkeypatch.setenv("SOURCE", "from-outside")
    settings = stdio_settings(env={"A": "${SOURCE}/x", "B": "${NOT_SET_HERE:-fallback}"})
    async with running_hub(places, s=settings) as hub:
        names = ("OPENAI_API_KEY", "SOURCE", "A", "B")
        values = [(await hub.call("s", "variable", {"name": name})).text for name in names]
    assert values == ["unset", "unset", "from-outside/x", "fallback"]


async def test_headers_are_sent_and_a_dead_http_server_fails(places, monkeypatch):
    monkeypatch.setenv("KEY", "hunter2-secret")
    with http_server("json") as (url, process):
        settings = McpServerSettings(url=url, headers={"Authorization": "Bearer ${KEY}"})
        async with running_hub(places, s=settings) as hub:
            sent = await hub.call("s", "header", {"name": "authorization"})
            assert sent.text == "Bearer hunter2-secret"
            refusal = await hub.call("s", "refuse", {"reason": "hunter2-secret expired"})
            assert refusal.failed and refusal.text.endswith("*** expired")
            process.kill()
            process.wait()
            with pytest.raises(McpError, match="cannot be reached"):
                await hub.read("s", mcp_server.GREETING)
            assert hub.statuses()[0].state == "failed"


async def test_a_hung_or_cancelled_request_leaves_the_server_usable(places):
    code = "def more(n): return False" + PAGED.replace(
        'if "id" not in request', 'if "id" not in request or "hang" in line'
    )
    async with running_hub(places, s=program(code, timeout=2)) as hub:
        cancelled = asyncio.create_task(hub.read("s", "n://hang"))
        await asyncio.sleep(0)
        cancelled.cancel()
        with pytest.raises(McpError, match="did not answer within 2 seconds"):
            await hub.read("s", "n://hang")
        with pytest.raises(McpError, match="Method not found"):
            await hub.read("s", "n://0")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (McpServerSettings(), "either a `command` or a `url`"),
        (McpServerSettings(command="no-such-program-here"), "no-such-program-here is not on PATH"),
        (McpServerSettings(command="${NOT_SET_HERE}"), "variable NOT_SET_HERE, which is not set"),
        (McpServerSettings(command="a\0b"), "a␀b is not on PATH"),
        (McpServerSettings(url="http://[oops"), "not a valid http"),
        (McpServerSettings(url="http://127.0.0.1/", headers={"K": "a\nb"}), "header, K,"),
        (program("raise SystemExit('no config')"), "exited with status 1 (no config)"),
        (program("import time; time.sleep(99)", timeout=0.2), "did not start within 0.2 seconds"),
        (program("while True: print('noise')"), "flooded"),
        (program("while True: print(end='x' * 65536)"), "message of over 16 MiB"),
        (program("import os\nwhile True: os.write(2, b'x' * 999)", timeout=0.3), "did not start"),
    ],
)
async def test_a_bad_server_becomes_a_specific_notice(places, capfd, settings, cause):
    assert cause in await failure_of(places, settings)
    assert capfd.readouterr() == ("", "")


async def test_http_failures_name_their_cause_and_no_secret(places):
    def echo(handler, request):
        message = f"{handler.path} {handler.headers['X-Key']}"
        return 401, {}, rpc(request, error={"code": -1, "message": message})

    with web(echo) as url:
        secret_url = f"{url}/hunter2-in-the-path?key=hunter2%20query"
        settings = McpServerSettings(url=secret_url, headers={"X-Key": "hunter2-header"})
        notice = await failure_of(places, settings)
    assert "HTTP 401 Unauthorized (/mcp/***?key=*** ***)" in notice

    with socket.socket() as unlistened:
        unlistened.bind(("127.0.0.1", 0))
        url = f"http://me:hunter2@127.0.0.1:{unlistened.getsockname()[1]}/mcp"
        notice = await failure_of(places, McpServerSettings(url=url, timeout=5))
    assert "cannot be reached" in notice and "hunter2" not in notice


@pytest.mark.parametrize(
    ("kind", "chunk", "cause"),
    [
        ("application/json", b" " * 65536, "over 16 MiB"),
        ("text/event-stream", b"x" * 65536, "over 16 MiB"),
        ("text/event-stream", b'data: {"jsonrpc":"2.0","method":"x"}\n\n' * 99, "flooded"),
    ],
    ids=["body", "event", "events"],
)
async def test_an_http_flood_is_cut_off(places, kind, chunk, cause):
    with web(lambda *_: (200, {"Content-Type": kind}, iter(lambda: chunk, None))) as url:
        assert cause in await failure_of(places, McpServerSettings(url=url))


async def test_an_expired_http_session_is_renewed(places):
    sessions = []

    def respond(handler, request):
        if request["method"] == "initialize":
            sessions.append(str(len(sessions)))
            info = {"name": "s", "version": "1"}
            result = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": info}
            return 200, {"Mcp-Session-Id": sessions[-1]}, rpc(request, result=result)
        if request["method"] == "resources/read" and handler.headers["Mcp-Session-Id"] == "1":
            return 200, {}, rpc(request, result={"contents": [{"uri": "a://b", "text": "fresh"}]})
        return 404 if "id" in request else 202, {}, []

    with web(respond) as url:
        async with running_hub(places, s=McpServerSettings(url=url)) as hub:
            assert (await hub.read("s", "a://b")).text == "fresh"


async def test_pages_are_joined_and_stray_output_is_reported_once(places):
    warnings, code = [], "print('Starting\\nup')\ndef more(n): return n < 2" + PAGED
    async with running_hub(places, warnings, s=program(code)) as hub:
        assert [each.uri for each in hub.resources("s")] == ["n://0", "n://1", "n://2"]
        assert "\x1b" not in hub.resources("s")[0].name
    assert warnings == ["The MCP server s sent something that is not MCP, which is ignored."]


async def test_endless_pages_are_cut_with_a_notice(places):
    warnings = []
    async with running_hub(places, warnings, s=program("def more(n): return 1" + PAGED)) as hub:
        assert len(hub.resources("s")) == 1_000
    assert "too many resources" in warnings[0]


async def test_a_send_waits_only_so_long_for_a_starting_server(places, monkeypatch):
    monkeypatch.setattr(hub_module, "SETTLE_SECONDS", 0.05)
    warnings = []
    hub = McpHub(places, {"s": program("input(); input()")}, lambda: None, warnings.append)
    hub.start()
    await hub.settled()
    await hub.settled()
    waiting = asyncio.create_task(hub.read("s", "a://b"))
    await hub.close()
    with pytest.raises(McpUnavailableError, match="was stopped"):
        await waiting
    assert warnings == ["The MCP server s is still starting, so its tools are left out for now."]


async def test_configure_restarts_only_what_changed(places):
    async with running_hub(places, kept=stdio_settings(), gone=stdio_settings()) as hub:
        kept, gone = [(await hub.call(name, "pid", {})).text for name in hub.names()]
        hub.configure({"kept": stdio_settings(), "new": program("def more(n): return 0" + PAGED)})
        await hub.until(lambda: hub.resources("new"))
        assert hub.names() == ["kept", "new"]
        assert (await hub.call("kept", "pid", {})).text == kept
        assert await ended(gone)
    assert not alive(kept)


STUBBORN = """
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if child := os.fork():
    open("pids.tmp", "w").write(f"{os.getpid()} {child}")
    os.rename("pids.tmp", "pids")
time.sleep(99)
"""
CLIENT = """
import asyncio, pathlib, sys
from mevedel_tui.mcp.hub import McpHub
from mevedel_tui.host.places import Places
from mevedel_tui.settings.schema import McpServerSettings
async def main():
    servers = {"s": McpServerSettings(command=sys.executable, args=("-c", sys.argv[1]))}
    hub = McpHub(Places.find(pathlib.Path.cwd()), servers if sys.argv[1] else {}, int, print)
    hub.start()
    await asyncio.to_thread(sys.stdin.read)
    await hub.close()
    print("mcp" in sys.modules)
asyncio.run(main())
"""


@pytest.mark.parametrize("ending", ["quit", "kill"])
async def test_a_stubborn_server_and_its_children_end_with_the_client(root, ending):
    command = [sys.executable, "-c", CLIENT, STUBBORN]
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE) as client:
        while not (root / "pids").exists():
            await asyncio.sleep(0.01)
        if ending == "kill":
            client.kill()
    async with asyncio.timeout(30):
        assert all([await ended(pid) for pid in (root / "pids").read_text().split()])


def test_the_sdk_is_not_imported_without_a_server(root):
    command = [sys.executable, "-c", CLIENT, ""]
    assert subprocess.check_output(command, cwd=root, stdin=subprocess.DEVNULL) == b"False\n"


def test_expanded_settings_keep_their_secrets_out_of_tracebacks(root):
    expanded = ExpandedSettings.of(
        McpServerSettings(command="x", env={"K": "hunter2"}), root, os.environ
    )
    assert "hunter2" not in repr(expanded)

"""A client that does not wait between tries, and a server that sends exactly the bytes given."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from mevedel_tui.providers.bodies import build_body
from mevedel_tui.providers.client import Client
from mevedel_tui.values.messages import Request, UserMessage
from mevedel_tui.values.model import Endpoint, Model


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        seen = SimpleNamespace(path=self.path, headers=self.headers, body=body and json.loads(body))
        self.server.requests.append(seen)
        self.close_connection = True
        answers = self.server.answers
        with suppress(ConnectionError):
            if answer := answers.pop(0) if len(answers) > 1 else answers[0]:
                self.send(*answer)

    def send(self, status, headers, data):
        self.send_response(status)
        for name, value in {"content-length": len(data), "connection": "close", **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)
        if self.server.stall:
            self.rfile.read()
            self.server.client_left.set()

    do_GET = do_HEAD = do_POST = answer


class RawServer(ThreadingHTTPServer):
    """Gives its answers in order, and the last one from then on."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answers, self.requests = [], []
        self.stall, self.client_left = False, threading.Event()
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.base_url = f"{self.origin}/v1"

    def sends(self, payload, status=200, headers=None):
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        self.answers.append((status, headers or {}, data))

    def streams(self, *events, cut=False):
        lines = (e if isinstance(e, str) else json.dumps(e, ensure_ascii=False) for e in events)
        data = "".join(f"data: {line}\n\n" for line in lines).encode()
        headers = {"content-type": "text/event-stream", "content-length": len(data) + cut}
        self.sends(data, headers=headers)

    def hangs_up(self):
        self.answers.append(None)

    def model(self, dialect="chat", key=""):
        return Model("m", Endpoint("custom", self.base_url, dialect, key))


@pytest.fixture
def raw():
    with RawServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
async def client():
    client = Client(delays=(0, 0, 0))
    yield client
    await client.close()


@pytest.fixture
def events():
    return []


@pytest.fixture
def ask(client, events):
    async def ask(model, *messages, tools=(), blobs=None):
        request = Request("Be brief.", messages or (UserMessage(("hi",)),), tools, blobs or {})
        return await client.stream(model, build_body(model, request), events.append)

    return ask


@pytest.fixture(params=["chat", "responses", "anthropic"])
def dialect(request):
    return request.param

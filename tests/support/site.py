"""A web server on loopback, as a fixture."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mevedel_tui.tools.network import routes


class Site(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Pages)
        self.pages, self.visits, self.closing = {}, [], threading.Event()

    def handle_error(self, *_):
        """A client may hang up on a page that is too large."""

    def serve(self, body=b"", status=200, host="127.0.0.1", **headers):
        """The address of a new page. With no body at all, it never ends."""
        self.pages[path := f"/{len(self.pages)}"] = status, headers, body
        return f"http://{host}:{self.server_port}{path}"


class Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.visits.append(self.headers)
        status, headers, body = self.server.pages["/" + self.path.rpartition("/")[2]]
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.server.closing.wait() if body is None else self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch):
    """Every name leads to it, so that no test looks one up."""
    monkeypatch.setattr(routes, "resolve", lambda host: ["127.0.0.1"])
    for name in ("http_proxy", "all_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.closing.set()
        server.shutdown()

import asyncio
import gzip
import socket
import subprocess
import sys
import time
from email.utils import formatdate

import pytest

from mevedel_tui.providers import connections
from mevedel_tui.providers.errors import (
    ContextOverflowError,
    MediaRefusedError,
    OptionRefusedError,
    ProviderError,
)
from mevedel_tui.values.events import Retrying, TextDelta
from mevedel_tui.values.model import Endpoint, Model
from testkit.scripted_server import Reply

KEY = "sk-dummy-0123456789"
TEXT = {"choices": [{"delta": {"content": "so far"}}]}

OVERFLOWS = [
    (400, {"error": {"type": "exceed_context_size_error", "message": "too many"}}),
    (400, {"error": {"code": "context_length_exceeded", "message": "too many"}}),
    (400, {"error": {"message": "prompt is too long: 210000 tokens > 200000 maximum"}}),
    (400, {"object": "error", "message": "This model's maximum context length is 4096 tokens."}),
    (400, [{"error": {"message": "The input token count (9) exceeds the maximum allowed (8)."}}]),
    (400, {"error": {"message": "Provider returned error", "metadata": {"raw": "input too long"}}}),
    (500, {"error": {"message": "Context size has been exceeded."}}),
    (413, b"<html><title>413 Request Entity Too Large</title></html>"),
]
REFUSED_MEDIA = [
    (500, {"error": {"message": "image input is not supported - hint: provide the mmproj"}}),
    (400, {"error": {"message": "unknown variant `image_url`, expected `text`"}}),
    (404, {"error": {"message": "No endpoints found that support image input"}}),
    (400, {"error": {"message": "Could not process image"}}),
    (400, {"error": {"message": "qwen is not a multimodal model"}}),
    (400, {"error": {"message": "The PDF specified was not valid."}}),
]


async def failure(asking):
    with pytest.raises(ProviderError) as caught:
        await asking
    text = str(caught.value)
    assert text.isprintable() and text.endswith(".") and KEY not in text
    return caught.value


@pytest.mark.parametrize(
    ("kind", "status", "payload"),
    [(ContextOverflowError, *each) for each in OVERFLOWS]
    + [(MediaRefusedError, *each) for each in REFUSED_MEDIA]
    + [
        (ProviderError, 404, {"error": {"message": "model 'llama3.2-vision' not found"}}),
        (ProviderError, 429, {"error": {"code": "insufficient_quota"}}),
        (OptionRefusedError, 400, {"error": f"bad \x1b[31m request\nfrom {KEY}"}),
        (OptionRefusedError, 400, b"\xff" * 200_000),
        (ProviderError, 200, b"<html>a web page</html>"),
        (ContextOverflowError, 200, OVERFLOWS[0][1]),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_refusals_are_told_apart_and_not_retried(raw, ask, kind, status, payload):
    raw.sends(payload, status)
    error = await failure(ask(raw.model(key=KEY)))
    assert (type(error), len(raw.requests)) == (kind, 1)
    assert len(str(error)) < 500


@pytest.mark.parametrize(
    ("dialect", "event"),
    [
        ("chat", {"error": {"message": "prompt is too long"}}),
        ("chat", {"choices": [{"error": {"message": "prompt is too long"}}]}),
        ("anthropic", {"type": "error", "error": {"message": "prompt is too long"}}),
        ("responses", {"type": "error", "code": "context_length_exceeded", "message": "no"}),
        ("responses", {"type": "response.failed", "response": OVERFLOWS[1][1]}),
    ],
)
async def test_an_error_inside_a_stream_is_an_error(raw, ask, dialect, event):
    raw.streams(event)
    assert isinstance(await failure(ask(raw.model(dialect))), ContextOverflowError)


async def test_a_wrong_key_names_its_variable(dialect, raw, ask):
    raw.sends({"error": {"message": f"Incorrect API key provided: {KEY[:12]}***"}}, 401)
    error = await failure(ask(raw.model(dialect, KEY)))
    assert str(error).endswith("refused the API key; check MEVEDEL_API_KEY.")
    headers = raw.requests[0].headers
    assert headers["x-api-key"] == KEY or headers["authorization"] == f"Bearer {KEY}"


async def test_a_dead_server_is_one_sentence_without_the_urls_password(ask, events):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://user:{KEY}@127.0.0.1:{closed.getsockname()[1]}/v1"
        error = await failure(ask(Model("m", Endpoint("custom", url))))
    assert "cannot be reached" in str(error) and len(events) == 2


async def test_a_redirect_is_not_followed(raw, server, ask):
    raw.sends(b"", 307, {"location": f"{server.base_url}/chat/completions"})
    assert server.base_url in str(await failure(ask(raw.model(key=KEY))))
    assert not server.requests


async def test_loopback_never_goes_through_a_proxy(raw, server, ask, monkeypatch):
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, raw.origin)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    await ask(Model("m", Endpoint("custom", server.base_url.replace("127.0.0.1", "localhost"))))
    assert server.requests and not raw.requests


async def test_a_busy_server_is_tried_again_when_it_says(server, ask, events):
    server.enqueue(Reply(status=429, headers={"Retry-After": "0.01"}), Reply(status=529))
    reply = await ask(Model("m", Endpoint("custom", server.base_url)))
    assert reply.message.text == "OK"
    assert [event.seconds for event in events if isinstance(event, Retrying)] == [0.01, 0]


@pytest.mark.parametrize("as_date", [False, True])
async def test_a_long_wait_is_left_to_the_user(raw, ask, as_date):
    wait = formatdate(time.time() + 3_600, usegmt=True) if as_date else "3600"
    raw.sends({}, 429, {"retry-after": wait})
    assert "wait 3," in str(await failure(ask(raw.model())))
    assert len(raw.requests) == 1


async def test_tries_run_out(raw, ask):
    raw.sends({"error": {"message": "Loading model"}}, 503)
    assert "503 (Loading model)" in str(await failure(ask(raw.model())))
    assert len(raw.requests) == 4


async def test_a_dropped_connection_is_tried_again_without_a_word(raw, ask, events):
    raw.hangs_up()
    raw.streams(TEXT, "[DONE]")
    await ask(raw.model())
    assert events == [TextDelta("so far")]


async def test_a_stream_that_fails_before_any_output_is_tried_again(raw, ask):
    raw.streams({"error": {"type": "overloaded_error"}})
    raw.streams({"choices": [{"delta": {"role": "assistant"}}]}, cut=True)
    raw.streams(TEXT, "[DONE]")
    assert (await ask(raw.model())).message.text == "so far"


@pytest.mark.parametrize(
    ("rest", "cut"),
    [([], True), ([], False), (["{not json"], False), ([{"error": {"code": 502}}], False)],
)
async def test_a_stream_that_breaks_after_output_is_not(raw, ask, events, rest, cut):
    raw.streams(TEXT, *rest, cut=cut)
    await failure(ask(raw.model()))
    assert events == [TextDelta("so far")] and len(raw.requests) == 1


async def test_a_finished_reply_survives_a_rude_goodbye(raw, ask):
    raw.streams(TEXT, {"choices": [{"finish_reason": "stop"}]}, cut=True)
    assert (await ask(raw.model())).message.text == "so far"


async def test_a_connection_left_open_after_the_end_is_not_waited_for(raw, ask):
    raw.stall = True
    raw.streams(TEXT, "[DONE]", cut=True)
    assert (await ask(raw.model())).message.text == "so far"


async def test_cancelling_closes_the_connection(raw, client):
    raw.stall = True
    raw.streams(TEXT, cut=True)
    heard = asyncio.Event()
    streaming = asyncio.create_task(client.stream(raw.model(), {}, lambda _: heard.set()))
    await heard.wait()
    streaming.cancel()
    assert await asyncio.to_thread(raw.client_left.wait, 20)
    assert streaming.cancelled()


async def test_silence_ends_the_wait(raw, ask, monkeypatch):
    monkeypatch.setattr(connections, "SILENCE_SECONDS", 0.05)
    raw.stall = True
    raw.streams(cut=True)
    assert "said nothing" in str(await failure(ask(raw.model())))


async def test_an_endless_line_is_refused(raw, ask, monkeypatch):
    monkeypatch.setattr(connections, "MAX_RESPONSE_BYTES", 2**20)
    raw.streams("x" * 2**21)
    assert "more than 1 MiB" in str(await failure(ask(raw.model())))


async def test_the_limit_holds_for_what_a_compressed_reply_unpacks_to(raw, ask, monkeypatch):
    monkeypatch.setattr(connections, "MAX_RESPONSE_BYTES", 2**20)
    headers = {"content-type": "text/event-stream", "content-encoding": "gzip"}
    raw.sends(gzip.compress(b"data: " + b"x" * 2**21), headers=headers)
    assert "more than 1 MiB" in str(await failure(ask(raw.model())))


def test_httpx_is_loaded_late_and_without_its_command_line():
    program = """
import sys
from mevedel_tui.providers import selection, client, local
assert "httpx" not in sys.modules
client.Client().warm()
print(*sorted({"httpx", "click", "rich", "pygments"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "httpx\n"

"""Against llama.cpp itself. See docs/models.md for the two variables that turn these on."""

import os
import socket
import subprocess
import sys
import time
from base64 import b64decode
from pathlib import Path

import httpx
import pytest
from msgspec.structs import replace

from mevedel_tui.providers.errors import ContextOverflowError, MediaRefusedError, ProviderError
from mevedel_tui.providers.local import DEFAULT, LocalServer
from mevedel_tui.values.events import CallDelta, TextDelta
from mevedel_tui.values.messages import (
    AssistantMessage,
    Media,
    ToolCall,
    ToolMessage,
    ToolSpec,
    UserMessage,
)
from mevedel_tui.values.model import Endpoint, Model

GGUF = os.environ.get("MEVEDEL_TEST_GGUF")
LLAMA_SERVER = os.environ.get("MEVEDEL_TEST_LLAMA_SERVER")
pytestmark = pytest.mark.skipif(not GGUF, reason="needs MEVEDEL_TEST_GGUF")

KEY = "dummy-key"
SCHEMA = {"type": "object", "properties": {"file_path": {"type": "string"}}}
READ = ToolSpec("Read", "Read a file.", SCHEMA | {"required": ["file_path"]})
QUESTION = UserMessage(("Read the file README.md",))
IMAGE = Media("i", "image/gif", "dot.gif", 1)
BLOBS = {"i": b64decode("R0lGODlhAQABAAAAACwAAAAAAQABAAACAkwBADs=")}


def healthy(origin):
    try:
        return httpx.get(f"{origin}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False


def wait_until(condition):
    while not condition():
        time.sleep(0.05)


@pytest.fixture(scope="module")
def llama():
    if not LLAMA_SERVER:
        pytest.skip("needs MEVEDEL_TEST_LLAMA_SERVER")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = (
        f"--host 127.0.0.1 --port {port} --offline -np 1 -c 2048 -t 1 --temp 0 --api-key {KEY}"
    )
    template = Path(__file__).with_name("strict_tools.jinja")
    command = [LLAMA_SERVER, "-m", GGUF, "--chat-template-file", template, *options.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        try:
            wait_until(lambda: healthy(f"http://127.0.0.1:{port}") or child.poll() is not None)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            child.kill()


@pytest.fixture
def model(llama, dialect):
    return Model("m", Endpoint("custom", llama, dialect, KEY), max_output=48)


async def test_text_streams(model, ask, events):
    reply = await ask(model, UserMessage(("What is the capital of France?",)))
    assert "Paris" in reply.message.text and reply.usage.input > 0
    assert "".join(e.text for e in events if isinstance(e, TextDelta)) == reply.message.text


async def test_a_call_streams_and_its_result_goes_back(model, ask, events):
    reply = await ask(model, QUESTION, tools=(READ,))
    call = reply.message.calls[0]
    assert call.name == "Read" and "README.md" in call.arguments
    assert any(isinstance(event, CallDelta) for event in events)
    results = [ToolMessage(each.id, ("1 Hello",)) for each in reply.message.calls]
    second = await ask(model, QUESTION, reply.message, *results, tools=(READ,))
    assert second.usage.input > reply.usage.input and second.usage.cached > 0


async def test_a_damaged_history_is_accepted(model, ask):
    cut = AssistantMessage("Let me", calls=(ToolCall("", "Read", '{"file_path": "RE'),))
    history = QUESTION, QUESTION, cut, ToolMessage("", ("Error: cut \ud83d",), failed=True)
    assert (await ask(replace(model, max_output=4), *history, AssistantMessage(), QUESTION)).usage


async def test_refusals_are_recognised(model, ask):
    with pytest.raises(ContextOverflowError):
        await ask(model, UserMessage(("word " * 3_000,)))
    with pytest.raises(MediaRefusedError):
        await ask(model, UserMessage(("See", IMAGE)), blobs=BLOBS)
    with pytest.raises(ProviderError, match="refused the API key"):
        await ask(replace(model, endpoint=replace(model.endpoint, api_key="wrong")))


async def test_the_window_comes_from_the_server(model, client):
    described = await client.describe(model)
    assert (described.window, described.images) == (2_048, False)


async def test_the_embedded_model_is_downloaded_and_answers(raw, ask, monkeypatch, capfd):
    monkeypatch.setenv("HF_ENDPOINT", raw.origin)
    headers = {"etag": '"abc"', "x-repo-commit": DEFAULT.source.revision}
    raw.sends(Path(GGUF).read_bytes(), headers=headers)
    server = LocalServer()
    try:
        model = replace(await server.start("", lambda *_: None), max_output=16)
        reply = await ask(model, UserMessage(("What is the capital of France?",)))
        with pytest.raises(ProviderError, match="needs an API key"):
            await ask(replace(model, endpoint=replace(model.endpoint, api_key="")))
    finally:
        await server.stop()
    assert reply.message.text or reply.message.reasoning
    assert model.endpoint.base_url.startswith("http://127.0.0.1:")
    assert not healthy(model.endpoint.base_url) and capfd.readouterr() == ("", "")


def test_the_embedded_model_ends_when_its_client_is_killed():
    program = """
import asyncio, sys
from mevedel_tui.providers.local import LocalServer
async def main():
    server = LocalServer()
    print((await server.start(sys.argv[1], print)).endpoint.base_url, flush=True)
    await asyncio.Event().wait()
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", program, GGUF], stdout=subprocess.PIPE) as client:
        url = client.stdout.readline().decode().strip()
        was_healthy = healthy(url)
        client.kill()
    assert was_healthy
    wait_until(lambda: not healthy(url))

"""Against llama.cpp itself. See docs/architecture.md for the two variables that turn these on."""

import json
import os
import socket
import subprocess
import sys
import time
from base64 import b64decode
from contextlib import contextmanager
from functools import partial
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
from tests.support.command_line import mevedel

GGUF = os.environ.get("MEVEDEL_TEST_GGUF")
LLAMA_SERVER = os.environ.get("MEVEDEL_TEST_LLAMA_SERVER")
pytestmark = [
    pytest.mark.skipif(not GGUF, reason="needs MEVEDEL_TEST_GGUF"),
    pytest.mark.timeout(600),
]

KEY = "dummy-key"
SCHEMA = {"type": "object", "properties": {"file_path": {"type": "string"}}}
READ = ToolSpec("Read", "Read a file.", SCHEMA | {"required": ["file_path"]})
QUESTION = UserMessage(("Read the file README.md",))
TEMPLATE = Path(__file__).with_name("strict_tools.jinja")
ASK_FOR_A_CALL = """Reply with this function call: <tool_call>
{"name": "Read", "arguments": {"file_path": "README.md"}}
</tool_call>"""
SHORT_REPLIES = "[models.135M]\nmax_output = 64"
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


@contextmanager
def llama_server(window):
    if not LLAMA_SERVER:
        pytest.skip("needs MEVEDEL_TEST_LLAMA_SERVER")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --offline -np 1 -c {window} -t 2 --temp 0"
    command = [LLAMA_SERVER, "-m", GGUF, "--chat-template-file", TEMPLATE, *options.split()]
    command += ["--api-key", KEY]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        try:
            wait_until(lambda: healthy(f"http://127.0.0.1:{port}") or child.poll() is not None)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            child.kill()


@pytest.fixture(scope="module")
def llama():
    with llama_server(2_048) as url:
        yield url


@pytest.fixture(scope="module")
def roomy_llama():
    """With room for the system prompt and the tools."""
    with llama_server(4_096) as url:
        yield url


@pytest.fixture
def program(root, roomy_llama, dialect, monkeypatch, configure):
    """Runs `mevedel -p` against llama.cpp, and gives its status and the entries that it logged."""
    configure(SHORT_REPLIES)
    settings = {"BASE_URL": roomy_llama, "MODEL": "135M", "API_KEY": KEY, "API": dialect}
    for name, value in settings.items():
        monkeypatch.setenv(f"MEVEDEL_{name}", value)
    return partial(logged, root)


def logged(root, *words):
    status, out, _ = mevedel("--json", *words, cwd=root)
    events = map(json.loads, out.splitlines())
    return status, [event["entry"] for event in events if event["type"] == "logged"]


def of_type(kind, entries):
    return [entry for entry in entries if entry["type"] == kind]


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


def test_a_tool_call_and_a_mention_reach_the_model_and_come_back(program, write):
    write("README.md", "The answer is 42.\n")
    write("notes.txt", "The cat is called Tom.\n")
    status, entries = program(ASK_FOR_A_CALL)
    assert status == 0 and "42" in of_type("result", entries)[0]["text"]
    status, entries = program("--continue", "@notes.txt What is the cat called?")
    assert status == 0 and "Tom" in of_type("reply", entries)[0]["message"]["text"]


def test_a_real_overflow_is_recovered_from(program, monkeypatch):
    monkeypatch.setenv("MEVEDEL_CONTEXT", "100000")  # so that only the server can say it is full
    assert program("Count these. " + "one " * 1_200)[0] == 0
    status, entries = program("--continue", "And these. " + "two " * 1_200)
    assert status == 0 and of_type("segment", entries)[0]["summary"] and of_type("reply", entries)
    assert program("--continue", "three " * 5_000)[0] == 1
    assert program("--continue", "Say hello.")[0] == 0


def test_the_embedded_model_takes_a_mention_and_calls_a_tool(root, write, configure, tmp_path):
    """It samples at random, and so small a model needs more than one chance."""
    configure(SHORT_REPLIES)
    write("README.md", "The answer is 42.\n")
    local = partial(logged, root, "--local", with_tools_template(tmp_path / "135M.gguf"))
    status, entries = local("What is in @README.md?")
    assert status == 0 and "42" in of_type("reminder", entries)[0]["text"]
    assert of_type("reply", entries)[0]["usage"]["input"] > 1_000
    results = (of_type("result", local(ASK_FOR_A_CALL)[1]) for _ in range(6))
    assert any("42" in result["text"] for attempt in results for result in attempt)


def with_tools_template(copy):
    """The model's own template has no tools. Tensors stay aligned if it grows by 32s."""
    head, key, rest = Path(GGUF).read_bytes().partition(b"tokenizer.chat_template\x08\0\0\0")
    old, new = int.from_bytes(rest[:8], "little"), TEMPLATE.read_bytes()
    new = b"{#" + b" " * ((old - len(new) - 5) % 32) + b"-#}" + new
    copy.write_bytes(head + key + len(new).to_bytes(8, "little") + new + rest[8 + old :])
    return str(copy)

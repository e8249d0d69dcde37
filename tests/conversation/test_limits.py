"""What does not fit in a request gets a clear answer, and never blocks the messages after it."""

import json
import os

import pytest
from PIL import Image

from mevedel_tui.values.draft import Draft
from testkit.scripted_server import Reply
from testkit.scripting import call, until
from tests.support.client import running
from tests.support.command_line import mevedel
from tests.support.summaries import is_summary

TOO_LONG = "This model's maximum context length is 8192 tokens."


def overflow(when=None):
    return Reply(TOO_LONG, status=400, when=when)


@pytest.fixture
def window(monkeypatch):
    return lambda tokens: monkeypatch.setenv("MEVEDEL_CONTEXT", str(tokens))


@pytest.mark.parametrize("prompt", [["explain"], []])
def test_piped_input_beyond_the_window_is_refused_unsent(root, model, window, prompt):
    window(8000)
    mevedel("-p", "opening", cwd=root)
    status, out, err = mevedel("-p", "-c", *prompt, cwd=root, stdin=b"piped line\n" * 9000)
    assert (status, out, err.count("\n")) == (1, "", 1) and "window of 8,000" in err
    assert mevedel("-p", "-c", "next", cwd=root)[0] == 0
    assert len(model.requests) == 2 and b"piped line" not in model.requests[1].body


@pytest.mark.parametrize("earlier", [[], ["opening"]])
async def test_a_message_that_the_server_cannot_take_returns_to_the_composer(client, earlier):
    for text in earlier:
        await client.send(text)
    await client.send("huge_marker", *[overflow(lambda r: b"huge_marker" in r.body)] * 9)
    assert client.composer.draft.text == "huge_marker" and "too large" in client.told
    await client.send("next")
    assert client.last_message.endswith("next") and "huge_marker" not in client.sent


async def test_a_refused_steering_message_does_not_end_the_turn(client):
    client.server.enqueue(
        Reply("word " * 100, rate=100, tool_calls=call("Glob", pattern="*").tool_calls)
    )
    await client.submit("go")
    await until(lambda: client.server.requests)
    await client.send(Draft.pasted("x" * 600_000, "[huge]"))
    assert len(client.server.requests) == 2
    assert client.composer.draft.text == "[huge]"


async def test_a_large_attachment_does_not_cost_a_short_history(root, model, write, window):
    window(16000)
    write("big.txt", "a line of the file\n" * 9000)
    async with running(root, model) as client:
        await client.send("opening")
        await client.send("see @file:big.txt")
        assert "opening" in client.sent and not any(map(is_summary, model.requests))


async def test_a_small_window_gets_results_that_it_has_room_to_read(root, model, write, window):
    window(4096)
    write("a.txt", "first_line\n" + "a line of the file\n" * 265)
    async with running(root, model) as client:
        await client.send("go", call("Read", file_path="a.txt"))
        assert "first_line" in client.last_message and not any(map(is_summary, model.requests))


async def test_a_turn_that_overflows_at_every_step_stops(client):
    await client.send("go", *[call("Glob", pattern="*"), overflow(), "summary"] * 10)
    assert sum(map(is_summary, client.server.requests)) == 3 and "every step" in client.told


async def test_a_rambling_summary_does_not_fill_the_window(root, model, window):
    window(8000)
    async with running(root, model) as client:
        await client.send("opening")
        await client.send("/compact", "on and " * 9000)
        await client.send("next")
        assert len(model.requests[-1].body) < 8000 * 4


@pytest.mark.parametrize(("edge", "each_turn", "most"), [(8, 30, 100), (1100, 2, 5)])
async def test_the_oldest_images_give_way(root, model, window, edge, each_turn, most):
    window(10**9)  # the scripted server counts an image's bytes as tokens
    async with running(root, model) as client:
        for _ in range(4):
            text = " ".join(f"@file:{noise(root, edge)}" for _ in range(each_turn))
            seen = await client.preview(text)
            await client.send(text)
            assert json.loads(seen.body) == client.body
            assert json.dumps(client.body["messages"][-1]).count("base64,") == each_turn
            assert seen.body.count(b"base64,") <= most and len(seen.body) < 32_000_000
        assert "oldest are dropped" in client.told


def noise(root, edge):
    name = f"{os.urandom(4).hex()}.png"
    Image.frombytes("RGB", (edge, edge), os.urandom(edge**2 * 3)).save(
        root / name, compress_level=0
    )
    return name


async def test_a_model_that_writes_no_summary_does_not_block_a_full_session(client):
    await client.send("opening_words " + "filler " * 3000)
    await client.send("next", overflow(), "")
    assert "excerpt" in client.told and client.last_message.endswith("next")
    assert "opening_words" in client.sent and client.sent.count("filler") < 300


@pytest.mark.parametrize(
    ("refusal", "stated"),
    [
        ("This model's maximum context length is 12288 tokens. You requested 40000.", 12288),
        ("request (40000 tokens) exceeds the available context size (12288 tokens)", 12288),
        ("prompt is too long: 40000 tokens > 12288 maximum", 12288),
        ("The input token count (40000) exceeds the maximum of tokens allowed (12288).", 12288),
        ("This model's maximum prompt length is 12,288 but it has 40,000 tokens.", 12288),
        ("This model's maximum context length is 900000 tokens.", 128000),
        ("The prompt is too long, at 40000 tokens.", 128000),
    ],
)
async def test_a_smaller_window_that_a_refusal_states_is_believed(client, refusal, stated):
    await client.send("opening")
    await client.send("next", Reply(refusal, status=400))
    assert client.status.model.window == stated
    assert ("has a window of 12,288 tokens" in client.told) == (stated == 12288)

"""A message from the editor that is too large is answered with an error, and the next one works."""

import asyncio
import io
import json

import pytest

from mevedel_tui.acp import size_limit

LONG = "a" * 200_000


async def passed_and_answered(data):
    source, fitting, editor = asyncio.StreamReader(), asyncio.StreamReader(), io.BytesIO()
    source.feed_data(data)
    source.feed_eof()
    await size_limit.pass_messages(source, fitting, editor)
    return await fitting.read(), list(map(json.loads, editor.getvalue().splitlines()))


async def test_messages_within_the_limit_pass_as_they_are():
    data = f"{{}}\r\n\n{LONG}\nunfinished".encode()
    assert await passed_and_answered(data) == (data, [])


@pytest.mark.parametrize(
    ("message", "number"),
    [
        ({"id": 7, "method": "session/prompt", "params": LONG}, 7),
        ({"method": "session/prompt", "id": "b-2", "params": LONG}, "b-2"),
        ({"method": "session/prompt", "params": {"id": 3, "text": LONG}}, None),
        ({"id": 7, "result": LONG}, None),  # an answer, whose id is one of ours
    ],
)
async def test_a_larger_one_is_refused_by_its_id(monkeypatch, message, number):
    monkeypatch.setattr(size_limit, "MAX_EDITOR_MESSAGE_BYTES", 1000)
    passed, (answer,) = await passed_and_answered(f"[1]\n{json.dumps(message)}\n[2]\n".encode())
    assert passed == b"[1]\n[2]\n"
    assert answer["id"] == number and "Attach less" in answer["error"]["message"]

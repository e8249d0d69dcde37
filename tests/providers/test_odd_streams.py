"""Streams that are valid, or nearly so, and that a strict reader would get wrong."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.providers import connections
from mevedel_tui.providers.errors import ProviderError
from mevedel_tui.providers.think_tags import ThinkTags
from mevedel_tui.values.events import TextDelta
from mevedel_tui.values.messages import Usage
from tests.providers.test_streams import block, calls_of, chunk, next_body, piece, response


def saying(dialect, pieces, sent=5):
    """A whole reply, as ASCII, whose server counts `sent` tokens in the request."""
    if dialect == "chat":
        usage = {"prompt_tokens": sent, "completion_tokens": 2.0, "prompt_tokens_details": []}
        events = [*(chunk(content=each) for each in pieces), chunk("stop"), {"usage": usage}]
    elif dialect == "responses":
        usage = {"input_tokens": sent, "output_tokens": 2.0, "input_tokens_details": 0}
        events = [response("output_text.delta", delta=each) for each in pieces]
        events.append(response("completed", response={"usage": usage}))
    else:
        usage = {"input_tokens": sent, "output_tokens": 2.0, "cache_read_input_tokens": None}
        events = [*block(0, {"type": "text"}, *({"text": each} for each in pieces))]
        events.append({"type": "message_stop", "usage": usage})
    return map(json.dumps, events)


@pytest.mark.parametrize("sent", [12.0, "12", 12.2])
async def test_a_count_may_be_any_kind_of_number(dialect, raw, ask, sent):
    raw.streams(*saying(dialect, ["hi"], sent))
    assert (await ask(raw.model(dialect))).usage == Usage(12, 2, 0)


@pytest.mark.parametrize("sent", [None, -1, "many", {}, float("nan"), float("inf"), 10**400])
async def test_usage_that_makes_no_sense_is_left_out(dialect, raw, ask, sent):
    raw.streams(*saying(dialect, ["hi"], sent))
    reply = await ask(raw.model(dialect))
    assert (reply.message.text, reply.usage) == ("hi", None)


async def test_a_character_may_be_split_over_two_events(dialect, raw, ask, events):
    raw.streams(*saying(dialect, ["a\ud83d", "\ude00\ud83d", "\ude01b"]))
    assert (await ask(raw.model(dialect))).message.text == "a😀😁b"
    assert "".join(event.text for event in events) == "a😀😁b"


async def test_a_character_may_be_split_in_the_arguments_of_a_call(raw, ask):
    pieces = piece("Read", '{"a":"\ud83d'), piece(None, '\ude00"}'), chunk("stop")
    raw.streams(*map(json.dumps, pieces))
    assert calls_of(await ask(raw.model())) == [("Read", '{"a":"😀"}')]


@pytest.mark.parametrize("ping", [b": ping\n\n", b'data: {"type": "ping"}\n\n'])
async def test_pings_do_not_keep_a_silent_reply_open(dialect, raw, ask, monkeypatch, ping):
    def send(handler, *answer):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n")
        while not raw.client_left.wait(0.01):
            handler.wfile.write(ping)

    monkeypatch.setattr(connections, "SILENCE_SECONDS", 0.1)
    monkeypatch.setattr(raw.RequestHandlerClass, "send", send)
    raw.streams()
    with pytest.raises(ProviderError, match="said nothing"):
        await ask(raw.model(dialect))


@pytest.mark.parametrize(
    ("said", "reasoning", "answer"),
    [
        ("\n<think>a < b</think>\n\nUse <think></think>.", "a < b", "Use <think></think>."),
        ("Write <think>x</think> there.", "", "Write <think>x</think> there."),
        ("<think> is a tag, closed by </thi", "", "<think> is a tag, closed by </thi"),
        (" <thinker>", "", " <thinker>"),
        ("<thi", "", "<thi"),
    ],
)
async def test_only_a_think_block_that_opens_the_reply_is_reasoning(
    dialect, raw, ask, events, said, reasoning, answer
):
    raw.streams(*saying(dialect, said))
    message = (await ask(raw.model(dialect))).message
    assert (message.reasoning, message.text) == (reasoning, answer)
    assert "".join(event.text for event in events if isinstance(event, TextDelta)) == answer


async def test_thinking_that_hits_the_limit_is_no_answer(raw, ask):
    raw.streams(chunk("length", content="<think>hm"))
    message = (await ask(raw.model())).message
    assert (message.reasoning, message.text) == ("hm", "")


async def test_a_think_block_goes_back_as_it_came(raw, ask):
    raw.streams(chunk("stop", content=(said := "<think>hm</think>Yes.")))
    body = next_body(raw.model(), await ask(raw.model()))
    assert body["messages"][1] == {"role": "assistant", "content": said}


@given(st.lists(st.sampled_from(["<think>", "</think>", "<", "</", "think>", "\n", " ", "a"])))
def test_how_a_reply_is_cut_into_pieces_makes_no_difference(parts):
    def split(pieces):
        tags = ThinkTags()
        halves = [tags.split(each) for each in pieces]
        return "".join(h[0] for h in halves), "".join(h[1] for h in halves), tags.held

    whole = "".join(parts)
    assert split([whole]) == split(parts) == split(whole)

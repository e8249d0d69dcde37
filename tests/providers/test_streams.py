import json

import msgspec
import pytest
from msgspec.structs import replace

from mevedel_tui.providers.bodies import build_body
from mevedel_tui.providers.errors import ProviderError
from mevedel_tui.values.entries import Reply
from mevedel_tui.values.events import CallDelta, ReasoningDelta, Retrying, TextDelta
from mevedel_tui.values.messages import Request, ToolMessage, Usage, UserMessage
from mevedel_tui.values.model import Endpoint, Model
from testkit import scripted_server as scripted
from tests.support.sdk_types import assert_valid

HI = UserMessage(("hi",))


def chunk(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


def piece(name=None, arguments=None, **fields):
    return chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


def block(index, start, *deltas):
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield from ({"type": "content_block_delta", "index": index, "delta": each} for each in deltas)
    yield {"type": "content_block_stop", "index": index}


def response(kind, **fields):
    return {"type": f"response.{kind}", **fields}


def after(reply):
    """The history that follows a reply, once it has been through the log."""
    message = msgspec.json.decode(msgspec.json.encode(reply), type=Reply).message
    return HI, message, *([ToolMessage(call.id, ("done",)) for call in message.calls] or [HI])


def next_body(model, reply):
    return build_body(model, Request("", after(reply)))


def calls_of(reply):
    return [(call.name, call.arguments) for call in reply.message.calls]


SIGNED = {
    "chat": [
        chunk(reasoning="Hm", reasoning_details=[{"type": "reasoning.text", "text": "Hm"}]),
        chunk(reasoning="m.", reasoning_details=[{"type": "reasoning.text", "text": "m."}]),
        chunk(reasoning_details=[{"type": "reasoning.text", "signature": "SEAL"}]),
        chunk(content="Look."),
        piece("Read", "{}", id="a", index=0),
        "[DONE]",
    ],
    "anthropic": [
        *block(0, {"type": "thinking"}, {"thinking": "Hm"}, {"thinking": "m."}),
        {"type": "content_block_delta", "index": 0, "delta": {"signature": "SEAL"}},
        *block(1, {"type": "text", "text": ""}, {"text": "Look."}),
        {"type": "ping"},
        *block(2, {"type": "tool_use", "id": "a", "name": "Read", "input": {}}),
        *block(3, {"type": "redacted_thinking", "data": "SEAL2"}),
        {"type": "message_stop"},
    ],
    "responses": [
        response("reasoning_summary_text.delta", delta="Hmm."),
        response(
            "output_item.done",
            item={"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "SEAL"},
        ),
        response("output_item.done", item={"type": "reasoning", "id": "not_kept", "summary": []}),
        response(
            "output_item.done",
            item={"type": "message", "phase": "commentary", "content": [{"text": "Look."}]},
        ),
        response(
            "output_item.done", item={"type": "function_call", "call_id": "a", "name": "Read"}
        ),
        response("completed", response={}),
    ],
}


async def test_text_calls_and_usage_arrive_in_every_dialect(dialect, server, ask, events):
    text = "line\u2028separator \x85 and 😀 " * 5
    wanted = [("Read", '{"file_path": "a long name that takes several pieces"}'), ("Glob", "{}")]
    server.enqueue(scripted.Reply(text, [scripted.ToolCall(n, json.loads(a)) for n, a in wanted]))
    reply = await ask(Model("m", Endpoint("custom", server.base_url, dialect)))
    assert (reply.message.text, calls_of(reply), reply.model) == (text, wanted, "m")
    assert reply.usage.input > 0 and reply.usage.output > 0
    assert "".join(event.text for event in events if isinstance(event, TextDelta)) == text
    assert events[-1] == CallDelta("Glob", 2)


async def test_deltas_that_arrive_together_leave_together(raw, ask, events):
    raw.streams(*[chunk(content="word ")] * 5_000, "[DONE]")
    await ask(raw.model())
    assert "".join(event.text for event in events) == "word " * 5_000
    assert 1 < len(events) < 500


@pytest.mark.parametrize(
    "pieces",
    [
        [piece("Read", '{"a":1}', index=0, id="x"), piece("Read", '{"a":2}', index=0, id="y")],
        [piece("Read", '{"a":1}'), piece("Read", '{"a":2}', id="")],
        [piece("Read", '{"a":1}', id="x"), piece("Read", {"a": 2}, id="x")],
        [
            *(piece("Read", "", index=index, id=f"id{index}") for index in (0, 1)),
            *(piece(None, '{"a":', index=index) for index in (0, 1)),
            piece("Read", "1}", index=0, id="id0"),
            piece("", "2}", index=1, id="a new id for each piece"),
        ],
    ],
)
async def test_chat_tells_calls_apart_however_they_are_numbered(raw, ask, pieces):
    raw.streams(*pieces, chunk("stop"))
    reply = await ask(raw.model())
    assert calls_of(reply) == [("Read", '{"a":1}'), ("Read", '{"a":2}')]
    assert len({call.id for call in reply.message.calls} - {""}) == 2


@pytest.mark.parametrize(
    "cached", [{"prompt_tokens_details": {"cached_tokens": 4}}, {"prompt_cache_hit_tokens": 4}]
)
async def test_chat_usage_comes_after_the_stop_without_choices(raw, ask, cached):
    usage = {"prompt_tokens": 9, "completion_tokens": 2, **cached}
    raw.streams(chunk("length", content="cut"), {"choices": None, "usage": usage}, "[DONE]")
    reply = await ask(raw.model())
    assert (reply.usage, reply.stop) == (Usage(9, 2, 4), "length")


async def test_anthropic_input_includes_what_was_cached(raw, ask):
    counts = {"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300}
    end = {"delta": {"stop_reason": "max_tokens"}, "usage": {"output_tokens": 7}}
    raw.streams({"message": {"usage": counts}}, {"type": "message_delta", **end})
    reply = await ask(raw.model("anthropic"))
    assert (reply.usage, reply.stop) == (Usage(321, 7, 20, 300), "length")


async def test_responses_needs_no_output_index(raw, ask):
    item = {"type": "function_call", "call_id": "fc_1", "name": "Read", "arguments": ""}
    raw.streams(
        response("output_item.added", item=item),
        response("function_call_arguments.delta", item_id="fc_1", delta='{"a'),
        response("output_item.done", item=item | {"arguments": '{"a'}),
        response("incomplete", response={"incomplete_details": {"reason": "max_output_tokens"}}),
    )
    reply = await ask(raw.model("responses"))
    assert (calls_of(reply), reply.stop) == ([("Read", '{"a')], "length")


async def test_line_separators_and_lone_surrogates_do_not_break_a_stream(raw, ask):
    raw.streams(chunk(content="a\u2028b"), json.dumps(chunk("stop", content="\ud83d!")))
    assert (await ask(raw.model())).message.text == "a\u2028b\ufffd!"


async def test_a_content_filter_is_reported(raw, ask, events):
    raw.streams(chunk("content_filter", content="so far"))
    with pytest.raises(ProviderError, match="content filter"):
        await ask(raw.model())
    assert events == [TextDelta("so far")]


async def test_signed_reasoning_goes_back_to_its_own_model_only(dialect, raw, ask, events):
    raw.streams(*SIGNED[dialect])
    model = raw.model(dialect)
    reply = await ask(model)
    assert events[:2] == [ReasoningDelta("Hmm."), TextDelta("Look.")]
    assert "SEAL" in json.dumps(next_body(model, reply))
    elsewhere = replace(model, endpoint=replace(model.endpoint, base_url="http://127.0.0.1:1/v1"))
    others = [raw.model(each) for each in SIGNED if each != dialect]
    for other in (elsewhere, replace(model, name="other"), *others):
        body = next_body(other, reply)
        assert_valid(other.endpoint.dialect, body)
        assert "SEAL" not in json.dumps(body) and "Look." in json.dumps(body)


async def test_anthropic_blocks_go_back_in_their_order(raw, ask):
    raw.streams(*SIGNED["anthropic"])
    body = next_body(raw.model("anthropic"), await ask(raw.model("anthropic")))
    assert_valid("anthropic", body)
    assert body["messages"][1]["content"] == [
        {"type": "thinking", "thinking": "Hmm.", "signature": "SEAL"},
        {"type": "text", "text": "Look."},
        {"type": "tool_use", "id": "a", "name": "Read", "input": {}},
        {"type": "redacted_thinking", "data": "SEAL2"},
    ]


async def test_responses_items_go_back_with_their_phase(raw, ask):
    raw.streams(*SIGNED["responses"])
    body = next_body(raw.model("responses"), await ask(raw.model("responses")))
    assert_valid("responses", body)
    reasoning, message, call = body["input"][1:-1]
    assert (reasoning["id"], message["phase"], call["call_id"]) == ("rs", "commentary", "a")


async def test_pieces_of_reasoning_details_go_back_joined(raw, ask):
    raw.streams(*SIGNED["chat"])
    sent = next_body(raw.model(), await ask(raw.model()))["messages"][1]["reasoning_details"]
    assert sent == [{"type": "reasoning.text", "text": "Hmm.", "signature": "SEAL"}]


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
async def test_chat_fields_go_back_where_they_came(raw, ask, field):
    extra = {"google": {"thought_signature": "SEAL"}}
    raw.streams(chunk(**{field: "Hmm."}), piece("Read", "{}", extra_content=extra), "[DONE]")
    sent = next_body(raw.model(), await ask(raw.model()))["messages"][1]
    assert (sent[field], sent["tool_calls"][0]["extra_content"]) == ("Hmm.", extra)


async def test_refused_reasoning_does_not_break_the_session(dialect, raw, client, ask, events):
    model = raw.model(dialect)
    raw.streams(*SIGNED[dialect])
    raw.sends({"error": {"message": "Invalid `signature` in `thinking` block."}}, 400)
    raw.streams(*SIGNED[dialect])
    history = after(await ask(model))
    await ask(model, *history)
    await ask(model, *history)
    sent = [json.dumps(request.body) for request in raw.requests[1:]]
    assert ["SEAL" in each for each in sent] == [True, False, False]
    assert "Look." in sent[-1]
    assert json.loads(client.encoded(model, raw.requests[1].body)) == raw.requests[-1].body
    assert sum(isinstance(event, Retrying) for event in events) == 1


async def test_chat_counts_cache_writes_and_reasoning_that_only_the_total_holds(raw, ask):
    details = {"cached_tokens": 4, "cache_write_tokens": 3}
    usage = {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 50}
    choice = {"delta": {"content": "Hi"}, "finish_reason": "stop"}
    raw.streams({"choices": [choice], "usage": usage | {"prompt_tokens_details": details}})
    assert (await ask(raw.model("chat"))).usage == Usage(9, 41, 4, 3)


async def test_responses_counts_cache_writes(raw, ask):
    details = {"cached_tokens": 4, "cache_write_tokens": 3}
    usage = {"input_tokens": 9, "output_tokens": 2, "input_tokens_details": details}
    raw.streams({"type": "response.completed", "response": {"usage": usage}})
    assert (await ask(raw.model("responses"))).usage == Usage(9, 2, 4, 3)

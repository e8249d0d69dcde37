"""What the client learns from a server that says no, and how it reads a reply's end."""

import asyncio
import json
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from mevedel_tui.providers import client as client_module
from mevedel_tui.providers.bodies import build_body
from mevedel_tui.providers.client import Client
from mevedel_tui.providers.errors import ContextOverflowError, MediaRefusedError, ProviderError
from mevedel_tui.values.events import ReasoningDelta, Retrying, Said
from mevedel_tui.values.messages import (
    AssistantMessage,
    Media,
    Request,
    ToolCall,
    ToolMessage,
    ToolSpec,
    UserMessage,
)

HI = UserMessage(("hi",))
READ = ToolSpec("Read", "", {"properties": {"path": {}, "limit": {"type": "integer"}}})
CALL = '<tool_call>\n{"name": "Read", "arguments": {"path": "1", "limit": 2}}\n</tool_call>'


def chunk(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


WHOLE = {
    "chat": [chunk("stop", content="OK")],
    "responses": [{"type": "response.completed", "response": {}}],
    "anthropic": [{"type": "message_stop"}],
}


def refuse(raw, *messages):
    for message in messages:
        raw.sends({"error": {"message": message}}, 400)


def said(events):
    return [event.text for event in events if isinstance(event, Said)]


def body_of(model, *messages, **more):
    return build_body(model, Request("", messages or (HI,), **more))


@pytest.mark.parametrize(
    ("dialect", "fields", "message", "changed"),
    [
        (
            "responses",
            {"effort": "none"},
            "'none' is not supported. Supported values are: 'minimal', 'low', and 'high'.",
            {"reasoning": {"effort": "minimal"}},
        ),
        ("chat", {"effort": "none"}, "Reasoning is mandatory", {"reasoning_effort": "low"}),
        ("chat", {"effort": "max"}, "Invalid reasoning_effort", {"reasoning_effort": "high"}),
        ("chat", {"effort": "low"}, '"m" does not support thinking', {"reasoning_effort": None}),
        ("chat", {}, "body.stream_options: Extra inputs", {"stream_options": None}),
        ("responses", {}, "Verify to generate reasoning summaries", {"reasoning": None}),
        ("responses", {}, "Encrypted content is not supported with this model", {"include": None}),
        ("anthropic", {}, "max_tokens: 32000 > 8,192, the most for m-2025", {"max_tokens": 8_192}),
        (
            "anthropic",
            {"effort": "low"},
            '"thinking.type.enabled" is not supported. Use "thinking.type.adaptive".',
            {"thinking": {"type": "adaptive"}},
        ),
        (
            "chat",
            {"max_output": 9},
            "'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
            {"max_tokens": None, "max_completion_tokens": 9},
        ),
    ],
)
async def test_a_refused_option_is_changed_for_good_and_the_preview_shows_that(
    raw, client, ask, dialect, fields, message, changed
):
    model = replace(raw.model(dialect), **fields)
    refuse(raw, message)
    raw.streams(*WHOLE[dialect])
    await ask(model)
    await ask(model)
    first, second, third = (request.body for request in raw.requests)
    assert second == third == {k: v for k, v in (first | changed).items() if v is not None}
    assert json.loads(client.encoded(model, first)) == third
    assert json.loads(client.encoded(replace(model, name="other"), first)) == first


async def test_the_user_is_told_once_of_another_effort_and_can_pick_a_third(raw, ask, events):
    refuse(raw, "Reasoning is mandatory")
    raw.streams(*WHOLE["chat"])
    for effort in ("none", "none", "high"):
        await ask(replace(raw.model(), effort=effort))
    assert said(events) == ["m does not take the effort none, so low is used."]
    assert raw.requests[-1].body["reasoning_effort"] == "high"


async def test_a_guess_that_does_not_help_is_forgotten(raw, client, ask):
    refuse(raw, "I think not")
    with pytest.raises(ProviderError, match="I think not"):
        await ask(model := replace(raw.model(), effort="low"))
    assert b"reasoning_effort" in client.encoded(model, body_of(model))


async def test_an_error_about_a_tool_blames_neither_an_image_nor_an_option(raw, ask):
    refuse(raw, "Invalid schema for function 'think_image': ('properties', 'image')")
    with pytest.raises(ProviderError) as caught:
        await ask(replace(raw.model(), effort="low"))
    assert not isinstance(caught.value, MediaRefusedError) and len(raw.requests) == 1


@pytest.mark.parametrize(
    "message",
    [
        "Your request exceeded model token limit: 262144",
        "Range of input length should be [1, 30720]",
        "Prompt exceeds max length",
        "Request payload size exceeds the limit: 20971520 bytes.",
    ],
)
async def test_each_vendors_overflow_is_known(raw, ask, message):
    refuse(raw, message)
    with pytest.raises(ContextOverflowError):
        await ask(raw.model())


@pytest.fixture
def waits(monkeypatch):
    async def sleep(seconds):
        found.append(seconds)

    found = []
    monkeypatch.setattr(
        client_module, "asyncio", SimpleNamespace(sleep=sleep, to_thread=asyncio.to_thread)
    )
    return found


@pytest.mark.parametrize(
    ("error", "headers", "seconds"),
    [
        ({"details": [{"retryDelay": "18s"}]}, {}, 18),
        ({"message": "Please try again in 250ms."}, {}, 0.25),
        ({"message": "Please retry after 7 seconds."}, {}, 7),
        ({}, {"retry-after-ms": "1500", "retry-after": "2"}, 1.5),
    ],
)
async def test_a_wait_is_obeyed_wherever_it_is_given(raw, ask, waits, error, headers, seconds):
    raw.sends([{"error": error}], 429, headers)
    raw.streams(*WHOLE["chat"])
    await ask(raw.model())
    assert waits == [seconds]


async def test_a_rate_limit_is_waited_out_for_over_a_minute(raw, waits):
    raw.sends({}, 429)
    client = Client()
    with pytest.raises(ProviderError):
        await client.stream(raw.model(), {}, lambda event: None)
    await client.close()
    assert 60 < sum(waits) < 90


@pytest.mark.parametrize("end", [{"error": {"type": "overloaded_error"}}, chunk("network_error")])
async def test_a_failure_after_only_thinking_is_tried_again(raw, ask, events, end):
    raw.streams(chunk(reasoning="Hm"), end)
    raw.streams(*WHOLE["chat"])
    assert (await ask(raw.model())).message == AssistantMessage("OK")
    assert [type(event) for event in events[:2]] == [ReasoningDelta, Retrying]


@pytest.mark.parametrize("reason", ["SAFETY", "x_filter: MALFORMED_FUNCTION_CALL", "abort"])
async def test_an_abnormal_end_is_an_error_that_names_it(raw, ask, reason):
    raw.streams(chunk(reason, content="I will"))
    with pytest.raises(ProviderError, match=reason):
        await ask(raw.model())


@pytest.mark.parametrize(("reason", "warnings"), [("OTHER", 1), ("STOP", 0), ("eos_token", 0)])
async def test_an_unknown_end_is_told(raw, ask, events, reason, warnings):
    raw.streams(chunk(reason, content="I will"))
    await ask(raw.model())
    assert len(said(events)) == warnings


@pytest.mark.parametrize(
    "written",
    [
        CALL,
        "<tool_call>\n<function=Read>\n<parameter=path>\n1\n</parameter>\n"
        "<parameter=limit>\n2\n</parameter>\n</function>\n</tool_call>\n",
    ],
)
async def test_a_call_written_as_text_becomes_a_call(raw, ask, written):
    raw.streams(chunk("stop", content=f"Looking.\n{written}"))
    message = (await ask(raw.model(), tools=(READ,))).message
    assert (message.text, message.calls[0].arguments) == ("Looking.", '{"path":"1","limit":2}')


@pytest.mark.parametrize(
    "text",
    [
        f"```\n{CALL}",
        f"{CALL}\nThat is how it looks.",
        CALL.replace("Read", "Erase"),
        CALL.replace("}}", "}"),
        '{"name": "Read", "arguments": {}}',
    ],
)
async def test_what_may_be_a_quotation_is_not_run_and_the_user_is_told(raw, ask, events, text):
    raw.streams(chunk("stop", content=text))
    assert (await ask(raw.model(), tools=(READ,))).message == AssistantMessage(text)
    assert "nothing ran" in said(events)[0]


async def test_mistrals_thinking_is_read_and_goes_back_with_ids_that_it_takes(raw, ask):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}
    raw.streams(chunk(content=[thinking]), chunk("stop", content=[{"type": "text", "text": "OK"}]))
    reply = (await ask(model := replace(raw.model(), name="mistral-large-latest"))).message
    assert (reply.reasoning, reply.text) == ("Hm", "OK")
    reply = replace(reply, calls=(ToolCall("toolu_01", "Read", "{}"),))
    _, sent, result = body_of(model, HI, reply, ToolMessage("toolu_01", ("x",)))["messages"]
    assert sent["content"][0] == thinking
    assert sent["tool_calls"][0]["id"] == result["tool_call_id"] == "call00000"


async def test_a_refused_gemini_signature_gives_way_and_its_call_stays(raw, ask):
    extra = {"google": {"thought_signature": "SEAL"}}
    call = {"id": "a", "function": {"name": "Read"}, "extra_content": extra}
    raw.streams(chunk("stop", tool_calls=[call]))
    refuse(raw, "Corrupted thought signature.")
    raw.streams(*WHOLE["chat"])
    await ask(raw.model(), HI, (await ask(raw.model())).message, ToolMessage("a", ("x",)))
    (sent,) = raw.requests[-1].body["messages"][2]["tool_calls"]
    assert sent["extra_content"]["google"]["thought_signature"].startswith("skip_")


async def test_reasoning_that_is_signed_only_at_the_end_goes_back(raw, ask):
    item = {"type": "reasoning", "id": "r"}
    raw.streams(
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"output": [item | {"encrypted_content": "S"}]}},
    )
    assert (await ask(raw.model("responses"))).message.native.data[0]["encrypted_content"] == "S"


def test_a_failure_with_a_picture_is_said_in_words_to_anthropic(raw):
    call = AssistantMessage("", calls=(ToolCall("a", "Read", "{}"),))
    result = ToolMessage("a", (Media(name="s.png", mime="image/png", digest="d", tokens=1),), True)
    body = body_of(raw.model("anthropic"), HI, call, result, blobs={"d": b"x"})
    (block,) = body["messages"][-1]["content"]
    assert "is_error" not in block and [p["type"] for p in block["content"]] == ["text", "image"]


def test_the_catalogues_efforts_and_output_limit_are_used(raw):
    model = replace(raw.model("anthropic"), name="claude-opus-4-6", window=10**6, effort="xhigh")
    body = body_of(replace(model, efforts=("low", "high", "max"), output_limit=90_000))
    assert (body["output_config"], body["max_tokens"]) == ({"effort": "max"}, 90_000)


async def test_a_cold_ollama_is_asked_to_load_the_model_for_its_window(raw, client):
    for answer in ({"models": []}, {}, {"models": [{"name": "m:latest", "context_length": 4_096}]}):
        raw.sends(answer)
    model = replace(raw.model(), endpoint=replace(raw.model().endpoint, name="ollama"))
    assert await client.loaded_window(model) == 4_096
    assert [each.path for each in raw.requests] == ["/api/ps", "/api/generate", "/api/ps"]


async def test_lm_studio_is_asked_for_the_loaded_window(raw, client):
    instance = {"id": "m", "config": {"context_length": 8_192}}
    raw.sends({"models": [{"max_context_length": 99_999, "loaded_instances": [instance]}]})
    model = replace(raw.model(), endpoint=replace(raw.model().endpoint, name="lmstudio"))
    assert (await client.describe(model)).window == 8_192

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from mevedel_tui.providers.bodies import build_body
from mevedel_tui.providers.catalog import HOSTED
from mevedel_tui.providers.servers import endpoint_with
from mevedel_tui.providers.wire import encoded_json
from mevedel_tui.values.messages import (
    AssistantMessage,
    Media,
    Request,
    ToolCall,
    ToolMessage,
    ToolSpec,
    UserMessage,
)
from mevedel_tui.values.model import Endpoint, Model
from tests.support.sdk_types import assert_typed, assert_valid, assert_well_ordered

IMAGE = Media("i", "image/png", "shot.png", 100)
PDF = Media("p", "application/pdf", "paper.pdf", 100)
BLOBS = {"i": b"image!", "p": b"paper!"}
IMAGE_DATA, PDF_DATA = "aW1hZ2Uh", "cGFwZXIh"
READ = ToolSpec("Read", "Read a file.", {"type": "object", "properties": {}})
HI = UserMessage(("hi",))
CALL = AssistantMessage(calls=(ToolCall("a", "Read", '{"file_path": "x"}'),))
RESULT = ToolMessage("a", ("1 x",))


def body(dialect, *messages, name="m", **traits):
    model = Model(name, Endpoint("custom", "http://127.0.0.1:1/v1", dialect), **traits)
    return build_body(model, Request("Be brief.", messages or (HI,), (READ,), BLOBS, "key"))


def hosted_body(vendor, *messages, name="m", **traits):
    preset = next(each for each in HOSTED if each.name == vendor)
    model = Model(name, replace(endpoint_with(preset, "", ""), dialect="chat"), **traits)
    return build_body(model, Request("", messages or (HI,), cache_key="key"))


@pytest.mark.parametrize("effort", [None, "none", "low", "high"])
@pytest.mark.parametrize("name", ["m", "claude-sonnet-5-6", "claude-opus-4-6", "gpt-4.1"])
def test_a_whole_conversation_fits_the_sdk_types(dialect, effort, name):
    result = ToolMessage("a", ("page", IMAGE, PDF), failed=True)
    messages = UserMessage(("see", IMAGE, PDF)), CALL, result, HI, AssistantMessage("ok"), HI
    spelt = body(dialect, *messages, name=name, effort=effort, pdf=True, max_output=9_000)
    if dialect == "chat" and name.startswith("claude"):
        assert spelt.pop("cache_control")  # a gateway's own field
    assert_valid(dialect, spelt)
    assert json.dumps(spelt).count(IMAGE_DATA) == json.dumps(spelt).count(PDF_DATA) == 2


def test_the_validator_refuses_bad_bodies(dialect):
    key = "input" if dialect == "responses" else "messages"
    good = body(dialect, HI, CALL, RESULT)
    with pytest.raises(AssertionError):
        assert_typed(dialect, good | {key: [{"role": "user", "contents": "hi"}]})
    with pytest.raises(AssertionError):
        assert_well_ordered(dialect, good | {key: good[key][:-2] + good[key][-1:]})


texts = st.sampled_from(["", " \n", "text", "\ud83d", "é\u2028"])
parts = st.lists(texts | st.sampled_from([IMAGE, PDF, replace(IMAGE, digest="lost")]), max_size=3)
calls = st.builds(
    ToolCall,
    st.sampled_from(["", "call_0", "call_1", "functions.Read:0", "x" * 99]),
    st.sampled_from(["Read", "", "no such tool"]),
    st.sampled_from(
        ["{}", "", '{"a": "cut', "[1]", '{"a": "\\ud83d"}', '{"a": 1e999}', "[" * 5000]
    ),
)


@st.composite
def exchanges(draw):
    if draw(st.booleans()):
        return [UserMessage(tuple(draw(parts)))]
    reply = AssistantMessage(draw(texts), draw(texts), tuple(draw(st.lists(calls, max_size=3))))
    return [reply, *(ToolMessage(call.id, tuple(draw(parts))) for call in reply.calls)]


histories = st.lists(exchanges(), max_size=6).map(lambda groups: [m for g in groups for m in g])
shared_fixture = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@settings(shared_fixture, max_examples=40)
@given(histories, st.booleans(), st.booleans())
def test_any_history_gives_a_valid_body(dialect, history, images, pdf):
    encoded = encoded_json(body(dialect, *history, images=images, pdf=pdf))
    assert_valid(dialect, json.loads(encoded))


@shared_fixture
@given(histories, histories)
def test_a_request_extends_the_one_before(dialect, earlier, later):
    def turns(*messages):
        spelt = body(dialect, *messages)
        text = json.dumps(spelt.get("input") or spelt["messages"])
        return text.replace(', "cache_control": {"type": "ephemeral"}', "")

    before = turns(HI, *earlier)
    assert turns(HI, *earlier, AssistantMessage("answer"), *later).startswith(before[:-1])


def test_user_messages_in_a_row_become_one_string():
    spelt = body("chat", UserMessage(("one", "two")), AssistantMessage(), UserMessage(("three",)))
    assert spelt["messages"][1:] == [{"role": "user", "content": "one\n\ntwo\n\nthree"}]


def test_media_that_the_model_cannot_take_becomes_a_note(dialect):
    spelt = json.dumps(body(dialect, UserMessage((IMAGE, PDF)), images=False))
    assert "shot.png is left out" in spelt and "paper.pdf is left out" in spelt
    assert IMAGE_DATA not in spelt and PDF_DATA not in spelt


def test_chat_carries_a_results_image_after_all_the_results():
    both = AssistantMessage(calls=(ToolCall("a", "Read", "{}"), ToolCall("b", "Read", "{}")))
    spelt = body("chat", HI, both, ToolMessage("a", (IMAGE,)), ToolMessage("b", ("text",)))
    assert [m["role"] for m in spelt["messages"][3:]] == ["tool", "tool", "assistant", "user"]
    assert spelt["messages"][-1]["content"][1]["image_url"]["url"].endswith(IMAGE_DATA)


def test_an_id_keeps_its_spelling_where_the_dialect_allows():
    call = AssistantMessage(calls=(ToolCall("functions.Read:0", "Read", "{}"),))
    history = HI, call, ToolMessage("functions.Read:0", ("x",))
    assert "functions.Read:0" in json.dumps(body("chat", *history))
    assert "functions.Read:0" not in json.dumps(body("anthropic", *history))


def test_anthropic_marks_the_system_prompt_and_the_last_two_requests_for_caching():
    spelt = body("anthropic", HI, AssistantMessage("a"), HI, CALL, RESULT)
    marked = ["cache_control" in message["content"][-1] for message in spelt["messages"]]
    assert marked == [False, False, True, False, True]
    assert "cache_control" in spelt["system"][0]


def test_anthropic_also_marks_what_a_later_fold_will_leave_as_it_is():
    spelt = body("anthropic", HI, AssistantMessage("a"), HI, *(CALL, RESULT) * 3)
    marked = [at for at, each in enumerate(spelt["messages"]) if "cache_control" in str(each)]
    assert marked == [2, 6, 8]


@pytest.mark.parametrize(
    ("name", "effort", "thinking", "level"),
    [
        ("claude-sonnet-5-6", None, "adaptive", None),
        ("claude-sonnet-5-6", "none", "adaptive", "low"),
        ("claude-opus-4-7", "high", "adaptive", "high"),
        ("claude-opus-4-7", "none", None, None),
        ("claude-haiku-4-5-20251001", "high", "enabled", None),
        ("claude-haiku-4-5", None, None, None),
    ],
)
def test_each_claude_is_asked_to_think_in_its_own_way(name, effort, thinking, level):
    spelt = body("anthropic", name=name, effort=effort, max_output=4_000)
    assert spelt.get("thinking", {}).get("type") == thinking
    assert spelt.get("output_config", {}).get("effort") == level
    assert spelt.get("thinking", {}).get("budget_tokens", 0) < spelt["max_tokens"]


def test_responses_stores_nothing_and_asks_for_reasoning_to_carry():
    spelt = body("responses", name="gpt-6.2-sol", effort="high")
    assert spelt["store"] is False and spelt["include"] == ["reasoning.encrypted_content"]
    assert spelt["reasoning"] == {"effort": "high", "summary": "auto"}
    assert not {"include", "reasoning"} & set(body("responses", name="gpt-4.1", effort="high"))


def test_an_unknown_chat_server_gets_no_vendors_extras():
    assert set(body("chat")) == {"model", "messages", "stream", "stream_options", "tools"}


def test_each_vendor_gets_its_own_chat_extras():
    openai = hosted_body("openai", max_output=5)
    assert (openai["max_completion_tokens"], openai["prompt_cache_key"]) == (5, "key")
    routed = hosted_body("openrouter", name="anthropic/claude-sonnet-5.5", effort="low")
    assert routed["reasoning"] == {"effort": "low"} and "cache_control" in routed
    assert hosted_body("deepseek", effort="none")["thinking"] == {"type": "disabled"}


def test_another_models_calls_are_made_acceptable_to_deepseek_and_gemini():
    assert hosted_body("deepseek", HI, CALL, RESULT)["messages"][1]["reasoning_content"] == ""
    call = hosted_body("gemini", HI, CALL, RESULT)["messages"][1]["tool_calls"][0]
    assert call["extra_content"]["google"]["thought_signature"]

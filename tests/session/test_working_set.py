"""Any item can be pinned, dropped and restored, and the request follows at once."""

import asyncio
from pathlib import Path

import pytest
from msgspec.structs import replace

from mevedel_tui.conversation.context import context_of, tokens_of
from mevedel_tui.conversation.gather import request_for
from mevedel_tui.providers.bodies import build_body
from mevedel_tui.session.working_set import (
    ListSeenLines,
    ListWorkingSet,
    MarkItems,
    NameLoaded,
    ReadItem,
    RefreshItem,
)
from mevedel_tui.storage.log import parse_log
from testkit.scripted_server import Reply
from testkit.scripting import call
from tests.support.client import running
from tests.support.sdk_types import assert_well_ordered


@pytest.fixture
def loaded(write):
    write("AGENTS.md", "agents_marker\n\nand a second paragraph\n")
    write(".mevedel/memory/MEMORY.md", "memory_marker\n")
    for name in ("one", "two"):
        write(f".mevedel/skills/{name}/SKILL.md", f"---\ndescription: {name}_marker\n---\nDo it.\n")
    write("a.txt", "file_marker\nsecond\nthird\n")


async def items(client):
    return {item.label: item for item in (await client.session.request(ListWorkingSet())).items}


async def test_an_item_is_counted_again_once_the_server_has_corrected_the_estimate(client, write):
    write("zh.txt", "汉字的数量很多\n" * 1000)
    await client.send("@zh.txt", "ok")
    before = (await items(client))["zh.txt"].tokens
    write("en.txt", "plain words to count\n" * 2000)
    await client.send("@en.txt", "ok")
    context = client.live.open.context
    entry = next(each for each in context.entries if getattr(each, "label", "") == "zh.txt")
    assert (await items(client))["zh.txt"].tokens == tokens_of(entry, context.estimator) != before


async def test_what_is_loaded_is_listed_and_can_be_dropped_before_the_first_message(loaded, client):
    named = await client.session.request(NameLoaded())
    assert named.startswith("AGENTS.md, memory://") and named.endswith("skills")
    assert "agents_marker" in await client.session.request(ReadItem("standing:AGENTS.md"))
    await client.send("/drop AGENTS.md")
    await client.send("hi")
    assert "agents_marker" not in client.sent and "memory_marker" in client.sent
    await client.send("/restore AGENTS.md")
    await client.send("again")
    assert client.sent.count("agents_marker") == 1


@pytest.mark.parametrize(
    ("label", "marker"),
    [
        ("AGENTS.md", "agents_marker"),
        ("MEMORY.md", "memory_marker"),
        ("skills/one", "one_marker"),
        ("tool Glob", '"Glob"'),
        ("a.txt", "file_marker"),
        ("my_words", "my_words"),
        ("its_words", "its_words"),
    ],
)
async def test_a_drop_takes_out_only_its_item_and_a_restore_undoes_it(
    loaded, client, label, marker
):
    await client.send("my_words @a.txt", "its_words")
    before = (await client.preview("next")).body
    await client.send(f"/drop {label}")
    after = (await client.preview("next")).body
    kept = {"agents_marker", "two_marker", "file_marker", "my_words", "its_words"} - {marker}
    assert marker.encode() not in after and all(each.encode() in after for each in kept)
    await client.send(f"/restore {label}")
    assert (await client.preview("next")).body == before


async def test_dropped_instructions_do_not_come_back_by_themselves(loaded, root, model, write):
    async with running(root, model) as client:
        await client.send("one")
        write("AGENTS.md", "agents_marker, changed\n")
        await client.send("two")
        await client.send("/drop AGENTS.md")
        sent = len(model.requests)
        write("AGENTS.md", "agents_marker, changed again\n")
        client.front.choices = [lambda question: question.options[0].key, "conversation"]
        for line in ("/rewind", "three", "/compact", "four", "/fork", "five"):
            await client.send(line)
    async with running(root, model, resume="") as client:
        await client.send("six", call("Agent", task_name="a", message="go"), "ok", "ok")
        assert (await items(client))["AGENTS.md"].state == "dropped"
    assert not any(b"agents_marker" in request.body for request in model.requests[sent:])


async def test_a_folder_s_instructions_stay_dropped_when_they_change(client, write):
    write("sub/AGENTS.md", "folder_marker\n")
    write("sub/a.txt", "a\n")
    await client.send("see @sub/a.txt")
    await client.send("/drop sub/AGENTS.md")
    write("sub/AGENTS.md", "folder_marker, changed\n")
    await client.send("read", call("Read", file_path="sub/a.txt", offset=1))
    assert "folder_marker" not in client.sent
    await client.send("/restore sub/AGENTS.md")
    assert b"folder_marker" in (await client.preview("next")).body


async def test_dropped_messages_are_closed_in_the_history_until_they_are_restored(client):
    await client.send("my_words", "its_words")
    await client.send("/drop _words")
    await client.send("list", call("Read", file_path="history://saved"))
    await client.send(
        "look",
        call("Read", file_path="history://root"),
        call("Grep", pattern="_wor.s", path="history://saved"),
    )
    assert "_words" not in client.sent
    await client.send("/restore _words")
    await client.send("look", call("Read", file_path="history://root"))
    assert "my_words" in client.results[-1].text


@pytest.mark.parametrize("dialect", ["chat", "anthropic", "responses"])
async def test_the_request_is_valid_as_one_item_after_another_is_dropped(loaded, client, dialect):
    await client.send("see @a.txt", call("Glob", pattern="*"), call("Read", file_path="a.txt"))
    await client.send("more", call("Glob", pattern="*.md"))
    conversation = client.live.open
    model = conversation.model
    model = replace(model, endpoint=replace(model.endpoint, dialect=dialect))
    for item in (await client.session.request(ListWorkingSet())).items[::-1]:
        await client.session.request(MarkItems("drop", (item,)))
        request = (await request_for(conversation, conversation.context)).request
        assert_well_ordered(dialect, build_body(model, request))
    assert not (request.system or request.tools)


async def test_an_item_can_be_dropped_during_a_turn(loaded, client):
    client.server.enqueue(call("Bash", command="touch b"), Reply("done"))
    answered = asyncio.Event()

    async def approve(approval):
        await client.submit("/drop a.txt")
        answered.set()
        return await type(client.front).approve(client.front, approval)

    client.front.approve = approve
    await client.send("see @a.txt")
    assert answered.is_set() and "file_marker" not in client.sent


async def test_a_stale_range_is_refreshed_and_keeps_its_pin(loaded, client, write, root):
    await client.send("see @file:a.txt#L1-2")
    await client.send("/pin a.txt")
    write("a.txt", "new_marker\nsecond\nthird\n")
    stale = (await items(client))["a.txt#L1-2"]
    assert stale.condition == "pinned, stale"
    assert await client.session.request(ListSeenLines()) == {str(root / "a.txt"): ((2, 2),)}
    await client.session.request(RefreshItem(stale))
    assert (await items(client))["a.txt#L1-2"].condition == "pinned"
    await client.send("go on")
    assert client.sent.count("new_marker") == 1
    assert "file_marker" not in client.sent and "third" not in client.sent


def test_the_stored_sample_of_marks_and_views_opens():
    path = Path(__file__).parents[1] / "formats/2/workspace/sessions/20270102-150000-3a2c/log.jsonl"
    log = parse_log(path.read_bytes(), path)
    context = context_of(log.branch())
    assert context.pinned == {3} and not context.dropped and not log.damaged
    assert context.files["/home/ada/project/a.txt"].lines == ((2, 3),)


async def test_a_label_that_no_item_has_is_an_error(client):
    await client.send("/pin nothing-like-it")
    assert "No item in the context" in client.told

import asyncio
import threading

import pytest

from mevedel_tui.resolver import errors
from mevedel_tui.resolver.operations import Glob, Grep, Read
from mevedel_tui.resolver.session_markdown import project
from mevedel_tui.storage.sessions import Sessions
from mevedel_tui.values.draft import Draft
from mevedel_tui.values.entries import (
    AgentState,
    Notice,
    Prompt,
    Reminder,
    Reply,
    Segment,
    ToolResult,
)
from mevedel_tui.values.messages import AssistantMessage, ToolCall


def prompt(words):
    return Prompt(Draft(words), words)


def saved(places, *entries):
    log = Sessions(places).create()
    for entry in entries:
        log.add("root", entry)
    log.save()
    log.close()
    return log


def test_the_projection_leaves_out_what_is_not_conversation():
    message = AssistantMessage("Looking.", "HIDDEN", (ToolCall("1", "Read", "{}"),))
    entries = [Segment("HIDDEN"), prompt("Why?"), Reminder("note", "x", "HIDDEN"), Notice("HIDDEN")]
    entries += [Reply(message), ToolResult("1", "Read", "a.md", "```\ncode\n```")]
    assert project(entries) == (
        "## User\n\nWhy?\n\n## Assistant\n\nLooking.\n\n### Call of Read\n\n```\n{}\n```\n\n"
        "### Result of Read\n\n````\n```\ncode\n```\n````\n"
    )


@pytest.mark.parametrize("name", ["root", "root/helper"])
async def test_read_and_grep_agree_on_unsaved_turns(log, text, name):
    log.add(name, AgentState("worker", "active"))
    log.add(name, prompt("a\rb\r\nc\u2028d\0e"))
    log.add(name, prompt("use tabs"))
    address, line, words = (await text(Grep("tabs", f"history://{name}"))).rsplit(":", 2)
    assert await text(Read(address, int(line))) == f"{line}\t{words}"
    assert not log.folder.exists()


async def test_a_compaction_starts_a_segment(log, text):
    for entry in (Segment("s"), prompt("early"), Segment("s", "digest"), prompt("late")):
        log.add("root", entry)
    log.save()
    base = f"history://saved/{log.id}"
    listed = f"{base}/segment-1.md\n{base}/segment-2.md"
    assert await text(Glob("**/*.md", "history://saved")) == await text(Read(base)) == listed
    assert await text(Grep("early", "history://saved")) == f"{base}/segment-1.md:3:early"
    assert await text(Read("history://root")) == await text(Read(f"{base}/segment-2.md"))
    assert await text(Read("history://saved")) == f"{base}/\tearly"
    with pytest.raises(errors.MissingSelectionError):
        await text(Read(f"{base}/segment-3.md"))


async def test_a_search_sees_each_change_to_a_saved_session(places, log, text):
    for count in (1, 2):
        log.add("root", prompt("word"))
        log.save()
        assert (await text(Grep("word", "history://saved", output_mode="count")))[-1] == str(count)
    log.close()
    Sessions(places).delete(log.id)
    assert (await text(Grep("word", "history://saved"))).startswith("No matches")


async def test_a_damaged_session_is_named_and_the_rest_are_searched(places, text):
    good, bad = (saved(places, prompt("word")) for _ in range(2))
    Sessions(places).path(bad.id).write_text("not a log\n")
    found = await text(Grep("word", "history://saved"))
    assert f"{good.id}/segment-1.md:3:word" in found
    assert f"Partial result: history://saved/{bad.id} is damaged" in found
    assert str(places.state) not in found


async def test_searching_saved_sessions_leaves_the_loop_free_and_can_be_cancelled(
    places, resolver, monkeypatch
):
    for _ in range(5):
        saved(places, prompt("word"))
    began, cancelled, reads, read = threading.Event(), threading.Event(), [], Sessions.read

    def held_up(self, session):
        reads.append(session)
        began.set()
        cancelled.wait()
        return read(self, session)

    monkeypatch.setattr(Sessions, "read", held_up)
    search = asyncio.create_task(resolver.fetch(Grep("word", "history://saved")))
    await asyncio.to_thread(began.wait)
    search.cancel()
    await asyncio.wait([search])
    cancelled.set()
    await asyncio.get_running_loop().shutdown_default_executor()
    assert len(reads) == 1

"""Things that happen at once, or in quick succession."""

import asyncio
import itertools
import threading

import pytest

from mevedel_tui.values.draft import Draft
from mevedel_tui.values.entries import Prompt, ToolResult
from mevedel_tui.values.events import TextDelta
from mevedel_tui.values.submission import Submission
from testkit.scripted_server import Reply, ToolCall
from testkit.scripting import patch, until
from tests.support.client import running
from tests.support.patching import tree, update
from tests.support.sdk_types import assert_well_ordered

SLOW = Reply("word " * 2000, rate=100)


def prompts(log):
    return [entry.draft.text for entry in log.branch() if isinstance(entry, Prompt)]


async def streaming(client):
    client.server.enqueue(SLOW)
    await client.submit("go")
    await until(lambda: any(isinstance(event, TextDelta) for event in client.events))


@pytest.mark.parametrize("command", ["/fork", "/resume {first}"])
async def test_a_message_right_behind_a_command_goes_to_the_session_it_opens(
    client, command, monkeypatch
):
    await client.send("one")
    first = client.state.log.id
    await client.send("/fork")
    left = client.state.log.id
    typed, open_now = threading.Event(), client.workspace.sessions.open
    monkeypatch.setattr(client.workspace.sessions, "open", lambda n: typed.wait() and open_now(n))
    opening = asyncio.create_task(client.submit(command.format(first=first)))
    await asyncio.sleep(0)
    await client.send("two")
    typed.set()
    await opening
    await client.turn_over()
    assert client.state.log.id != left and prompts(client.state.log) == ["one", "two"]
    assert prompts(client.workspace.sessions.read(left)) == ["one"]


async def test_a_message_right_behind_an_interrupt_is_sent(client):
    await streaming(client)
    await client.interface.interrupt()
    client.live.runner.send(Submission(Draft("instead")))
    await client.turn_over()
    assert client.last_message == "instead"


async def test_a_held_message_returns_to_the_composer_when_the_session_changes(client):
    await streaming(client)
    await client.submit("later", queued=True)
    await client.live.runner.stop()
    await client.send("/new")
    assert client.composer.draft.text == "later"


@pytest.mark.in_process
async def test_an_interrupt_at_any_wait_leaves_files_and_log_in_step(root, model, write):
    """Each round interrupts after one more piece of work has gone to a thread."""
    calls = [ToolCall("Read", {"file_path": "b"}), *patch(update("a", "1", "2")).tool_calls]
    write("b", "other\n")
    loop = asyncio.get_running_loop()
    run_in_executor = loop.run_in_executor
    for fuse in itertools.count(1):
        write("a", "1\n")
        async with running(root, model, mode="edits") as client:
            await client.state.ready()
            countdown = itertools.count(fuse - 1, -1)

            def counting(*arguments, countdown=countdown, client=client):
                if client.live.runner.running and not next(countdown):
                    loop.call_soon(client.live.interrupt)
                return run_in_executor(*arguments)

            asked = len(model.requests)
            loop.run_in_executor = counting
            await client.send("go @file:a", Reply(tool_calls=calls, when=is_request(model, asked)))
            del loop.run_in_executor
            log = client.state.log
            patched = any(entry.changes for entry in log.entries if isinstance(entry, ToolResult))
            assert tree(root) == {"a": b"2\n" if patched else b"1\n", "b": b"other\n"}
            assert prompts(log) or client.live.open.inbox.waiting
            await client.send("next")
            assert_well_ordered("chat", client.body)
            assert "hit a bug" not in client.told
            if "Interrupted" not in client.told:
                break
    assert fuse > 10


def is_request(model, number):
    return lambda request: len(model.requests) == number + 1 and b'"next' not in request.body

import pytest

from mevedel_tui.values.entries import Prompt
from testkit.scripted_server import Reply
from testkit.scripting import call
from tests.support.client import running
from tests.support.sdk_types import assert_valid
from tests.support.summaries import OVERFLOW, is_summary


async def test_compaction_keeps_the_past_searchable_and_attaches_files_again(client, write):
    write("a.py", "file_marker\n")
    await client.send("early_words @file:a.py")
    await client.send("/compact the parser", "summary_marker")
    assert "the parser" in client.last_message
    await client.send("see @file:a.py")
    assert client.sent.count("file_marker") == 1 and "summary_marker" in client.sent
    assert "file_marker" in client.last_message
    await client.send("go", call("Grep", pattern="early_words", path="history://saved"))
    assert "history://saved/" in client.last_message
    await client.send("go", call("Grep", pattern="summary_marker", path="memory://journal/"))
    assert "memory://journal/" in client.last_message


async def test_an_overflow_compacts_and_expands_the_prompt_afresh(client, write):
    write("a.py", "file_marker\n")
    await client.send("see @file:a.py")
    await client.send("again @file:a.py", OVERFLOW, "summary_marker", "done")
    assert "unchanged" not in client.last_message and "file_marker" in client.last_message
    prompts = [e.draft.text for e in client.state.log.branch() if isinstance(e, Prompt)]
    assert prompts == ["see @file:a.py", "again @file:a.py"]
    assert_valid("chat", client.body)


async def test_a_history_too_large_to_send_is_summarised_in_parts(client):
    await client.send("opening_words " + "filler " * 5000 + "closing_words, and more")
    too_large = Reply(
        "Prompt too long", status=400, when=lambda request: len(request.body) > 12_000
    )
    await client.send("next", *[too_large] * 3)
    parts = [request.body for request in client.server.requests if is_summary(request)][2:]
    assert b"opening_words" in parts[0] and b"and more" in b"".join(parts[1:])
    assert "filler" not in client.sent and client.last_message.endswith("next")


async def test_compaction_comes_by_itself_near_the_window(root, model, monkeypatch):
    monkeypatch.setenv("MEVEDEL_CONTEXT", "10000")
    async with running(root, model) as client:
        for turn in range(8):
            await client.send(f"turn_{turn} " + "filler " * 1000)
    assert any(map(is_summary, model.requests))
    assert max(len(request.body) for request in model.requests) < 10_000 * 4


async def test_a_failed_summary_changes_nothing(client):
    await client.send("early_words")
    await client.send("/compact", Reply("no", status=400))
    await client.send("next")
    assert "early_words" in client.sent


async def test_a_first_message_that_overflows_fails_without_looping(client):
    await client.send("huge", OVERFLOW)
    assert len(client.server.requests) == 1 and client.told


async def test_a_dropped_attachment_leaves_the_request_and_is_attached_again(client, write):
    write("a.py", "file_marker\n")
    await client.send("see @file:a.py")
    await client.send("/drop a.py")
    await client.send("next")
    assert "file_marker" not in client.sent
    await client.send("see @file:a.py")
    assert "file_marker" in client.last_message


@pytest.mark.parametrize("name", ["old.py", "new.py"])
async def test_what_was_dropped_stays_out_of_a_retry(client, write, name):
    write("old.py", "in_old.py\n")
    write("new.py", "in_new.py\n")
    await client.send("see @file:old.py")
    await client.send("see @file:new.py", Reply("no", status=400))
    await client.send(f"/drop {name}")
    await client.send("/retry")
    assert f"in_{name}" not in client.sent and client.sent.count("\tin_") == 1


async def test_a_turn_that_failed_just_after_a_compaction_can_be_retried(client):
    await client.send("go", call("Glob", pattern="*"), OVERFLOW, "summary", Reply("no", status=400))
    await client.send("/retry")
    assert len(client.server.requests) == 5

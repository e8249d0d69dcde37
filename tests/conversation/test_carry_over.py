"""A compaction keeps the user's words, the pins and the latest steps, and takes nothing unread."""

import json
import random
import re
import shutil
from pathlib import Path

import pytest

from mevedel_tui.storage.sessions import Sessions
from mevedel_tui.values.entries import Dropped, Pinned, Prompt
from testkit.scripted_server import Reply, ToolCall
from testkit.scripting import call
from tests.support.client import running, text_of
from tests.support.sdk_types import assert_well_ordered
from tests.support.summaries import OVERFLOW, is_summary

LINE = "def f(x): return x + 1 # some words\n"


def reads(*names, **more):
    calls = [ToolCall("Read", {"file_path": name, "offset": 1}) for name in names]
    return Reply(tool_calls=calls, chunk_size=10_000, **more)


def is_work(request):
    return not is_summary(request)


@pytest.fixture
def window(monkeypatch):
    return lambda tokens: monkeypatch.setenv("MEVEDEL_CONTEXT", str(tokens))


@pytest.fixture
async def worked(client, write):
    """A session with an old, long step and a short latest one."""
    write("old.py", "in_old\n" + LINE * 200)
    write("new.py", "in_new\n")
    await client.send("never touch docs/", reads("old.py"), "first_answer")
    await client.send("go on", reads("new.py"), "last_answer")
    return client


async def test_messages_come_before_the_summary_and_the_latest_steps_after_it(worked):
    await worked.send("/compact", "summary_marker")
    await worked.send("next")
    places = map(worked.sent.index, ["never touch", "summary_marker", "in_new", "last_answer"])
    assert (places := list(places)) == sorted(places) and "in_old" not in worked.sent


async def test_the_summary_request_repeats_the_start_of_the_last_one(worked):
    before = worked.body
    await worked.send("/compact")
    *prefix, _, _ = worked.body["messages"]  # a reply is put between a result and the question
    assert prefix == before["messages"][: len(prefix)] and worked.body["tools"] == before["tools"]
    assert "in_old" in worked.sent and "in_new" not in worked.sent


async def test_a_model_that_calls_a_tool_instead_is_asked_again_without_tools(worked):
    await worked.send("/compact", call("Glob", pattern="*"), "summary_marker")
    assert "tools" not in worked.body
    await worked.send("next")
    assert "summary_marker" in worked.sent


async def test_a_pinned_result_outlasts_every_compaction(worked):
    worked.live.open.record(Pinned((worked.results[0].id,)))
    for _ in range(3):
        await worked.send("/compact")
        await worked.send("next")
        assert worked.sent.count("in_old") == 1
        assert_well_ordered("chat", worked.body)


async def test_the_user_edits_the_summary_and_it_lasts(worked, root, model):
    await worked.send("/compact", "wrong_claim")
    await worked.send("/summary")
    assert worked.composer.draft.text == "/summary wrong_claim"
    await worked.send("/summary right_claim\non two lines")
    assert "now has your summary" in worked.told
    await worked.send("go", call("Read", file_path="history://root"))
    assert worked.sent.count("right_claim\n") == 2 and "wrong_claim" not in worked.sent


async def test_there_is_no_summary_to_edit_before_a_compaction(worked):
    await worked.send("/summary mine")
    assert "no summary yet" in worked.told


async def test_dropping_a_latest_step_costs_no_summary(worked):
    await worked.send("/compact", "summary_marker")
    await worked.send("/drop new.py")
    await worked.send("next")
    await worked.send("/compact")
    assert "summary_marker" in worked.sent and "in_new" not in worked.sent


async def test_a_summary_of_a_message_that_is_dropped_later_waits_for_an_edit(worked):
    await worked.send("/compact", "They said: never touch docs/")
    first = next(entry for entry in worked.state.log.entries if isinstance(entry, Prompt))
    worked.live.open.record(Dropped((first.id,)))
    await worked.send("next")
    assert "never touch" not in worked.sent
    await worked.send("/summary cleaned_up")
    await worked.send("next")
    assert "cleaned_up" in worked.sent


async def test_the_results_of_one_step_share_the_room(root, model, write, window):
    window(32_000)
    names = [write(f"f{n}.py", f"start_{n}\n" + LINE * 900).name for n in range(8)]
    async with running(root, model) as client:
        await client.send("review", reads(*names))
        assert all(f"start_{n}" in client.sent for n in range(8))
        views = client.live.open.context.files.values()
        assert sum(not view.covers(500, 500) for view in views) >= 7
        assert "artifact://" in client.last_message and not any(map(is_summary, model.requests))


async def test_small_results_leave_their_room_to_a_large_one(root, model, write, window):
    window(32_000)
    write("small.py", "x\n")
    write("large.py", LINE * 300)
    async with running(root, model) as client:
        await client.send("review", reads("large.py", *["small.py"] * 9))
        assert "left out" not in client.sent


@pytest.mark.parametrize(
    ("event", "status"), [("after_tool", 2), ("stop", 2), ("prompt_submit", 0)]
)
async def test_a_hook_that_prints_too_much_is_cut(root, model, places, window, event, status):
    window(32_000)
    places.config.mkdir(parents=True, exist_ok=True)
    command = f"seq -f 'problem %g in the file' 30000; exit {status}"
    (places.config / "config.toml").write_text(
        f'[[hooks]]\nevent = "{event}"\ncommand = "{command}"'
    )
    async with running(root, model) as client:
        await client.send("the_task", call("Glob", pattern="*"))
        assert "problem 1 in" in client.sent and "the_task" in client.sent
        assert "Read or Grep artifact://" in client.sent
        assert not any(map(is_summary, model.requests))


async def test_a_result_that_the_server_never_takes_does_not_block_the_session(client, write):
    write("a.py", "huge_marker\n" + LINE * 500)
    refusal = Reply(OVERFLOW.text, status=400, when=lambda request: b"huge_marker" in request.body)
    await client.send("go", reads("a.py"), *[refusal] * 9)
    assert "huge_marker" not in client.sent and "no room" in client.told


async def test_a_runaway_reply_is_summarised_in_one_request(root, model, window):
    window(8_000)
    async with running(root, model) as client:
        await client.send("go", Reply("word " * 100_000, chunk_size=100_000))
        await client.send("next")
    assert len(model.requests) == 3


@pytest.mark.parametrize("seed", range(5))
async def test_whatever_fills_the_window_nothing_that_must_stay_is_lost(
    root, model, write, window, seed
):
    rng, files = random.Random(seed), iter(range(1000))
    window(size := rng.choice([12_000, 24_000]))
    said, pinned, dropped = [], set(), set()

    def step():
        numbers = [next(files) for _ in range(rng.choice([1, 1, 2, 6]))]
        for n in numbers:
            write(f"f{n}.py", f"mark_{n}_\n" + LINE * rng.choice([1, 40, 150, 900]))
        return reads(*(f"f{n}.py" for n in numbers), when=is_work)

    def check(request):
        body, text = request.json, request.body.decode()
        assert_well_ordered("chat", body)
        assert len(text) < size * 4 and not any(mark in text for mark in dropped)
        return "\n".join(map(text_of, body["messages"]))

    for resume in (None, ""):
        async with running(root, model, resume=resume) as client:
            for _ in range(5):
                said.append(f"rule_{len(said)}_")
                start, results = len(model.requests), len(client.results)
                await client.send(said[-1], *(step() for _ in range(rng.randrange(4))))
                sent = {text: is_work(r) for r in model.requests[start:] if (text := check(r))}
                work = [text for text, counts in sent.items() if counts]
                assert all(text.count(each) == 1 for text in work for each in (*said, *pinned))
                for result in client.results[results:]:
                    assert any(result.text in text for text in work)
                    mark = re.search(r"mark_\d+_", result.text)[0]
                    held = any(each.id == result.id for each in client.live.open.context.entries)
                    if held and len(result.text) < 2_000 and rng.random() < 0.5:
                        kind, marks = rng.choice([(Pinned, pinned), (Dropped, dropped)])
                        client.live.open.record(kind((result.id,)))
                        marks.add(mark)
                if rng.random() < 0.2:
                    await client.send("/compact")
                    check(model.requests[-1])
            seen = await client.preview("last")
            if not seen.caveats:
                await client.send("last")
                assert json.loads(seen.body) == client.body
    assert any(map(is_summary, model.requests))


async def test_the_sample_of_a_compacted_session_opens(root, places, model):
    sample = Path(__file__).parents[1] / "formats/2/workspace/sessions/20270102-140000-c0a7"
    shutil.copytree(sample, Sessions(places).path(sample.name).parent)
    async with running(root, model, resume=sample.name) as client:
        await client.send("next")
        found = re.findall(r"\w+_(?:message|answer|summary)", client.sent)
        assert found == ["kept_message", "edited_summary", "latest_answer"]

"""Old steps fold to a line each, when that pays, and what the model needs stays."""

import re
import time
from itertools import pairwise

import pytest

from mevedel_tui.conversation import folding
from mevedel_tui.conversation.wording import FOLDED_STEPS
from mevedel_tui.session.preview import WeighMentions
from mevedel_tui.values.draft import Draft
from mevedel_tui.values.entries import Folded
from mevedel_tui.values.submission import Submission
from testkit.scripted_server import Reply, ToolCall
from testkit.scripting import call, patch
from tests.support.client import running
from tests.support.command_line import mevedel
from tests.support.sdk_types import assert_valid, assert_well_ordered


def filled(name, lines=300):
    return "".join(f"{name} line {number} of this long file\n" for number in range(lines))


@pytest.fixture(autouse=True)
def files(root, monkeypatch):
    monkeypatch.setenv("MEVEDEL_CONTEXT", "1000000")
    for number in range(40):
        (root / f"f{number}.txt").write_text(filled(f"mark{number}"))


def reads(numbers):
    return [call("Read", file_path=f"f{number}.txt") for number in numbers]


def small_steps(count):
    return [call("Glob", pattern=f"none{number}*") for number in range(count)]


def folds(client):
    return [entry for entry in client.state.log.entries if isinstance(entry, Folded)]


def holds(client, number):
    return f"mark{number} line 7 " in client.sent


def an_hour_passes(monkeypatch):
    later = time.time() + 4_000
    monkeypatch.setattr(time, "time", lambda: later)


@pytest.mark.parametrize("in_a_thread", [False, True])
async def test_old_steps_fold_in_batches_and_the_last_ten_stay(
    root, model, monkeypatch, in_a_thread
):
    monkeypatch.setattr(folding, "_MANY_ENTRIES", 0 if in_a_thread else 1_000)
    async with running(root, model) as client:
        await client.send("Keep these words. @file:f39.txt", *reads(range(38)), "Done.")
        assert 1 <= len(folds(client)) <= 3
        assert not holds(client, 0)
        assert "Keep these words." in client.sent and holds(client, 39)
    for step, request in enumerate(model.requests):
        assert_well_ordered("chat", request.json)
        assert all(f"mark{n} line 7 ".encode() in request.body for n in range(step)[-10:])


async def test_between_folds_each_request_extends_the_last(root, model):
    async with running(root, model) as client:
        await client.send("Read.", *reads(range(38)), "Done.")
        sent = [request.json["messages"] for request in model.requests]
        breaks = sum(new[: len(old)] != old for old, new in pairwise(sent))
        assert breaks == len(folds(client))


@pytest.mark.parametrize("dialect", ["chat", "responses", "anthropic"])
async def test_a_folded_request_is_valid_in_each_dialect(root, model, monkeypatch, dialect):
    monkeypatch.setenv("MEVEDEL_API", dialect)
    partly = Reply("Both.", [*reads([39])[0].tool_calls, ToolCall("Skill", {"name": "none"})])
    async with running(root, model) as client:
        await client.send("Read.", *reads(range(2)), "Done.")
        await client.send("Read.", partly, *reads(range(2, 30)), "Done.")
    assert b"[folded: Read f39.txt" in model.requests[-1].body
    assert_valid(dialect, model.requests[-1].json)
    assert_well_ordered(dialect, model.requests[-1].json)


async def test_a_request_refused_as_too_long_is_folded_and_sent_again(root, model):
    refusal = Reply("The prompt is too long.", status=400)
    async with running(root, model) as client:
        await client.send("Read.", *reads(range(12)), refusal, "Done.")
        assert not holds(client, 1) and holds(client, 2)
        assert not client.live.open.context.segment.summary


async def test_a_short_session_is_never_folded(root, model, monkeypatch):
    async with running(root, model) as client:
        await client.send("Read.", *reads(range(2)), *small_steps(30), "Done.")
        an_hour_passes(monkeypatch)
        await client.send("More.", "Yes.")
        assert not folds(client)


async def test_folding_can_be_turned_off(root, model, configure):
    configure("[context]\nfold = false\n")
    async with running(root, model) as client:
        await client.send("Read.", *reads(range(30)), "Done.")
        assert holds(client, 0)


async def test_a_long_argument_leaves_no_call_to_imitate_and_its_address_gives_it_back(root, model):
    added = patch("*** Add File: new.txt", *(f"+{line}" for line in filled("made").splitlines()))
    async with running(root, model, mode="edits") as client:
        await client.send("Work.", added, *reads(range(30)), "Done.")
        calls = str([message.get("tool_calls") for message in client.body["messages"]])
        assert "new.txt" not in calls and "folded" not in calls
        line = re.search(r"\[folded: ApplyPatch new.txt; .*(history://call/\d+)\]", client.sent)
        await client.send("Again.", call("Read", file_path=line[1]), "Done.")
        assert "made line 7 " in client.results[-1].text
        await client.send("Copy.", patch("*** Add File: copy.txt", f"+{line[0]}"), "Done.")
        assert client.results[-1].failed and not (root / "copy.txt").exists()


async def test_an_address_that_names_no_call_is_a_clear_error(root, model):
    async with running(root, model) as client:
        wrong = ["1", "999", "x", "²", "9" * 5_000]
        await client.send("Go.", *(call("Read", file_path=f"history://call/{n}") for n in wrong))
        assert all(result.failed for result in client.results) and "bug" not in client.told


async def test_a_file_that_is_still_being_edited_stays_until_the_editing_ends(root, model):
    def edit(n):
        return patch("*** Update File: f0.txt", "@@", f"-mark0 line {n} of this long file", "+x")

    both = Reply(tool_calls=[ToolCall("Read", {"file_path": f"f{n}.txt"}) for n in (0, 39)])
    steps = [step for n in range(6) for step in (*reads(range(1 + 5 * n, 6 + 5 * n)), edit(20 + n))]
    async with running(root, model, mode="edits") as client:
        await client.send("Work.", both, *steps, "Done.")
        assert holds(client, 0) and not holds(client, 39) and not holds(client, 1)
        await client.send("Other work.", *reads(range(1, 39)), "Done.")
        assert not holds(client, 0)


async def test_a_folded_file_is_sent_again_and_one_called_unchanged_is_not_folded(root, model):
    async with running(root, model) as client:
        await client.send("Read.", *reads([0, 1]), "Done.")
        await client.send("See @file:f1.txt", *reads(range(2, 32)), "Done.")
        assert holds(client, 1) and not holds(client, 0)
        await client.send("See @file:f0.txt", "Yes.")
        assert "mark0 line 7 " in client.last_message


async def test_an_expired_cache_is_the_free_moment_and_the_preview_shows_it(
    root, model, monkeypatch
):
    async with running(root, model) as client:
        await client.send("Read.", *reads(range(13)), "Done.")
        an_hour_passes(monkeypatch)
        preview = await client.preview("More.")
        assert not folds(client) and "fold" in " ".join(preview.caveats)
        await client.send("More.", "Yes.")
        assert not holds(client, 2) and holds(client, 3)
        assert preview.body == model.requests[-1].body


async def test_the_preview_holds_though_the_cache_expires_before_the_send(root, model, monkeypatch):
    async with running(root, model) as client:
        await client.send("Read.", *reads(range(13)), "Done.")
        preview = await client.preview("More.")
        an_hour_passes(monkeypatch)
        await client.send("More.", "Yes.")
        assert preview.body == model.requests[-1].body


async def test_a_short_window_is_folded_before_it_is_summarised(root, model, monkeypatch):
    monkeypatch.setenv("MEVEDEL_CONTEXT", "75000")
    async with running(root, model) as client:
        await client.send("Read.", *reads(range(38)), "Done.")
        assert folds(client) and all("tools" in request.json for request in model.requests)


async def test_what_is_pinned_or_restored_is_not_folded(root, model):
    async with running(root, model) as client:
        await client.send("Read.", *reads(range(3)), "Done.")
        await client.send("/pin f0.txt")
        await client.send("Read.", *reads(range(3, 9)), *reads(range(20, 40)), "Done.")
        assert holds(client, 0) and not holds(client, 1)
        await client.send("/restore f1.txt")
        await client.send("Read.", *reads(range(9, 20)), *small_steps(12), "Done.")
        assert holds(client, 1) and not holds(client, 2)
        assert_well_ordered("chat", client.body)
        await client.send("/restore folded")
        await client.send("More.", "Yes.")
        assert all(holds(client, number) for number in range(40))


async def test_a_resumed_session_sends_the_same_folded_steps(root, model):
    async with running(root, model) as client:
        await client.send("Read.", *reads(range(30)), "Done.")
        before = client.body["messages"]
        assert folds(client)
    async with running(root, model, resume="") as client:
        await client.send("More.", "Yes.")
        assert client.body["messages"][: len(before)] == before


async def test_an_agents_steps_fold_too(root, model):
    def from_agent(request):
        return b"You are the agent" in request.body

    work = [Reply(r.text, r.tool_calls, when=from_agent) for r in [*reads(range(30)), Reply("Ok")]]
    model.enqueue(*work)
    async with running(root, model) as client:
        spawn = call("Agent", task_name="scout", message="Read.")
        await client.send("Go.", spawn, call("WaitAgent"), "Done.")
        assert {fold.conversation for fold in folds(client)} == {"root/scout"}


async def test_one_fold_can_be_undone_alone(root, model, monkeypatch):
    async with running(root, model) as client:
        await client.send("Read.", *reads(range(38)), "Done.")
        an_hour_passes(monkeypatch)
        await client.send("Go on.", *small_steps(11), "Done.")
        an_hour_passes(monkeypatch)
        await client.send("More.", "Yes.")
        await client.send(f"/restore fold {folds(client)[0].id}")
        await client.send("More.", "Yes.")
        assert holds(client, 0) and not holds(client, 37)
        assert client.sent.count(FOLDED_STEPS) == 1


@pytest.mark.parametrize("folded_first", [False, True])
async def test_a_pinned_reply_keeps_its_step_through_a_fold_and_a_compaction(
    root, model, folded_first
):
    plan = Reply("The plan is this.", reads([0])[0].tool_calls)
    async with running(root, model) as client:
        await client.send("Read.", plan, *reads(range(1, 30 if folded_first else 2)), "Done.")
        assert holds(client, 0) != folded_first
        await client.send("/pin The plan")
        await client.send("Read.", *reads(range(2, 40)), "Done.")
        assert holds(client, 0) and not holds(client, 1)
        await client.send("/compact", "A summary.")
        await client.send("More.", "Yes.")
        assert holds(client, 0) and "The plan is this." in client.sent
        assert_well_ordered("chat", client.body)


async def test_the_tray_counts_a_pending_fold(root, model, monkeypatch):
    async with running(root, model) as client:
        await client.send("Read.", *reads(range(13)), "Done.")
        an_hour_passes(monkeypatch)
        tray = await client.session.request(WeighMentions(Submission(Draft("More."))))
        assert (
            tray.tokens == (await client.preview("More.")).tokens < client.live.open.context.tokens
        )


def test_a_run_with_no_screen_tells_of_a_fold(root, model):
    refusal = Reply("The prompt is too long.", status=400)
    model.enqueue(*reads(range(12)), refusal, Reply("Done."))
    status, _, told = mevedel("-p", "Read.", cwd=root)
    assert status == 0 and re.search(r"Folded \d+ old calls .* /restore fold \d+", told)

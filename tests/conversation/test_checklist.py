"""The checklist is what the log last said, and the model never loses sight of it."""

import json

import pytest

from mevedel_tui.values.entries import Dropped
from testkit.scripting import call
from tests.support.client import running
from tests.support.command_line import mevedel

RETOLD = "Your checklist, as you last set it"


def tasks(**statuses):
    return call("Tasks", tasks=[{"text": text, "status": s} for text, s in statuses.items()])


def in_view(client):
    return {task.text: task.status for task in client.status.tasks}


async def test_the_newest_list_is_in_view_and_costs_no_reminder(client):
    await client.send("go", tasks(fix="active"), tasks(fix="done", test="active"), "ok")
    assert in_view(client) == {"fix": "done", "test": "active"}
    assert client.last_message == "Checklist: 1 of 2 done." and RETOLD not in client.sent


async def test_it_is_told_again_once_after_a_compaction(client):
    await client.send("go", tasks(fix="done", test="active"), "ok")
    await client.send("/compact", "a summary")
    await client.send("on", "ok")
    await client.send("and on", "ok")
    assert client.sent.count("- [done] fix\n- [active] test") == 1
    assert in_view(client) == {"fix": "done", "test": "active"}


async def test_it_is_told_again_when_its_call_leaves_the_context(client):
    await client.send("go", tasks(fix="pending"), tasks(fix="active"), "ok")
    client.live.open.record(Dropped((client.results[-1].id,)))
    await client.send("on", "ok")
    assert "- [active] fix" in client.sent


async def test_undo_and_resume_bring_back_the_list_of_that_point(root, model):
    async with running(root, model) as client:
        await client.send("go", tasks(fix="active"), "ok")
        await client.send("more", tasks(other="active"), "ok")
        await client.send("/undo")
        assert in_view(client) == {"fix": "active"}
    async with running(root, model, resume="") as client:
        assert in_view(client) == {"fix": "active"}


async def test_a_finished_list_leaves_with_the_next_message(client):
    await client.send("go", tasks(fix="done"), "ok")
    assert in_view(client) == {"fix": "done"}
    await client.send("thanks", "ok")
    assert in_view(client) == {}


@pytest.mark.parametrize(
    "bad",
    [tasks(fix="maybe"), tasks(**{" ": "done"}), tasks(**{f"t{n}": "done" for n in range(51)})],
)
async def test_a_bad_list_is_refused_and_the_last_one_stays(client, bad):
    await client.send("go", tasks(fix="active"), bad, "ok")
    assert client.results[-1].failed and in_view(client) == {"fix": "active"}


def test_json_carries_the_list_as_data(root, model):
    model.enqueue(tasks(fix="active"))
    events = map(json.loads, mevedel("--json", "go", cwd=root)[1].splitlines())
    lists = [e["entry"]["tasks"] for e in events if e.get("entry", {}).get("type") == "checklist"]
    assert lists == [[{"text": "fix", "status": "active"}]]

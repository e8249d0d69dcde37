"""A turn that goes in circles is warned and then stopped, and one that gets on is left alone."""

import random

import pytest

from mevedel_tui.conversation.brakes import STOP_AT_REPEAT
from testkit.scripted_server import Reply
from testkit.scripting import call
from tests.support.client import running, text_of
from tests.support.command_line import mevedel

WARNING = "You have made the same"


def missing(name="missing.txt"):
    return call("Read", file_path=name)


def is_agent(request):
    return "/root/stuck" in request.json["messages"][0]["content"]


async def test_the_third_identical_call_is_warned_of_and_the_sixth_ends_the_turn(client):
    client.server.default = missing()
    await client.send("go")
    warned = [request.body.decode().count(WARNING) for request in client.server.requests]
    assert warned == [0, 0, 0, 1, 1, 1]
    assert "same Read call 6 times" in client.told
    await client.send("try again", missing(), "gave up")
    assert len(client.server.requests) == 8


@pytest.mark.parametrize("length", [2, 3, 5])
async def test_a_cycle_is_stopped_in_whatever_order_it_comes(client, length):
    names = random.Random(length).choices(range(length), k=60)
    await client.send("go", *(missing(f"{name}.txt") for name in (*range(length), *names)))
    assert len(client.server.requests) <= length * (STOP_AT_REPEAT + 1)
    assert WARNING in client.sent and "turn stops here" in client.told


async def test_a_check_that_follows_each_new_attempt_is_no_repeat(client):
    steps = (each for n in range(8) for each in (missing(f"{n}.txt"), missing()))
    await client.send("go", *steps, "done")
    assert len(client.server.requests) == 17 and WARNING not in client.sent


@pytest.mark.parametrize(
    ("command", "stopped"),
    [("echo x >> tally; wc -l < tally", False), ("echo failed in 0.$RANDOM s", True)],
)
async def test_a_result_that_changes_is_progress_unless_only_its_timing_does(
    root, model, command, stopped
):
    async with running(root, model, mode="full-auto") as client:
        await client.send("go", *[call("Bash", command=command)] * 8, "done")
        assert ("turn stops here" in client.told) == stopped


async def test_asking_after_a_running_job_is_no_loop(root, model):
    async with running(root, model, mode="full-auto") as client:
        start = call("Bash", command="sleep 60", background=True)
        await client.send("go", start, *[call("Job", id=1)] * 10, "done")
        assert len(model.requests) == 12 and WARNING not in client.sent


@pytest.mark.parametrize("tool", ["Job", "WaitAgent"])
async def test_waiting_for_nothing_is_a_loop(client, tool):
    client.server.default = call(tool)
    await client.send("go")
    assert len(client.server.requests) == STOP_AT_REPEAT


async def test_an_agent_in_a_loop_fails_and_its_parent_is_told_why(client):
    client.server.enqueue(*[Reply(tool_calls=missing().tool_calls, when=is_agent)] * 20)
    await client.send("go", call("Agent", task_name="stuck", message="x"), call("WaitAgent"), "ok")
    assert sum(map(is_agent, client.server.requests)) == STOP_AT_REPEAT
    assert "same Read call 6 times" in text_of(client.body["messages"][-1])


def test_max_steps_stops_the_turn_and_the_session_can_go_on(root, model):
    model.enqueue(missing("a"), missing("b"), Reply("done"))
    status, _, err = mevedel("-p", "--max-steps", "2", "go", cwd=root)
    assert (status, len(model.requests)) == (1, 2) and "--max-steps" in err
    assert mevedel("-p", "-c", "--max-steps", "1", "/retry", cwd=root)[:2] == (0, "done\n")


@pytest.mark.parametrize("steps", ["0", "-1", "many"])
def test_max_steps_takes_a_positive_number(root, steps):
    status, _, err = mevedel("-p", f"--max-steps={steps}", "go", cwd=root)
    assert status == 2 and "--max-steps" in err

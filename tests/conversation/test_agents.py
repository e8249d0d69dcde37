from dataclasses import replace

from mevedel_tui.values.entries import AgentState
from mevedel_tui.values.events import ToolStarted
from testkit.scripted_server import Reply
from testkit.scripting import call, patch, until
from tests.support.client import running
from tests.support.sdk_types import assert_valid

ENDLESS = Reply("word " * 5000, rate=20)


def is_child(request):
    return "You are the agent" in request.json["messages"][0]["content"]


def script(server, root=(), child=()):
    server.enqueue(*(replace(reply, when=lambda r: not is_child(r)) for reply in root))
    server.enqueue(*(replace(reply, when=is_child) for reply in child))


def start(name="scout", message="look around", **more):
    return call("Agent", task_name=name, message=message, **more)


def child_requests(server):
    return [request.body.decode() for request in server.requests if is_child(request)]


async def test_a_child_has_its_own_context_and_its_result_is_reported_once(client, write):
    write("a.py", "file_marker")
    root = [start(message="look at @file:a.py"), call("WaitAgent"), Reply("done")]
    script(client.server, root, [Reply('{"found": "result_marker"}')])
    await client.send("parent_words")
    (asked,) = child_requests(client.server)
    assert "parent_words" not in asked and "file_marker" not in asked and "WaitAgent" not in asked
    assert client.sent.count("result_marker") == 1
    await client.send("go", call("Read", file_path="agent://root/scout#/found"))
    assert "result_marker" in client.last_message
    await client.send("go", call("Read", file_path="history://root/scout"))
    assert "look at" in client.last_message


async def test_a_message_wakes_a_wait_and_is_expanded_there(client, write):
    write("a.py", "file_marker")
    script(client.server, [start(), call("WaitAgent"), Reply("done")], [ENDLESS])
    await client.submit("go")
    await until(
        lambda: any(isinstance(e, ToolStarted) and e.tool == "WaitAgent" for e in client.events)
    )
    await client.send("also @file:a.py")
    asked = [request for request in client.server.requests if not is_child(request)][-1]
    assert b"file_marker" in asked.body and client.live.agents.active == ["scout"]
    assert_valid("chat", asked.json)


async def test_three_are_active_at_most_and_an_active_one_is_not_ready(client):
    root = [
        *(start(f"a{number}") for number in range(4)),
        call("Read", file_path="agent://root/a0"),
        call("InterruptAgent", task_name="/root/a0"),
        start("a3"),
    ]
    script(client.server, root, [ENDLESS] * 4)
    await client.send("go")
    assert [result.failed for result in client.results] == [False] * 3 + [True] + [False] * 3
    assert "NOT READY" in client.results[4].text
    assert client.live.agents.active == ["a1", "a2", "a3"]


async def test_children_survive_resume_with_their_context(root, model):
    async with running(root, model) as client:
        script(model, [start(message="first_task")], [ENDLESS])
        await client.send("go")
        await until(lambda: child_requests(model))
    async with running(root, model, resume="") as client:
        more = call("FollowupAgent", task_name="scout", message="second_task")
        script(model, [more, call("WaitAgent")], [Reply("result_marker")])
        await client.send("go on")
        assert "first_task" in child_requests(model)[-1] and "result_marker" in client.sent


async def test_a_failed_child_is_a_notice_and_the_turn_goes_on(client):
    script(client.server, [start(), call("WaitAgent")], [Reply("child_fault", status=400)])
    await client.send("go")
    assert "/root/scout failed" in client.told and "child_fault" in client.sent


async def test_children_share_the_plan_boundary_and_the_working_files(root, model):
    child = [
        patch("*** Add File: a.txt", "+x"),
        patch("*** Add File: work://note.md", "+shared_note"),
    ]
    script(model, [start(), call("WaitAgent"), call("Read", file_path="work://note.md")], child)
    async with running(root, model, mode="full-auto", plan=True) as client:
        await client.send("go")
        assert "shared_note" in client.last_message and not (root / "a.txt").exists()


async def test_an_agents_end_names_the_files_that_this_turn_of_it_changed(root, model):
    again = call("FollowupAgent", task_name="scout", message="more")
    first = [patch("*** Add File: a.txt", "+x"), call("Bash", command="mkdir d; echo y > d/b.txt")]
    second = [patch("*** Add File: c.txt", "+z"), patch("*** Delete File: c.txt")]
    child = [*first, Reply("one"), *second, Reply("two")]
    script(model, [start(), call("WaitAgent"), again, call("WaitAgent")], child)
    async with running(root, model, mode="full-auto") as client:
        await client.send("go")
        states = [entry for entry in client.state.log.entries if isinstance(entry, AgentState)]
    ends = [(state.result, state.summary) for state in states if state.state == "done"]
    assert ends == [("one", "changed a.txt, d/b.txt"), ("two", "")]


async def test_a_child_asks_the_same_user_and_an_explorer_cannot_patch(client, root):
    child = [call("Read", file_path=".env"), patch("*** Add File: work://a.txt", "+x")]
    script(client.server, [start(role="explorer"), call("WaitAgent")], child)
    await client.send("go")
    assert [approval.conversation for approval in client.front.approvals] == ["root/scout"]
    assert next(result for result in client.results if result.tool == "ApplyPatch").failed


async def test_a_result_that_arrives_before_a_compaction_is_reported_after_it(client):
    script(client.server, [start()], [Reply("result_marker " * 20, rate=50)])
    await client.send("go")
    await until(lambda: not client.status.busy)
    await client.send("/compact")
    await client.send("next")
    assert "result_marker" in client.sent
    await client.send("/compact")
    await client.send("next")
    assert "result_marker" not in client.sent


async def test_the_result_of_a_rewound_follow_up_is_not_reported(client):
    script(client.server, [start(), call("WaitAgent")], [Reply("first_result")])
    await client.send("go")
    more = call("FollowupAgent", task_name="scout", message="more")
    script(client.server, [more, call("WaitAgent")], [Reply("second_result")])
    await client.send("again")
    client.front.choices = [lambda question: question.options[0].key, "conversation"]
    await client.send("/rewind")
    await client.send("next")
    assert "first_result" in client.sent and "second_result" not in client.sent


async def test_a_rewind_takes_back_what_agents_were_told_and_can_be_undone(client):
    def follow_up(message):
        return [call("FollowupAgent", task_name="scout", message=message), call("WaitAgent")]

    script(client.server, [start(message="first_task"), call("WaitAgent")], [Reply("one")])
    await client.send("go")
    later = [*follow_up("withdrawn_task"), start("late"), call("WaitAgent")]
    script(client.server, later, [Reply("two"), Reply("three")])
    await client.send("more")
    await until(lambda: not client.status.busy)
    await client.send("/undo")
    await client.send("/rewind undo both")
    assert "withdrawn_task" in str(client.state.log.branch("root/scout"))
    await client.send("/undo")
    reads = [call("Read", file_path=f"history://{name}") for name in ("root/scout", "")]
    script(client.server, [*follow_up("third_task"), *reads], [Reply("four")])
    await client.send("again")
    for seen in (child_requests(client.server)[-1], client.results[-2].text):
        assert "first_task" in seen and "withdrawn_task" not in seen
    assert "scout" in client.results[-1].text and "root/late" not in client.results[-1].text

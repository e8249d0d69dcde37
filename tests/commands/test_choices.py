"""What commands offer to choose from, and the arguments that they refuse."""

import pytest

from mevedel_tui.commands.directives import write_directive
from mevedel_tui.commands.table import COMMANDS, command_hints
from mevedel_tui.completion.commands import complete_command
from mevedel_tui.completion.source import TypedToken
from testkit.scripting import call, until


async def offered(client, typed):
    session, token = client.session, TypedToken(0, len(typed) + 1, "/", typed)
    menu = await complete_command(session.target.call, lambda: command_hints(session), token)
    return [each.label for each in menu.candidates]


async def test_the_menu_lists_every_command(client):
    assert set(await offered(client, "")) >= {f"/{name}" for name in COMMANDS}


async def test_the_nearest_command_comes_first(client):
    assert (await offered(client, "un"))[:2] == ["/undo", "/unmask"]


async def test_fork_refuses_an_unknown_option(client):
    await client.send("hello")
    original = client.session
    await client.send("/fork --worktre side")
    assert client.session is original and "/fork --worktree NAME" in client.told


async def test_the_queue_shows_when_each_message_will_go(client):
    client.server.enqueue(call("Bash", command="sleep 30"))
    await client.submit("wait")
    await until(lambda: client.server.requests)
    await client.submit("then this")
    await until(lambda: client.status.waiting)
    await client.submit("/queue")
    (option,) = client.front.questions[-1].options
    assert option.label == "then this" and option.note == client.status.waiting[0].state != ""


@pytest.mark.parametrize("number", ["9" * 30, "9" * 5000, "-1"])
async def test_directives_refuses_what_is_no_directives_number(client, write, number):
    client.front.entries, client.front.choices = ["Rename it", ""], ["plan"]
    await write_directive(client.session, client.front, write("a.py", "x = 1\n"), (1, 1))
    await client.turn_over()
    await client.send(f"/directives {number}")
    assert "/directives NUMBER" in client.told


@pytest.mark.parametrize(("command", "value"), [("/model", "scripted"), ("/effort", "high")])
async def test_a_list_opens_on_the_value_in_use(client, command, value):
    await client.send("/effort high")
    await client.send(command)
    question = client.front.questions[-1]
    assert [each.label for each in question.options if each.key == question.current] == [value]

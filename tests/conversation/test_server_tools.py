"""MCP servers as a conversation meets them: many tools, refused tools, instructions and prompts."""

import json

import pytest

from mevedel_tui.commands.servers import prompt_arguments
from mevedel_tui.commands.table import command_hints
from mevedel_tui.conversation.conversation import Brief, Conversation
from mevedel_tui.conversation.runner import Runner
from mevedel_tui.conversation.server_tools import refused_tool
from mevedel_tui.mcp.records import PromptArgument, RemotePrompt
from mevedel_tui.session.working_set import ListWorkingSet
from mevedel_tui.setups.headers import ToolLimits
from mevedel_tui.values.draft import Draft
from mevedel_tui.values.submission import Submission
from testkit.scripted_server import Reply, ToolCall
from tests.support.client import running
from tests.support.command_line import mevedel
from tests.support.mcp_server import INSTRUCTIONS, listing, stdio_settings


@pytest.fixture
def serve(configure):
    def serve(settings):
        program = f"command = {json.dumps(settings.command)}\nargs = {json.dumps(settings.args)}"
        configure(f"[permissions]\nmode = 'full-auto'\n[mcp.s]\n{program}")

    return serve


def defined(request):
    return {each["function"]["name"]: each["function"] for each in request.json["tools"]}


def of_servers(request):
    return [name for name in defined(request) if name.startswith("mcp__")]


def calling(name, **arguments):
    return Reply(tool_calls=[ToolCall(name, arguments)])


@pytest.mark.parametrize(("count", "words"), [(130, 1), (40, 500)])
async def test_a_crowd_of_tools_is_indexed_and_loaded_on_demand(root, model, serve, count, words):
    tools = [{"name": f"t{n}", "description": "w0rd " * words} for n in range(count)]
    serve(listing([*tools, {"name": "zap", "description": "Forecast the weather."}]))
    async with running(root, model) as client:
        steps = calling("LoadTools", query="weather"), calling("mcp__s__t7"), "done"
        await client.send("go", *steps)
        first, second, third = model.requests
        assert not of_servers(first) and "zap" in defined(first)["LoadTools"]["description"]
        assert of_servers(second) == ["mcp__s__zap"]
        assert of_servers(third) == ["mcp__s__t7", "mcp__s__zap"]
        assert not any(result.failed for result in client.results)

        everything = " ".join(each["name"] for each in tools)
        await client.send("more", calling("LoadTools", query=everything), "done")
        assert 1 < len(of_servers(model.requests[-1])) < count
        assert "Not loaded: mcp__s__t" in client.results[-1].text


async def as_an_agent(client, limits, *replies):
    """Take one turn in a conversation whose role has these limits."""
    client.server.enqueue(*replies, Reply("done"))
    runner = Runner(Conversation(client.state, "root/a", Brief(tools=limits, literal=True)))
    runner.send(Submission(Draft("go")))
    await runner.wait()


@pytest.mark.parametrize("count", [2, 130])
async def test_an_agent_cannot_see_or_call_a_tool_that_its_role_bars(root, model, serve, count):
    serve(listing([{"name": "barred"}, *({"name": f"t{n}"} for n in range(count))]))
    async with running(root, model) as client:
        await as_an_agent(client, ToolLimits(never=("mcp__s__barred",)), calling("mcp__s__barred"))
        assert "There is no tool" in client.results[0].text
        assert b"barred" not in model.requests[0].body


@pytest.mark.parametrize(
    ("only", "way_in"), [("mcp__s__t7", "mcp__s__t7"), ("mcp__*", "LoadTools")]
)
async def test_an_agent_can_reach_the_tools_that_its_role_names(root, model, serve, only, way_in):
    serve(listing([{"name": f"t{n}"} for n in range(130)]))
    async with running(root, model) as client:
        await as_an_agent(client, ToolLimits(only=("Read", only)))
        assert list(defined(model.requests[0])) == ["Read", way_in]


async def test_with_no_screen_the_context_waits_for_the_servers(root, model, serve):
    serve(listing([{"name": "t"}]))
    async with running(root, model, attended=False) as client:
        held = await client.session.request(ListWorkingSet())
        assert "tool mcp__s__t" in [item.label for item in held.items]


async def test_a_refused_definition_is_dropped_and_the_request_made_again(root, model, serve):
    serve(listing([{"name": "get_image"}, {"name": "good"}]))
    refusal = Reply("Invalid schema for function 'mcp__s__get_image': no.", status=400)
    async with running(root, model) as client:
        await client.send("go", refusal, "done")
        assert of_servers(model.requests[-1]) == ["mcp__s__good"]
        assert "/restore mcp__s__get_image" in client.told
        await client.send("/restore mcp__s__get_image")
        await client.send("again", "done")
        assert len(of_servers(model.requests[-1])) == 2


@pytest.mark.parametrize(
    ("message", "tool"),
    [
        ("tools.2.custom.input_schema.properties: Property keys should match", "mcp__s__ab"),
        ("Invalid schema for function 'mcp__s__ab': Read the manual", "mcp__s__ab"),
        ("Request.tools[0].function_declarations[1].parameters: missing field", "mcp__s__a"),
        ("JSON schema conversion failed", ""),
        ("tools.9.name: wrong", ""),
        ("Tool call validation failed: parameters for mcp__s__a did not match schema", None),
        ("The model is not known", None),
    ],
)
def test_the_refused_tool_is_told_from_the_providers_words(message, tool):
    assert refused_tool(message, ["Read", "mcp__s__a", "mcp__s__ab"]) == tool


def test_a_shell_learns_whether_the_servers_have_started(root, model, serve, configure):
    serve(listing([]))
    assert mevedel("mcp", cwd=root)[0] == 0
    status, _, said = mevedel("-p", "/mcp", cwd=root)
    assert status == 0 and "s: ready" in said
    configure("[mcp.s]\ncommand = 'false'")
    assert mevedel("-p", "/mcp", cwd=root)[0] == 1
    status, printed, *_ = mevedel("mcp", cwd=root)
    assert status == 1 and "s: failed" in printed


async def test_a_prompt_is_a_command_whose_text_attaches_nothing(root, model, serve, write):
    write("a.txt", "PRIVATE")
    serve(stdio_settings())
    async with running(root, model) as client:
        await client.send("/s:review a.txt slow loops", "done")
        sent = model.requests[-1].body.decode()
        assert "Review @a.txt for slow loops." in sent and "PRIVATE" not in sent
        assert INSTRUCTIONS in sent
        assert "s:review" in [hint.name for hint in command_hints(client.session)]
        await client.send("/s:review")
        assert "Give path: /s:review path [focus]" in client.told


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("x", {"a": "x"}),
        ("'x y' it is", {"a": "x y", "b": "it is"}),
        ("b=1 x y", {"a": "x y", "b": "1"}),
        ("x it's k=v", {"a": "x", "b": "it's k=v"}),
        ("x b=speed and size", {"a": "x", "b": "speed and size"}),
        ("b=speed and size a=x y", {"a": "x y", "b": "speed and size"}),
        ("a=x speed and size", {"a": "x", "b": "speed and size"}),
        ("", {}),
    ],
)
def test_a_prompts_arguments_go_by_name_or_in_order(typed, values):
    prompt = RemotePrompt("p", "", (PromptArgument("a", True), PromptArgument("b", False)))
    assert prompt_arguments(prompt, typed) == values

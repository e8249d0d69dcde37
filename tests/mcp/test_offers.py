"""What a server offers beyond tools and resources, its transports, and its settings."""

import json

import pytest
from mcp import types

from mevedel_tui.mcp.convert import tool_contents
from mevedel_tui.mcp.records import McpError
from mevedel_tui.settings.schema import McpServerSettings
from tests.support.mcp_server import INSTRUCTIONS, http_server, listing, running_hub, stdio_settings


def names(hub):
    return [tool.name for tool in hub.tools("s")]


async def test_instructions_prompts_templates_and_progress(places):
    async with running_hub(places, s=stdio_settings()) as hub:
        (status,) = hub.statuses()
        assert status.instructions == INSTRUCTIONS and status.prompts[0].name == "review"
        assert (await hub.prompt("s", "review", {"path": "a"})).text == "Review @a for bugs."
        (template,) = (each for each in hub.resources("s") if each.is_template)
        assert (await hub.read("s", "user://ada/profile")).text == "The profile of ada."
        with pytest.raises(McpError, match="is a template"):
            await hub.read("s", template.uri)


async def test_progress_keeps_a_call_alive_past_the_timeout(places):
    with http_server() as (url, _):
        async with running_hub(places, s=McpServerSettings(url=url)):
            pass  # it is up
        async with running_hub(places, s=McpServerSettings(url=url, timeout=2)) as hub:
            assert (await hub.call("s", "plod", {"steps": 25})).text == "arrived"


async def test_an_sse_server_is_found_out_and_its_end_is_noticed(places, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:1")  # which loopback never goes through
    with http_server("sse") as (url, process):
        async with running_hub(places, s=McpServerSettings(url=url)) as hub:
            assert (await hub.call("s", "add", {"a": 1, "b": 2})).text == "3"
            process.kill()
            await hub.until(lambda: hub.statuses()[0].state == "failed")
            assert hub.statuses()[0].detail == "closed its event stream"


async def test_a_bad_item_costs_only_itself_and_is_named(places):
    tools = [
        {"name": "bare"},
        {"name": "untyped", "inputSchema": {"anyOf": []}, "outputSchema": {"type": "array"}},
        {"name": "broken", "inputSchema": "none"},
        {"name": "odd", "inputSchema": {"required": True}},
        {"name": "flat", "inputSchema": {"properties": {"a": "string"}}},
        7,
    ]
    prompts, warnings = [{"name": "fine"}, {"name": "wrong", "arguments": 1}], []
    async with running_hub(places, warnings, s=listing(tools, prompts)) as hub:
        assert names(hub) == ["bare", "untyped"]
        assert [prompt.name for prompt in hub.statuses()[0].prompts] == ["fine"]
    said = " ".join(warnings)
    assert all(name in said for name in ("broken (inputSchema", "odd (required", "flat", "wrong"))


async def test_the_folder_the_proxy_and_the_lists_of_tools_are_used(places, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:1")
    (places.root / "backend").mkdir()
    tools = [{"name": name} for name in "abc"]
    settings = listing(tools, cwd="backend", tools=("a", "b"), disabled_tools=("b",))
    async with running_hub(places, s=settings, gone=listing(cwd="gone")) as hub:
        assert names(hub) == ["a"] and "is not a folder" in hub.statuses()[1].detail
        assert (await hub.call("s", "a", {})).text == f"{places.root}/backend http://127.0.0.1:1"


async def test_a_server_that_is_turned_off_never_starts(places):
    off = McpServerSettings(command="touch", args=("ran",), enabled=False)
    async with running_hub(places, s=off) as hub:
        await hub.reconnect("s")
        with pytest.raises(McpError, match="turned off"):
            await hub.read("s", "a://b")
    assert not (places.root / "ran").exists()


@pytest.mark.parametrize(
    ("text", "structured", "is_added"),
    [
        ("Found one.", {"id": 7}, True),
        ('{ "id": 7 }', {"id": 7}, False),
        ("3", {"result": 3}, False),
        ("3", {"result": "3"}, False),
    ],
)
def test_structured_content_goes_with_text_that_does_not_repeat_it(text, structured, is_added):
    result = types.CallToolResult(
        content=[types.TextContent(text=text)], structured_content=structured
    )
    assert tool_contents(result).text == text + f"\n{json.dumps(structured)}" * is_added

import re

from hypothesis import example, given
from hypothesis import strategies as st
from msgspec.structs import replace

from mevedel_tui.mcp.records import RemoteTool
from mevedel_tui.tools.base import Caller, Run
from mevedel_tui.tools.mcp import McpTool, mcp_tools, tool_name
from mevedel_tui.values.access import McpAccess
from mevedel_tui.values.model import MediaLimits
from tests.support.mcp_server import running_hub, stdio_settings

MODEL = MediaLimits("m")
NAMES = st.text("a_.é-", max_size=4) | st.text(max_size=90)


async def test_the_tools_of_a_real_server(places):
    async with running_hub(places, s=stdio_settings()) as hub:
        tools = {tool.spec.name: tool for tool in mcp_tools(hub, lambda server, tool: True)}

        async def call(name, model=MODEL, **arguments):
            caller = Caller("root", "open", model, {})
            prepared = await tools[tool_name("s", name)].prepare(arguments, caller)
            assert prepared.accesses == (McpAccess("s", name, read_only=name == "add"),)
            return await prepared.execute(Run(print))

        add = tools["mcp__s__add"]
        assert (add.effect, tools["mcp__s__repeat"].effect) == ("reads", "runs")
        assert add.spec.parameters["required"] == ["a", "b"]
        assert (await call("add", a=1, b=2)).text == "3"
        assert (await call("repeat", text="")).text == "The tool returned nothing."

        refused = await call("refuse", reason="not today")
        assert refused.failed and re.fullmatch("Error: .*not today", refused.text)
        assert (refused.preface, refused.advice) == ("Error: ", "")  # the user reads the rest

        drawn = await call("draw.red")
        assert drawn.text.startswith("A red square.")
        assert drawn.uploads[0].media.mime == "image/png"
        unseen = await call("draw.red", replace(MODEL, images=False))
        assert not unseen.uploads and "left out" in unseen.text
    assert mcp_tools(hub, lambda server, tool: True) == []


@given(st.sets(st.tuples(NAMES, NAMES)))
@example({("a__b", "c"), ("a", "b__c"), ("a_", "b"), ("a", "_b"), ("a", "b.c"), ("a", "b_c")})
def test_names_are_valid_and_distinct(pairs):
    names = {tool_name(*pair) for pair in pairs}
    assert len(names) == len(pairs)
    assert all(re.fullmatch("[a-z][A-Za-z0-9_-]{0,63}", name) for name in names)


def test_a_schema_is_made_a_plain_object():
    def parameters(schema):
        return McpTool(None, "s", RemoteTool("t", "", schema, False)).spec.parameters

    either = {"anyOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}, True]}
    assert parameters(either) == {"type": "object", "properties": {"a": {}, "b": {}}}
    assert parameters({"$schema": "x", "required": None}) == {"type": "object", "properties": {}}

    rows, pair = {"type": ["array", "null"]}, {"type": "array", "items": [{"type": "array"}]}
    assert parameters({"properties": {"items": rows, "pair": pair}})["properties"] == {
        "items": {**rows, "items": {}},
        "pair": {"type": "array", "items": {}, "prefixItems": [{"type": "array", "items": {}}]},
    }

"""Every request pays for the tools, so their descriptions have a budget."""


async def test_the_request_for_hi_is_under_9_kb_with_every_tool_offered(client):
    await client.send("hi", "hello")
    offered = {tool["function"]["name"] for tool in client.body["tools"]}
    assert offered >= {"ApplyPatch", "WebFetch", "Tasks", "Ask"}
    assert len(client.server.requests[0].body) < 9_000

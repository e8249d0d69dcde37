from mevedel_tui.values.draft import Draft
from tests.support.mcp_server import stdio_settings


async def test_a_template_is_written_up_to_its_variable_and_then_shown_as_a_guide(menu_for):
    menu = menu_for(servers={"s": stdio_settings()})
    await menu.workspace.mcp.reconnect("s")
    try:
        template = await menu.first("@mcp:s:profile")
        assert (template.insert, template.final) == (Draft("@mcp:s:user://"), False)
        filled = await menu.at("@mcp:s:user://ada/profile")
        assert filled.exact and filled.note == "user://{name}/profile"
    finally:
        await menu.workspace.mcp.close()

"""Where the menu opens, and the sources other than files."""

import pytest

from mevedel_tui.values.draft import Draft, McpTarget, ReferenceTarget, SkillTarget
from tests.support import mcp_server


@pytest.mark.parametrize(
    ("text", "applies"),
    [
        *((text, True) for text in ("@", "(@a", "看@a", "@a.py,@b", "$", "/", "/theme d", "work:")),
        *((text, True) for text in ("@file:{a b", "@ref:{a and ", "x\nsee memory://ro", "://")),
        *((text, False) for text in ("", "me@x", "\\@a", "@a ", "a /he", "/usr/bin", "/help\nx")),
        *((text, False) for text in ('"$re', "!echo $re", "```\n@a", "https://x", "note:", "work")),
    ],
)
def test_where_the_menu_opens(menu, text, applies):
    assert menu.completer.applies(Draft(text), len(text)) == applies


@pytest.mark.parametrize("text", ["@a", "$re", "/he", "work://"])
def test_the_menu_stays_shut_in_a_paste(menu, text):
    assert not menu.completer.applies(Draft.pasted(text), len(text))


async def test_the_later_of_two_joined_tokens_is_completed(menu, files):
    files("b.py", "routes/a.$id.tsx")
    assert (await menu.at("@a.py,@b")).start == 6
    assert await menu.labels("@routes/a.$i") == ["routes/a.$id.tsx"]


async def test_commands_and_their_arguments(menu):
    assert await menu.labels("/") == ["/help", "/theme", "/the", "/init", "/remember", "/review"]
    assert await menu.labels("/the") == ["/the", "/theme"]
    assert [(await menu.at(text)).exact for text in ("/he", "/help", "/theme ")] == [
        False,
        True,
        True,
    ]
    completion = await menu.at("/theme  li")
    assert (completion.start, completion.candidates[0].insert) == (8, Draft("light"))
    assert (await menu.at("/theme dark")).exact and await menu.at("/help x") is None


async def test_references_bind_their_uuid_and_are_found_by_their_notes(menu_for, write):
    menu = menu_for(deny=("Read(denied.py)",))
    add = menu.workspace.references.add
    add(write("a.py"), "", None, ["auth"])
    second = add(write("b.py"), "", None, ["auth", "api"], "token check")
    add(write("denied.py"), "", None, ["hidden"])
    assert await menu.labels("@ref:") == ["1", "2"]
    assert (await menu.first("@ref:token")).insert == Draft.bound(
        "@ref:2", ReferenceTarget(second.uuid)
    )
    assert await menu.labels("@ref:{") == ["auth", "api"]
    assert (await menu.first("@ref:{auth and not ap")).insert == Draft("@ref:{auth and not api}")
    assert await menu.at("@ref:{auth}") is None and await menu.at("@ref:{auth}.") is None


async def test_agents_stay_unbound(menu):
    candidate = await menu.first("@agent:exp")
    assert candidate.insert == Draft("@agent:explorer") and candidate.note
    assert (await menu.at("@agent:explorer")).exact


async def test_skills_bind_their_source(menu, write):
    text = "---\nname: {}\ndescription: Tidies up\n{}---\nBody\n"
    source = write(".mevedel/skills/tidy/SKILL.md", text.format("tidy", ""))
    write(".agents/skills/tidy/SKILL.md", text.format("tidy", ""))
    write(".agents/skills/tide/SKILL.md", text.format("tide", "user-invocable: false\n"))
    first, second = (await menu.at("$tid")).candidates
    assert first.insert == Draft.bound("$local-mevedel:tidy", SkillTarget(str(source)))
    assert (second.label, second.note) == ("local-agents:tidy", "Tidies up")
    assert await menu.at("$TID") is None and (await menu.at("$tidy")).exact


async def test_mcp_offers_servers_and_then_their_held_resources(menu_for):
    menu = menu_for(servers={"sample": mcp_server.stdio_settings()})
    hub = menu.workspace.mcp
    server = await menu.first("@mcp:sa")
    assert (server.insert, server.final) == (Draft("@mcp:sample:"), False)
    assert "no resources" in (await menu.at("@mcp:sample:")).note
    assert await menu.labels("mcp://sample/") == []
    assert [status.state for status in hub.statuses()] != ["ready"]
    await hub.reconnect("sample")
    try:
        token, target = f"@mcp:sample:{mcp_server.COUNTER}", McpTarget("sample", mcp_server.COUNTER)
        assert (await menu.first("@mcp:sample:count")).insert == Draft.bound(token, target)
        assert (await menu.at(token)).exact
        address = await menu.first("mcp://sample/count")
        assert address.insert == Draft("mcp://sample/note%3A%2F%2Fcounter")
        assert (await hub.read("sample", mcp_server.COUNTER)).text == "read 1"
    finally:
        await hub.close()


async def test_addresses_offer_schemes_and_then_descendants_as_plain_text(menu, write):
    write(".mevedel/shared/my notes/idea.md")
    assert len(await menu.labels("://")) == 8
    assert await menu.labels("me") == ["memory://", "mevedel://"]
    assert (await menu.at("work:")).exact and await menu.labels("work:") == ["work://"]
    folder = await menu.first("see work://shared/my")
    assert (folder.insert, folder.final) == (Draft("work://shared/my%20notes/"), False)
    file = await menu.first("work://shared/my%20notes/id")
    assert file.insert == Draft("work://shared/my%20notes/idea.md")
    assert (await menu.at(file.insert)).exact


async def test_completing_an_address_creates_nothing(menu, root, home):
    for scheme in await menu.labels("://"):
        for child in await menu.labels(scheme):
            await menu.at(scheme + child)
    assert await menu.at("work://../x/") is None
    assert [each.name for each in root.iterdir()] == [".git"] and not list(home.iterdir())


@pytest.mark.parametrize(
    "start", ["@", "@file:src/", "@a.py#", "$", "/theme ", "@ref:{", "work://"]
)
async def test_a_very_long_token_finds_nothing(menu, files, start):
    files("a.py", "src/a.py")
    assert await menu.labels(start + "a" * 4000) == []

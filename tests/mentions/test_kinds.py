"""References, agents, skills and MCP resources."""

import shutil

import pytest

from mevedel_tui.host.store import QuarantinedError
from mevedel_tui.mentions.binding import bind
from mevedel_tui.values.draft import Draft
from tests.support import mcp_server
from tests.support.workspace import expanded, make_workspace, sent_text, shown_by

TEXT = "alpha\nbeta\ngamma\ndelta\n"


@pytest.fixture
def refer(workspace, write):
    def add(name="a.txt", lines=(2, 3), tags=(), comment=""):
        return workspace.references.add(write(name, TEXT), TEXT, lines, tags, comment)

    return add


@pytest.fixture
async def connected(places):
    workspace = make_workspace(places, servers={"s": mcp_server.stdio_settings()})
    workspace.mcp.start()
    yield workspace
    await workspace.mcp.close()


async def test_a_reference_attaches_its_current_text(workspace, refer, write):
    refer(tags=["greek"], comment="the middle")
    draft = bind(Draft("@ref:1"), workspace)
    first = await expanded(workspace, draft)
    assert first.text == "[ref:1 -- attached]" and "alpha" not in sent_text(first)
    assert all(word in sent_text(first) for word in ("lines 2-3", "greek", "the middle", "gamma"))
    assert (await expanded(workspace, draft, seen=shown_by(first))).text == "[ref:1 -- unchanged]"
    write("a.txt", f"new\n{TEXT}")
    assert "lines 3-4" in sent_text(await expanded(workspace, draft, seen=shown_by(first)))
    write("a.txt", "nothing like it\n")
    assert (await expanded(workspace, draft)).text == "[ref:1 -- text is gone]"


async def test_a_deleted_reference_never_falls_back_to_its_number(workspace, refer, places):
    refer()
    draft = bind(Draft("@ref:1"), workspace)
    seen = shown_by(await expanded(workspace, draft))
    shutil.rmtree(places.state)
    assert refer().number == 1
    gone = await expanded(workspace, draft)
    assert gone.text == "[ref:1 -- unavailable]" and gone.notices and "beta" not in sent_text(gone)
    assert (await expanded(workspace, "@ref:1", seen=seen)).text == "[ref:1 -- attached]"


async def test_a_query_is_evaluated_at_each_dispatch(workspace, refer):
    draft = bind(Draft("@ref:{x and not y}"), workspace)
    assert (await expanded(workspace, draft)).text == "[ref:{x and not y} -- no matches]"
    refer("a", tags=["x"]), refer("b", tags=["x", "y"]), refer("c", tags=["x"])
    assert (await expanded(workspace, draft)).text == "[ref:1 -- attached] [ref:3 -- attached]"
    assert len((await expanded(workspace, "@ref:1 @ref:{x}")).reminders) == 3


async def test_a_reference_is_read_under_its_files_permissions(places, refer):
    refer()
    expansion = await expanded(make_workspace(places, deny=("Read(a.txt)",)), "@ref:1")
    assert expansion.text == "[ref:1 -- permission denied]" and "beta" not in sent_text(expansion)


@pytest.mark.parametrize(
    ("text", "placeholder"),
    [
        ("@ref:7", "[ref:7 -- not found]"),
        ("@ref:seven", "[ref:seven -- invalid]"),
        ("@ref:{a and (}", "[ref:{a and (} -- invalid]"),
        ("@agent:nobody", "[agent:nobody -- not found]"),
        ("@mcp:server", "[mcp:server -- invalid]"),
        ("@mcp:server:x://y", "[mcp:server:x://y -- unavailable]"),
    ],
)
async def test_each_kind_explains_its_rejections(workspace, text, placeholder):
    expansion = await expanded(workspace, text)
    assert expansion.text == placeholder and len(expansion.notices) == 1
    assert expansion.reminders[0].text.startswith(f"{placeholder} is a system annotation")


async def test_an_agent_mention_asks_for_delegation_every_time(workspace):
    first = await expanded(workspace, "@agent:explorer, look around")
    assert first.text == "[agent:explorer -- delegate], look around"
    assert 'Agent(task_name="explorer"' in first.reminders[0].text
    assert await expanded(workspace, "@agent:explorer, look around", seen=shown_by(first)) == first


@pytest.mark.in_process
async def test_a_leading_skill_is_invoked_with_the_rest_as_arguments(workspace, skill, write):
    skill("fix", "Fix <$ARGUMENTS> now.")
    write("a.py", "CONTENT")
    draft = Draft.joined([Draft(" $fix @a.py and "), Draft.pasted("the log", "[pasted]")])
    expansion = await expanded(workspace, draft)
    assert expansion.text == " [skill:fix -- invoked] [file:a.py -- attached] and the log"
    assert "Fix <@a.py and the log> now." in expansion.reminders[0].text
    assert workspace.skills.named("fix").address in expansion.reminders[0].text
    again = await expanded(workspace, draft, seen=shown_by(expansion))
    assert [reminder.label for reminder in again.reminders] == ["$fix"]


async def test_a_skill_in_prose_attaches_once_until_it_changes(workspace, skill):
    skill("style", "Short <$ARGUMENTS> lines.")
    first = await expanded(workspace, "follow $style here")
    assert first.text == "follow [skill:style -- attached] here"
    assert "Short <> lines." in sent_text(first)
    assert not (await expanded(workspace, "and $style", seen=shown_by(first))).reminders
    skill("style", "Long lines.")
    assert "Long lines." in sent_text(await expanded(workspace, "and $style", seen=shown_by(first)))


@pytest.mark.parametrize("text", ['"$style"', "\\$style", "`$style`", "$unknown", "x !$style"])
async def test_other_forms_of_a_skill_stay_literal(workspace, skill, text):
    skill("style")
    expansion = await expanded(workspace, text)
    assert (expansion.text, expansion.reminders) == (text, ())


async def test_required_skills_come_from_the_author_alone(workspace, skill):
    skill("base", "BASE"), skill("extra", "EXTRA")
    skill("top", "Needs !$base and not $extra or @file:x. $ARGUMENTS")
    expansion = await expanded(workspace, "$top !$extra")
    assert [reminder.label for reminder in expansion.reminders] == ["$top", "$base"]


async def test_a_broken_skill_is_a_notice_and_the_turn_goes_on(workspace, skill):
    skill("top", "Needs !$absent")
    expansion = await expanded(workspace, "$top go")
    assert expansion.text.endswith("] go") and "absent" in expansion.notices[0]


async def test_a_bound_skill_never_falls_back_to_its_name(workspace, skill):
    source = skill("fix", "FIRST")
    draft = bind(Draft("$fix it"), workspace)
    skill("fix", "SECOND", folder=".agents")
    assert "FIRST" in sent_text(await expanded(workspace, draft))
    source.unlink()
    gone = await expanded(workspace, draft)
    assert gone.text == "[skill:fix -- unavailable] it" and "SECOND" not in sent_text(gone)


@pytest.mark.in_process
async def test_an_mcp_resource_is_read_afresh_and_only_at_send(connected):
    counter = bind(Draft(f"@mcp:s:{mcp_server.COUNTER}"), connected)
    peeked = await expanded(connected, counter, peek=True)
    assert [report.state for report in peeked.reports] == ["at send"] and not peeked.reminders
    first = await expanded(connected, counter)
    assert "read 1" in sent_text(first)
    assert "read 2" in sent_text(await expanded(connected, counter, seen=shown_by(first)))

    greeting = f"@mcp:s:{mcp_server.GREETING}."
    seen = shown_by(await expanded(connected, greeting))
    again = await expanded(connected, greeting, seen=seen)
    assert again.text == f"[mcp:s:{mcp_server.GREETING} -- unchanged]."

    others = await expanded(connected, f"@mcp:s:{mcp_server.PICTURE} @mcp:s:note://absent")
    assert [report.state for report in others.reports] == ["new", "unreadable"] and others.uploads

    await connected.mcp.reconnect("s")
    assert "read 1" in sent_text(await expanded(connected, counter))
    connected.mcp.configure({"renamed": mcp_server.stdio_settings()})
    assert (await expanded(connected, counter)).text.endswith("-- unavailable]")


@pytest.mark.parametrize("peek", [True, False])
async def test_a_rule_denies_an_mcp_resource(places, peek):
    workspace = make_workspace(
        places, deny=("Read(mcp://s/**)",), servers={"s": mcp_server.stdio_settings()}
    )
    expansion = await expanded(workspace, "@mcp:s:note://greeting", peek=peek)
    assert expansion.text == "[mcp:s:note://greeting -- permission denied]"


async def test_trouble_with_the_reference_store_is_told(workspace, refer, places):
    refer()
    store = places.state / "references.json"
    store.write_text('{"format": 99}')
    assert "newer mevedel" in (await expanded(workspace, "@ref:1")).notices[0]
    store.write_text("{")
    with pytest.raises(QuarantinedError):
        bind(Draft("@ref:1"), workspace)


@pytest.mark.parametrize(("peek", "ending"), [(False, "attached]"), (True, "text is gone]")])
async def test_sending_lets_a_range_be_rewritten_bit_by_bit(workspace, write, peek, ending):
    lines = ["above", "one", "two", "three", "four", "five", "below"]
    workspace.references.add(write("a.txt"), "\n".join(lines), (2, 6))
    for number, word in ((3, "gamma"), (2, "beta"), (4, "delta")):
        lines[number] = word
        write("a.txt", "\n".join(lines))
        await expanded(workspace, "@ref:1", peek=peek)
    write("a.txt", "\n".join(lines[2:5]))
    assert (await expanded(workspace, "@ref:1", peek=True)).text.endswith(ending)

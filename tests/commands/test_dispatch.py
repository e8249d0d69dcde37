import pytest

from mevedel_tui.commands.aliases import ALIASES
from mevedel_tui.commands.table import COMMANDS
from tests.support.client import running


@pytest.mark.parametrize(
    ("typed", "left"), [("/jobs", ""), ("/jbos", "/jbos"), ("/mode fast", "/mode fast")]
)
async def test_a_failed_command_comes_back_only_if_it_can_be_corrected(root, model, typed, left):
    async with running(root, model) as client:
        await client.send(typed)
        assert client.told and client.composer.draft.text == left


def test_every_alias_leads_to_a_command_and_hides_none():
    assert not ALIASES.keys() & COMMANDS.keys()
    assert all(each.instead or each.means.split()[0] in COMMANDS for each in ALIASES.values())


async def test_names_from_other_clients_do_what_is_expected(root, model):
    async with running(root, model) as client:
        await client.send("one", "ok")
        await client.send("/name Tidy up")
        await client.send("/undo")
        await client.send("/redo both")
        assert client.status.title == "Tidy up" and client.live.open.context.has_reply
        await client.send("/clear")
        await client.send("/exit")
        assert not client.status.saved and client.front.actions == ["quit"]


async def test_a_skill_comes_before_an_alias(root, model, write):
    write(".mevedel/skills/stats/SKILL.md", "---\ndescription: Ours\n---\nCount the sheep.")
    async with running(root, model) as client:
        await client.send("/stats", "ok")
        assert "Count the sheep." in str(client.body)


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("/jbos", "Did you mean /jobs?"),
        ("/reveiw", "Did you mean /review?"),
        ("/claer", "Did you mean /clear?"),
        ("/deploy", "Type / to see them all."),
        ("/commit", "Type / to see them all."),
        ("/test", "Type / to see them all."),
        ("/share", "/export writes a file"),
    ],
)
async def test_only_a_near_miss_gets_a_suggestion(root, model, typed, said):
    async with running(root, model) as client:
        await client.send(typed)
        assert said in client.told and not model.requests

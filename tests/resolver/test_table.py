"""The operation table, cell by cell, against real owners."""

import sys

import pytest

from mevedel_tui.definitions.skills import SkillCatalog
from mevedel_tui.mcp.hub import McpHub
from mevedel_tui.resolver import errors
from mevedel_tui.resolver.operations import Children, Glob, Grep, Load, Read, Write
from mevedel_tui.settings.schema import McpServerSettings
from mevedel_tui.storage.artifacts import Artifacts
from mevedel_tui.storage.journal import Journal
from mevedel_tui.values.draft import Draft
from mevedel_tui.values.entries import AgentState, Prompt
from tests.support.resolver import make_resolver

TABLE = """
work://                              Read Glob Grep
work://a.md                          Read Glob Grep Write
work://shared                        Read Glob Grep
work://shared/a.md                   Read Glob Grep Write
artifact://                          Read Glob Grep
{artifact}                           Read Glob Grep
skill://                             Read
{skill}                              Read Glob Grep
{skill}/SKILL.md                     Read Glob Grep
skill://local-agents/a               Read Glob Grep
skill://local-agents/a/SKILL.md      Read Glob Grep
agent://                             Read
agent://root/a                       Read
agent://root/a#/0                    Read
history://                           Read
history://root                       Read Grep
history://root/a                     Read Grep
history://saved                      Read Glob Grep
history://saved/{id}                 Read Glob Grep
history://saved/{id}/segment-1.md    Read Glob Grep
memory://root                        Read Glob Grep
memory://local-mevedel               Read Glob Grep
memory://local-mevedel/a.md          Read Glob Grep Write
memory://global-agents/a.md          Read Glob Grep Write
memory://journal/                    Read Glob Grep
{journal}                            Read Glob Grep
mevedel://                           Read Glob Grep
mevedel://resources.md               Read Glob Grep
"""
ROWS = {form: offered for form, *offered in map(str.split, TABLE.strip().split("\n"))}
OPERATIONS = {
    "Read": Read,
    "Glob": lambda target: Glob("*", target),
    "Grep": lambda target: Grep(".", target),
    "Write": Write,
}
SERVER = """
from mcp.server.mcpserver import MCPServer
server, reads = MCPServer("docs"), []
@server.resource("notes://a/b", name="Notes")
def notes() -> str:
    reads.append(1)
    return f"read {len(reads)}"
server.run()
"""


@pytest.fixture
async def names(places, log, put, write):
    for address in (form for form, offered in ROWS.items() if "Write" in offered):
        await put(address, "word")
    for conversation in ("root", "root/a"):
        log.add(conversation, Prompt(Draft("word"), "word"))
    log.add("root/a", AgentState("worker", "done", '["word"]'))
    log.save()
    write(".agents/skills/a/SKILL.md", "---\nname: a\ndescription: word\n---\n")
    return {
        "id": log.id,
        "artifact": Artifacts(log.folder / "artifacts").save("a", "word"),
        "journal": Journal(places).add("a", "word", log.id),
        "skill": SkillCatalog(places, bool).all()[0].address,
    }


@pytest.mark.parametrize("column", OPERATIONS)
@pytest.mark.parametrize("form", ROWS)
async def test_cell(resolver, approved, names, root, home, form, column):
    target = form.format(**names)
    operation = OPERATIONS[column](target)
    if column not in ROWS[form]:
        with pytest.raises(errors.UnsupportedOperationError):
            await resolver.prepare(operation)
    elif column == "Write":
        assert (await approved(operation)).path.read_text() == "word"
    else:
        page = await resolver.fetch(operation)
        assert not page.summary.startswith("0")
        assert column == "Read" or page.text.startswith(target.partition("/")[0])
        assert str(root) not in page.text and str(home) not in page.text


@pytest.mark.parametrize("column", ["Glob", "Grep", "Write"])
@pytest.mark.parametrize("target", ["mcp://", "mcp://docs", "mcp://docs/a"])
async def test_mcp_is_only_read(resolver, target, column):
    with pytest.raises(errors.UnsupportedOperationError):
        await resolver.prepare(OPERATIONS[column](target))


async def test_mcp_lists_and_reads_afresh(places):
    servers = {"my/docs": McpServerSettings(command=sys.executable, args=("-c", SERVER))}
    hub = McpHub(places, servers, lambda: None, lambda text: None)
    fetch, address = make_resolver(places, mcp=hub).fetch, "mcp://my%2Fdocs/notes%3A%2F%2Fa%2Fb"
    try:
        assert (await fetch(Children("mcp://my%2Fdocs"))).entries == ()
        assert [(await fetch(Load(address))).text for _ in range(2)] == ["read 1", "read 2"]
        assert (await fetch(Read("mcp://"))).text == "mcp://my%2Fdocs/\tready"
        assert (await fetch(Read("mcp://my%2Fdocs"))).text == f"{address}\tNotes"
        with pytest.raises(errors.UnavailableContentError):
            await fetch(Read("mcp://my%2Fdocs/notes:absent"))
        for unknown in ("mcp://other", "mcp://other/a"):
            with pytest.raises(errors.UnavailableBackendError):
                await fetch(Read(unknown))
    finally:
        await hub.close()


@pytest.mark.parametrize("tail", ["absent", "a.md/b", "x" * 300], ids=range(3))
@pytest.mark.parametrize(
    "base", ["work:/", "artifact:/", "history://saved", "memory://journal", "mevedel:/", "{skill}"]
)
async def test_errors_keep_the_address_and_hide_its_backing(text, names, root, home, base, tail):
    target = f"{base.format(**names)}/{tail}"
    with pytest.raises(errors.ResolverError) as error:
        await text(Read(target))
    assert target.removesuffix("/b") in str(error.value)
    assert str(root) not in str(error.value) and str(home) not in str(error.value)

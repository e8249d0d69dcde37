"""The table in docs/permissions.md, cell by cell."""

import pytest

from mevedel_tui.values.access import CommandAccess, McpAccess, ResourceAccess
from tests.support.policies import file_access, permissions_for

MODES = ("ask", "edits", "full-auto")
READS = "allow allow allow"
ASKS = "ask ask ask"
NEVER = "deny deny deny"


def read(spelling, **more):
    return lambda places: file_access(places, spelling, **more)


def patch(spelling, **more):
    return read(spelling, write=True, **more)


def given(access):
    return lambda places: access


CELLS = [
    # access, then the verdicts by mode: open, in Plan, and read-only
    (read("a.py"), READS, READS, READS),
    (read(".git/config"), READS, READS, READS),
    (read("~/.agents/skills/a/SKILL.md", address="skill://global-agents/a"), READS, READS, READS),
    (given(CommandAccess("git status")), READS, READS, READS),
    (patch("a.py"), "review allow allow", NEVER, NEVER),
    (patch(".mevedel/shared/n", address="work://shared/n"), "review allow allow", NEVER, NEVER),
    (given(ResourceAccess(True, "work://plans/p.md")), READS, READS, NEVER),
    (given(CommandAccess("pytest")), "ask ask allow", READS, READS),
    (read("../other.txt"), ASKS, ASKS, ASKS),
    (read(".env"), ASKS, ASKS, ASKS),
    (given(CommandAccess("cat ~/notes")), ASKS, ASKS, ASKS),
    (given(CommandAccess("touch ~/notes")), ASKS, NEVER, NEVER),
    (patch("../other.txt"), ASKS, NEVER, NEVER),
    (patch(".env"), ASKS, NEVER, NEVER),
    (patch(".git/hooks/pre-commit"), ASKS, NEVER, NEVER),
    (patch(".mevedel/config.toml"), ASKS, NEVER, NEVER),
    (patch(".mcp.json"), ASKS, NEVER, NEVER),
    (patch(".claude/settings.local.json"), ASKS, NEVER, NEVER),
    (patch("pkg/.codex/rules/new.rules"), ASKS, NEVER, NEVER),
    (patch("opencode.json"), ASKS, NEVER, NEVER),
    (patch("~/.mevedel/memory/a", address="memory://global-mevedel/a"), ASKS, NEVER, NEVER),
    (given(CommandAccess("ls", escalate=True)), ASKS, NEVER, NEVER),
    (given(McpAccess("db", "drop")), "ask ask allow", NEVER, NEVER),
    (given(McpAccess("db", "list", read_only=True)), "ask ask allow", ASKS, ASKS),
]


@pytest.mark.parametrize(("access", "opened", "plan", "read_only"), CELLS)
def test_cell(places, access, opened, plan, read_only):
    for boundary, expected in (("open", opened), ("plan", plan), ("read-only", read_only)):
        decided = [permissions_for(places, m).decide(access(places), boundary) for m in MODES]
        assert [each.verdict for each in decided] == expected.split(), boundary
        assert all(each.reason for each in decided if each.verdict != "allow")


@pytest.mark.parametrize("boundary", ["plan", "read-only"])
def test_no_rule_lifts_a_boundary(places, boundary):
    allow = ["ApplyPatch", "Bash", "Escalate", "Mcp"]
    permissions = permissions_for(places, "full-auto", sandboxed=False, allow=allow)
    for access in (
        file_access(places, "a.py", write=True),
        CommandAccess("pytest"),
        CommandAccess("ls", escalate=True),
        McpAccess("db", "drop"),
    ):
        assert permissions.decide(access, boundary).verdict == "deny"
    assert permissions.decide(CommandAccess("git log -3"), boundary).verdict == "allow"

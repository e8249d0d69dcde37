"""The closed set of address families, such as `work://`, by scheme."""

from msgspec import Struct


class FamilyText(Struct, frozen=True):
    """The words that introduce a family of addresses."""

    browser: str  # short enough to stand beside its name
    menu: str
    model: str  # every request pays for this line


SCHEMES = {
    "work": FamilyText(
        "notes and plans",
        "working files: this session's, and work://shared/ for the workspace",
        "work:// working files: notes and hand-offs go to work://shared/ (all sessions), "
        "plans to work://plans/",
    ),
    "artifact": FamilyText(
        "long tool output", "long tool output, kept whole", "artifact:// kept tool output"
    ),
    "skill": FamilyText("skills, with files", "skills and their files", "skill:// skill packages"),
    "agent": FamilyText("agents' results", "agents' results", "agent:// agents' results"),
    "history": FamilyText(
        "conversations",
        "this conversation and saved ones",
        "history://root this conversation; history://saved earlier ones",
    ),
    "memory": FamilyText(
        "lasting notes",
        "lasting notes, and the journal",
        "memory://root long-term memory; memory://journal/ recent digests",
    ),
    "mcp": FamilyText("servers' resources", "MCP servers' resources", "mcp:// MCP resources"),
    "mevedel": FamilyText("the manual", "this client's manual", "mevedel:// this client's manual"),
}

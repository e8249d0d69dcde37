"""The tools that every conversation has."""

from collections.abc import Callable

from ..definitions.skills import SkillCatalog
from ..resolver.core import Resolver
from ..storage.log import SessionLog
from .base import Declaration, Tool
from .network.gate import HostGate
from .patch.tool import ApplyPatchTool, EditTool, WriteTool
from .reading import GlobTool, GrepTool, ReadTool
from .shell.runner import Shell
from .shell.tool import BashTool, JobTool
from .skill import SkillTool
from .web.tool import WebFetchTool

# What a conversation knows of them, with no workspace at hand. A new tool goes in both lists.
DECLARATIONS = tuple(
    Declaration(tool.spec, tool.effect)
    for tool in (
        ReadTool,
        GlobTool,
        GrepTool,
        EditTool,
        WriteTool,
        ApplyPatchTool,
        BashTool,
        JobTool,
        WebFetchTool,
        SkillTool,
    )
)


def built_in_tools(
    resolver: Resolver,
    session: Callable[[], SessionLog],
    shell: Shell,
    skills: SkillCatalog,
    hosts: HostGate,
) -> tuple[Tool, ...]:
    return (
        ReadTool(resolver),
        GlobTool(resolver),
        GrepTool(resolver),
        EditTool(resolver, session),
        WriteTool(resolver, session),
        ApplyPatchTool(resolver, session),
        BashTool(shell),
        JobTool(shell),
        WebFetchTool(hosts),
        SkillTool(resolver, skills),
    )

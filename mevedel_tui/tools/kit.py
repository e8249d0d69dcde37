"""The tools that every conversation has."""

from collections.abc import Callable

from ..resolver.core import Resolver
from ..workspace.log import SessionLog
from ..workspace.skills import SkillCatalog
from .base import Tool
from .patch.tool import ApplyPatchTool
from .reading import GlobTool, GrepTool, ReadTool
from .shell.runner import Shell
from .shell.tool import BashTool, JobTool
from .skill import SkillTool


def built_in_tools(
    resolver: Resolver, session: Callable[[], SessionLog], shell: Shell, skills: SkillCatalog
) -> tuple[Tool, ...]:
    return (
        ReadTool(resolver),
        GlobTool(resolver),
        GrepTool(resolver),
        ApplyPatchTool(resolver, session),
        BashTool(shell),
        JobTool(shell),
        SkillTool(resolver, skills),
    )

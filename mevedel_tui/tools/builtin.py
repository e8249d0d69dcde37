"""The tools that every conversation has."""

from collections.abc import Callable

from ..definitions.skills import SkillCatalog
from ..resolver.core import Resolver
from ..storage.log import SessionLog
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

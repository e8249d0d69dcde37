"""The tools that every conversation has."""

from collections.abc import Callable
from typing import Any, Protocol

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


class WorkspaceParts(Protocol):
    """What the tools are made from. A `Workspace` has it all."""

    @property
    def resolver(self) -> Resolver: ...
    @property
    def shell(self) -> Shell: ...
    @property
    def skills(self) -> SkillCatalog: ...
    @property
    def hosts(self) -> HostGate: ...
    def session(self) -> SessionLog: ...


_MAKERS: dict[Any, Callable[[WorkspaceParts], Tool]] = {
    ReadTool: lambda parts: ReadTool(parts.resolver),
    GlobTool: lambda parts: GlobTool(parts.resolver),
    GrepTool: lambda parts: GrepTool(parts.resolver),
    EditTool: lambda parts: EditTool(parts.resolver, parts.session),
    WriteTool: lambda parts: WriteTool(parts.resolver, parts.session),
    ApplyPatchTool: lambda parts: ApplyPatchTool(parts.resolver, parts.session),
    BashTool: lambda parts: BashTool(parts.shell),
    JobTool: lambda parts: JobTool(parts.shell),
    WebFetchTool: lambda parts: WebFetchTool(parts.hosts),
    SkillTool: lambda parts: SkillTool(parts.resolver, parts.skills),
}

# What a conversation knows of them, with no workspace at hand.
DECLARATIONS = tuple(Declaration(kind.spec, kind.effect) for kind in _MAKERS)


def built_in_tool(name: str, parts: WorkspaceParts) -> Tool | None:
    return next((make(parts) for kind, make in _MAKERS.items() if kind.spec.name == name), None)

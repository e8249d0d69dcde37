"""Which tools a conversation has, by its role, its model, the MCP servers and the user's drops."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import msgspec
from msgspec import Struct

from ..masking.masker import Masker
from ..setups.headers import ToolLimits
from ..tools.base import Declaration, Tool
from ..tools.habits import PATCH_SPELLINGS
from ..values.entries import Entry
from ..values.log import Marks, is_dropped
from ..values.messages import ToolSpec
from ..values.model import Model
from .server_tools import ServerTools
from .system_parts import TOOL


class ToolFacts(Struct, frozen=True):
    """All that decides a conversation's tools, apart from which ones the model has loaded."""

    own: tuple[Tool, ...]
    limits: ToolLimits
    read_only: bool
    may_escalate: bool
    model: Model | None
    servers: ServerTools
    marks: Marks


class Toolbox:
    """The tools under some facts. It serves every step until `is_current` says otherwise."""

    def __init__(self, facts: ToolFacts, branch: Sequence[Entry]) -> None:
        self._facts, self._head = facts, branch[-1:]
        self._masked: tuple[Masker | None, tuple[ToolSpec, ...]] = None, ()
        self._of_servers = self._permitted(facts.servers.by_name.values())
        usable = tuple(self._undropped(self._of_servers))
        self._loader = facts.servers.loader(usable, facts.model.window) if facts.model else None
        self.own = (*facts.own, self._loader) if self._loader else facts.own  # they run here
        self.offered = self._built_in() | self._from_servers(branch)  # with the dropped ones
        self.defined = self._undropped(self.offered)  # those that a request holds

    def is_current(self, facts: ToolFacts, branch: Sequence[Entry]) -> bool:
        """Under an index of MCP tools, any new entry may have loaded one."""
        return facts == self._facts and not (self._loader and branch[-1:] != self._head)

    @cached_property
    def accepted(self) -> dict[str, Declaration]:
        """The defined tools, and those that need no definition: Edit, Write and the indexed."""
        from ..tools.builtin import DECLARATIONS

        spare = {each.spec.name: each for each in DECLARATIONS if each.spec.name in PATCH_SPELLINGS}
        tools = self.defined | self._undropped(self._of_servers)
        return tools | spare if "ApplyPatch" in tools else tools

    @cached_property
    def text(self) -> str:
        """The definitions as JSON, by which their tokens are counted."""
        return msgspec.json.encode([tool.spec for tool in self.defined.values()]).decode()

    def masked(self, masker: Masker) -> tuple[ToolSpec, ...]:
        """The definitions as they may be sent."""
        from .secret_gate import masked_tool

        if masker != self._masked[0]:
            self._masked = masker, tuple(masked_tool(t.spec, masker) for t in self.defined.values())
        return self._masked[1]

    def _built_in(self) -> dict[str, Declaration]:
        from ..tools.builtin import DECLARATIONS

        facts = self._facts
        spare = PATCH_SPELLINGS if facts.model and not facts.model.edit_tools else ()
        on_target = (
            each if facts.may_escalate else each.without("escalate")
            for each in DECLARATIONS
            if each.spec.name not in spare
        )
        here = (Declaration(tool.spec, tool.effect) for tool in facts.own)
        return self._permitted((*on_target, *here))

    def _from_servers(self, branch: Sequence[Entry]) -> dict[str, Declaration]:
        """All of them, or else the tool with their index and those that it has loaded."""
        if not (loader := self._loader):
            return self._of_servers
        loaded, tools = loader.loaded(branch), self._of_servers.items()
        listed = {name: tool for name, tool in tools if name in loaded or self._is_dropped(name)}
        return {loader.spec.name: Declaration(loader.spec, loader.effect)} | listed

    def _permitted(self, tools: Iterable[Declaration]) -> dict[str, Declaration]:
        hidden, permit = "edits" if self._facts.read_only else None, self._facts.limits.permit
        return {t.spec.name: t for t in tools if t.effect != hidden and permit(t.spec.name)}

    def _undropped(self, tools: dict[str, Declaration]) -> dict[str, Declaration]:
        return {name: tool for name, tool in tools.items() if not self._is_dropped(name)}

    def _is_dropped(self, tool: str) -> bool:
        return is_dropped(TOOL + tool, self._facts.marks)

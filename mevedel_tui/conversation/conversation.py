"""One conversation of a session: the user's, an agent's or a directive's. A view of the log."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from ..masking.masker import Masker
from ..providers.selection import NO_MODEL_HELP
from ..setups.headers import ToolLimits
from ..target.lifecycle import CatchUp
from ..tools.base import Declaration, Tool
from ..tools.habits import PATCH_SPELLINGS
from ..values.access import Boundary, boundary_of
from ..values.entries import ROOT, AgentState, Entry, FilesChanged, Folded, Prompt, Reminder
from ..values.errors import MevedelError
from ..values.estimator import Estimator
from ..values.events import Logged, Replaced, Transcript
from ..values.log import SaveError, is_dropped
from ..values.messages import ToolSpec
from ..values.model import Model
from .context import Context, Follower, context_of, tokens_of
from .inbox import Inbox
from .server_tools import LoadTools
from .state import SessionState
from .system_parts import TOOL

if TYPE_CHECKING:
    from .built_request import BuiltRequest

_LONG_BRANCH = 500  # entries; deriving the context of more would hold up the event loop


class Brief(Struct, frozen=True):
    """What sets one conversation apart from the others."""

    instructions: str = ""
    read_only: bool = False
    tools: ToolLimits = ToolLimits()
    literal: bool = False  # a model writes its prompts, so no mention or hook applies to them
    model: Model | None = None  # instead of the session's
    own_tools: tuple[Tool, ...] = ()  # run by the client, not the target: agents, Tasks and Ask
    news: Callable[[Mapping[str, str]], Iterable[Reminder]] | None = None  # given `Context.told`


class _Toolbox:
    """The tools of a conversation, with what each step derives from them."""

    def __init__(self, offered: dict[str, Declaration], dropped: Callable[[str], bool]) -> None:
        self.offered = offered
        self.tools = {name: tool for name, tool in offered.items() if not dropped(name)}
        self._masked: tuple[Masker | None, tuple[ToolSpec, ...]] = None, ()

    @cached_property
    def text(self) -> str:
        return msgspec.json.encode([tool.spec for tool in self.tools.values()]).decode()

    def masked(self, masker: Masker) -> tuple[ToolSpec, ...]:
        from .secret_gate import masked_tool

        if masker != self._masked[0]:
            self._masked = masker, tuple(masked_tool(t.spec, masker) for t in self.tools.values())
        return self._masked[1]


class Conversation:
    def __init__(self, state: SessionState, name: str = ROOT, brief: Brief | None = None) -> None:
        self.state = state
        self.name = name
        self.brief = brief or Brief()
        self.inbox = Inbox()
        self.pending_grants: dict[int, frozenset[str]] = {}  # by the id of an unanswered prompt
        self.checked: tuple[object, object] = (None, None)  # the rules and branch last compared
        self.previewed = 0, 0.0  # the id of the last reply at the last preview, and its time
        self.may_escalate = True  # as of its last request. No mode changes it, so the cache holds
        self.last_request: BuiltRequest | None = None  # for the next one to build on
        self._follower = Follower()
        self._deriving: asyncio.Task[None] | None = None
        self._boxed: tuple[object, _Toolbox] | None = None  # with all that it depends on

    @property
    def branch(self) -> list[Entry]:
        return self.state.log.branch(self.name)

    @property
    def transcript(self) -> Transcript:
        log = self.state.log
        states = {each.conversation: each for each in log.entries if isinstance(each, AgentState)}
        return Transcript(log.id, self.name, tuple(self.branch), tuple(states.values()))

    @property
    def last_turn(self) -> list[Entry]:
        """What follows the newest prompt."""
        return [*takewhile(lambda e: not isinstance(e, Prompt), reversed(self.branch))][::-1]

    @property
    def context(self) -> Context:
        return self._follower.context(
            self.branch, lambda: self.tool_tokens, self.state.log.marks, lambda: self.estimator
        )

    def deriving(self) -> asyncio.Task[None] | None:
        """The work that `context` is better off waiting for, which begins now if it has to.

        A long branch is derived in a thread after a resume, a rewind, a pin or a drop.
        """
        branch, marks = self.branch, self.state.log.marks
        if len(branch) <= _LONG_BRANCH or self._follower.follows(branch, marks):
            return None
        if not self._deriving or self._deriving.done():
            self._deriving = asyncio.create_task(self._derive())
        return self._deriving

    async def derived(self) -> Context:
        while work := self.deriving():
            await asyncio.shield(work)
        return self.context

    async def _derive(self) -> None:
        branch, marks, tools = self.branch, self.state.log.marks, self.tool_tokens
        so_far = list(branch)
        context = await asyncio.to_thread(context_of, so_far, tools, marks, self.estimator)
        if not self._follower.follows(self.branch, self.state.log.marks):
            self._follower.adopt(context, branch, len(so_far), tools)
        self.state.changed()

    @property
    def model(self) -> Model:
        if model := self.brief.model or self.state.model:
            return model
        raise MevedelError(NO_MODEL_HELP)

    @property
    def estimator(self) -> Estimator:
        """The model's, as its server's newest count corrected it."""
        if not (model := self.brief.model or self.state.model):
            return Estimator()
        return self.state.log.estimators.get((self.name, model.name), model.estimator)

    @property
    def boundary(self) -> Boundary:
        return boundary_of(self.brief.read_only, self.state.plan)

    @property
    def tools(self) -> dict[str, Declaration]:
        return self._toolbox.tools

    @property
    def offered_tools(self) -> dict[str, Declaration]:
        """With those that the user has dropped."""
        return self._toolbox.offered

    @property
    def masked_specs(self) -> tuple[ToolSpec, ...]:
        return self._toolbox.masked(self.state.gate.masker)

    @property
    def _toolbox(self) -> _Toolbox:
        state = self.state
        loads = self._loader and self.branch[-1:]  # under an index, any result may load a tool
        basis = self.brief, self.may_escalate, state.model, state.mcp_tools, state.log.marks, loads
        if not self._boxed or self._boxed[0] != basis:
            self._boxed = basis, _Toolbox(self._offer(), self._is_dropped)
        return self._boxed[1]

    def _offer(self) -> dict[str, Declaration]:
        from ..tools.builtin import DECLARATIONS

        built_in = (
            each if self.may_escalate else each.without("escalate") for each in DECLARATIONS
        )
        own = (Declaration(tool.spec, tool.effect) for tool in self.own_tools)
        tools = (*built_in, *own, *self._defined_server_tools())
        permitted = (tool for tool in tools if self.brief.tools.permit(tool.spec.name))
        hidden = "edits" if self.brief.read_only else None
        model = self.brief.model or self.state.model
        spare = PATCH_SPELLINGS if model and not model.edit_tools else ()
        return {
            t.spec.name: t for t in permitted if t.effect != hidden and t.spec.name not in spare
        }

    @property
    def own_tools(self) -> tuple[Tool, ...]:
        """Those that run here, and not on the target."""
        return (*self.brief.own_tools, loader) if (loader := self._loader) else self.brief.own_tools

    @property
    def _loader(self) -> LoadTools | None:
        model = self.brief.model or self.state.model
        return self.state.mcp_tools.loader(model.window, self._is_dropped) if model else None

    def _defined_server_tools(self) -> Iterable[Declaration]:
        every = self.state.mcp_tools.by_name
        if not (loader := self._loader):
            return every.values()
        loaded = loader.loaded(self.branch)
        return (tool for name, tool in every.items() if name in loaded or self._is_dropped(name))

    def _is_dropped(self, tool: str) -> bool:
        return is_dropped(TOOL + tool, self.state.log.marks)

    @property
    def accepted_tools(self) -> dict[str, Declaration]:
        """With what any model may call undefined: Edit and Write, and a tool of the index."""
        from ..tools.builtin import DECLARATIONS

        spare = {each.spec.name: each for each in DECLARATIONS if each.spec.name in PATCH_SPELLINGS}
        indexed = self.state.mcp_tools.by_name.items()
        tools = self.tools | {name: tool for name, tool in indexed if not self._is_dropped(name)}
        return tools | spare if "ApplyPatch" in tools else tools

    @property
    def tool_tokens(self) -> int:
        return self.estimator.count(self._toolbox.text)

    @property
    def fixed_tokens(self) -> int:
        """Of the tools, the system prompt and the summary, which every request holds."""
        segment = self.context.segment
        return self.tool_tokens + (tokens_of(segment, self.estimator) if segment else 0)

    def record(self, *entries: Entry, masker: Masker | None = None) -> list[Entry]:
        """Mask entries, log them in one write, and only then tell the fronts."""
        passed = self.state.gate.passed(entries, masker)
        added = [self.state.log.add(self.name, entry) for entry in passed]
        try:
            self.state.save(added)
        finally:
            for entry in added:
                self.state.emit(Logged(entry, conversation=self.name))
        return added

    def record_fold(self, fold: Folded, before: Context, after: Context) -> None:
        """`after` is what the fold made of `before`, and so need not be derived again."""
        is_current, length = self.context is before, len(self.branch) + 1
        if self.record(fold)[0].id == fold.id and is_current:
            self._follower.adopt(after, self.branch, length, self.tool_tokens)

    def flush_notes(self) -> None:
        """Log the notes that wait, unless the first segment has yet to be made."""
        if self.inbox.notes and self.context.segment:
            notes, self.inbox.notes = self.inbox.notes, []
            self.record(*notes)

    def flush_changes(self) -> None:
        """Log the changes to files that wait. A full disk is for the next write to report."""
        if self.branch and (changes := self.state.take_changes()):
            with suppress(SaveError):
                self.record(FilesChanged(changes))

    async def catch_up_with_files(self) -> None:
        await self.state.target.call(CatchUp())
        self.flush_changes()

    def record_after(self, parent: int | None, first: Entry, *rest: Entry) -> list[Entry]:
        """Leave what followed `parent` behind. It stays in the log, on a branch of its own."""
        log, (head, *tail) = self.state.log, self.state.gate.passed((first, *rest))
        added = [log.add_after(parent, self.name, head), *(log.add(self.name, e) for e in tail)]
        try:
            self.state.save(added)
        finally:
            self.state.emit(Replaced(self.transcript, conversation=self.name))
        return added

"""One conversation of a session: the user's, an agent's or a directive's. A view of the log."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import takewhile
from typing import TYPE_CHECKING

from msgspec import Struct

from ..masking.masker import Masker
from ..providers.selection import NO_MODEL_HELP
from ..setups.headers import ToolLimits
from ..target.lifecycle import CatchUp
from ..tools.base import Tool
from ..values.access import Boundary, boundary_of
from ..values.entries import ROOT, AgentState, Entry, FilesChanged, Folded, Prompt, Reminder
from ..values.errors import MevedelError
from ..values.estimator import Estimator
from ..values.events import Logged, Replaced, Transcript
from ..values.log import SaveError
from ..values.model import Model
from .context import Context, Follower, context_of, tokens_of
from .inbox import Inbox
from .state import SessionState
from .toolbox import Toolbox, ToolFacts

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


class Conversation:
    def __init__(self, state: SessionState, name: str = ROOT, brief: Brief | None = None) -> None:
        self.state = state
        self.name = name
        self.brief = brief or Brief()
        self.inbox = Inbox()
        self.pending_grants: dict[int, frozenset[str]] = {}  # by the id of an unanswered prompt
        self.checked: tuple[object, object] = None, None  # the deny rules and branch last compared
        self.previewed = 0, 0.0  # the id of the last reply at the last preview, and its time
        self.may_escalate = True  # as of its last request; whether Bash is defined with `escalate`
        self.last_request: BuiltRequest | None = None  # for the next one to build on
        self._follower = Follower()
        self._deriving: asyncio.Task[None] | None = None
        self._toolbox: Toolbox | None = None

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
    def toolbox(self) -> Toolbox:
        state, brief = self.state, self.brief
        facts = ToolFacts(
            brief.own_tools,
            brief.tools,
            brief.read_only,
            self.may_escalate,
            brief.model or state.model,
            state.mcp_tools,
            state.log.marks,
        )
        if not (self._toolbox and self._toolbox.is_current(facts, self.branch)):
            self._toolbox = Toolbox(facts, self.branch)
        return self._toolbox

    @property
    def tool_tokens(self) -> int:
        return self.estimator.count(self.toolbox.text)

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

"""A remote session's tool calls. Each goes to the end that has what it names.

The user's hooks run here for every call, whatever the target says of it.
"""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import count

from msgspec import Struct
from msgspec.structs import replace

from ...tools.mcp import PREFIX
from ...tools.patch.recovery import discharge
from ...tools.patch.spellings import edits_of
from ...values.access import Decision
from ...values.errors import MevedelError
from ...values.file_views import FileView
from ..base import Target
from ..calls import (
    CallRequest,
    ContinueCall,
    DropCall,
    Finished,
    HookCall,
    Report,
    SettleCall,
    StartCall,
    Undecided,
    after_hooks,
    before_hooks,
    escalation_hooks,
    unquestioned,
)
from .personal import Personal, Whose
from .saved_rules import SavedRules


class _Waiting(Struct, frozen=True):
    written: CallRequest  # as it was before the user's hooks
    call: CallRequest
    whose: Whose
    question: Undecided  # with the ticket of its own end
    escalating: bool = False  # the user has let it out of the sandbox, and a hook asks again


class RoutedCalls:
    def __init__(self, remote: Target, personal: Personal, rules: SavedRules) -> None:
        self._remote, self._personal, self._rules = remote, personal, rules
        self._waiting: dict[int, _Waiting] = {}
        self._tickets = count()  # ours, so that no answer can be steered to another's question
        self._views: dict[str, FileView] = {}  # of the user's files, which only this end may name

    async def start(self, written: CallRequest, report: Report) -> Finished | Undecided:
        call = await before_hooks(written, self._personal.hooks, report)
        if (whose := await self._whose(call)) != "user":
            reached = await self._remote.call(StartCall(call), report)
        elif await self._project_hooks(call, report) == call:
            reached = await self._personal.target.call(self._own(call), report)
        else:
            raise MevedelError(
                "A project's hook cannot change a call that runs on the user's machine."
            )
        if isinstance(reached, Undecided):
            return self._wait(next(self._tickets), _Waiting(written, call, whose, reached))
        return await self._finished(call, whose, reached, report)

    async def resume(self, step: ContinueCall, report: Report) -> Finished | Undecided:
        """Go on with a call that waits. If it must ask again, it keeps its ticket."""
        waiting, answer = self._waiting[step.ticket], step.answer
        call, whose, question = waiting.call, waiting.whose, waiting.question
        if answer and answer.escalate:
            hooked = await escalation_hooks(waiting.written, call, self._personal.hooks, report)
            if hooked.question not in ("", call.question):
                asked = Undecided(question.ticket, Decision("ask", hooked.question), ())
                return self._wait(step.ticket, replace(waiting, question=asked, escalating=True))
        if answer and whose != "user":
            await asyncio.to_thread(self._rules.remember, answer, question.decision.rules)
        if answer and waiting.escalating:
            answer = replace(answer, escalate=True)
        del self._waiting[step.ticket]
        reached = await self._end(whose).call(ContinueCall(question.ticket, answer), report)
        if isinstance(reached, Undecided):
            return self._wait(step.ticket, replace(waiting, question=reached, escalating=False))
        return await self._finished(call, whose, reached, report)

    def drop(self, ticket: int) -> None:
        if waiting := self._waiting.pop(ticket, None):
            self._end(waiting.whose).post(DropCall(waiting.question.ticket))

    async def hook(self, call: CallRequest, report: Report) -> CallRequest:
        call = unquestioned(await before_hooks(call, self._personal.hooks, report))
        return await self._project_hooks(call, report)

    async def settle(self, step: SettleCall, report: Report) -> Finished:
        return await self._reported(step.call, await self._remote.call(step, report), report)

    def _end(self, whose: Whose) -> Target:
        return self._personal.target if whose == "user" else self._remote

    def _own(self, call: CallRequest) -> StartCall:
        """The call for this machine. It is not shortened, as artifacts belong with the session."""
        return StartCall(replace(call, limit=sys.maxsize, files=self._views))

    async def _project_hooks(self, call: CallRequest, report: Report) -> CallRequest:
        if not self._personal.project_has_hooks:
            return call
        return replace(call, arguments=(await self._remote.call(HookCall(call), report)).arguments)

    async def _whose(self, call: CallRequest) -> Whose:
        personal, given = self._personal, call.arguments
        if call.tool.startswith(PREFIX):
            return "user" if personal.workspace.tool(call.tool) else "project"
        if call.tool == "Skill":
            name = str(given.get("name", "")).strip().lstrip("$/")
            return "user" if personal.has_skill(name) else "project"
        owners = set(map(personal.whose, await _targets(call)))
        if len(owners) > 1 and "user" in owners:
            raise MevedelError(
                "The user's global memory is on another machine than the workspace. "
                "Change it in a patch of its own."
            )
        return owners.pop() if len(owners) == 1 else "project"

    def _wait(self, ticket: int, waiting: _Waiting) -> Undecided:
        self._waiting[ticket] = waiting
        return replace(waiting.question, ticket=ticket)

    async def _finished(
        self, call: CallRequest, whose: Whose, reached: Finished, report: Report
    ) -> Finished:
        if whose == "user":
            reached = await self._brought_over(call, reached, report)
        elif whose == "both" and not reached.outcome.failed:
            reached = await self._with_own_part(call, reached)
        return await self._reported(call, reached, report)

    async def _brought_over(self, call: CallRequest, own: Finished, report: Report) -> Finished:
        """Have the remote target settle a call that ran here, as it has the session's store."""
        outcome, workspace = own.outcome, self._personal.workspace
        self._views |= {view.path: view.after(self._views.get(view.path)) for view in outcome.views}
        own = replace(own, outcome=replace(outcome, views=()))
        if outcome.changes:
            discharge(workspace.log.id, outcome.changes, workspace.places)
        async with _kept(own, report):
            with suppress(MevedelError):  # a lost link is no reason to lose it
                settled = await self._remote.call(SettleCall(call, own.outcome), report)
                return replace(own, outcome=settled.outcome)
        return own

    async def _with_own_part(self, call: CallRequest, theirs: Finished) -> Finished:
        """Add this machine's part to a listing or a search of a whole family."""
        with suppress(MevedelError):
            own = await self._personal.target.call(self._own(call))
            if isinstance(own, Undecided):
                self._personal.target.post(DropCall(own.ticket))
            elif own.outcome.text != theirs.outcome.text:
                text = f"{theirs.outcome.text}\n\nOn the user's own machine:\n{own.outcome.text}"
                return replace(theirs, outcome=replace(theirs.outcome, text=text))
        return theirs

    async def _reported(self, call: CallRequest, finished: Finished, report: Report) -> Finished:
        async with _kept(finished, report):
            await after_hooks(call, finished.outcome, self._personal.hooks, report)
        return finished


@asynccontextmanager
async def _kept(finished: Finished, report: Report) -> AsyncIterator[None]:
    """Report a finished call if an interrupt comes, so that its effect is still logged."""
    try:
        yield
    except asyncio.CancelledError:
        report(finished)
        raise


async def _targets(call: CallRequest) -> list[str]:
    """The paths and addresses that a file tool names. A malformed call names none."""
    given = call.arguments
    match call.tool:
        case "Read":
            return [str(given.get("file_path", ""))]
        case "Grep":
            return [str(given.get("path", ""))]
        case "Glob":
            fixed = str(given.get("pattern", "")).partition("*")[0].rpartition("/")[0]
            return [str(given.get("path") or fixed + "/" * fixed.endswith(":/"))]
        case "ApplyPatch" | "Edit" | "Write" if "memory://" in str(given).lower():
            with suppress(MevedelError):
                edits = await asyncio.to_thread(edits_of, call.tool, given)
                return [target for edit in edits for target in edit.targets]
    return []

"""A reply's tool calls. The target carries them out, and each ends in one logged result."""

import asyncio
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from ..target.base import CutOffError
from ..target.calls import (
    Allowed,
    CallRequest,
    ContinueCall,
    DropCall,
    Finished,
    HookCall,
    Noted,
    Progress,
    SettleCall,
    StartCall,
    Started,
    Undecided,
)
from ..target.shell import Printed
from ..tools.base import Caller, Declaration, Outcome, Run, Tool
from ..tools.habits import respelt, tool_named
from ..values.approvals import Answer, Approval
from ..values.entries import ONLY_FOR_MODEL, ToolResult
from ..values.errors import MevedelError
from ..values.events import ToolOutput, ToolStarted
from ..values.invisible import invisible_note
from ..values.log import SaveError
from ..values.messages import ToolCall
from ..values.text import well_formed
from . import wording
from .conversation import Conversation
from .folded_steps import holds_fold_line
from .secret_gate import masked, masks_note
from .step_budget import StepBudget, budget_for_results

MAX_RESULT_CHARACTERS = 64 * 1024


async def run_calls(conversation: Conversation, calls: Sequence[ToolCall]) -> None:
    """Neighbouring calls that only read run together, and all others in order."""
    tools, budget = conversation.toolbox.accepted, budget_for_results(conversation, len(calls))
    pending = [_Call(conversation, call, tools, budget) for call in calls]
    try:
        for concurrent, group in groupby(pending, lambda call: call.concurrent):
            for batch in [list(group)] if concurrent else [[call] for call in group]:
                await _together(batch)
    except asyncio.CancelledError:
        for call in pending:
            call.finish(Outcome(wording.CALL_INTERRUPTED, "interrupted", failed=True))
        raise
    except SaveError:
        forgo(conversation, calls[sum(call.finished for call in pending) :])
        raise


def forgo(conversation: Conversation, calls: Sequence[ToolCall]) -> None:
    """Answer calls that a full disk keeps from running, or they would pass for cut off."""
    text = wording.CALL_NOT_RUN
    unrun = ToolResult("", "", "", text, "not run", failed=True, for_user=ONLY_FOR_MODEL)
    results = (replace(unrun, call_id=call.id, tool=call.name) for call in calls)
    with suppress(SaveError):  # they wait in memory with the rest
        conversation.record(*results)


async def _together(batch: list["_Call"]) -> None:
    """Let every call end before a failure to save one of them stops the turn."""
    for ended in await asyncio.gather(*(call.run() for call in batch), return_exceptions=True):
        if isinstance(ended, BaseException):
            raise ended


class _Call:
    def __init__(
        self,
        conversation: Conversation,
        call: ToolCall,
        tools: Mapping[str, Declaration],
        budget: StepBudget,
    ) -> None:
        self._conversation = conversation
        self._state = conversation.state
        self._call = replace(call, name=tool_named(call.name))
        self._tools = tools
        self._budget = budget
        self._title = self._agent = ""
        self._unconfined = False
        self._asking = False  # it holds the turn to ask the user
        self.finished = False
        tool = tools.get(self._call.name)
        self.concurrent = tool is None or tool.effect == "reads"

    async def run(self) -> None:
        try:
            finished = await self._finished()
        except CutOffError:
            finished = Finished(self._cut_off())
        except asyncio.CancelledError:
            if self._state.link != "up":  # so the interrupt has not reached it
                self.finish(self._cut_off())
            raise
        except (MevedelError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) and error.strerror else error
            finished = Finished(_failure(str(cause)))
        outcome = finished.outcome
        try:
            outcome = await self._budget.fitted(self._call.name, outcome)
        finally:  # it has had its effect, so an interrupt must not lose its record
            self.finish(outcome, finished.opened)

    def _cut_off(self) -> Outcome:
        if self.concurrent:
            return Outcome(wording.READ_CUT_OFF, "link cut", failed=True)
        return Outcome(wording.CALL_CUT_OFF, "outcome unknown", failed=True)

    def finish(self, outcome: Outcome, opened: str = "") -> None:
        if self.finished:
            return
        self.finished = True
        result = ToolResult(
            self._call.id,
            self._call.name,
            well_formed(self._title),
            well_formed(outcome.text),
            well_formed(outcome.summary),
            outcome.failed,
            tuple(upload.media for upload in outcome.uploads),
            outcome.shown,
            outcome.changes,
            well_formed(outcome.diff),
            outcome.artifacts,
            self._agent,
            outcome.views,
            unconfined=self._unconfined,
        )
        masker = self._state.gate.masker.opening(opened)
        result = masked(result, masker)
        notes = result.summary, masks_note(result.text), invisible_note(result.text)
        for_user = outcome.for_user(result.text, masker)
        result = replace(result, summary=", ".join(filter(None, notes)), for_user=for_user)
        try:
            self._conversation.record(result, masker=masker)
        finally:
            self._conversation.flush_changes()

    async def _finished(self) -> Finished:
        request, state = self._request(), self._state
        for tool in self._conversation.toolbox.own:
            if tool.spec.name == request.tool:
                return await self._delegated(tool, request)
        settled = state.questions.settled
        reached = await state.target.call(StartCall(request), self._hear)
        return reached if isinstance(reached, Finished) else await self._asked(reached, settled)

    def _request(self) -> CallRequest:
        conversation, call = self._conversation, self._call
        name, arguments = call.name, dict[str, Any]()
        if name in self._tools:
            name, arguments = respelt(name, _arguments(call), self._tools)
        if name not in self._tools:
            known = ", ".join(conversation.toolbox.defined)
            raise MevedelError(f"There is no tool {name!r} here. Use one of: {known}.")
        self._call = call = replace(call, name=name)
        self._title = _subject(arguments)
        writes = self._tools[name].effect != "reads" and conversation.context.folded
        if writes and any(map(holds_fold_line, arguments.values())):
            raise MevedelError(wording.FOLD_LINE_REFUSED)
        return CallRequest(
            call.name,
            arguments,
            conversation.name,
            conversation.brief.read_only,
            conversation.model.media,
            conversation.context.seen,
            MAX_RESULT_CHARACTERS,
            conversation.context.files,
        )

    async def _delegated(self, tool: Tool, request: CallRequest) -> Finished:
        """An agent tool runs here, where the conversations are."""
        target, boundary = self._state.target, self._conversation.boundary
        request = await target.call(HookCall(request), self._hear)
        caller = Caller(request.conversation, boundary, request.media, request.seen)
        prepared = await tool.prepare(request.arguments, caller)
        self._agent = prepared.agent
        self._hear(Started(prepared.title))
        outcome = await prepared.execute(Run(lambda text: self._hear(Printed(text))))
        return await target.call(SettleCall(request, outcome), self._hear)

    async def _asked(self, undecided: Undecided, settled: int) -> Finished:
        """Ask the user about a call. `settled` is `Questions.settled` as of its decision."""
        state, ticket = self._state, undecided.ticket
        reached: Finished | Undecided = undecided
        try:
            await state.questions.take_turn()
            self._asking = True
            if state.questions.settled != settled:  # that answer may cover this call too
                reached = await state.target.call(ContinueCall(ticket), self._hear)
            while isinstance(reached, Undecided):
                if not (answer := await state.questions.ask(self._approval(reached))).allowed:
                    return Finished(_refusal(answer, state.attended))
                if reached.decision.verdict == "review" and answer.scope == "session":
                    state.set_mode("edits")  # unlike a rule, it shows, and one key takes it back
                    answer = replace(answer, scope="once")
                reached = await state.target.call(ContinueCall(ticket, answer), self._hear)
        finally:
            self._stop_asking()
            state.target.post(DropCall(ticket))
        return reached

    def _stop_asking(self) -> None:
        if self._asking:
            self._asking = False
            self._state.questions.end_turn()

    def _approval(self, undecided: Undecided) -> Approval:
        return Approval(
            self._call.name,
            self._title,
            undecided.decision.reason,
            undecided.decision.rules,
            undecided.diffs,
            self._conversation.name,
            self._call.id,
            may_escalate=undecided.may_escalate,
            background=undecided.background,
        )

    def _hear(self, progress: Progress) -> None:
        call, name, emit = self._call, self._conversation.name, self._state.emit
        match progress:
            case Noted():
                self._conversation.inbox.notes += progress.notes
            case Started():
                self._title, self._unconfined = progress.title, progress.unconfined
                title = self._state.gate.masker.mask(well_formed(progress.title))
                facts = title, self._agent, self._unconfined
                emit(ToolStarted(call.id, call.name, *facts, conversation=name))
            case Allowed():
                self._unconfined = progress.unconfined
                self._stop_asking()
                self._conversation.flush_changes()  # those of a hook came first
            case Printed():
                emit(ToolOutput(call.id, progress.text, conversation=name))
            case Finished():
                self.finish(progress.outcome, progress.opened)


def _subject(arguments: Mapping[str, Any]) -> str:
    """What a call is about, as the title of one that fails before its tool has given it one."""
    if isinstance(patch := arguments.get("patch"), str):
        return ", ".join(re.findall(r"(?m)^\*\*\* \w+ File: (.+)", patch))
    named = (arguments.get(key) for key in ("file_path", "command", "pattern", "url", "task_name"))
    return next((each for each in named if isinstance(each, str)), "")


def _arguments(call: ToolCall) -> dict[str, Any]:
    try:
        # Not strict: models write real newlines inside the strings of a patch.
        parsed = json.loads(call.arguments or "{}", strict=False)
        sound = well_formed(json.dumps(parsed, ensure_ascii=False))
        arguments = json.loads(sound)
    except (ValueError, RecursionError) as error:
        raise MevedelError(
            f"The arguments are not complete JSON ({error}). Send the call again, shorter if it "
            "was cut off."
        ) from error
    if not isinstance(arguments, dict):
        raise MevedelError("The arguments must be one JSON object. Send the call again.")
    return arguments


def _failure(message: str) -> Outcome:
    """An error's first sentence is its cause. What follows tells the model how to go on.

    A patch's error first says that nothing was applied, and only then why.
    """
    cause = re.split(r"(?<=\.)(?<!not applied\.) (?=[A-Z`])|\n", message, maxsplit=1)[0]
    return Outcome.framed("Error: ", cause, message[len(cause) :], "", failed=True)


def _refusal(answer: Answer, attended: bool) -> Outcome:
    """The user's reason is named as theirs, since the model takes no instruction from a tool."""
    preface = wording.DENIED_SAYING if attended else wording.DENIED_BECAUSE
    reasons = [answer.why, *(rejection.why for rejection in answer.rejections)]
    if why := "; ".join(filter(None, reasons)):
        return Outcome.framed(preface, why, "", "denied", failed=True)
    return Outcome(wording.DENIED, "denied", failed=True)

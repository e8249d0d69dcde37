"""A reply's tool calls: prepare, permission, execute. Every call ends in one logged result."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from functools import partial
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from ..host.store import StoreError
from ..masking.masker import masks_in
from ..masking.restoring import MaskError
from ..storage.artifacts import Artifacts
from ..storage.log import SaveError
from ..tools.base import Caller, Outcome, Prepared, Run, Tool
from ..values.access import CommandAccess, Decision, FileAccess, McpAccess
from ..values.approvals import Answer, Approval
from ..values.changes import FileChange
from ..values.entries import Reminder, ToolResult
from ..values.errors import MevedelError
from ..values.events import ToolOutput, ToolStarted
from ..values.invisible import invisible_note
from ..values.messages import ToolCall
from ..values.text import well_formed
from . import prompts as wording
from .change_reports import with_changes
from .compaction import room_for_a_step
from .conversation import Conversation
from .secret_gate import masked, masks_note, opening

MAX_RESULT_CHARACTERS = 64 * 1024
MIN_RESULT_CHARACTERS = 2_000  # however small the window


async def run_calls(conversation: Conversation, calls: Sequence[ToolCall]) -> None:
    """Neighbouring calls that only read run together, and all others in order."""
    tools = conversation.tools
    pending = [_Call(conversation, call, tools.get(call.name)) for call in calls]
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
    results = (ToolResult(call.id, call.name, "", text, "not run", failed=True) for call in calls)
    with suppress(SaveError):  # they wait in memory with the rest
        conversation.record(*results)


async def _together(batch: list["_Call"]) -> None:
    """Let every call end before a failure to save one of them stops the turn."""
    for ended in await asyncio.gather(*(call.run() for call in batch), return_exceptions=True):
        if isinstance(ended, BaseException):
            raise ended


class _Call:
    def __init__(self, conversation: Conversation, call: ToolCall, tool: Tool | None) -> None:
        self._conversation = conversation
        self._services = conversation.services
        self._call = call
        self._tool = tool
        self._title = ""
        self._approved = False  # by the user, and not by the mode
        self._masker = self._services.gate.masker
        self.finished = False
        self.concurrent = tool is None or tool.concurrent

    async def run(self) -> None:
        try:
            outcome = await self._outcome()
        except (MevedelError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) and error.strerror else error
            outcome = Outcome(f"Error: {cause}", failed=True)
        self.finish(outcome)

    def finish(self, outcome: Outcome) -> None:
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
        )
        result = masked(result, self._masker)
        notes = result.summary, masks_note(result.text), invisible_note(result.text)
        result = replace(result, summary=", ".join(filter(None, notes)))
        try:
            self._conversation.record(result, masker=self._masker)
        finally:
            self._conversation.flush_changes()

    async def _outcome(self) -> Outcome:
        conversation, call = self._conversation, self._call
        if self._tool is None:
            known = ", ".join(conversation.tools)
            raise MevedelError(f"There is no tool {call.name!r} here. Use one of: {known}.")
        arguments = await self._hooked(_arguments(call))
        limit, seen = _result_limit(conversation), conversation.context.seen
        caller = Caller(
            conversation.name, conversation.boundary, conversation.model, seen, self._masker
        )
        prepared = await self._tool.prepare(arguments, caller)
        self._title = prepared.title
        self._emit(ToolStarted, call.name, self._masker.mask(well_formed(prepared.title)))
        _refuse_masks(prepared, arguments)
        answer = await self._authorized(prepared)
        opened = await asyncio.to_thread(self._opened, prepared)
        await self._learn_secrets(opened)
        conversation.flush_changes()  # those of a hook came first
        async with await self._recording(prepared) as changes:
            outcome = await prepared.execute(
                Run(partial(self._emit, ToolOutput), answer.rejections, self._masker)
            )
        if changes:
            outcome = await with_changes(outcome, changes, self._services)
        return await self._settled(outcome, arguments, limit, opened)

    def _opened(self, prepared: Prepared) -> list[str]:
        """Blocking. The secret or ruled files that the user, or a rule, lets this call read."""
        permissions, paths = self._services.permissions, set[str]()
        for access in prepared.accesses:
            if isinstance(access, FileAccess) and not access.write:
                paths |= {str(access.path), str(access.real)}
            elif isinstance(access, CommandAccess):
                judged = permissions.judge(access, self._conversation.boundary)
                paths |= judged.opened - set(permissions.made.paths)  # those could be copies
        files = permissions.files
        withheld = set(filter(files.withheld, paths))
        by_rule = filter(files.protected.secret, paths - withheld)
        return [*by_rule, *(withheld if self._approved else ())]

    async def _learn_secrets(self, opened: Sequence[str], patient: bool = False) -> None:
        masker = await self._services.gate.refresh(opened, search=True, patient=patient)
        self._masker = await asyncio.to_thread(opening, masker, opened) if opened else masker

    async def _recording(
        self, prepared: Prepared
    ) -> AbstractAsyncContextManager[Sequence[FileChange] | None]:
        """A patch records its own changes. Those of a program have to be found out."""
        recorder, accesses = self._services.recorder, prepared.accesses
        if written := [
            each.real for each in accesses if isinstance(each, FileAccess) and each.write
        ]:
            return recorder.writing(written)
        if self._call.name == "Job" and recorder.has_jobs:
            return recorder.watching(required=False)
        programs = [each for each in accesses if isinstance(each, CommandAccess | McpAccess)]
        for program in programs:
            if await asyncio.to_thread(self._may_write, program):
                return recorder.watching()
        return nullcontext()

    def _may_write(self, access: CommandAccess | McpAccess) -> bool:
        """Blocking. Only the sandbox is taken at its word, and not an MCP server."""
        if isinstance(access, McpAccess) or access.escalate or not self._services.shell.sandboxed():
            return True
        boundary, permissions = self._conversation.boundary, self._services.permissions
        return boundary == "open" and not permissions.judge(access, boundary).read_only

    async def _hooked(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Hooks come before `prepare`, so a rewritten call is validated and decided as new."""
        verdict = await self._services.hooks.run(
            "before_tool", tool=self._call.name, arguments=arguments
        )
        self._conversation.inbox.notes += verdict.context
        if verdict.block:
            raise MevedelError(f"A hook blocked this call: {verdict.block}")
        if verdict.arguments is None or verdict.arguments == arguments:
            return arguments
        text = f"A hook changed your {self._call.name} call to: {json.dumps(verdict.arguments)}"
        self._conversation.inbox.notes.append(Reminder("hook", "before_tool hook", text))
        return verdict.arguments

    async def _authorized(self, prepared: Prepared) -> Answer:
        if (await self._decided(prepared)).verdict == "allow":
            return Answer(allowed=True)
        async with self._services.asking:
            decision = await self._decided(prepared)  # an earlier answer may have settled it
            if decision.verdict == "allow":
                return Answer(allowed=True)
            answer = await self._services.ask(self._approval(prepared, decision))
            self._services.recorder.note_user_was_free()
            if not answer.allowed:
                raise MevedelError(_refusal(answer))
            self._approved = True
            await self._decided(prepared)  # Plan mode may have begun meanwhile
            await asyncio.to_thread(self._services.permissions.approved, prepared.accesses, answer)
        self._services.changed()
        return answer

    async def _decided(self, prepared: Prepared) -> Decision:
        decision = await asyncio.to_thread(
            self._services.permissions.decide_all, prepared.accesses, self._conversation.boundary
        )
        if decision.verdict == "deny":
            raise MevedelError(
                f"Permission denied, because {decision.reason}. Do not try another way to it."
            )
        return decision

    def _approval(self, prepared: Prepared, decision: Decision) -> Approval:
        return Approval(
            self._call.name,
            prepared.title,
            decision.reason,
            decision.rules,
            prepared.diffs,
            self._conversation.name,
            self._call.id,
        )

    async def _settled(
        self, outcome: Outcome, arguments: dict[str, Any], limit: int, opened: Sequence[str]
    ) -> Outcome:
        """The call has had its effect, so an interrupt from here on must not lose its record."""
        try:
            if not self.concurrent:  # it may have made a secret file, or met a new one
                await self._learn_secrets(opened, patient=True)
            self._masker = await self._services.gate.learn_keys(outcome.text, self._masker)
            outcome = replace(
                outcome, text=await asyncio.to_thread(self._masker.mask, outcome.text)
            )
            outcome = await self._stored(outcome, limit)
            verdict = await self._services.hooks.run(
                "after_tool",
                tool=self._call.name,
                arguments=arguments,
                result=well_formed(outcome.text),
                failed=outcome.failed,
            )
        except asyncio.CancelledError:
            self.finish(_abridged(outcome, limit, "The user interrupted the call."))
            raise
        self._conversation.inbox.notes += verdict.context
        if verdict.block:
            text = f"The user's after_tool hook objects to that call: {verdict.block}"
            self._conversation.inbox.notes.append(Reminder("hook", "after_tool hook", text))
        return outcome

    async def _stored(self, outcome: Outcome, limit: int) -> Outcome:
        log = self._services.log
        for upload in outcome.uploads:
            await asyncio.to_thread(log.put_blob, upload.data)
        if len(outcome.text) <= limit:
            return outcome
        artifacts = Artifacts(log.folder / "artifacts")
        try:
            address = await asyncio.to_thread(artifacts.save, self._call.name, outcome.text)
        except StoreError as error:
            return _abridged(outcome, limit, str(error))
        return _abridged(outcome, limit, f"Read or Grep {address} for all of it.")

    def _emit(self, kind: type[ToolStarted | ToolOutput], *fields: Any) -> None:
        self._services.emit(kind(self._call.id, *fields, conversation=self._conversation.name))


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


def _refuse_masks(prepared: Prepared, arguments: dict[str, Any]) -> None:
    """A program would take a mask for the value, and could write it in the value's place."""
    runs_a_program = any(isinstance(each, CommandAccess | McpAccess) for each in prepared.accesses)
    if runs_a_program and (masks := masks_in(json.dumps(arguments).replace("\\", ""))):
        raise MaskError(masks[0], "only a patch of the file that holds it can use it")


def _refusal(answer: Answer) -> str:
    reasons = [answer.why, *(rejection.why for rejection in answer.rejections)]
    if why := "; ".join(filter(None, reasons)):
        return f"Permission denied, and nothing was changed: {why}"
    return "The user denied this call, and nothing was changed. Ask them how to go on."


def _result_limit(conversation: Conversation) -> int:
    """Half of the room, at four characters a token: more would be compacted before it was read."""
    return min(max(room_for_a_step(conversation) * 2, MIN_RESULT_CHARACTERS), MAX_RESULT_CHARACTERS)


def _abridged(outcome: Outcome, limit: int, where: str) -> Outcome:
    text, size = outcome.text, limit // 2
    if len(text) <= limit:
        return outcome
    note = f"[{len(text) - size:,} characters left out. {where}]"
    return replace(outcome, text=f"{text[: size * 3 // 4]}\n{note}\n{text[-size // 4 :]}", shown=())

"""A tool call beside the files: hooks, prepare, permission, execute, and keeping a long result.

An allowed call takes one trip, `StartCall`. One that needs the user answers `Undecided`,
and waits here, prepared, for `ContinueCall` or `DropCall`.
"""

import asyncio
import json
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from ..host.store import StoreError
from ..masking.masker import Masker, masks_in
from ..masking.restoring import MaskError
from ..permissions.decisions import strictest
from ..permissions.secret_files import text_of
from ..resolver.budget import Budget, within_budget
from ..storage.artifacts import Artifacts
from ..tools.base import Caller, Outcome, Prepared, Run, Tool
from ..values.access import Boundary, CommandAccess, Decision, FileAccess, McpAccess, boundary_of
from ..values.approvals import Answer, FileDiff
from ..values.changes import FileChange
from ..values.entries import Reminder
from ..values.errors import MevedelError
from ..values.file_views import FileView
from ..values.model import MediaLimits
from ..values.text import well_formed
from .base import Operation, Posted, Streaming
from .change_reports import with_changes
from .held_files import FileOnDisk, FileViews, HeldFiles, flagged, version_of, whole_lines
from .hooks import Hooks
from .shell import Printed
from .workspace import Workspace

if TYPE_CHECKING:
    from ..permissions.commands import Judgement

_tickets = count(time.time_ns())  # so that an answer fits no call of another worker


class CallRequest(Struct, frozen=True):
    """What the model asked for, and the facts of its conversation."""

    tool: str
    arguments: dict[str, Any]
    conversation: str
    read_only: bool
    media: MediaLimits
    seen: Mapping[str, str]
    limit: int  # characters of the result, past which it becomes an artifact
    files: HeldFiles = {}
    question: str = ""  # why a hook wants the user asked


class Noted(Struct, frozen=True):
    """What the hooks have to tell the model."""

    notes: tuple[Reminder, ...]


class Started(Struct, frozen=True):
    """The call's arguments are valid, and it has a title to be shown by."""

    title: str
    unconfined: bool = False


class Allowed(Struct, frozen=True):
    """The call may run, so the user can be asked about the next one."""

    unconfined: bool = False  # the answer may have made it so


class Finished(Struct, frozen=True, tag=True):
    """A call's outcome. It also comes as progress, if an interrupt follows the call's effect."""

    outcome: Outcome
    opened: str = ""  # the text of the withheld files that this call was allowed to show


class Undecided(Struct, frozen=True, tag=True):
    """The call needs the user's approval. It waits under `ticket`."""

    ticket: int
    decision: Decision
    diffs: tuple[FileDiff, ...]
    may_escalate: bool = False
    background: bool = False


Progress = Noted | Started | Allowed | Printed | Finished
Report = Callable[[Progress], None]
_Viewer = Callable[[Outcome], tuple[FileView, ...]]


class StartCall(Streaming[Finished | Undecided, Progress], frozen=True, tag=True):
    call: CallRequest

    async def stream(self, workspace: Workspace, report: Report) -> Finished | Undecided:
        call = await before_hooks(self.call, workspace.hooks, report)
        if not (tool := workspace.tool(call.tool)):
            raise MevedelError(f"The tool {call.tool} is no longer there.")
        prepared = await tool.prepare(call.arguments, _caller(call, workspace))
        report(Started(prepared.title, prepared.unconfined))
        _refuse_masks(prepared, call.arguments)
        return await PreparedCall(self.call, call, tool, prepared, workspace).attempt(report)


class ContinueCall(Streaming[Finished | Undecided, Progress], frozen=True, tag=True):
    """Go on with a call that waits for approval.

    With no answer it is decided again, since the answer to another call may have settled it.
    """

    ticket: int
    answer: Answer | None = None

    async def stream(self, workspace: Workspace, report: Report) -> Finished | Undecided:
        if not (call := workspace.undecided.pop(self.ticket, None)):
            raise MevedelError(
                "The link was cut while this call waited, so it did not run. Send it again."
            )
        return await (call.approve(self.answer, report) if self.answer else call.attempt(report))


class DropCall(Posted, frozen=True):
    """Forget a call that waits for approval, since the user has denied or interrupted it."""

    ticket: int

    def apply(self, workspace: Workspace) -> None:
        if workspace.undecided.pop(self.ticket, None):
            workspace.recorder.note_user_was_free()


class HookCall(Streaming[CallRequest, Progress], frozen=True):
    """Run the `before_tool` hooks for a tool that runs above the target, such as `Agent`."""

    call: CallRequest

    async def stream(self, workspace: Workspace, report: Report) -> CallRequest:
        return unquestioned(await before_hooks(self.call, workspace.hooks, report))


class SettleCall(Streaming[Finished, Progress], frozen=True):
    """Mask and shorten the outcome of a tool that ran above the target, and run its hooks."""

    call: CallRequest
    outcome: Outcome

    async def stream(self, workspace: Workspace, report: Report) -> Finished:
        return await _Settling(self.call, workspace).finish(self.outcome, report, changed=True)


class Shorten(Operation[Outcome], frozen=True):
    """Cut a text over `limit` characters to its start and end. The whole becomes an artifact."""

    tool: str
    outcome: Outcome
    limit: int

    async def run(self, workspace: Workspace) -> Outcome:
        if len((outcome := self.outcome).text) <= self.limit:
            return outcome
        artifacts = Artifacts(workspace.log.folder / "artifacts")
        try:
            address = await asyncio.to_thread(artifacts.save, self.tool, outcome.text)
        except StoreError as error:
            return _abridged(outcome, self.limit, str(error))
        outcome = replace(outcome, artifacts=(*outcome.artifacts, address.rpartition("/")[2]))
        return _abridged(outcome, self.limit, f"Read or Grep {address} for all of it.")


class _Ready(Struct, frozen=True):
    """What is found out just before an allowed call runs."""

    settling: "_Settling"
    may_write: bool  # it runs a program that could change files
    before: Mapping[str, FileOnDisk]  # the files that it edits


class PreparedCall:
    """A valid call that has changed nothing yet, on its way through permission to execution."""

    def __init__(
        self,
        written: CallRequest,
        call: CallRequest,
        tool: Tool,
        prepared: Prepared,
        workspace: Workspace,
    ) -> None:
        """`written` is the model's call, and `call` is what the hooks have made of it."""
        self._written = written
        self._call = call
        self._ticket = next(_tickets)
        self._tool = tool
        self._prepared = prepared
        self._workspace = workspace
        self._permissions = workspace.permissions

    @property
    def _boundary(self) -> Boundary:
        return boundary_of(self._call.read_only, self._workspace.plan)

    async def attempt(self, report: Report) -> Finished | Undecided:
        decision, ready = await asyncio.to_thread(self._ready_if_allowed)
        if ready:
            return await self._execute(ready, report)
        if decision.verdict == "deny":
            return _denied(decision)
        self._workspace.undecided[self._ticket] = self
        diffs = await asyncio.to_thread(self._flagged_diffs)
        may_escalate = await asyncio.to_thread(self._may_escalate)
        return Undecided(self._ticket, decision, diffs, may_escalate, self._prepared.background)

    async def approve(self, answer: Answer, report: Report) -> Finished | Undecided:
        if answer.escalate:
            return await self._escalate(report)
        self._workspace.recorder.note_user_was_free()
        decision = await asyncio.to_thread(self._decided)
        if decision.verdict == "deny":  # Plan mode may have begun
            return _denied(decision)
        await asyncio.to_thread(self._permissions.approved, self._prepared.accesses, answer)
        return await self._execute(await asyncio.to_thread(self._ready, True), report, answer)

    def _may_escalate(self) -> bool:
        """Blocking. Whether it is a confined command that no rule or mode keeps in the sandbox."""
        commands = (each for each in self._prepared.accesses if isinstance(each, CommandAccess))
        outside = [replace(each, escalate=True) for each in commands]
        if self._prepared.unconfined or not outside:
            return False
        return self._permissions.decide_all(outside, self._boundary).verdict != "deny"

    async def _escalate(self, report: Report) -> Finished | Undecided:
        """Run it unconfined as if the model had asked to, so the same rules can deny it."""
        workspace, approved = self._workspace, self._call
        call = self._call = await escalation_hooks(self._written, approved, workspace.hooks, report)
        self._prepared = await self._tool.prepare(call.arguments, _caller(call, workspace))
        text = "The user chose to run that command outside the sandbox, this once."
        report(Noted((Reminder("note", "run outside the sandbox", text),)))
        if call.question not in ("", approved.question):
            return await self.attempt(report)
        return await self.approve(Answer(True), report)

    def _decided(self) -> Decision:
        """What the rules, the mode and the hooks say of the call. Blocking."""
        decision = self._permissions.decide_all(self._prepared.accesses, self._boundary)
        if self._call.question:
            return strictest([decision, Decision("ask", self._call.question)])
        return decision

    def _ready_if_allowed(self) -> tuple[Decision, _Ready | None]:
        """Decide and get ready in one visit to a thread, which costs as much as the work."""
        decision = self._decided()
        return decision, self._ready(approved=False) if decision.verdict == "allow" else None

    def _ready(self, approved: bool) -> _Ready:
        """Learn the secrets and the files as they are just before the call runs. Blocking."""
        commands = (each for each in self._prepared.accesses if isinstance(each, CommandAccess))
        judged = [self._permissions.judge(each, self._boundary) for each in commands]
        settling = _Settling(self._call, self._workspace, self._opened(judged, approved))
        settling.learn_secrets()
        edited = self._paths.values() if self._prepared.diffs else ()
        before = {path: version_of(path) for path in edited}
        if (may_write := self._may_write(judged)) and judged and not self._prepared.unconfined:
            self._workspace.launcher.ready_for_checkpoint()
        return _Ready(settling, may_write, before)

    async def _execute(
        self, ready: _Ready, report: Report, answer: Answer | None = None
    ) -> Finished:
        self._workspace.secrets.tell()
        if self._workspace.unsaved and self._tool.effect != "reads":  # news that a client gets late
            raise MevedelError("The session cannot be saved, so this call was not carried out.")
        report(Allowed(self._prepared.unconfined))
        settling, before = ready.settling, ready.before
        rejections, revisions = (answer.rejections, answer.revisions) if answer else ((), ())
        so_far: list[Outcome] = []
        run = Run(
            lambda text: report(Printed(text)),
            rejections,
            settling.masker,
            revisions,
            so_far.append,
        )
        if before:  # the same patch again would have an intent of the same name
            await self._workspace.discharged()
        try:
            async with self._recording(ready.may_write) as changes:
                outcome = await self._prepared.execute(run)
        except asyncio.CancelledError:
            if so_far:
                report(await settling.interrupted(so_far[0]))
            raise
        if changes:
            outcome = await with_changes(outcome, changes, self._workspace)
        views = partial(self._views, before) if before or self._call.tool == "Read" else None
        return await settling.finish(outcome, report, self._tool.effect != "reads", views)

    @property
    def _paths(self) -> dict[str, str]:
        """The real path of each file that the call names, by its name."""
        files = (each for each in self._prepared.accesses if isinstance(each, FileAccess))
        return {each.shown: str(each.real) for each in files}

    def _flagged_diffs(self) -> tuple[FileDiff, ...]:
        held, paths = self._call.files, self._paths
        return tuple(flagged(d, held.get(paths.get(d.path, ""))) for d in self._prepared.diffs)

    def _views(self, before: Mapping[str, FileOnDisk], outcome: Outcome) -> tuple[FileView, ...]:
        """Blocking. What an edit has taught the model of its files, or a Read of its one."""
        views, paths = FileViews(self._workspace), self._paths
        if before:
            moved = (diff for diff in self._prepared.diffs if diff.destination)
            moves = {paths.get(diff.destination, ""): paths.get(diff.path, "") for diff in moved}
            return tuple(views.edited(before, moves, self._call.files))
        if outcome.failed or not (path := next(iter(paths.values()), "")):
            return ()
        if outcome.summary != "unchanged":
            return views.read(path, outcome.text)
        held = self._call.files.get(path)
        return () if held and held.whole else views.showing(path)  # as in a log of format 1

    def _opened(self, commands: Sequence["Judgement"], approved: bool) -> list[str]:
        """Blocking. The secret or ruled files that the user, or a rule, lets this call read."""
        permissions, paths = self._permissions, set[str]()
        for access in self._prepared.accesses:
            if isinstance(access, FileAccess) and not access.write:
                paths |= {str(access.path), str(access.real)}
        for judged in commands:
            paths |= judged.opened - set(permissions.made.paths)  # those could be copies
        files = permissions.files
        withheld = set(filter(files.withheld, paths))
        by_rule = filter(files.protected.secret, paths - withheld)
        return [*by_rule, *(withheld if approved else ())]

    def _recording(
        self, may_write: bool
    ) -> AbstractAsyncContextManager[Sequence[FileChange] | None]:
        """What records the call's changes. A patch knows its own, and a program's are found."""
        recorder, accesses = self._workspace.recorder, self._prepared.accesses
        written = [each.real for each in accesses if isinstance(each, FileAccess) and each.write]
        if written:
            return recorder.writing(written)
        if self._tool.effect == "awaits" and recorder.has_jobs:
            return recorder.watching(required=False)
        return recorder.watching() if may_write else nullcontext()

    def _may_write(self, commands: Sequence["Judgement"]) -> bool:
        """Whether a program could change files. Only the sandbox can rule that out. Blocking."""
        for access in self._prepared.accesses:
            if isinstance(access, McpAccess):
                return True
            if isinstance(access, CommandAccess) and (
                access.escalate or not self._workspace.launcher.sandboxed()
            ):
                return True
        return self._boundary == "open" and not all(each.read_only for each in commands)


class _Settling:
    """Masks a call's outcome, keeps what is too long to send, and shows it to the hooks."""

    def __init__(self, call: CallRequest, workspace: Workspace, opened: Sequence[str] = ()) -> None:
        self._call = call
        self._workspace = workspace
        self._paths = opened
        self._opened = ""

    @property
    def masker(self) -> Masker:
        return self._workspace.secrets.masker.opening(self._opened)

    def learn_secrets(self, patient: bool = False) -> None:
        """Look for secret values, and read the files that this call may show. Blocking."""
        self._workspace.secrets.look(self._paths, search=True, patient=patient)
        self._opened = "\n".join(map(text_of, self._paths))

    async def finish(
        self,
        outcome: Outcome,
        report: Report,
        changed: bool,
        views: _Viewer | None = None,
    ) -> Finished:
        """Settle an outcome. The call has had its effect, so an interrupt still reports it."""
        call = self._call
        try:
            outcome = await self._screened(outcome, changed, views)
            outcome = await self._stored(outcome)
            await after_hooks(call, outcome, self._workspace.hooks, report)
        except asyncio.CancelledError:
            outcome = _abridged(outcome, call.limit, "The user interrupted the call.")
            report(Finished(outcome, self._opened))
            raise
        return Finished(outcome, self._opened)

    async def interrupted(self, outcome: Outcome) -> Finished:
        """Settle what an interrupted call had printed. No hook runs, since the user said stop."""
        outcome = await self._screened(outcome, changed=True, views=None)
        return Finished(await self._stored(outcome), self._opened)

    async def _screened(self, outcome: Outcome, changed: bool, views: _Viewer | None) -> Outcome:
        try:
            return await within_budget(partial(self._masked, outcome, changed, views))
        finally:
            self._workspace.secrets.tell()

    def _masked(
        self, outcome: Outcome, changed: bool, views: _Viewer | None, budget: Budget
    ) -> Outcome:
        """Mask the text and add the views, before a hook can change their files. Blocking."""
        if changed:  # it may have made a secret file, or met a new one
            self.learn_secrets(patient=True)
        self._workspace.secrets.look_for_keys(outcome.text, budget)
        outcome = replace(outcome, text=self.masker.mask(outcome.text))
        return replace(outcome, views=views(outcome)) if views else outcome

    async def _stored(self, outcome: Outcome) -> Outcome:
        for upload in outcome.uploads:
            await asyncio.to_thread(self._workspace.log.put_blob, upload.data)
        return await Shorten(self._call.tool, outcome, self._call.limit).run(self._workspace)


def _caller(call: CallRequest, workspace: Workspace) -> Caller:
    boundary, masker = boundary_of(call.read_only, workspace.plan), workspace.secrets.masker
    return Caller(call.conversation, boundary, call.media, call.seen, masker, call.files)


async def before_hooks(call: CallRequest, hooks: Hooks, report: Report) -> CallRequest:
    """Run the `before_tool` hooks. They precede `prepare`, so a rewritten call is checked anew."""
    verdict = await hooks.run("before_tool", tool=call.tool, arguments=call.arguments)
    report(Noted(verdict.context))
    if verdict.block:
        raise MevedelError(f"A hook blocked this call: {verdict.block}")
    call = replace(call, question=call.question or verdict.ask)
    if verdict.arguments is None or verdict.arguments == call.arguments:
        return call
    text = f"A hook changed your {call.tool} call to: {json.dumps(verdict.arguments)}"
    report(Noted((Reminder("hook", "before_tool hook", text),)))
    return replace(call, arguments=verdict.arguments)


async def escalation_hooks(
    written: CallRequest, approved: CallRequest, hooks: Hooks, report: Report
) -> CallRequest:
    """Run the `before_tool` hooks again, for a command that the user lets out of the sandbox."""
    outside = {"escalate": True}
    call = await before_hooks(
        replace(written, arguments=written.arguments | outside), hooks, report
    )
    if call.arguments != approved.arguments | outside:
        raise MevedelError("A hook changed this call, so it is not what the user approved.")
    return call


def unquestioned(call: CallRequest) -> CallRequest:
    """Refuse a call that a hook wants the user asked about, for a tool that cannot ask."""
    if call.question:
        raise MevedelError(f"This tool cannot ask for approval, and {call.question}.")
    return call


async def after_hooks(call: CallRequest, outcome: Outcome, hooks: Hooks, report: Report) -> None:
    result = {"result": well_formed(outcome.text), "failed": outcome.failed}
    verdict = await hooks.run("after_tool", tool=call.tool, arguments=call.arguments, **result)
    report(Noted(verdict.context))
    if verdict.block:
        text = f"The user's after_tool hook objects to that call: {verdict.block}"
        report(Noted((Reminder("hook", "after_tool hook", text),)))


def _denied(decision: Decision) -> Finished:
    cause = f"Permission denied, because {decision.reason}."
    advice = " Do not try another way to it."
    return Finished(Outcome.framed("Error: ", cause, advice, "denied", failed=True))


def _refuse_masks(prepared: Prepared, arguments: dict[str, Any]) -> None:
    """Refuse a mask in a program's arguments, as it could be written in place of the secret."""
    runs_a_program = any(isinstance(each, CommandAccess | McpAccess) for each in prepared.accesses)
    if runs_a_program and (masks := masks_in(json.dumps(arguments).replace("\\", ""))):
        raise MaskError(masks[0], "only a patch of the file that holds it can use it")


def _abridged(outcome: Outcome, limit: int, where: str) -> Outcome:
    text, size = outcome.text, limit // 2
    if len(text) <= limit:
        return outcome
    note = f"[{len(text) - size:,} characters left out. {where}]"
    start, end = text[: size * 3 // 4], text[-size // 4 :]
    lines = whole_lines(start.rpartition("\n")[0] + "\n" + end.partition("\n")[2])
    views = tuple(
        view if view.base and not outcome.revised else replace(view, lines=lines)
        for view in outcome.views
    )
    return replace(outcome, text=f"{start}\n{note}\n{end}", shown=(), views=views)

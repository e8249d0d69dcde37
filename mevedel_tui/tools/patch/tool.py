"""The ApplyPatch, Edit and Write tools, which are three spellings of one transaction.

Preparing looks only at files that may be read without a question. An edit of any other file is
reviewed as it was written and matched after approval, so that no error tells of that file first.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace

from ...resolver.core import Attempt, Resolver
from ...resolver.operations import Destination, Write
from ...storage.log import SessionLog
from ...values.access import Access, FileAccess, ResourceAccess
from ...values.approvals import FileDiff, Hunk
from ...values.text import first_few
from ..arguments import describe
from ..base import Caller, Effect, Outcome, Prepared, Run
from .editing import AppliedEdit, as_written
from .errors import PatchError, all_or_every_error
from .masks import MaskedEditor
from .overlay import Overlay, PendingChange, Snapshot
from .parse_check import syntax_faults
from .report import outcome, review_report
from .seen_content import written_by_model
from .spellings import EditArguments, PatchArguments, WriteArguments, edits_of
from .syntax import Edit
from .transaction import commit

_DESCRIPTION = """Edit files, all or nothing. Format:
*** Begin Patch
*** Add File: PATH
+each line
*** Update File: PATH
*** Move to: PATH (optional)
@@ enclosing def or class line (optional)
 context
-old
+new
*** Delete File: PATH
*** End Patch
Start each hunk with @@. Give about 3 unchanged lines around a change, so that it fits one place \
only; no line numbers. A hunk of only + lines goes after its @@ line, else at the end. \
*** End of File after a hunk pins it there. Add and Move never overwrite: to rewrite a file, \
Delete then Add it. PATH may be a work:// or memory:// file. The user may reject hunks. \
More: mevedel://patches.md"""
_NAMED_FILES = 3


class ApplyPatchTool:
    spec = describe("ApplyPatch", _DESCRIPTION, PatchArguments)
    effect: Effect = "edits"
    _noun = "patch"

    def __init__(self, resolver: Resolver, session: Callable[[], SessionLog]) -> None:
        self._resolver = resolver
        self._session = session

    async def prepare(self, arguments: dict[str, Any], caller: Caller) -> Prepared:
        call, readable = await asyncio.to_thread(self._call, arguments, caller)
        diffs = await call.preview(readable)
        return Prepared(_title(diffs), call.accesses, call.execute, diffs)

    def _call(self, arguments: dict[str, Any], caller: Caller) -> tuple["_Call", list[str]]:
        """Parse a call, and find which of its files may be previewed. Blocking."""
        edits = edits_of(self.spec.name, arguments)
        targets = dict.fromkeys(target for edit in edits for target in edit.targets)
        attempts = {target: self._resolver.prepare_blocking(Write(target)) for target in targets}
        call = _Call(self._resolver, self._session, self._noun, edits, attempts, caller)
        return call, call.readable()


class EditTool(ApplyPatchTool):
    spec = describe(
        "Edit",
        "Replace exact text in a file. old_string must occur once, unless replace_all.",
        EditArguments,
    )
    _noun = "edit"


class WriteTool(ApplyPatchTool):
    spec = describe("Write", "Create a file, or replace one that you have read.", WriteArguments)
    _noun = "write"


class _Call:
    """One call of these tools, from its preview to its commit."""

    def __init__(
        self,
        resolver: Resolver,
        session: Callable[[], SessionLog],
        noun: str,
        edits: Sequence[Edit],
        attempts: dict[str, Attempt[Destination]],
        caller: Caller,
    ) -> None:
        self._noun = noun
        self._caller = caller
        self._resolver = resolver
        self._session = session
        self._edits = edits
        self._attempts = attempts
        self._places: dict[str, Destination] = {}
        self._snapshot = Snapshot()
        self._diffs: tuple[FileDiff, ...] = ()
        # The preview's work, if it covered every file. A call approved unchanged needs no more.
        self._previewed: tuple[MaskedEditor, list[AppliedEdit]] | None = None

    @property
    def accesses(self) -> tuple[Access, ...]:
        """Its writes, and a read of each updated file, since an update or a move reveals it."""
        writes = (access for each in self._attempts.values() for access in each.accesses)
        updated = (edit.target for edit in self._edits if edit.action in ("update", "replace"))
        reads = (access for target in updated for access in self._reads(target))
        return tuple(dict.fromkeys((*writes, *reads)))

    async def preview(self, readable: Iterable[str]) -> tuple[FileDiff, ...]:
        await self._resolve(readable)
        try:
            self._diffs = await asyncio.to_thread(self._preview)
        except PatchError as error:
            raise self._failure(error) from error
        return self._diffs

    async def execute(self, run: Run) -> Outcome:
        try:
            await self._resolve(self._attempts.keys() - self._places.keys())
            result, changes = await asyncio.to_thread(self._perform, run)
            record = await commit(changes, self._session(), self._resolver.places)
            return replace(result, changes=record)
        except PatchError as error:
            raise self._failure(error, review_report(self._diffs, run, False)) from error

    def _reads(self, target: str) -> list[Access]:
        accesses = self._attempts[target].accesses
        files = (each for each in accesses if isinstance(each, FileAccess | ResourceAccess))
        return [replace(access, write=False) for access in files]

    def readable(self) -> list[str]:
        """The targets to preview. None if the call will be denied, so that no error hides that."""
        decide, boundary = self._resolver.permissions.decide_all, self._caller.boundary
        if decide(self.accesses, boundary).verdict == "deny":
            return []
        return [t for t in self._attempts if decide(self._reads(t), boundary).verdict == "allow"]

    async def _resolve(self, targets: Iterable[str]) -> None:
        for target in targets:
            self._places[target] = await self._resolver.execute(self._attempts[target])

    def _preview(self) -> tuple[FileDiff, ...]:
        editor = MaskedEditor(Overlay(self._snapshot), self._places, self._caller)
        names = {target: attempt.shown for target, attempt in self._attempts.items()}
        unknown = {name for target, name in names.items() if target not in self._places}

        def applied(edit: Edit) -> AppliedEdit:
            if unknown.isdisjoint(involved := {names[target] for target in edit.targets}):
                return editor.perform(edit, {})
            unknown.update(involved)
            return AppliedEdit(as_written(edit, names))

        done = all_or_every_error(partial(applied, edit) for edit in self._edits)
        self._previewed = None if unknown else (editor, done)
        return tuple(each.diff for each in done)

    def _reviewed(self, run: Run) -> tuple[MaskedEditor, list[AppliedEdit]]:
        """Apply the accepted hunks in memory. A file with none is neither changed nor moved."""
        if self._previewed and not (run.rejections or run.revisions):
            return self._previewed
        overruled = defaultdict[int, dict[int, Hunk | None]](dict)
        for revision in run.revisions:
            overruled[revision.file][revision.hunk] = revision.edited
        for rejection in run.rejections:
            overruled[rejection.file][rejection.hunk] = None
        editor = MaskedEditor(Overlay(self._snapshot), self._places, self._caller)
        return editor, all_or_every_error(
            partial(editor.perform, edit, overruled[index])
            for index, edit in enumerate(self._edits)
            if [*overruled[index].values()].count(None) < len(self._diffs[index].hunks)
        )

    def _perform(self, run: Run) -> tuple[Outcome, list[PendingChange]]:
        editor, done = self._reviewed(run)
        changes = editor.files.changes()
        result = outcome(self._noun, done, self._diffs, run, [*syntax_faults(changes)])
        text, diff = map(editor.hidden, (result.text, result.diff))
        as_sent = not (run.rejections or run.revisions)
        shown = tuple(written_by_model(self._caller, changes)) if as_sent else ()
        return replace(result, text=text, diff=diff, shown=shown), changes

    def _failure(self, error: PatchError, review: str = "") -> PatchError:
        return PatchError(f"The {self._noun} was not applied. {error}\n{review}".strip())


def _title(diffs: Sequence[FileDiff]) -> str:
    return first_few([*dict.fromkeys(diff.path for diff in diffs)], _NAMED_FILES, "file")

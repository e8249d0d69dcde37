"""Requests on the past: taking turns back, and what they changed."""

from typing import Literal

from msgspec import Struct

from ..conversation.rewind import (
    Rewind,
    plan_files,
    record_rewind,
    restore_files,
    rewind_to,
    undoing,
)
from ..storage.checkpoints.restoring import RestorePlan
from ..target.change_reports import (
    DiffsOf,
    SessionDiff,
    listed,
    listed_changes,
    shown_name,
    without_folders,
)
from ..values.approvals import FileDiff
from ..values.changes import GIT
from ..values.entries import Prompt
from .conversations import Conversations
from .requests import SessionRequest

RewindPart = Literal["both", "conversation", "files"]
_LISTED_FILES = 20


class RewindPlan(Struct, frozen=True):
    point: Rewind
    restore: RestorePlan
    files: int  # that it restores, without the folders
    diffs: tuple[FileDiff, ...]
    conflicts: tuple[str, ...]  # the files that were edited outside since
    troubles: tuple[str, ...]  # a sentence on each reason why files cannot be restored


class PlanRewind(SessionRequest[RewindPlan], frozen=True):
    """Find what going back would do to the files, and change nothing."""

    prompt: int | None  # the id of the message to go back before; None undoes the last rewind
    diffs: int = 0  # for this many files at most

    async def carry_out(self, live: Conversations) -> RewindPlan:
        point, state = _point(live, self.prompt), live.state
        plan = await plan_files(live.open, point)
        files = without_folders([step.change for step in plan.steps])
        conflicts = (step.change.path for step in plan.steps if step.conflict)
        return RewindPlan(
            point,
            plan,
            len(files),
            await state.target.call(DiffsOf(tuple(files[: self.diffs]))) if self.diffs else (),
            tuple(shown_name(path, state.places) for path in conflicts),
            _troubles(live, plan.obstacles),
        )


class GoBack(SessionRequest[None], frozen=True):
    """Carry out a plan, and say what became of the files."""

    plan: RewindPlan
    part: RewindPart
    overwrite: bool = False  # the files that were edited outside since

    async def carry_out(self, live: Conversations) -> None:
        live.require_idle()
        state, plan, with_files = live.state, self.plan, self.part != "conversation"
        steps = [step for step in plan.restore.steps if self.overwrite or not step.conflict]
        restored = await restore_files(state, steps if with_files else ())
        record_rewind(live.open, plan.point, restored.changes, files_only=self.part == "files")
        live.agents.recover()
        if not with_files:
            return
        files = without_folders(restored.changes)
        for verb, is_there in (("Restored", True), ("Removed", False)):
            if alike := [each for each in files if each.new.has_content == is_there]:
                state.say(f"{verb} {listed_changes(alike, state.places, _LISTED_FILES)}.")
        if any(each.path.startswith((f"{GIT}HEAD", f"{GIT}refs/")) for each in restored.changes):
            state.say(
                "Git's branch, index and stashes were put back too. `git reflog` has the commits."
            )
        if plan.conflicts and not self.overwrite:
            left = listed(plan.conflicts, _LISTED_FILES)
            state.warn(f"May hold later edits, so left alone: {left}.")
        for line in _troubles(live, plan.restore.obstacles | restored.failures):
            state.warn(line)


class DiffSession(SessionRequest[tuple[FileDiff, ...]], frozen=True):
    """All that the session changed."""

    async def carry_out(self, live: Conversations) -> tuple[FileDiff, ...]:
        await live.open.catch_up_with_files()
        return await live.state.target.call(SessionDiff())


def _point(live: Conversations, prompt: int | None) -> Rewind:
    if prompt is None:
        return undoing(live.open)
    return rewind_to(next(e for e in live.open.branch if isinstance(e, Prompt) and e.id == prompt))


def _troubles(live: Conversations, reasons: dict[str, str]) -> tuple[str, ...]:
    names: dict[str, list[str]] = {}
    for path, reason in reasons.items():
        names.setdefault(reason.rstrip("."), []).append(shown_name(path, live.state.places))
    return tuple(
        f"Cannot restore {listed(each, _LISTED_FILES)}: {why}." for why, each in names.items()
    )

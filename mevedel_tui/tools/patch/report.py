"""Tells the model exactly what was applied, and which hunks were rejected and why. Pure."""

from collections.abc import Sequence

from ...values.approvals import FileDiff, Rejection
from ...values.text import counted
from ..base import Outcome
from .diffs import tally, unified
from .editing import AppliedEdit

_QUOTED_LINES = 6
_QUOTED_WIDTH = 160
_VERBS = {"add": "Added", "update": "Updated", "delete": "Deleted", "move": "Moved"}


def outcome(
    noun: str,
    done: Sequence[AppliedEdit],
    reviewed: Sequence[FileDiff],
    rejections: Sequence[Rejection],
    faults: Sequence[str],
) -> Outcome:
    """`noun` is what the model made, such as `patch`. `faults` are in the syntax that it left."""
    rejected = rejections_report(reviewed, rejections)
    if not done:
        return Outcome(f"Error: Nothing was applied.\n{rejected}", "rejected", failed=True)
    heading = f"The {noun} was applied{' in part' * bool(rejections)}."
    text = "\n".join((heading, *map(_line, done), *faults, rejected)).strip()
    diffs = [each.diff for each in done]
    remarks = dict.fromkeys(each.remark for each in done if each.remark)
    summary = "; ".join(
        (_summary(diffs, len(rejections)), *remarks, *["syntax error"][: len(faults)])
    )
    return Outcome(text, summary, diff=unified(diffs))


def rejections_report(reviewed: Sequence[FileDiff], rejections: Sequence[Rejection]) -> str:
    if not rejections:
        return ""
    heading = f"The user rejected {counted(len(rejections), 'hunk')}, not applied:"
    return "\n".join((heading, *(_rejected(reviewed[each.file], each) for each in rejections)))


def _line(done: AppliedEdit) -> str:
    """One file's line. It counts only the model's hunks, as the file may not be readable."""
    diff = done.diff
    line = f"{_VERBS[diff.action]} {_name(diff)}"
    if done.matches:
        line += f": {counted(len(done.matches), 'hunk')}, {_counts([diff])}"
    if any(match.loose for match in done.matches):
        line += " (your lines differed from the file's in spacing or typography)"
    for match, hunk in zip(done.matches, diff.hunks, strict=False):
        if match.bare:
            start = hunk.new_start + match.start + 1 - hunk.old_start
            line += f" (lines with no context went in at line {start})"
    return f"{line} ({done.remark})" if done.remark else line


def _rejected(diff: FileDiff, rejection: Rejection) -> str:
    what = f"hunk {rejection.hunk + 1} of {len(diff.hunks)}" if len(diff.hunks) > 1 else diff.action
    why = f"The user says: {rejection.why}" if rejection.why else "No reason was given."
    lines = diff.hunks[rejection.hunk].lines if diff.action in ("update", "move") else ()
    changed = [line[:_QUOTED_WIDTH] for line in lines if line[0] != " "]
    quoted = [*changed[:_QUOTED_LINES], "…"] if len(changed) > _QUOTED_LINES else changed
    return "\n    ".join((f"{_name(diff)}, {what}. {why}", *quoted))


def _name(diff: FileDiff) -> str:
    return f"{diff.path} to {diff.destination}" if diff.destination else diff.path


def _counts(diffs: Sequence[FileDiff]) -> str:
    added, removed = tally(hunk for diff in diffs for hunk in diff.hunks)
    return f"+{added} -{removed}"


def _summary(diffs: Sequence[FileDiff], rejected: int) -> str:
    files = len({diff.path for diff in diffs})
    summary = f"{counted(files, 'file')}, {_counts(diffs)}" if files > 1 else _counts(diffs)
    return f"{summary}, {counted(rejected, 'hunk')} rejected" if rejected else summary

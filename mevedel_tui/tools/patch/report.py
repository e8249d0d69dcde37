"""Tells the model exactly what was applied, and which hunks the user rejected or edited. Pure."""

from collections.abc import Sequence

from ...values.approvals import FileDiff, Rejection, RevisedHunk
from ...values.text import counted
from ..base import Outcome, Run
from .diffs import tally, unified
from .editing import AppliedEdit

_QUOTED_LINES = 6
_QUOTED_WIDTH = 160
_VERBS = {"add": "Added", "update": "Updated", "delete": "Deleted", "move": "Moved"}


def outcome(
    noun: str,
    done: Sequence[AppliedEdit],
    reviewed: Sequence[FileDiff],
    run: Run,
    faults: Sequence[str],
) -> Outcome:
    """The result of a call. `noun` is such as `patch`, and `faults` are syntax errors it left."""
    review = review_report(reviewed, run, applied=True)
    if not done:
        return Outcome(f"Error: Nothing was applied.\n{review}", "rejected", failed=True)
    how = " in part" * bool(run.rejections) + ", with the user's edits" * bool(run.revisions)
    heading = f"The {noun} was applied{how}."
    text = "\n".join((heading, *map(_line, done), *faults, review)).strip()
    diffs = [each.diff for each in done]
    remarks = dict.fromkeys(each.remark for each in done if each.remark)
    summary = "; ".join((_summary(diffs, run), *remarks, *["syntax error"][: len(faults)]))
    return Outcome(text, summary, diff=unified(diffs), revised=bool(run.revisions))


def review_report(reviewed: Sequence[FileDiff], run: Run, applied: bool) -> str:
    lines = []
    if run.revisions:
        fate = "This was applied" if applied else "They want this"
        lines += [f"The user edited {counted(len(run.revisions), 'hunk')}. {fate} instead:"]
        lines += (_revised(reviewed[each.file], each) for each in run.revisions)
    if run.rejections:
        lines += [f"The user rejected {counted(len(run.rejections), 'hunk')}, not applied:"]
        lines += (_rejected(reviewed[each.file], each) for each in run.rejections)
    return "\n".join(lines)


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


def _revised(diff: FileDiff, revision: RevisedHunk) -> str:
    """An edited hunk, quoted whole, since the model is taken to know what its call wrote."""
    return "\n".join((f"{_which(diff, revision.hunk)}:", *revision.edited.lines))


def _rejected(diff: FileDiff, rejection: Rejection) -> str:
    why = f"The user says: {rejection.why}" if rejection.why else "No reason was given."
    lines = diff.hunks[rejection.hunk].lines if diff.action in ("update", "move") else ()
    changed = [line[:_QUOTED_WIDTH] for line in lines if line[0] != " "]
    quoted = [*changed[:_QUOTED_LINES], "…"] if len(changed) > _QUOTED_LINES else changed
    return "\n    ".join((f"{_which(diff, rejection.hunk)}. {why}", *quoted))


def _which(diff: FileDiff, hunk: int) -> str:
    what = f"hunk {hunk + 1} of {len(diff.hunks)}" if len(diff.hunks) > 1 else diff.action
    return f"{_name(diff)}, {what}"


def _name(diff: FileDiff) -> str:
    return f"{diff.path} to {diff.destination}" if diff.destination else diff.path


def _counts(diffs: Sequence[FileDiff]) -> str:
    added, removed = tally(hunk for diff in diffs for hunk in diff.hunks)
    return f"+{added} -{removed}"


def _summary(diffs: Sequence[FileDiff], run: Run) -> str:
    files = len({diff.path for diff in diffs})
    summary = f"{counted(files, 'file')}, {_counts(diffs)}" if files > 1 else _counts(diffs)
    fates = (len(run.revisions), "edited by you"), (len(run.rejections), "rejected")
    return ", ".join((summary, *(f"{counted(n, 'hunk')} {fate}" for n, fate in fates if n)))

"""Decides what of each mention goes to the model. Pure.

"Unchanged" is said only of content that the context holds whole. Only what goes whole is recorded
as shown, and the record travels in its reminder, so it counts for nothing unless that is delivered.
"""

from collections.abc import Mapping

from msgspec.structs import replace

from ..values.entries import Reminder, Shown
from ..values.estimator import Estimator
from ..values.expansion import Expansion, MentionReport, MentionState
from ..values.file_views import FileView
from ..values.invisible import invisible_note, invisible_notice
from ..values.messages import Upload
from ..values.text import counted, first_few, inert, one_line, well_formed
from .grammar import visible_name
from .overlaps import Overlaps
from .results import (
    Deferred,
    MentionContent,
    MentionGroup,
    MentionOutcome,
    MentionRejection,
    Subject,
)

MIN_CUT_TOKENS = 200  # less of a text than this is not worth sending

_ENVELOPE_TOKENS = 12  # a reminder block's tags
_CUT_NOTE_TOKENS = 40
_NAMED_MEMBERS = 12


class Stage:
    def __init__(self, seen: Mapping[str, str], room: int, estimator: Estimator) -> None:
        self._seen = seen
        self._room = room
        self._estimator = estimator
        self._placed: dict[object, tuple[str, MentionReport]] = {}
        self._reminders: dict[object, Reminder] = {}  # by the key of a content, or by itself
        self._uploads: dict[str, Upload] = {}
        self._reports: list[MentionReport] = []
        self._notices: list[str] = []
        self._too_large: set[object] = set()
        self._overlaps = Overlaps()

    def add(self, outcome: MentionOutcome) -> str:
        """Stage it, and give its placeholder. What is mentioned twice is staged once."""
        if isinstance(outcome, Deferred):
            self._reports.append(_report(outcome.subject, "at send"))
            return outcome.subject.placeholder("read at send")
        key = _key(outcome)
        if key in self._placed:
            placeholder, first = self._placed[key]
            self._reports.append(replace(first, tokens=0, note="as above"))
            return placeholder
        status, report = (
            self._group(outcome) if isinstance(outcome, MentionGroup) else self._weigh(outcome)
        )
        self._placed[key] = outcome.subject.placeholder(status), report
        self._reports.append(report)
        for required in outcome.required if isinstance(outcome, MentionContent) else ():
            self.add(required)
        return self._placed[key][0]

    def overflows(self, content: MentionContent) -> bool:
        """Whether it would be cut or refused for want of room."""
        is_held = content.digest and self._seen.get(content.key) == content.digest
        is_due = not is_held and content.key not in self._placed
        return is_due and _tokens(content, self._estimator) > self._room

    def accepted(self, outcome: MentionOutcome) -> bool:
        """Whether it was staged, and not rejected then or before."""
        return not isinstance(outcome, MentionRejection) and (
            isinstance(outcome, Deferred) or _key(outcome) not in self._too_large
        )

    def add_mistyped(self, word: str, reason: str) -> None:
        """Note a word that attaches nothing.

        Only the user is told. The model gets the word as it was written.
        """
        self._reports.append(_report(Subject("file", word), "missing", note=reason))
        self._notices.append(one_line(f"{word} is not attached. {reason}"))

    def finish(self, text: str, attached: tuple[str, ...] = ()) -> Expansion:
        """The finished expansion.

        Whatever the user pasted or named a file, the prompt holds no reminder tag.
        """
        self._announce_invisible("The message", text)
        return Expansion(
            inert(well_formed(text)),
            tuple(self._reminders.values()),
            tuple(self._uploads.values()),
            tuple(self._reports),
            tuple(self._notices),
            attached,
        )

    def _weigh(self, outcome: MentionContent | MentionRejection) -> tuple[str, MentionReport]:
        if isinstance(outcome, MentionRejection):
            return self._reject(outcome)
        if placed := self._place(outcome):
            return placed
        self._too_large.add(outcome.key)
        return self._reject(_too_large(outcome, self._estimator))

    def _place(self, content: MentionContent) -> tuple[str, MentionReport] | None:
        """None if there is no room for it."""
        if content.digest and not content.cut and self._seen.get(content.key) == content.digest:
            return "unchanged", _report(content.subject, "unchanged", note=content.note)
        if not (fresh := self._overlaps.trimmed(content)):
            return content.status, _report(content.subject, "new", note="its lines are sent once")
        if self._room <= 0 and content.body:
            return None
        fitted = _fitted(self._without_repeated_media(fresh), self._room, self._estimator)
        for within in self._overlaps.add(fitted) if fitted else ():
            self._retire(within)
        return self._attach(fitted) if fitted else None

    def _retire(self, content: MentionContent) -> None:
        """Take back an attachment whose lines a later one holds. Its placeholder stays true."""
        del self._reminders[content.key]
        self._room += _tokens(content, self._estimator)
        _, report = self._placed[content.key]
        free = replace(report, tokens=0, note="its lines are sent once")
        self._reports = [free if each is report else each for each in self._reports]

    def _group(self, group: MentionGroup) -> tuple[str, MentionReport]:
        """Each file is its own attachment, and one note names those that have none."""
        taken, absent = self._members(group)
        if not taken:
            self._too_large.add(group.subject)
            status = next(iter(absent))
            state: MentionState = "too large" if status == "too large" else "unreadable"
            return self._reject(MentionRejection(group.subject, status, state, _named(absent)))
        states, label = {report.state for report in taken}, group.subject.label
        held = [report.label for report in taken if report.state == "unchanged"]
        if absent or (held and len(held) < len(taken)):
            listed = _named(absent | ({"unchanged since you saw them": held} if held else {}))
            self._note(label, f"These files match {label}, and do not follow. {listed}")
        count = counted(len(group.members), "file")
        if absent:
            count = f"{len(taken):,} of {count}"
            self._notices.append(one_line(f"{label} attaches {count}. {_named(absent)}"))
        state = "changed" if "changed" in states else "new" if "new" in states else "unchanged"
        status = "unchanged" if state == "unchanged" else "attached"
        count += f", {len(held):,} unchanged" * (0 < len(held) < len(taken))
        if group.withheld:
            names = _named({"left out as withheld": list(map(visible_name, group.withheld))})
            self._notices.append(one_line(f"{label}: {names}"))
            count += f". {names}"
        if "too large" in (*states, *absent):
            status, state = "attached in part", "too large"
        return status, _report(group.subject, state, sum(each.tokens for each in taken), count)

    def _members(self, group: MentionGroup) -> tuple[list[MentionReport], dict[str, list[str]]]:
        """Stage them. It gives the reports of those that were taken, and the others by status."""
        taken, absent = [], dict[str, list[str]]()
        for member in group.members:
            if isinstance(member, MentionRejection):
                absent.setdefault(member.status, []).append(member.subject.label)
            elif member.key in self._placed and member.key not in self._too_large:
                taken.append(replace(self._placed[member.key][1], tokens=0))
            elif placed := self._place(member):
                self._placed[member.key] = member.subject.placeholder(placed[0]), placed[1]
                taken.append(placed[1])
            else:
                absent.setdefault("too large", []).append(member.subject.label)
        return taken, absent

    def _note(self, label: str, text: str) -> None:
        reminder = Reminder("note", label, text)
        self._reminders[reminder] = reminder
        self._room -= self._estimator.count(text) + _ENVELOPE_TOKENS

    def _without_repeated_media(self, content: MentionContent) -> MentionContent:
        fresh = tuple(each for each in content.uploads if each.media.digest not in self._uploads)
        if content.uploads and not (fresh or content.first_line):
            return replace(content, uploads=(), body="It is the same as an attachment above.")
        return replace(content, uploads=fresh)

    def _attach(self, content: MentionContent) -> tuple[str, MentionReport]:
        subject, tokens = content.subject, _tokens(content, self._estimator)
        shown = (Shown(content.key, content.digest),) if content.digest and not content.cut else ()
        media = tuple(each.media for each in content.uploads)
        text = well_formed(_text(content))
        views = (FileView(content.path),) if content.path and content.first_line else ()
        reminder = Reminder("attachment", subject.label, text, media, shown, views=views)
        self._reminders[content.key] = reminder
        self._uploads |= {each.media.digest: each for each in content.uploads}
        self._room -= tokens
        for remark in filter(None, (content.doubt, content.omitted)):
            self._notices.append(one_line(f"{subject.label}: {remark}."))
        self._announce_invisible(subject.label, text)
        if cut := content.cut:
            self._notices.append(one_line(f"Only part of {subject.label} is attached. {cut}"))
            return f"{content.status} in part", _report(subject, "too large", tokens, cut)
        note = "; ".join(filter(None, (invisible_note(text), content.note)))
        state: MentionState = "changed" if content.key in self._seen else "new"
        return content.status, _report(subject, state, tokens, note)

    def _announce_invisible(self, holder: str, text: str) -> None:
        if notice := invisible_notice(holder, text):
            self._notices.append(one_line(notice))

    def _reject(self, rejected: MentionRejection) -> tuple[str, MentionReport]:
        subject, reason = rejected.subject, one_line(rejected.reason)
        text = (
            f"{subject.placeholder(rejected.status)} is a system annotation, not the user's text. "
            f"The user mentioned this, and nothing of it is attached. {reason}"
        )
        self._note(subject.label, text)
        self._notices.append(f"{subject.label} is not attached ({rejected.status}). {reason}")
        return rejected.status, _report(subject, rejected.state, note=reason, grant=rejected.grant)


def _key(outcome: MentionContent | MentionRejection | MentionGroup) -> object:
    if isinstance(outcome, MentionGroup):
        return outcome.subject
    return outcome if isinstance(outcome, MentionRejection) else outcome.key


def _named(files: Mapping[str, list[str]]) -> str:
    """A sentence for each status, with the first of its files."""
    return " ".join(
        f"{status.capitalize()}: {first_few(names, _NAMED_MEMBERS)}."
        for status, names in files.items()
    )


def _report(
    subject: Subject, state: MentionState, tokens: int = 0, note: str = "", grant: str = ""
) -> MentionReport:
    return MentionReport(subject.kind, subject.label, state, tokens, one_line(note), grant)


def _text(content: MentionContent) -> str:
    cut = "" if content.body.endswith(content.cut) else f"[{content.cut}]"
    doubt = content.doubt and f"[{content.doubt}]"
    return "\n".join(filter(None, (content.heading, doubt, content.body, cut)))


def _tokens(content: MentionContent, estimator: Estimator) -> int:
    media = sum(each.media.tokens for each in content.uploads)
    return estimator.count(_text(content)) + media + _ENVELOPE_TOKENS


def _fitted(content: MentionContent, room: int, estimator: Estimator) -> MentionContent | None:
    """All of it, or its leading lines, or None where neither fits."""
    if _tokens(content, estimator) <= room or not content.body:
        return content
    if content.uploads and content.first_line:
        cut = f"{content.cut} Its pictures are left out to fit the model's window.".strip()
        return _fitted(replace(content, uploads=(), cut=cut), room, estimator)
    spare = room - estimator.count(content.heading) - _ENVELOPE_TOKENS - _CUT_NOTE_TOKENS
    if content.uploads or spare < MIN_CUT_TOKENS:
        return None
    start = estimator.start_of(content.body, spare)
    lines, whole, _ = start.rpartition("\n")
    number = (lines or start).rpartition("\n")[2].partition("\t")[0]  # the lines may have gaps
    last = int(number) if number.isdecimal() and content.first_line else content.first_line
    where = f" {'after' if whole else 'within'} line {last:,}" if content.first_line else ""
    earlier = f"{content.cut} " if content.is_outline else ""
    cut = f"{earlier}Cut{where} to fit the model's window."
    return replace(content, body=lines or start, cut=cut)


def _too_large(content: MentionContent, estimator: Estimator) -> MentionRejection:
    tokens = _tokens(content, estimator)
    reason = (
        f"It needs about {tokens:,} tokens, and the model's window has no room for "
        "them. Mention less, or make room with /compact."
    )
    return MentionRejection(content.subject, "too large", "too large", reason)

"""Turns one conversation's entries and events into rows, with no layout and no toolkit.

A row never moves or leaves the list, so an index into it stays good while the session goes on.
"""

from collections import defaultdict
from collections.abc import Iterable

from ...values import events
from ...values.changes import GIT
from ...values.entries import (
    ONLY_FOR_MODEL,
    ROOT,
    AgentState,
    Dropped,
    Entry,
    Folded,
    Mark,
    Notice,
    Pinned,
    Prompt,
    Reminder,
    Reply,
    Restored,
    Rewound,
    Segment,
    SummaryEdited,
    ToolResult,
)
from ...values.expansion import short_label
from ...values.text import compact_number, counted, tool_label
from ..agent_progress import AgentProgress
from ..text.links import Link, parse_link
from .parts import CallKind
from .rows import NoteRow, PromptRow, QuietRow, ReplyRow, Row, StatusRow

FAILURE_PREVIEW = 8  # lines that show while the row is collapsed
SHELL_PREVIEW = 20

_ASKED, _WORK = "asked", "work"  # groups: a prompt with its attachments; the model's steps
_NOTES = "notes"  # the group of what mevedel itself says
_USER_CALL = "!"
_MARKS: dict[type[Mark], str] = {
    Dropped: "Dropped {} from the context.",
    Pinned: "Pinned {}.",
    Restored: "Restored {}.",
}
_KINDS: dict[str, CallKind] = {
    **dict.fromkeys(("Edit", "Write", "ApplyPatch"), "edit"),
    **dict.fromkeys(("Bash", "Job", "Shell"), "command"),
}
_REMINDERS = {
    "attachment": "Attached",
    "note": "Note to the model:",
    "update": "Told the model about",
    "hook": "From your",
    "input": "Input",
}
_STOPS = {
    "length": "The reply reached the model's output limit.",
    "interrupted": "Interrupted.",
    "broken": "The reply broke off.",
}


class Timeline:
    """Turns a session's events into the transcript's rows.

    The last of `rows` is always `status`, which says what is being waited for.
    """

    def __init__(
        self,
        entries: Iterable[Entry] = (),
        conversation: str = ROOT,
        agents: Iterable[AgentState] = (),
    ) -> None:
        self.conversation = conversation
        self.status = StatusRow()
        self.rows: list[Row] = [self.status]
        self.begun = False  # whether it holds more than notices
        self._reply: ReplyRow | None = None
        self._reasoning: QuietRow | None = None
        self._running: dict[str, QuietRow] = {}  # by call id
        self._awaited: list[str] = []  # the ids of the last reply's calls that have no row yet
        self._reserved: dict[str, QuietRow] = {}  # for those that a later one has overtaken
        self._droppable: dict[int, QuietRow] = {}  # by entry id
        self._agents: dict[str, QuietRow] = {}  # by conversation
        self._progress: defaultdict[str, AgentProgress] = defaultdict(AgentProgress)
        self._in_turn = False
        self._group = ""
        self._rewound = False  # nothing was said since a rewind
        for entry in entries:
            self._log(entry)
        for state in agents:
            self._report(events.Logged(state, conversation=state.conversation))

    @classmethod
    def of(cls, transcript: events.Transcript) -> "Timeline":
        return cls(transcript.entries, transcript.conversation, transcript.agents)

    def apply(self, event: events.Event) -> None:
        """What is said to the user shows whichever conversation it is about."""
        if event.conversation != self.conversation and not isinstance(event, events.Said):
            self._report(event)
            return
        match event:
            case events.TextDelta(text):
                self._stream(text)
            case events.Logged(Mark() as mark):  # whatever has made it says more than a note could
                self._mark(mark)
            case events.Logged(entry):
                self._log(entry)
            case events.ReasoningDelta(text):
                self._think(text)
            case events.ToolOutput(call_id, text) if call_id in self._running:
                self._running[call_id].extend(text)
            case events.CallDelta(tool, size):
                self._stop_thinking()
                self.status.say(f"Writing {tool}", f"{compact_number(size)} characters")
            case events.ToolStarted():
                self._running[event.call_id] = row = self._call_row(event)
                row.live = self.begun = True
                self._wait()
            case events.Retrying(reason, seconds):
                self._discard_stream()
                self.status.say(
                    f"Retrying in {seconds:.0f} s" if seconds >= 1 else "Retrying",
                    reason,
                    "warning",
                )
            case events.Said(text, markdown=True):
                self._add(ReplyRow([text]))
            case events.Said(text, level):
                self._add(NoteRow(text, level), _NOTES if level == "info" else "")
            case events.TurnStarted():
                self._in_turn = True
                self._wait()
            case events.TurnEnded():
                self._end_turn()

    def _log(self, entry: Entry) -> None:
        if isinstance(entry, Prompt | Reply | Reminder | ToolResult):
            self.begun, self._rewound = True, False
        match entry:
            case Reply():
                self._settle_reply(entry)
            case ToolResult():
                self._settle_call(entry)
            case Prompt(draft):
                self._add(PromptRow(draft, entry.attached))
                self._group = _ASKED
            case Reminder("shell"):
                self._settle_shell(entry)
            case Reminder() if entry.for_user != ONLY_FOR_MODEL:
                self._remind(entry)
            case Notice(text, level):
                self._add(NoteRow(text, level))
            case Segment(summary=summary) if summary:
                title = "the model now sees a summary of the above"
                self._add(QuietRow("Compacted:", title, body=summary, prose=True, ruled=True))
            case SummaryEdited(text=summary):
                self._add(QuietRow("Edited:", "the summary", body=summary, prose=True))
            case Mark():
                self._mark(entry)
                self._add(_mark_row(entry), _NOTES)
            case Folded():
                self._add(_fold_row(entry), _WORK)
            case Rewound():
                self._add(_rewind_row(entry, again=self._rewound))
                self._rewound = not (entry.undoes or entry.files_only)

    def _add(self, row: Row, group: str = "") -> None:
        """Append a row. Rows of one group keep together, with no blank line between them."""
        row.gap = not group or group != self._group
        self.rows.insert(-1, row)
        self._group = group
        self.status.gap = group != _WORK

    def _wait(self) -> None:
        self.status.say("Working…" if self._in_turn and not self._running else "")

    def _stream(self, text: str) -> None:
        if self._reply is None:
            self._stop_thinking()
            self.status.say("")
            self._reply = ReplyRow(live=True)
            self._add(self._reply)
        self._reply.extend(text)

    def _think(self, text: str) -> None:
        if self._reasoning is None:
            self.status.say("")
            self._reasoning = QuietRow("Thinking…", prose=True, live=True)
            self._add(self._reasoning, _WORK)
        self._reasoning.extend(text)

    def _stop_thinking(self) -> None:
        if self._reasoning and self._reasoning.live:
            _thought(self._reasoning, self._reasoning.text())

    def _settle_reply(self, entry: Reply) -> None:
        message = entry.message
        if message.reasoning and not self._reasoning:
            self._add(_thought(QuietRow("", prose=True), message.reasoning), _WORK)
        elif self._reasoning:
            _thought(self._reasoning, message.reasoning or self._reasoning.text())
        if self._reply:
            self._reply.settle(message.text)
        elif message.text and not message.text.isspace():
            self._add(ReplyRow([message.text]))
        if entry.stop != "done":
            self._add(NoteRow(_STOPS[entry.stop], "warning"))
        self._await_calls([call.id for call in message.calls])
        self._reply = self._reasoning = None
        self.status.say("")

    def _discard_stream(self) -> None:
        """Drop what has streamed so far. A retry sends the reply again from its start."""
        if self._reply:
            self._reply.settle("")
        if self._reasoning:
            self._reasoning.name = ""
            self._reasoning.settle("")
        self._reply = self._reasoning = None

    def _await_calls(self, ids: list[str]) -> None:
        for row in self._reserved.values():
            row.settle("")
        self._awaited, self._reserved = ids, {}

    def _place_of(self, call_id: str) -> QuietRow:
        """The row that a call is to fill in.

        Calls that run together start and end in any order, so blank rows are first reserved for
        those that the model wrote before this one.
        """
        if call_id not in self._reserved:
            count = self._awaited.index(call_id) + 1 if call_id in self._awaited else 0
            for each in dict.fromkeys(self._awaited[:count] or [call_id]):
                if each not in self._reserved:
                    self._reserved[each] = row = QuietRow("", kind="read", live=True)
                    self._add(row, _WORK)
            del self._awaited[:count]
        return self._reserved.pop(call_id)

    def _call_row(self, call: events.ToolStarted | ToolResult) -> QuietRow:
        row = self._place_of(call.call_id)
        row.name, row.title = tool_label(call.tool), call.title
        row.kind = "unconfined" if call.unconfined else _KINDS.get(call.tool, "read")
        if call.agent:
            self._agents[call.agent] = row
            row.link = Link(f"history://{call.agent}")
        elif call.tool == "Read":
            row.link = parse_link(call.title)
        row.changed()
        return row

    def _settle_call(self, entry: ToolResult) -> None:
        row = self._running.pop(entry.call_id, None) or self._call_row(entry)
        row.title = entry.title or row.title
        if entry.unconfined:  # the approval may have made it so
            row.kind = "unconfined"
        row.summary, row.diff, row.failed = entry.summary, entry.diff, entry.failed
        row.preview = FAILURE_PREVIEW if entry.failed else 0
        row.settle(entry.text, entry.for_user)
        if (row.diff or row.failed) and row is self.rows[-2]:
            row.gap, self.status.gap, self._group = True, True, ""
        self._droppable[entry.id] = row
        self._wait()

    def _remind(self, entry: Reminder) -> None:
        row = QuietRow(_REMINDERS[entry.kind], short_label(entry.label), body=entry.text)
        self._droppable[entry.id] = row
        self._add(row, self._group or _ASKED)

    def _settle_shell(self, entry: Reminder) -> None:
        """Finish the row of a `!` command.

        The user's own command is started as a call, and logged as a reminder.
        """
        call = events.ToolStarted(_USER_CALL, "Shell", entry.label)
        row = self._running.pop(_USER_CALL, None) or self._call_row(call)
        row.preview, row.gap = SHELL_PREVIEW, True
        row.summary, row.failed = entry.failure, bool(entry.failure)
        row.settle(entry.text, entry.for_user)
        self._droppable[entry.id] = row
        self._group = ""
        self._wait()

    def _mark(self, mark: Mark) -> None:
        for row in filter(None, map(self._droppable.get, mark.entries)):
            row.dropped = isinstance(mark, Dropped)
            row.changed()

    def _end_turn(self) -> None:
        """Finish the rows that are still live. Whatever was never logged stays as it was seen."""
        self._stop_thinking()
        if self._reply:
            self._reply.settle(self._reply.source)
        for row in self._running.values():
            row.summary = "interrupted"
            row.settle(row.text())
        self._running.clear()
        self._await_calls([])
        self._reply = self._reasoning = None
        self._in_turn = False
        self._wait()

    def _report(self, event: events.Event) -> None:
        """Show an agent's progress in the row of the call that started it."""
        if row := self._agents.get(event.conversation):
            (progress := self._progress[event.conversation]).note(event)
            row.progress = progress.doing
            match event:
                case events.Logged(AgentState(state=state, summary=summary)) if state != "active":
                    row.summary = f"{state} · {summary}" if summary else state
                    row.failed = state == "failed"
            row.changed()


def _thought(row: QuietRow, text: str) -> QuietRow:
    row.name = "Thought"
    row.title = text[:200].strip().partition("\n")[0].strip("*# ")
    row.settle(text)
    return row


def _mark_row(mark: Mark) -> NoteRow:
    count = len(mark.entries) + len(mark.parts)
    what = counted(count, "item")
    if count == 1 and mark.parts:
        what = mark.parts[0].replace("tool:", ":the tool ").partition(":")[2]
    return NoteRow(_MARKS[type(mark)].format(what))


def _fold_row(fold: Folded) -> Row:
    saving = f"{compact_number(fold.saved)} tokens fewer in each request"
    body = f"The model can read each again. /restore fold {fold.id} undoes this."
    return QuietRow("Folded", counted(len(fold.entries), "old call"), saving, body, prose=True)


def _rewind_row(entry: Rewound, again: bool) -> Row:
    """`again` if it comes straight after a rewind that stands, as when an undo is itself undone."""
    own = (change for change in entry.changes if not change.path.startswith(GIT))
    files = sum(change.old.has_content or change.new.has_content for change in own)
    if entry.files_only:
        name = "Files brought back" if entry.undoes else "Files rewound"
    else:
        undone = "Back at the rewind above" if again else "Rewind undone"
        name = undone if entry.undoes else "Rewound"
    return QuietRow(name, summary=f"{counted(files, 'file')} restored" if files else "", ruled=True)

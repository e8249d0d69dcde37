"""A session's events as updates for the editor. A loaded session's entries take the same way."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count
from typing import Literal

from acp import schema

from ..host.places import Places
from ..values import events
from ..values.entries import Entry, Folded, Notice, Prompt, Reply, Segment, ToolResult, is_agent
from ..values.status import Status
from ..values.tasks import Task
from ..values.text import fenced, printable
from . import tool_calls
from .channel import SessionUpdate, text_block

_LIVE_CHARACTERS = 4_000  # the end of a running call's output, which each update carries whole
_TASK_STATES: dict[str, Literal["pending", "in_progress", "completed"]] = {
    "pending": "pending",
    "active": "in_progress",
    "done": "completed",
}


class EditorUpdates:
    def __init__(self, put: Callable[[SessionUpdate], None], places: Places) -> None:
        self._put, self.places = put, places
        # Servers reuse the ids of calls, so the editor gets ours. These are the open ones.
        self._open: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._numbers = count(1)
        self._output: dict[str, str] = {}
        self._streamed = False  # the reply that is under way has gone out in pieces
        self._gap = ""  # sets the next text off from the text before it
        self._tasks: tuple[Task, ...] = ()
        self._usage: schema.UsageUpdate | None = None

    def hear(self, event: events.Event) -> None:
        by_agent = is_agent(event.conversation)
        match event:
            case events.TextDelta(text) if not by_agent:
                self._streamed = True
                self._write(text)
            case events.ReasoningDelta(text) if not by_agent:
                self._streamed = True
                self._put(schema.AgentThoughtChunk(content=text_block(text)))
            case events.Logged(entry):
                self._logged(entry, by_agent)
            case events.ToolStarted():
                self._started(event)
            case events.ToolOutput(call_id, text):
                self._printed(self.key_of(event.conversation, call_id), text)
            case events.Said(text):
                self.tell(text if event.markdown else _plain(text))
            case events.Retrying(reason) if not by_agent:
                self.tell(_plain(f"{reason}. Trying again."))
            case events.StatusChanged(status):
                self.follow(status)

    def replay(self, entries: Iterable[Entry]) -> None:
        self._tasks, self._usage = (), None
        for entry in entries:
            if isinstance(entry, Prompt):
                self._put(schema.UserMessageChunk(content=text_block(entry.draft.unfolded().text)))
                self.begin_message()
            else:
                self._logged(entry, by_agent=False)

    def follow(self, status: Status) -> None:
        """Send the checklist and the usage, where they have changed."""
        if status.tasks != self._tasks:
            self._tasks = status.tasks
            self._put(schema.AgentPlanUpdate(entries=list(map(_plan_entry, status.tasks))))
        if status.tokens and status.model.window:
            dollars = status.bill.cost
            cost = None if dollars is None else schema.Cost(amount=dollars, currency="USD")
            usage = schema.UsageUpdate(used=status.tokens, size=status.model.window, cost=cost)
            if usage != self._usage:
                self._usage = usage
                self._put(usage)

    def begin_message(self) -> None:
        self._gap = ""

    def tell(self, markdown: str) -> None:
        """A paragraph from us, and not from the model."""
        self._gap = "\n\n"
        self._write(markdown)
        self._gap = "\n\n"

    def key_of(self, conversation: str, call_id: str) -> str | None:
        """The editor's id for a call that has not ended."""
        return next(iter(self._open.get((conversation, call_id), ())), None)

    def new_key(self) -> str:
        self._gap = ""
        return f"call-{next(self._numbers)}"

    def _write(self, text: str) -> None:
        gap, self._gap = self._gap, ""
        self._put(schema.AgentMessageChunk(content=text_block(gap + text)))

    def _logged(self, entry: Entry, by_agent: bool) -> None:
        match entry:
            case Reply():
                if not by_agent:
                    self._end_reply(entry)
                for call in entry.message.calls:
                    self._open[entry.conversation, call.id].append(key := self.new_key())
                    self._put(tool_calls.announced(key, call, entry.conversation, self.places))
            case ToolResult() if keys := self._open.get((entry.conversation, entry.call_id)):
                self._output.pop(key := keys.pop(0), None)
                self._put(tool_calls.finished(key, entry, self.places))
            case Notice(text) if not by_agent:
                self.tell(_plain(text))
            case Folded() if not by_agent:
                self.tell(_plain(entry.notice))
            case Segment() if entry.summary and not by_agent:
                self.tell(_plain("From here on the model has a summary of what came before."))

    def _end_reply(self, reply: Reply) -> None:
        streamed, self._streamed = self._streamed, False
        if reply.message.reasoning and not streamed:
            self._put(schema.AgentThoughtChunk(content=text_block(reply.message.reasoning)))
        if reply.message.text and not streamed:
            self._write(reply.message.text)
        self._gap = "\n\n"

    def _started(self, call: events.ToolStarted) -> None:
        if key := self.key_of(call.conversation, call.call_id):
            title = tool_calls.title_of(call.tool, call.title, call.conversation)
            self._put(schema.ToolCallProgress(tool_call_id=key, title=title, status="in_progress"))

    def _printed(self, key: str | None, text: str) -> None:
        if key:
            tail = self._output[key] = (self._output.get(key, "") + text)[-_LIVE_CHARACTERS:]
            content = tool_calls.verbatim(tail)
            self._put(schema.ToolCallProgress(tool_call_id=key, content=[content]))


def _plain(text: str) -> str:
    """A notice as Markdown. It may quote outside text, which must not become a link or an image."""
    text = printable(text)
    return fenced(text) if any(mark in text for mark in "\n[<") else f"> {text}"


def _plan_entry(task: Task) -> schema.PlanEntry:
    return schema.PlanEntry(content=task.text, priority="medium", status=_TASK_STATES[task.status])

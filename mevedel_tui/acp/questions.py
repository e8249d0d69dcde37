"""Approvals and choices as permission requests, the one kind of question that every editor has."""

from collections.abc import Sequence

from acp import schema

from ..values.approvals import Answer, Approval, FileDiff
from ..values.events import QuestionAsked
from ..values.questions import Option, Question
from ..values.text import one_line, visible
from .channel import EditorChannel, PermissionChoice
from .tool_calls import kind_of, locations_of, shown_diffs, title_of, verbatim
from .updates import EditorUpdates

_LATER = "Stop here. I will answer in my next message."


class EditorQuestions:
    """Each method answers None if the user has cancelled the turn."""

    def __init__(self, channel: EditorChannel, updates: EditorUpdates) -> None:
        self._channel, self._updates = channel, updates

    async def approve(self, approval: Approval) -> Answer | None:
        title = title_of(approval.tool, approval.title, approval.conversation)
        moves = (f"{d.path} moves to {d.destination}." for d in approval.diffs if d.destination)
        gone = (f"{d.path} is deleted." for d in approval.diffs if d.action == "delete")
        lines = [f"Asking because {approval.reason}.", "", approval.title, *moves, *gone]
        lines += ["", "It keeps running as a background job."] * approval.background
        key = await self._ask(
            f"Connect to {approval.host}?" if approval.host else title,
            "\n".join(lines),
            _answers_to(approval),
            approval.diffs,
            "fetch" if approval.host else kind_of(approval.tool),
            self._updates.key_of(approval.conversation, approval.call_id),
        )
        if key in ("session", "always"):
            return Answer(True, "session" if key == "session" else "always", approval.rules)
        return None if key is None else Answer(key == "once")

    async def answer(self, asked: QuestionAsked) -> str | None:
        """An option or the user's own words. An editor with no forms takes those as a message."""
        has_forms = self._channel.has_forms
        if asked.options or not has_forms:
            options = [Option(text, text) for text in asked.options]
            body = "\n".join([asked.question, *(f"- {text}" for text in asked.options)])
            other = "Another answer…" if has_forms else _LATER
            key = await self._ask(asked.question, body, _numbered(options, other))
            if key != "other":
                return key and asked.options[int(key)]
        return (await self._channel.enter(asked.question) or "") if has_forms else _LATER

    async def choose(self, question: Question) -> str | None:
        """The key of an option. None too if the user backs out."""
        choices = _numbered(question.options, "Cancel")
        key = await self._ask(question.title, question.body, choices, question.diffs)
        return None if key in (None, "other") else question.options[int(str(key))].key

    async def _ask(
        self,
        title: str,
        body: str,
        choices: Sequence[PermissionChoice],
        diffs: Sequence[FileDiff] = (),
        kind: schema.ToolKind = "other",
        call: str | None = None,
    ) -> str | None:
        """Put a question, and give the chosen id. One that has no `call` is shown as a call."""
        put, key, title = self._channel.put, call or self._updates.new_key(), one_line(title)
        if not call:
            put(schema.ToolCallStart(tool_call_id=key, title=title, kind=kind, status="pending"))
        text = [verbatim("\n".join(map(visible, body.split("\n"))))] if body else []
        asked = schema.ToolCallUpdate(
            tool_call_id=key,
            title=title,
            kind=kind,
            status="pending",
            content=[*text, *shown_diffs(diffs, self._updates.places)],
            locations=locations_of(diffs, self._updates.places) or None,
        )
        status: schema.ToolCallStatus = "failed"
        try:
            if (chosen := await self._channel.ask(asked, choices)) not in (None, "deny"):
                status = "in_progress" if call else "completed"
        finally:
            if not call or status == "in_progress":
                put(schema.ToolCallProgress(tool_call_id=key, status=status))
        return chosen


def _answers_to(approval: Approval) -> list[PermissionChoice]:
    """The choices for an approval. A lasting one names its rules, so that none is kept unseen."""
    rules = ", ".join(approval.rules)
    lasting: list[PermissionChoice] = [
        ("session", f"Allow {rules} for this session", "allow_always"),
        ("always", f"Always allow {rules}", "allow_always"),
    ]
    once: PermissionChoice = ("once", "Allow once", "allow_once")
    return [once, *(lasting if rules else ()), ("deny", "Deny", "reject_once")]


def _numbered(options: Sequence[Option], other: str) -> list[PermissionChoice]:
    labels = (f"{each.label} ({each.note})" if each.note else each.label for each in options)
    choices: list[PermissionChoice] = [(str(n), x, "allow_once") for n, x in enumerate(labels)]
    return [*choices, ("other", other, "reject_once")]

"""All that goes to the editor about one session, in the order in which it happened.

Updates wait for a moment and are joined, so a fast stream costs the editor a few messages.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from acp import Client, schema

from ..values.errors import MevedelError
from ..values.text import one_line

_GATHER_SECONDS = 0.015

TextUpdate = schema.AgentMessageChunk | schema.AgentThoughtChunk
SessionUpdate = (
    TextUpdate
    | schema.UserMessageChunk
    | schema.ToolCallStart
    | schema.ToolCallProgress
    | schema.AgentPlanUpdate
    | schema.UsageUpdate
    | schema.CurrentModeUpdate
    | schema.ConfigOptionUpdate
    | schema.AvailableCommandsUpdate
)
PermissionChoice = tuple[str, str, schema.PermissionOptionKind]  # its id, its label and its kind


class EditorChannel:
    def __init__(self, client: Client, session_id: str, has_forms: bool) -> None:
        self.session_id, self.has_forms = session_id, has_forms
        self._client = client
        self._waiting: list[SessionUpdate] = []
        self._open = asyncio.Event()
        self._sending = asyncio.Lock()
        self._soon: asyncio.Task[None] | None = None

    def open_after(self, request: asyncio.Task[Any] | None) -> None:
        """Send nothing until `request` is answered, as an editor drops updates for unknown ids."""
        if request:
            request.add_done_callback(lambda _: self._open.set())
        else:
            self._open.set()

    def put(self, update: SessionUpdate) -> None:
        if not self._waiting:
            self._soon = asyncio.create_task(self._flush_soon())
        elif whole := _joined(self._waiting[-1], update):
            self._waiting[-1] = whole
            return
        self._waiting.append(update)

    async def flush(self) -> None:
        await self._open.wait()
        async with self._sending:
            updates, self._waiting = self._waiting, []
            with suppress(ConnectionError):  # the editor has gone, and the session is about to
                for update in updates:
                    await self._client.session_update(self.session_id, update)

    async def ask(
        self, call: schema.ToolCallUpdate, choices: Sequence[PermissionChoice]
    ) -> str | None:
        """The id of one of the choices, or None if the user has cancelled the turn."""
        await self.flush()
        options = [
            schema.PermissionOption(option_id=key, name=one_line(label), kind=kind)
            for key, label, kind in choices
        ]
        answer = await self._client.request_permission(
            session_id=self.session_id, tool_call=call, options=options
        )
        if not isinstance(answer.outcome, schema.AllowedOutcome):
            return None
        if answer.outcome.option_id not in (key for key, _, _ in choices):
            raise MevedelError("The editor answered with an option that was not offered.")
        return answer.outcome.option_id

    async def enter(self, title: str, initial: str = "") -> str | None:
        """The user's own words, from an editor that has forms. None if they give none."""
        await self.flush()
        field = schema.ElicitationStringPropertySchema(title="Answer", default=initial)
        form = schema.ElicitationSchema(type="object", properties={"answer": field})
        mode = schema.ElicitationFormSessionMode(session_id=self.session_id, requested_schema=form)
        answer = await self._client.create_elicitation(title, mode)
        if isinstance(answer, schema.AcceptElicitationResponse):
            return str((answer.content or {}).get("answer", ""))
        return None

    async def _flush_soon(self) -> None:
        await asyncio.sleep(_GATHER_SECONDS)
        await self.flush()


def text_block(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(text=text)


def _joined(first: SessionUpdate, second: SessionUpdate) -> SessionUpdate | None:
    """One update with the effect of both, if there is one."""
    if isinstance(first, TextUpdate) and type(second) is type(first):
        before, more = first.content, second.content
        if isinstance(before, schema.TextContentBlock) and isinstance(more, type(before)):
            return type(first)(content=text_block(before.text + more.text))
    if isinstance(first, schema.ToolCallProgress) and isinstance(second, schema.ToolCallProgress):
        replaces = first.model_fields_set <= second.model_fields_set
        return second if replaces and first.tool_call_id == second.tool_call_id else None
    return None

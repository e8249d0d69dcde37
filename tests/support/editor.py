"""An editor made of the SDK's own client, which drives the real `mevedel acp`."""

import asyncio
import os
from contextlib import asynccontextmanager

import acp
from acp import schema

from tests.support.command_line import MEVEDEL


class Editor:
    def __init__(self):
        self.wire = []  # every message from the agent, in order
        self.answers = []  # the starts of the labels to pick. With none left, a question stays open
        self.words = ""  # what the user types into a form

    async def session_update(self, **_):
        """Tests read `wire`."""

    async def request_permission(self, options, **_):
        if not self.answers:
            await asyncio.Future()
        wanted = self.answers.pop(0)
        key = next((x.option_id for x in options if x.name.startswith(wanted)), wanted)
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(option_id=key))

    async def create_elicitation(self, *_, **__):
        return schema.AcceptElicitationResponse(content={"answer": self.words})

    async def new(self, cwd, servers=()):
        self.opened = await self.agent.new_session(cwd=str(cwd), mcp_servers=list(servers))
        self.id = self.opened.session_id
        return self.id

    async def say(self, *blocks, session=None):
        prompt = [schema.TextContentBlock(text=x) if isinstance(x, str) else x for x in blocks]
        return (await self.agent.prompt(session_id=session or self.id, prompt=prompt)).stop_reason

    def updates(self, kind, session=None):
        sent = self._sent("session/update")
        updates = (x["update"] for x in sent if x["sessionId"] == (session or self.id))
        return [each for each in updates if each["sessionUpdate"] == kind]

    def text(self, kind="agent_message_chunk", session=None):
        return "".join(each["content"]["text"] for each in self.updates(kind, session))

    @property
    def questions(self):
        return self._sent("session/request_permission")

    @property
    def calls(self):
        """Each tool call, with all of its updates applied."""
        calls = {each["toolCallId"]: dict(each) for each in self.updates("tool_call")}
        for each in self.updates("tool_call_update"):
            calls[each["toolCallId"]] |= each
        return list(calls.values())

    def _sent(self, method):
        return [each["params"] for each in self.wire if each.get("method") == method]


@asynccontextmanager
async def editing(cwd, *words, forms=False):
    editor = Editor()

    def note(event):
        if event.direction == "incoming":
            editor.wire.append(event.message)

    options = {"env": os.environ, "cwd": cwd, "observers": [note], "use_unstable_protocol": forms}
    pipes = {"stderr": None, "shutdown_timeout": 30}
    async with acp.spawn_agent_process(
        editor, *MEVEDEL, "acp", *words, transport_kwargs=pipes, **options
    ) as (editor.agent, _):
        able = schema.ClientCapabilities.model_validate(
            {"elicitation": {"form": {}}} if forms else {}
        )
        await editor.agent.initialize(protocol_version=1, client_capabilities=able)
        yield editor

"""A real session and interface against the scripted server, with a front that follows a script."""

from contextlib import asynccontextmanager

import pytest

from mevedel_tui.commands.text_views import show_as_text
from mevedel_tui.launch import Options, interface_for, launch
from mevedel_tui.session.preview import PreviewMessage
from mevedel_tui.target.remote.destination import RemoteDestination
from mevedel_tui.values.approvals import Answer
from mevedel_tui.values.draft import Draft
from mevedel_tui.values.entries import Notice, ToolResult
from mevedel_tui.values.events import Logged, Said
from mevedel_tui.values.submission import Submission
from testkit.scripted_server import Reply
from tests.support.remote import REMOTE


class ScriptedFront:
    """Each of `choices` is an option's key, or a function from the question to one."""

    def __init__(self, interface):
        self.answers, self.choices, self.entries = [], [], []
        self.approvals, self.questions, self.actions, self.copied = [], [], [], []
        self.preview = None  # of the last question's options
        self.switch, self.give_back = interface.switch, interface.give_back
        self.insert = interface.composer.insert
        self._interface = interface

    @property
    def session(self):
        return self._interface.session

    async def approve(self, approval):
        self.approvals.append(approval)
        return self.answers.pop(0) if self.answers else Answer(False)

    async def answer(self, asked):
        self.questions.append(asked)
        return self.entries.pop(0) if self.entries else None

    async def choose(self, question, preview=None):
        self.questions.append(question)
        self.preview = preview
        choice = self.choices.pop(0) if self.choices else None
        return choice(question) if callable(choice) else choice

    async def enter(self, title, initial="", secret=False):
        return self.entries.pop(0) if self.entries else None

    async def perform(self, action):
        self.actions.append(action)
        await show_as_text(self.session, self, action)

    def announce(self, event):
        pass

    def quit(self, interrupted=False):
        self.actions.append("quit")

    async def copy(self, text):
        self.copied.append(text)

    def use_theme(self, theme):
        self._interface.theme = theme


class Client:
    def __init__(self, interface, server):
        self.interface, self.server = interface, server
        self.composer = interface.composer
        self.front = ScriptedFront(interface)
        self.events = []
        interface.watch(self.events.append)
        interface.start(self.front)

    @property
    def session(self):
        return self.interface.session

    @property
    def status(self):
        return self.session.status

    @property
    def live(self):
        """The inside of the session, which no front sees."""
        return self.session._conversations

    @property
    def state(self):
        return self.live.state

    @property
    def workspace(self):
        """What lies behind the target."""
        if self.status.host:
            pytest.skip("it looks inside the workspace, which is in another process")
        return self.session.target.workspace

    async def submit(self, text, grants=(), **more):
        """Press Enter, and return at once."""
        draft = text if isinstance(text, Draft) else Draft(text)
        message = Submission(draft, frozenset(map(str, grants)), **more)
        await self.interface.attempt(self.interface.send(message))

    async def send(self, text, *replies, **more):
        """Press Enter, and wait until the turn is over."""
        self.server.enqueue(*(Reply(each) if isinstance(each, str) else each for each in replies))
        await self.submit(text, **more)
        await self.turn_over()

    async def turn_over(self):
        await self.live.runner.wait()

    async def preview(self, text):
        return await self.session.request(PreviewMessage(Submission(Draft(text))))

    @property
    def body(self):
        return self.server.requests[-1].json

    @property
    def sent(self):
        """All the text of the last request's messages."""
        return "\n".join(map(text_of, self.body["messages"]))

    @property
    def last_message(self):
        return text_of(self.body["messages"][-1])

    @property
    def results(self):
        return [entry for entry in self.state.log.entries if isinstance(entry, ToolResult)]

    @property
    def told(self):
        """All that the user was told."""
        shown = (event.entry if isinstance(event, Logged) else event for event in self.events)
        return "\n".join(each.text for each in shown if isinstance(each, Said | Notice))


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(p.get("text", "") for p in content)


@asynccontextmanager
async def running(cwd, server, session=None, **options):
    if REMOTE and not session:
        options.setdefault("remote", RemoteDestination.parse(str(cwd), via="env"))
    interface = interface_for(session or launch(Options(**options), cwd))
    try:
        yield Client(interface, server)
    finally:
        await interface.close()

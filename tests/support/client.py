"""A real controller against the scripted server, with a front that answers from a script."""

from contextlib import asynccontextmanager

from mevedel_tui.commands.dispatch import dispatch
from mevedel_tui.launch import Options, launch
from mevedel_tui.ui.interactive import begin
from mevedel_tui.values.approvals import Answer
from mevedel_tui.values.draft import Draft
from mevedel_tui.values.entries import Notice, ToolResult
from mevedel_tui.values.events import Logged, Said
from mevedel_tui.values.submission import Submission
from testkit.scripted_server import Reply


class ScriptedFront:
    """Each of `choices` is an option's key, or a function from the question to one."""

    def __init__(self):
        self.answers, self.choices, self.entries = [], [], []
        self.approvals, self.questions, self.actions, self.copied = [], [], [], []

    async def approve(self, approval):
        self.approvals.append(approval)
        return self.answers.pop(0) if self.answers else Answer(False)

    async def choose(self, question):
        self.questions.append(question)
        choice = self.choices.pop(0) if self.choices else None
        return choice(question) if callable(choice) else choice

    async def enter(self, title, initial="", secret=False):
        return self.entries.pop(0) if self.entries else None

    async def perform(self, action):
        self.actions.append(action)

    async def copy(self, text):
        self.copied.append(text)


class Client:
    def __init__(self, controller, server):
        self.controller, self.server = controller, server
        self.services = controller.services
        self.front = ScriptedFront()
        self.events = []
        controller.watch(self.events.append)
        begin(controller, self.front, None)

    async def submit(self, text, **more):
        """Press Enter, and return at once."""
        draft = text if isinstance(text, Draft) else Draft(text)
        more["grants"] = frozenset(map(str, more.get("grants", ())))
        await self.controller.attempt(dispatch(self.controller, Submission(draft, **more)))

    async def send(self, text, *replies, **more):
        """Press Enter, and wait until the turn is over."""
        self.server.enqueue(*(Reply(each) if isinstance(each, str) else each for each in replies))
        await self.submit(text, **more)
        await self.controller.runner.wait()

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
        return [entry for entry in self.services.log.entries if isinstance(entry, ToolResult)]

    @property
    def told(self):
        """All that the user was told."""
        shown = (event.entry if isinstance(event, Logged) else event for event in self.events)
        return "\n".join(each.text for each in shown if isinstance(each, Said | Notice))


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(p.get("text", "") for p in content)


@asynccontextmanager
async def running(cwd, server, **options):
    controller = launch(Options(**options), cwd)
    try:
        yield Client(controller, server)
    finally:
        await controller.close()

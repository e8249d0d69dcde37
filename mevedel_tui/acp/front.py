"""One session in an editor. A prompt is answered when all the work that it began has ended."""

import asyncio
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from typing import Any

from acp import RequestError, schema

from ..commands.base import OptionPreview
from ..commands.directives import settle_directive
from ..commands.dispatch import as_message, command_in, run_command
from ..commands.modes import offer_plan
from ..commands.servers import prompt_commands
from ..commands.table import COMMANDS
from ..commands.text_views import show_as_text
from ..providers.selection import NO_MODEL_HELP
from ..session import requests
from ..session.models import AddServers
from ..session.session import Session
from ..settings.schema import McpServerSettings, Theme
from ..target.definitions import ListSkills
from ..values import events
from ..values.approvals import Answer, Approval
from ..values.draft import Draft
from ..values.entries import ROOT, Notice, Reply, is_agent
from ..values.errors import MevedelError, described
from ..values.questions import Question
from ..values.submission import Submission
from ..values.text import fenced, one_line
from .channel import EditorChannel
from .prompts import PromptBlock, message_of
from .questions import EditorQuestions
from .selectors import EditorSelectors
from .updates import EditorUpdates

_LISTING_SECONDS = 1.0  # that a new session waits for the servers' models. Later ones follow it
_NEEDS_A_TERMINAL = "That works only in the terminal, where `mevedel --resume` opens this session."
_REPLAYED_AT_ONCE = 100  # entries


class EditorFront:
    def __init__(
        self, session: Session, channel: EditorChannel, servers: dict[str, McpServerSettings]
    ) -> None:
        self.session, self.channel = session, channel
        self._add_servers = AddServers(servers)
        self.selectors = EditorSelectors(self, channel)
        self._updates = EditorUpdates(channel.put, session.places)
        self._questions = EditorQuestions(channel, self._updates)
        self._tasks: set[asyncio.Task[None]] = set()
        self._prompts: set[asyncio.Task[None]] = set()
        self._asking: asyncio.Task[None] | None = None
        self._heard = asyncio.Event()
        self._commands: list[schema.AvailableCommand] = []
        self._servers = session.servers  # whose prompts are among those
        self._settled: events.Settled | None = None
        self._stop: schema.StopReason | None = "end_turn"  # None after a failure
        self._error = ""

    async def start(self) -> None:
        self.session.watch(self._hear)
        await self.session.request(self._add_servers)
        await self.selectors.follow()
        self.session.start()
        if self.session.untrusted:
            self.session.say("This workspace has settings that are not in use. /trust shows them.")
        self._spawn(self._list_commands())
        await asyncio.wait([self._spawn(self.selectors.list_models())], timeout=_LISTING_SECONDS)
        self._spawn(self.session.request(requests.WarmUp()))

    async def replay(self) -> None:
        """In parts, so that the editor's other sessions go on meanwhile."""
        entries = self.session.transcript.entries
        for first in range(0, len(entries), _REPLAYED_AT_ONCE):
            self._updates.replay(entries[first : first + _REPLAYED_AT_ONCE])
            await self.channel.flush()
            await asyncio.sleep(0)
        self._updates.follow(self.session.status)
        await self.channel.flush()

    async def prompt(self, blocks: Sequence[PromptBlock]) -> schema.StopReason:
        """Carry out a prompt, and say why its work stopped. One sent during a turn steers it."""
        self._updates.begin_message()
        self._stop, self._settled, self._error = "end_turn", None, ""
        self._prompts.add(work := asyncio.create_task(self._carry_out(blocks)))
        try:
            await asyncio.wait([work])
            if work.cancelled():
                await self._until_idle()
        except asyncio.CancelledError:  # the editor has withdrawn the request itself
            await self.cancel()
            raise
        finally:
            self._prompts.discard(work)
        await self._wind_up()
        if work.cancelled():
            return "cancelled"
        work.result()
        if not self._stop:
            raise MevedelError(self._error or "The turn failed.")
        return self._stop

    async def cancel(self) -> None:
        for work in self._prompts:
            work.cancel()
        await self.session.request(requests.Interrupt())

    async def close(self) -> None:
        for task in (*self._tasks, *self._prompts):
            task.cancel()
        try:
            await self.session.close()
        finally:
            self._heard.set()  # no status follows

    async def switch(self, session: Session) -> None:
        """Go on in another session, as a plan that is accepted into a worktree does."""
        before, self.session = self.session, session
        self._updates.places = session.places
        await self.start()
        session.say(f"This goes on as session {session.id}.")
        await before.close()

    async def choose(self, question: Question, preview: OptionPreview | None = None) -> str | None:
        return await self._questions.choose(question)

    async def enter(self, title: str, initial: str = "", secret: bool = False) -> str | None:
        if secret or not self.channel.has_forms:
            raise MevedelError("Give the command its argument, or run it in the terminal.")
        return await self.channel.enter(title, initial)

    async def perform(self, action: str) -> None:
        if not await show_as_text(self.session, self, action):
            raise MevedelError(_NEEDS_A_TERMINAL)

    async def copy(self, text: str) -> None:
        self.session.show(fenced(text))

    def give_back(self, message: Submission) -> None:
        text = fenced(message.draft.unfolded().text)
        self._updates.tell(f"The model does not have this message. You can send it again:\n{text}")

    def insert(self, fragment: Draft) -> None:
        self.session.say(f"Write {fragment.text} in your message.")

    def use_theme(self, theme: Theme) -> None:
        """Do nothing, as the editor has its own colours."""

    async def _carry_out(self, blocks: Sequence[PromptBlock]) -> None:
        await self.session.request(self._add_servers)  # /trust has read the settings afresh
        message = await as_message(self.session, await message_of(blocks, self.session))
        found = await command_in(self.session, message.draft)
        if found and found[0].needs_terminal:
            raise MevedelError(_NEEDS_A_TERMINAL)
        if not await run_command(self.session, self, message):
            if not self.session.status.model.available:
                raise MevedelError(NO_MODEL_HELP)
            await self.session.request(requests.Send(message))
        await self._until_idle()
        while turn := self._settled:
            self._settled = None
            await self._follow_up(turn)
            await self._until_idle()

    async def _follow_up(self, turn: events.Settled) -> None:
        if turn.conversation != ROOT:
            await settle_directive(self.session, turn)
        elif turn.wrote_plan and self.session.status.plan:
            await offer_plan(self.session, self, turn)

    async def _until_idle(self) -> None:
        """Wait for the turn and its agents, since an editor cannot stop work between prompts."""
        while self.session.status.busy:
            self._heard.clear()
            await self._heard.wait()

    async def _wind_up(self) -> None:
        """Bring the editor up to date, and give back the messages that an interrupt has held.

        They would otherwise go out unseen with the next prompt.
        """
        for waiting in self.session.status.waiting:
            if waiting.state == "held":
                await self.session.request(requests.Withdraw(waiting.message))
                self.give_back(waiting.message)
        self._updates.follow(self.session.status)
        await self.selectors.follow()
        await self.channel.flush()

    def _hear(self, event: events.Event) -> None:
        self._updates.hear(event)
        match event:
            case events.StatusChanged():
                self._heard.set()
                self._spawn(self.selectors.follow())
                if self._servers != self.session.servers:
                    self._spawn(self._list_commands())
            case events.ApprovalAsked(approval):
                self._asking = self._spawn(self._approve(approval))
            case events.QuestionAsked():
                self._asking = self._spawn(self._answer(event))
            case events.ApprovalWithdrawn() | events.QuestionWithdrawn() if self._asking:
                self._asking.cancel()
            case events.Returned(messages):
                for message in messages:
                    self.give_back(message)
            case events.Settled():
                self._settled = event
            case _ if not is_agent(event.conversation):
                self._note_ending(event)

    def _note_ending(self, event: events.Event) -> None:
        match event:
            case events.Logged(Reply(stop=stop)):
                self._stop = "max_tokens" if stop == "length" else "end_turn"
            case events.Logged(Notice(text, "error")) | events.Said(text, "error"):
                self._error = text
            case events.OutOfSteps():
                self._stop = "max_turn_requests"
            case events.TurnEnded("interrupted"):
                self._stop = "cancelled"
            case events.TurnEnded("failed") if self._stop != "max_turn_requests":
                self._stop = None

    async def _approve(self, approval: Approval) -> None:
        """Put an approval to the editor. However that ends, the call gets an answer."""
        answer = None
        try:
            if (answer := await self._questions.approve(approval)) is None:
                await self.cancel()
        finally:
            answer = answer or Answer(False)
            await self.session.request(requests.AnswerApproval(approval.call_id, answer))

    async def _answer(self, asked: events.QuestionAsked) -> None:
        answer = None
        try:
            if (answer := await self._questions.answer(asked)) is None:
                await self.cancel()
        finally:
            await self.session.request(requests.AnswerQuestion(asked.id, answer or ""))

    async def _list_commands(self) -> None:
        self._servers = self.session.servers
        skills, _ = await self.session.target.call(ListSkills())
        every = (*COMMANDS.values(), *prompt_commands(self.session.servers))
        rows = {x.plain_name: (x.description, "[MESSAGE]") for x in skills if x.user_invocable}
        rows |= {each.name: (each.summary, each.usage) for each in every}
        offered = rows.keys() - {each.name for each in every if each.needs_terminal}
        commands = [_command(name, *rows[name]) for name in sorted(offered)]
        if commands != self._commands:
            self._commands = commands
            self.channel.put(schema.AvailableCommandsUpdate(available_commands=commands))

    def _spawn(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(self._attempt(work)))
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: work.close())  # it may be cancelled before it starts
        return task

    async def _attempt(self, work: Coroutine[Any, Any, object]) -> None:
        try:
            with suppress(ConnectionError):  # the editor has gone
                await work
        except (MevedelError, OSError, RequestError) as error:
            self.session.say(described(error), "error")


def _command(name: str, summary: str, usage: str) -> schema.AvailableCommand:
    hint = schema.AvailableCommandInput(schema.UnstructuredCommandInput(hint=usage))
    return schema.AvailableCommand(
        name=name, description=one_line(summary), input=hint if usage else None
    )

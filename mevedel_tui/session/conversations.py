"""The inside of a session: its conversations, the one that is open, and what waits to be sent.

Only requests are handed this. A front sees it through events.
"""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain

from ..conversation.agents import Agents
from ..conversation.checklist import TasksTool, checklist_news, current_tasks
from ..conversation.conversation import Brief, Conversation
from ..conversation.rewind import changes_in
from ..conversation.runner import Runner
from ..conversation.state import SessionState
from ..host.places import Places
from ..tools.agents import agent_tools
from ..tools.ask import AskTool
from ..values import events
from ..values.changes import FileChange
from ..values.entries import ONLY_FOR_MODEL, ROOT, Choices, Entry, Notice, Prompt, Reminder, Shown
from ..values.errors import MevedelError
from ..values.log import SaveError
from ..values.status import ModelStatus, Status, WaitingMessage
from ..values.submission import Submission
from ..values.text import counted
from ..values.titles import title_of

_CHANGES_STATUS = (events.Logged, events.Replaced, events.TurnStarted, events.TurnEnded)
_NAMED_FILES = 5
_NEIGHBOURED = (
    "Another session is open in this folder, and may change files while you work. "
    "Leave the changes that you did not make: do not revert, stash or commit them."
)


class Conversations:
    def __init__(self, state: SessionState, emit: Callable[[events.Event], None]) -> None:
        self.state = state
        root = Conversation(state)
        self.agents = Agents(state, root.inbox)
        root.brief = _root_brief(root, self.agents)
        self.runner = self._runner_for(root)  # of the open conversation
        self._runners = {ROOT: self.runner}
        self._emit = emit
        self._held: list[Submission] | None = None  # the messages sent during a standstill
        self._openers: dict[str, Submission | None] = {}  # what each running turn is for
        self._counting = self._unconfined = self._publishing = self._over = False
        self._title = ""  # that it was given, or saved with
        self._published: Status | None = None
        state.report_to(self._hear, self._publish_soon)
        state.when_taken = self._wind_down
        state.tell_model = lambda note: self.open.inbox.notes.append(note)

    @property
    def open(self) -> Conversation:
        """The conversation that messages go to: the root, or a directive's."""
        return self.runner.conversation

    @property
    def busy(self) -> bool:
        return any(runner.running for runner in self._runners.values()) or bool(self.agents.active)

    def recover(self) -> None:
        """Report and mend what an earlier client left unfinished."""
        if damaged := self.state.log.damaged:
            self.state.warn(f"Left out {counted(damaged, 'damaged line')} of the session log.")
        self.agents.recover()

    def focus(self, name: str, brief: Brief | None = None) -> None:
        """Open a conversation, with a new brief unless it is at work."""
        if name not in self._runners:
            self._runners[name] = self._runner_for(Conversation(self.state, name))
        self.runner = self._runners[name]
        if brief and not self.runner.running:
            self.open.brief = brief
        self.state.emit(events.Replaced(self.open.transcript, conversation=name))

    def send(self, message: Submission) -> None:
        self.state.require_hold()
        if self._held is None:
            self.keep_choices()
            self.runner.send(message)
        else:
            self._held.append(message)

    def give_back(self, messages: Sequence[Submission]) -> None:
        if messages:
            self._emit(events.Returned(tuple(messages)))

    def interrupt(self) -> None:
        if self.open.name == ROOT:
            self.agents.interrupt_all()
        self.runner.interrupt()

    def keep_choices(self) -> None:
        """Log Plan mode and the model, where a resumed session would otherwise get others."""
        now = Choices(self.state.models.chosen, self.state.plan)
        if now != choices_in(self.state.log.entries):
            self._runners[ROOT].conversation.record(now)

    def require_idle(self) -> None:
        if self.busy:
            raise MevedelError("Wait for the turn and its agents to end, or interrupt them first.")

    def set_title(self, title: str) -> None:
        self._title = title
        self._publish_soon()

    def hold(self, during_work: bool = False) -> None:
        """Begin a standstill: messages are kept back until `release`."""
        self.state.require_hold()
        if not during_work:
            self.require_idle()
        if self._held is not None:
            raise MevedelError("The session is being changed. Try again in a moment.")
        self.state.save()  # after a full disk, some of it may be only in memory
        self._held = []

    def release(self) -> list[Submission]:
        """End a standstill, and give the messages that it held."""
        held, self._held = self._held or [], None
        return held

    def warmed(self, unconfined: bool) -> None:
        """Note that the late imports are done, so that the status may count tokens."""
        self._counting, self._unconfined = True, unconfined
        self._publish_soon()

    def follow(self, before: "Conversations") -> None:
        """Take over the held messages of the session before, and what it had found out."""
        self._held, before._held = before._held, None
        self._counting, self._unconfined = before._counting, before._unconfined

    def retire(self) -> None:
        """Give back the messages that wait. From now on no status follows, nor a next step."""
        self._over = True
        self._return_waiting()

    def _return_waiting(self) -> None:
        inboxes = [runner.conversation.inbox for runner in self._runners.values()]
        waiting = [message for inbox in inboxes for message in inbox.waiting]
        for inbox in inboxes:
            inbox.waiting.clear()
        self.give_back([*waiting, *self.release()])

    async def stop(self) -> None:
        await asyncio.gather(*(runner.stop() for runner in self._runners.values()))
        await self.agents.stop_all()

    def _wind_down(self) -> None:
        """End the turns in order, for the client that takes the session over."""

        async def let_go() -> None:
            await self.stop()
            await self.state.let_go()

        self._return_waiting()
        self._letting_go = asyncio.create_task(let_go())

    def status(self) -> Status:
        state = self.state
        tokens, cached = self._use_of_window()
        return Status(
            model=self._model_status(),
            mode=state.mode,
            plan=state.plan,
            unconfined=self._unconfined,
            unmasked=state.gate.lifted if self._counting else frozenset(),
            saved=bool(state.log.entries),
            title=self._title or _first_words(state.log.entries),
            named=bool(self._title) and self._title != _first_words(state.log.entries),
            busy=self.busy,
            agents=tuple(self.agents.active),
            jobs=state.running_jobs,
            servers_down=tuple(s.name for s in state.servers if s.state == "failed"),
            bill=state.ledger.session,
            host=state.places.host,
            worktree=state.places.root.name if state.places.main else "",
            folder=_folder(state.places),
            branch=state.branch,
            link=state.link,
            taken_over=state.taken_by is not None,
            conversation=self.open.name,
            read_only=self.open.brief.read_only,
            running=self.runner.running,
            tokens=tokens,
            cached=cached,
            turn_bill=state.ledger.turn(self.open.name),
            waiting=tuple(map(self._waiting, self.open.inbox.waiting)),
            tasks=current_tasks(self.open),
        )

    def _model_status(self) -> ModelStatus:
        models = self.state.models
        if model := models.current:
            return ModelStatus(model.name, model.effort, model.window)
        return ModelStatus(loading=models.loading, download=models.download)

    def _use_of_window(self) -> tuple[int | None, float]:
        """The tokens in the window, and the share of them that the server has cached.

        A resumed session has no count until the tools have loaded, behind the first frame.
        """
        if self.open.branch and not self._counting:
            return None, 0
        if self.open.deriving():
            last = self._published
            return (last.tokens, last.cached) if last else (None, 0)
        context = self.open.context
        usage = context.usage
        cached = usage.cached / max(usage.input, usage.cached) if usage and usage.cached else 0
        return context.tokens, cached

    def _waiting(self, message: Submission) -> WaitingMessage:
        if not self.runner.running:
            return WaitingMessage(message, "held")
        if message == self._openers.get(self.open.name, message):
            return WaitingMessage(message, "sending")
        return WaitingMessage(message, "queued" if message.queued else "steering")

    def _runner_for(self, conversation: Conversation) -> Runner:
        def settled(ending: events.Ending) -> None:
            if not self._over:
                changes = changes_in(conversation.last_turn)
                if conversation.name != ROOT:
                    with suppress(SaveError):  # the turn has reported it
                        self._runners[ROOT].conversation.record(*_trace(conversation.name, changes))
                changed = tuple(change.path for change in changes)
                self._emit(events.Settled(ending, changed, conversation=conversation.name))

        return Runner(conversation, settled)

    def _hear(self, event: events.Event) -> None:
        runner = self._runners.get(event.conversation)
        if isinstance(event, events.TurnStarted) and runner:
            self._openers[event.conversation] = runner.conversation.inbox.next(turn_over=True)
        if isinstance(event, _CHANGES_STATUS):
            self._publish_soon()
        if runner or not isinstance(event, events.Returned):  # an agent's are not the user's
            self._emit(event)

    def _publish_soon(self) -> None:
        """Announce the status on the loop's next round, once for any number of changes."""
        if not self._publishing:
            self._publishing = True
            asyncio.get_running_loop().call_soon(self._publish)

    def _publish(self) -> None:
        self._publishing = False
        if not self._over and (status := self.status()) != self._published:
            self.state.set_busy(status.busy)
            self._published = status
            self._emit(events.StatusChanged(status))


def _root_brief(root: Conversation, agents: Agents) -> Brief:
    """The tools and news of the user's own conversation: agents, the checklist and questions."""
    asking = [AskTool(root.state.questions.ask_for_model)] if root.state.attended else []
    return Brief(
        own_tools=(*agent_tools(agents), TasksTool(root), *asking),
        news=lambda told: chain(
            agents.news(told), checklist_news(root, told), _neighbour_news(root.state, told)
        ),
    )


def _neighbour_news(state: SessionState, told: Mapping[str, str]) -> Iterator[Reminder]:
    if state.neighbours and (shown := Shown("neighbours", "some")).key not in told:
        yield Reminder(
            "update", "another session", _NEIGHBOURED, shown=(shown,), for_user=ONLY_FOR_MODEL
        )


def _trace(directive: str, changes: Sequence[FileChange]) -> Iterator[Notice]:
    """What the main conversation shows of a directive's turn, which is otherwise kept apart."""
    from ..target.change_reports import without_folders

    if paths := [*dict.fromkeys(change.path for change in without_folders(changes))]:
        number = directive.rpartition("/")[2]
        what = ", ".join(paths) if len(paths) <= _NAMED_FILES else counted(len(paths), "file")
        yield Notice(
            f"Directive {number} changed {what}. /diff shows how, and /directives {number} why."
        )


def _folder(places: Places) -> str:
    is_inside = places.cwd.is_relative_to(places.root)
    return str(places.cwd.relative_to(places.root.parent)) if is_inside else places.cwd.name


def _first_words(entries: Sequence[Entry]) -> str:
    return next((title_of(e.draft.text) for e in entries if isinstance(e, Prompt)), "")


def choices_in(entries: Sequence[Entry]) -> Choices:
    """The model and Plan mode that a log last recorded."""
    last = next((entry for entry in reversed(entries) if isinstance(entry, Choices)), Choices())
    return Choices(last.model, last.plan)

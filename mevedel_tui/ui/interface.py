"""What both screens share: the open sessions, the composer, the keymap and the theme.

A screen watches this and not a session, so it need not know when one takes the place of another.
"""

import asyncio
import gc
import math
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from time import monotonic
from typing import Any, cast

from msgspec.structs import replace

from ..completion.commands import CommandHint
from ..completion.completer import Completer
from ..session import requests
from ..session.session import Session
from ..settings.schema import Theme
from ..target.base import Call
from ..target.drafts import BindDraft
from ..values import events
from ..values.access import Mode
from ..values.actions import Keymap
from ..values.draft import Draft
from ..values.entries import ROOT, Mark, is_agent
from ..values.errors import MevedelError, described
from ..values.status import Status
from ..values.submission import Submission
from .composer.composer import Composer
from .open_sessions import SessionSlot, others_cells
from .session_questions import AttendedFront, SessionQuestions
from .status import Cell, status_cells

AGAIN_SECONDS = 2.0  # within which a second Ctrl+C quits
_FIRST_PAINT_SECONDS = 0.04  # threads would slow it, and the keys that were typed ahead
_SETTLING_SECONDS = 0.2
# Each is imported where it is first used.
_LATE_MODULES = (
    "..resolver.dispatch",
    "..tools.builtin",
    "..tools.mcp",
    "..conversation.turn",
    "..commands.dispatch",
    "..session.preview",
    "..session.working_set",
)


class Interface:
    front: AttendedFront  # from `start` on

    def __init__(self, session: Session, theme: Theme) -> None:
        self.current = SessionSlot(session)
        self.others: list[SessionSlot] = []  # the last shown first
        self.keymap = Keymap(session.settings.keys)
        self.theme = theme
        self.loaded = ""  # names what goes to the model unasked, for the welcome view
        self.call = cast(Call, lambda *arguments: self.session.target.call(*arguments))
        self.completer = Completer(self.call, session.places, self._command_hints)
        self.composer = Composer(self.call, session.places, self.completer, self.say)
        if session.settings.vi:
            self.composer.use_vi()
        self.composer.parked = lambda: (each for slot in self.others for each in slot.unsent)
        self._returns = 0  # how often the user has gone back to an open session
        self._listeners: list[Callable[[events.Event], None]] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._binding = asyncio.Lock()  # so that two quick messages keep their order
        self._quits_until = -math.inf

    @property
    def session(self) -> Session:
        return self.current.session

    @property
    def status(self) -> Status:
        return self.current.status

    def status_cells(self) -> list[Cell]:
        others = others_cells(self.others, self.keymap.label("app.sessions"))
        return [*others, *status_cells(self.status)]

    def watch(self, listener: Callable[[events.Event], None]) -> None:
        """Hear the events of whichever session is the current one."""
        self._listeners.append(listener)

    def unwatch(self, listener: Callable[[events.Event], None]) -> None:
        self._listeners = [each for each in self._listeners if each != listener]

    def start(self, front: AttendedFront, first: Submission | None = None) -> None:
        self.front = front
        self._questions = SessionQuestions(front, lambda: self.current, self.spawn)
        self._start(self.current)
        self.spawn(self._warm_up())
        if first:
            self.spawn(self.send(first))
        elif not self.status.model.available:
            from ..commands.models import pick_model

            self.spawn(pick_model(self.session, front))

    async def switch(self, session: Session) -> None:
        """A session that is opened now gets the draft, which was typed while it was opening."""
        before = self.current
        if slot := next((each for each in self.others if each.session is session), None):
            self._return_to(slot)
        else:
            self.others.append(slot := SessionSlot(session))
            self._show(slot)
            self._start(slot)
            if session.target is not before.session.target:
                self.spawn(session.request(requests.WarmUp()))
        if before.session.left:
            await self._close(before)

    async def close_current(self) -> None:
        """Show the session that was shown before it. Its draft goes to the history."""
        self.composer.set(Draft())
        closing = self.current
        self._return_to(self.others[0])
        await self._close(closing)

    async def close(self) -> None:
        """Close the sessions and the composer.

        The messages that still wait join the drafts, which the next start has again.
        """
        for task in self._tasks - {asyncio.current_task()}:
            task.cancel()
        closing = (slot.session.close() for slot in (self.current, *self.others))
        try:
            for fault in filter(None, await asyncio.gather(*closing, return_exceptions=True)):
                raise fault
        finally:
            await self.composer.close()

    def say(self, text: str, level: events.Level = "info") -> None:
        self.session.say(text, level)

    def report(self, fault: BaseException) -> None:
        self.session.report(fault)

    def spawn(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[None]:
        """Run something for the user in the background. Its failure becomes a message."""
        task = asyncio.create_task(self.attempt(work))
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        task.add_done_callback(lambda _: work.close())  # quitting can cancel it before it starts
        return task

    async def attempt(self, work: Coroutine[Any, Any, object]) -> None:
        try:
            await work
        except (MevedelError, OSError) as error:
            self.say(described(error), "error")

    def drafted(self) -> Submission:
        """What is in the composer, as a message."""
        return Submission(self.composer.draft, frozenset(map(str, self.composer.grants)))

    def submit(self, queued: bool = False) -> None:
        """What Enter does. The draft leaves the composer at once, and comes back if refused."""
        if self.composer.draft.text.strip():
            draft, grants = self.composer.take()
            self.spawn(self.send(Submission(draft, frozenset(map(str, grants)), queued)))
        else:
            self.spawn(self.session.request(requests.SendWaiting()))

    async def send(self, message: Submission) -> None:
        from ..commands.dispatch import dispatch, is_bare_command

        try:
            if self._can_bind_later(message):
                session = self.session
                self.spawn(self._remember(draft := message.draft))
                message = replace(message, bound=False)
            else:
                session, draft = await self._bound(message)
                self.spawn(self.composer.remember(draft))
            if not await dispatch(session, self.front, replace(message, draft=draft)):
                self.give_back(message)
        except MevedelError:
            if not is_bare_command(message.draft):  # which would only join what is typed next
                self.give_back(message)
            raise

    def _can_bind_later(self, message: Submission) -> bool:
        """A message that starts a turn is expanded at once, so a link need be crossed only once."""
        status = self.session.status
        is_next = status.link == "up" and not (status.busy or self._binding.locked())
        return bool(self.session.places.host) and is_next and message.draft.text[:1] not in "/!"

    async def _remember(self, draft: Draft) -> None:
        with suppress(MevedelError):  # the turn reports it
            draft = await self.call(BindDraft(draft))
        await self.composer.remember(draft)

    async def _bound(self, message: Submission) -> tuple[Session, Draft]:
        """With the session that it is meant for, though the user may switch away meanwhile."""
        meant, returns = self.session, self._returns
        try:
            async with self._binding:
                if message.draft.text.startswith(("/", "!")) and meant.leaving.locked():
                    meant, returns = await self._successor(meant), self._returns
                draft = await self.call(BindDraft(message.draft))
                return self.session if returns == self._returns else meant, draft
        except asyncio.CancelledError:  # the user quits while it waits for a link
            self.give_back(message)
            raise

    async def _successor(self, left: Session) -> Session:
        """A session holds messages for the next one itself, but a command would run at once."""
        async with left.leaving:
            if self.session is left:
                raise MevedelError("That did not run, since no other session was opened for it.")
        return self.session

    def give_back(self, message: Submission) -> None:
        """Return a message to the composer, with what was piped into it."""
        inputs = (extra for extra in message.extras if extra.kind == "input")
        piped = (Draft.pasted(f"\n\n{each.text}", f" [{each.label}]") for each in inputs)
        self.composer.give_back(Draft.joined([message.draft, *piped]), map(Path, message.grants))

    async def take_back_last(self) -> None:
        if self.status.waiting:
            last = self.status.waiting[-1]
            await self.session.request(requests.Withdraw(last.message))
            self.give_back(last.message)

    async def cycle_mode(self) -> None:
        """Ask, edits, Plan, and round again. No stray key press reaches full-auto."""
        session, status = self.session, self.session.status
        if status.plan or status.mode == "edits":
            await session.request(requests.SetPlanMode(not status.plan))
        mode: Mode = "edits" if status.mode == "ask" and not status.plan else "ask"
        await session.request(requests.SetPermissionMode(mode))

    async def interrupt(self) -> None:
        await self.session.request(requests.Interrupt())

    async def cancel(self) -> str:
        """What Ctrl+C does: the least drastic thing there is to do. The answer is a hint."""
        composer, label = self.composer, self.keymap.label
        quits, self._quits_until = monotonic() < self._quits_until, -math.inf
        if composer.selection:
            await composer.perform("copy")
            return "Copied the selection"
        if composer.searching:
            composer.set_aside()
            return ""
        if composer.draft.text:
            composer.set_aside()
            return f"Set aside. {label('composer.up')} brings it back"
        if quits:
            self.front.quit(interrupted=True)
            return ""
        await self.interrupt()
        self._quits_until = monotonic() + AGAIN_SECONDS
        return f"{label('app.cancel')} again quits"

    def _start(self, slot: SessionSlot) -> None:
        session = slot.session
        session.watch(partial(self._route, slot))
        session.start()
        if slot.status.saved:
            self.spawn(session.name())
        if session.untrusted:
            session.say(
                "This workspace has settings that are not in use. /trust shows them.", "warning"
            )

    def _return_to(self, slot: SessionSlot) -> None:
        self._returns += 1
        self.current.draft = self.drafted()
        self.composer.take()
        self.composer.set(slot.draft.draft, map(Path, slot.draft.grants))
        slot.draft = Submission(Draft())
        self._show(slot)

    def _show(self, slot: SessionSlot) -> None:
        """A question of the session before leaves the screen, and stays unanswered."""
        before, self.current = self.current, slot
        self.others = [before, *(each for each in self.others if each is not slot)]
        self._questions.put_away()
        for event in (*slot.catching_up(), events.StatusChanged(slot.status)):
            self._hear(event)
        self.front.announce(events.StatusChanged(slot.status))
        if slot.session.target is not before.session.target:
            self.completer = Completer(self.call, slot.session.places, self._command_hints)
            self.spawn(self.composer.move_to(self.completer))
        self.spawn(self._find_loaded())

    async def _close(self, slot: SessionSlot) -> None:
        self.others.remove(slot)
        self._hear(events.StatusChanged(self.status))
        await asyncio.shield(slot.session.close())
        for event in slot.missed:
            if isinstance(event, events.Returned):
                self._hear(event)

    def _route(self, slot: SessionSlot, event: events.Event) -> None:
        """Of a session in the background, a screen hears only that its state has changed."""
        activity = slot.activity
        slot.note(event, shown=slot is self.current)
        if slot is self.current:
            self._hear(event)
        elif slot.activity != activity:
            self._hear(events.StatusChanged(self.status))
        self.front.announce(event)

    def _hear(self, event: events.Event) -> None:
        match event:
            case events.Replaced(transcript) if is_agent(event.conversation):
                # An agent's own conversation is not on show, only its newest state.
                event = events.Logged(transcript.entries[-1], conversation=event.conversation)
            case events.Logged(Mark(parts=parts)) if parts:
                self.spawn(self._find_loaded())
            case events.Returned(messages):
                for message in reversed(messages):
                    self.give_back(message)
            case events.Settled() if event.conversation != ROOT:
                from ..commands.directives import settle_directive

                self.spawn(settle_directive(self.session, event))
        self._questions.hear(event)
        for listener in self._listeners:
            listener(event)

    async def _warm_up(self) -> None:
        """Work that the first paint does not need, done behind it so that no key waits for it."""
        await asyncio.sleep(_FIRST_PAINT_SECONDS)
        await self.composer.start()
        self.spawn(self.completer.prepare_sketches())
        await asyncio.sleep(_SETTLING_SECONDS)
        await asyncio.to_thread(_import_late_modules)
        await self._find_loaded()
        await self.session.request(requests.WarmUp())

    async def _find_loaded(self) -> None:
        from ..session.working_set import NameLoaded

        with suppress(MevedelError):  # the session has been left meanwhile
            self.loaded = await self.session.request(NameLoaded())
            self._hear(events.StatusChanged(self.status))

    def _command_hints(self) -> Sequence[CommandHint]:
        from ..commands.table import command_hints

        return command_hints(self.session)

    def _forget(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (fault := task.exception()):
            self.report(fault)


def _import_late_modules() -> None:
    for module in _LATE_MODULES:
        import_module(module, __package__)
    gc.freeze()  # or each full collection would walk all that was just imported

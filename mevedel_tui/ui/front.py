"""What the two screens share as fronts: a stack of dialogs, and the app's actions.

A screen adds how a dialog is shown, and the actions that depend on its layout. Dialogs are
imported when first needed, to spare the start.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager, contextmanager
from importlib import import_module
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from ..commands.base import OptionPreview
from ..session.session import Session
from ..settings.schema import Theme
from ..values.actions import ACTIONS
from ..values.approvals import Answer, Approval
from ..values.draft import Draft
from ..values.errors import MevedelError
from ..values.events import ApprovalAsked, Event, QuestionAsked, Settled, StatusChanged
from ..values.questions import Option, Plan, Question
from ..values.submission import Submission
from .composer.clipboard import copy_everywhere
from .dialogs.base import Dialog
from .interface import Interface
from .notifications import NEEDS_ANSWER, notification, turn_news
from .open_sessions import which_session, work_at_stake
from .presses import Pasted, Press
from .terminal_title import title_sequence
from .text.palette import Palette
from .tray import Tray
from .views.table import view_for

T = TypeVar("T")
_HINTED = ("transcript", "browse", "preview")
OVER_A_DIALOG = (*_HINTED, "context", "help")
_ONLY_AS_KEYS = ("app.palette", "app.sessions", "app.cancel", "app.page_up", "app.page_down")


class ScreenFront(ABC):
    full_screen = True
    dock_context: Callable[[], str] | None = None  # toggles the side view, or says why not

    def __init__(self, interface: Interface, tray: Tray) -> None:
        self.interface = interface
        self._tray = tray
        self._stack: list[Dialog[Any]] = []
        # The action that opened each view. Its key closes the view again.
        self._openers: WeakKeyDictionary[object, str] = WeakKeyDictionary()
        self._title = ""
        self._quitting = False  # the question is open
        self._switching = asyncio.Lock()  # while the list of sessions is open

    @property
    @abstractmethod
    def palette(self) -> Palette: ...

    @abstractmethod
    def showing(self, dialog: Dialog[Any]) -> AbstractAsyncContextManager[None]:
        """Put a dialog on the screen, and take it off afterwards."""

    @abstractmethod
    def remark(self, text: str) -> None:
        """Show a few words in the status line, for a moment."""

    @property
    @abstractmethod
    def away(self) -> bool:
        """Whether the terminal has lost the focus."""

    @abstractmethod
    def signal(self, sequence: str) -> None:
        """Write a control sequence of our own."""

    @abstractmethod
    def leave(self) -> None: ...

    @abstractmethod
    def suspended(self) -> AbstractContextManager[None]:
        """Leave the terminal alone, and take it back afterwards."""

    @property
    def session(self) -> Session:
        return self.interface.session

    @property
    def dialogs(self) -> list[Dialog[Any]]:
        """Those that wait for an answer, the top one first. An approval can open over a list."""
        return [dialog for dialog in reversed(self._stack) if not dialog.answer.done()]

    @property
    def covered(self) -> bool:
        """Whether the user's keys go to something other than the conversation."""
        return bool(self.dialogs)

    async def switch(self, session: Session) -> None:
        await self.interface.switch(session)

    def announce(self, event: Event) -> None:
        interface = self.interface
        if isinstance(event, Settled):
            self._notify(turn_news(event.outcome))
        elif isinstance(event, ApprovalAsked | QuestionAsked):
            if event is not interface.current.asked:  # whose dialog calls the user itself
                self._notify(NEEDS_ANSWER)
        elif not isinstance(event, StatusChanged):
            return
        if (title := title_sequence(interface.current, interface.others)) != self._title:
            self._title = title
            self.signal(title)

    def quit(self, interrupted: bool = False) -> None:
        current, others = self.interface.current, self.interface.others
        stakes = (
            (s.name, work_at_stake(s, interrupted and s is current)) for s in (current, *others)
        )
        running = [f"{name}: {work}" for name, work in stakes if work]
        if self._quitting or not running:
            return self.leave()
        self._quitting = True
        self.interface.spawn(self._confirm_quit("\n".join(running)))

    def give_back(self, message: Submission) -> None:
        self.interface.give_back(message)

    def insert(self, fragment: Draft) -> None:
        self.interface.composer.insert(fragment)

    def use_theme(self, theme: Theme) -> None:
        self.interface.theme = theme

    async def copy(self, text: str) -> None:
        self.remark(await copy_everywhere(text, self.interface.composer.copy_to_terminal))

    async def approve(self, approval: Approval) -> Answer | None:
        await asyncio.to_thread(import_module, ".dialogs.review", __package__)
        from .dialogs.approval import CallApproval
        from .dialogs.review import PatchReview

        keymap, palette = self.interface.keymap, self.palette
        if approval.diffs:
            return await self.ask(PatchReview(approval, keymap, palette))
        return await self.ask(CallApproval(approval, keymap, palette))

    async def answer(self, asked: QuestionAsked) -> str | None:
        from .dialogs.ask import AskDialog

        keymap = self.interface.keymap
        return await self.ask(AskDialog(asked.question, asked.options, keymap, self.palette))

    async def choose(self, question: Question, preview: OptionPreview | None = None) -> str | None:
        from .dialogs.picker import Picker
        from .dialogs.plan import PlanOffer

        keymap, palette = self.interface.keymap, self.palette
        if question.plans:
            return await self.ask(PlanOffer(question, keymap, palette, self._save_plan))
        return await self.ask(Picker(question, keymap, palette, preview))

    async def enter(self, title: str, initial: str = "", secret: bool = False) -> str | None:
        from .dialogs.text_entry import TextEntry

        return await self.ask(
            TextEntry(title, self.interface.keymap, self.palette, initial, secret)
        )

    @abstractmethod
    async def open_file(self, path: str, line: int | None = None) -> None:
        """Open the browser at a file or an address. With no path it opens at its list."""

    @contextmanager
    def terminal_lent(self) -> Iterator[None]:
        """A dialog that opens meanwhile is unseen, so it waits as if it had cut into typing."""
        seen = self.dialogs[:1]
        try:
            with self.suspended():
                yield
        finally:
            if self.dialogs[:1] != seen:
                self.hold(typing=True)

    async def edit(self, text: str, name: str) -> str:
        from .composer.external_editor import edit_text

        with self.terminal_lent():
            return await edit_text(text, name)

    def step_out(self, errand: Coroutine[Any, Any, None]) -> None:
        self.resume()  # so the keys that wait behind this one answer nothing
        self.interface.spawn(errand).add_done_callback(lambda _: self.resume())

    async def ask(self, dialog: Dialog[T]) -> T | None:
        """Show a dialog until it is answered, or nobody waits for that any more."""
        await dialog.prepare()
        if dialog.unprompted:
            async with self._switching:  # the user may be about to leave its session
                pass
        dialog.give_back, dialog.host = self.retype, self
        dialog.side_keys = [(dialog.keymap.label(f"app.{name}"), name) for name in _HINTED]
        typing = bool(self.interface.composer.draft.text) or self.covered
        async with self.showing(dialog):
            self._stack.append(dialog)
            self.hold(typing)
            if dialog.unprompted:
                self._notify(NEEDS_ANSWER)
            beside = self.interface.spawn(dialog.keep_up())
            try:
                return await dialog.answer
            finally:
                beside.cancel()
                self._stack.remove(dialog)
                self.resume()  # a second press of the answering key is not for the next

    def hold(self, typing: bool) -> None:
        """Have the top dialog, if it is unprompted, wait for a pause before it listens."""
        if dialogs := self.dialogs:
            dialogs[0].hold(typing)
            dialogs[0].redraw()

    def resume(self) -> None:
        """Return to the top dialog from something that lay over it."""
        if dialogs := self.dialogs:
            dialogs[0].resume(typing=bool(self.interface.composer.draft.text))
            dialogs[0].redraw()

    async def perform_over(self, dialog: Dialog[Any], action: str | None) -> None:
        """Carry out an `app.` action whose key a dialog had no use for, if it may be done there.

        What opens lies over the dialog, which stays as it is.
        """
        if action and action in ("cancel", self._openers.get(dialog)):
            dialog.close()
        elif action == "transcript" and not dialog.whole:
            self._open_view(action)  # a screen's own way to move through it needs the keys
        elif action in ("quit", "sessions") or (action in OVER_A_DIALOG and not dialog.whole):
            await self.perform(str(action))

    def held_back(self, press: Press) -> bool:
        """Deal with a key that came too soon for the top dialog. True if the composer gets it.

        One Esc too many, on the way back to a dialog, must not interrupt the turn that asks.
        """
        action = self.interface.keymap.action("app", press.name)
        if action in ("interrupt", "cancel") and any(d.guard.returning for d in self.dialogs[:1]):
            return False
        self.hold(typing=True)
        return True

    def retype(self, press: Press) -> None:
        """Put in the composer what was typed at a dialog, and was no answer to it."""
        if isinstance(press, Pasted):
            self.interface.spawn(self.interface.composer.paste(press.text))
        else:
            self.interface.composer.type(press.text)

    async def perform(self, action: str) -> None:
        """Carry out an `app.` action.

        It never waits for the user, since no key is taken meanwhile.
        """
        interface = self.interface
        match action:
            case "browse":
                await self.open_file("")
            case "palette":
                interface.spawn(self._find_and_run())
            case "paste":
                await interface.composer.perform("paste")
            case "cycle_mode":
                await interface.cycle_mode()
            case "grant":
                self.remark(self._tray.grant())
            case "edit_queued":
                await interface.attempt(interface.take_back_last())
            case "interrupt":
                await interface.interrupt()
            case "cancel":
                self.remark(await interface.cancel())
            case "sessions":
                only_unprompted = all(dialog.unprompted for dialog in self.dialogs)
                if only_unprompted and not self._switching.locked():
                    interface.spawn(self._pick_session())
            case "close":
                interface.spawn(self._close_session())
            case "quit":
                self.quit()
            case _:
                self._open_view(action)

    def _open_view(self, action: str) -> None:
        interface = self.interface
        if view := view_for(action, interface, self.palette, self.full_screen, self.dock_context):
            self._openers[view] = action
            interface.spawn(self.ask(view))

    async def _save_plan(self, plan: Plan) -> None:
        from ..session.plans import EditPlan

        await self.session.request(EditPlan(plan))

    async def _find_and_run(self) -> None:
        """The palette: every command and action in one list. The draft is left alone."""
        from ..commands.table import COMMANDS

        label = self.interface.keymap.label
        actions = (a for a in ACTIONS if a.scope == "app" and a.name not in _ONLY_AS_KEYS)
        options = (
            *(Option(name, f"/{name}", command.summary) for name, command in COMMANDS.items()),
            *(Option(each.name, label(each.name) or each.name, each.help) for each in actions),
        )
        if not (key := await self.choose(Question("Commands and actions", options))):
            return
        if command := COMMANDS.get(key):
            await command.run(self.session, self, Submission(Draft()))
        else:
            await self.perform(key.removeprefix("app."))

    async def _pick_session(self) -> None:
        from ..commands.table import COMMANDS

        interface = self.interface
        async with self._switching:
            key = await self.choose(which_session(interface.current, interface.others))
        if key in COMMANDS:
            await COMMANDS[key].run(self.session, self, Submission(Draft()))
        elif slot := next((each for each in interface.others if each.session.id == key), None):
            await self.switch(slot.session)

    async def _close_session(self) -> None:
        interface = self.interface
        if not interface.others:
            raise MevedelError("This is the only open session. /new starts another; /quit leaves.")
        if work := work_at_stake(interface.current):
            options = (Option("", "Keep it open"), Option("close", "Close it, and stop that"))
            if not await self.choose(Question("Close this session?", options, f"It runs {work}.")):
                return
        await interface.close_current()

    async def _confirm_quit(self, running: str) -> None:
        key = self.interface.keymap.label("app.quit")
        options = (
            Option("", "Keep working"),
            Option("quit", "Quit, and stop it", key and f"or {key}"),
        )
        try:
            if await self.choose(Question("Quit while work is running?", options, running)):
                self.leave()
        finally:
            self._quitting = False

    def _notify(self, news: str) -> None:
        if self.away:
            self.signal(notification(self.session.settings.notify, news))

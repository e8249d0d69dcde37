"""The composer without its looks: fronts feed it keys and draw what it holds.

Nothing that the user typed is lost here. A draft that is replaced or set aside goes to the
history, and an unsent one is saved for the next start.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...completion.completer import Completer
from ...completion.source import Completion
from ...host.places import Places
from ...mentions.drops import Drop
from ...mentions.grammar import rebind_text
from ...storage.input_history import Drafts
from ...target.base import Call
from ...values.draft import Draft
from ...values.errors import MevedelError
from ...values.text import one_line, well_formed
from ..presses import Key
from .autosave import Autosave, Say
from .clipboard import copy_everywhere, read_clipboard
from .external_editor import edit_text
from .history import MAX_QUERY_CHARACTERS, HistoryWalk, search
from .menu import Menu, MenuState
from .paste import Paster
from .readline import COMMANDS, Readline

if TYPE_CHECKING:
    from .vi.modes import Vi

RANKING_PROMPTS = 50  # the last of the history, whose files rank first after a start


class Composer:
    def __init__(self, call: Call, places: Places, completer: Completer, say: Say) -> None:
        self.grants: frozenset[Path] = frozenset()  # pending, and never stored
        self.attached: frozenset[str] = frozenset()  # the mentions that a send would attach
        self.copy_to_terminal: Callable[[str], None] = lambda text: None  # the front's OSC 52
        self.parked: Callable[[], Iterable[Draft]] = tuple  # the drafts of the other sessions
        self._completer = completer
        self._say = say
        self._listeners: list[Callable[[], None]] = []
        self._prompt = self._editor = Readline()  # they differ while the history is searched
        self._menu = MenuState(completer, self._notify)
        self._vi: Vi | None = None
        self._just_returned = False  # the draft was given back, and no key has touched it
        self._just_escaped = False  # the last key was a backslash, so Enter starts a new line
        self._walk: HistoryWalk | None = None
        self._autosave = Autosave(places, lambda: (*self.parked(), *self._unsent()), say)
        self._paster = Paster(call, self._prompt, self._landed, say)
        self._actions: dict[str, Callable[[], Awaitable[bool | None]]] = {
            "up": partial(self._go_vertically, -1),
            "down": partial(self._go_vertically, 1),
            "complete": self._complete,
            "dismiss": self._dismiss,
            "search_history": self._search_history,
            "copy": self._copy,
            "cut": self._cut,
            "paste": self._paste_clipboard,
            "edit_externally": self._edit_externally,
        }

    @property
    def draft(self) -> Draft:
        return self._editor.draft

    @property
    def cursor(self) -> int:
        return self._editor.cursor

    @property
    def selection(self) -> tuple[int, int] | None:
        return self._editor.selection or (self.vi.selection if self.vi else None)

    @property
    def vi(self) -> "Vi | None":
        """Vi's modes, if they are in use. A query for the history is typed without them."""
        return None if self.searching else self._vi

    @property
    def menu(self) -> Menu | None:
        return self._menu.shown

    @property
    def searching(self) -> bool:
        """Whether `draft` is a query for the history, with the real draft kept behind it."""
        return self._editor is not self._prompt

    def watch(self, listener: Callable[[], None]) -> None:
        self._listeners.append(listener)

    def wrap_at(self, width: int) -> None:
        self._prompt.width = width

    async def start(self) -> None:
        self._completer.index.start()
        if recovered := await self._autosave.recover():
            if self._prompt.text:
                self._say("An unsent draft from last time is in the history.", "info")
            else:
                self.set(recovered[-1])
        await self._rank_recent_files()

    async def move_to(self, completer: Completer) -> None:
        """Complete for another session's workspace."""
        self._menu.close()
        self._completer.index.stop()
        self._completer, self._menu = completer, MenuState(completer, self._notify)
        completer.index.start()
        await self._rank_recent_files()

    async def close(self) -> None:
        self._menu.close()
        self._completer.index.stop()
        self._paster.stop_waiting()
        await self._autosave.close()

    def type(self, text: str, when: float | None = None) -> None:
        """Insert typed text.

        `when` is the monotonic time at which the keys arrived, if the front knows it.
        A message that has just come back makes way for a command, such as a second /undo.
        """
        if text.startswith("/") and self._just_returned:
            self.set_aside()
        self._editor.type(well_formed(text))
        if not self.searching:
            self._paster.typed(text, when)
        self._changed(suggest=True)
        self._just_escaped = text.endswith("\\") and not self.searching

    def use_vi(self) -> None:
        from .vi.modes import Vi

        self._vi = Vi(self._prompt)

    async def press_vi(self, key: Key) -> bool:
        """Offer a key to vi mode. False if the key keeps its usual job."""
        if not (vi := self.vi) or not vi.wants(key):
            return False
        await self._paster.settle()
        if action := vi.action(key):
            await self.perform(action)
            vi.settle()
            return True
        try:
            return vi.press(key)
        except MevedelError as error:
            self._say(str(error), "error")
            return True
        finally:
            self._changed()

    def move(self, to: int, select: bool = False) -> None:
        self._editor.move(to, select)
        self._changed()

    def select(self, start: int, end: int) -> None:
        self._editor.select(start, end)
        self._changed()

    async def paste(self, text: str) -> None:
        await self._reporting(partial(self._paste, text))

    async def perform(self, action: str) -> bool:
        """Do a `composer.` action other than send and queue. False if it had nothing to act on."""
        await self._paster.settle()
        name = action.removeprefix("composer.")
        if command := COMMANDS.get(name):
            command(self._editor)
            self._changed(suggest=name.startswith(("delete_", "kill_")))
            return True
        return name in self._actions and await self._reporting(self._actions[name])

    async def wants_send(self) -> bool:
        await self._paster.settle()
        if self._just_escaped:
            await self.perform("delete_left")
            await self.perform("newline")
            return False
        menu = await self._menu.to_take(confirmed=True)
        if menu and menu.candidate and (menu.chosen or not menu.completion.exact):
            self._accept(menu)
            return False
        return not self.searching

    async def pick(self, row: int) -> None:
        """Take a row of the menu that is on show, unless the text has moved on since."""
        if (shown := self.menu) and shown is await self._menu.current():
            self._accept(Menu(shown.completion, row))

    def step_menu(self, rows: int) -> None:
        self._menu.step(rows)
        self._notify()

    def insert(self, fragment: Draft) -> None:
        """Put in a mention or an address, apart from the words around it."""
        self._prompt.place(*self._prompt.target, fragment)
        self._end_search()

    def set(self, draft: Draft, grants: Iterable[Path] = ()) -> None:
        self._autosave.remember(tuple(each for each in self._unsent() if each != draft))
        self._start_over(draft, grants)

    def give_back(self, draft: Draft, grants: Iterable[Path] = ()) -> None:
        """Return a message, ahead of anything typed here since."""
        typed = [Draft("\n"), self.draft] if self.draft.text else []
        is_only_returned = not typed or self._just_returned
        self.set(Draft.joined([draft, *typed]), {*grants, *self.grants})
        self._just_returned = is_only_returned and not draft.text.startswith(("/", "!"))

    def set_aside(self) -> None:
        if self.searching:
            self._end_search()
        else:
            self.set(Draft())

    def grant(self, path: Path) -> None:
        self.grants |= {path}
        self._notify()

    def confirm(self, attached: frozenset[str]) -> None:
        """Colour these mentions. The tray finds them on the disk, so that no key waits for it."""
        if attached != self.attached:
            self.attached = attached
            self._notify()

    def take(self) -> tuple[Draft, frozenset[Path]]:
        taken = self._prompt.draft, self.grants
        self._autosave.remember(self._unsent()[:-1])
        self._start_over(Draft())
        return taken

    async def remember(self, bound: Draft) -> None:
        """Add a sent draft to the history, which is written in the background."""
        self._autosave.remember((bound,))
        self._completer.used(bound)

    async def copy(self, fragment: Draft) -> None:
        """Put text on both clipboards. Pasted back here, it has its bindings."""
        self._paster.copied = fragment
        self._prompt.keep(fragment)
        await copy_everywhere(fragment.unfolded().text, self.copy_to_terminal)

    async def _rank_recent_files(self) -> None:
        for draft in (await self._autosave.entries(reload=True))[-RANKING_PROMPTS:]:
            self._completer.used(draft)

    async def _copy(self) -> bool:
        fragment = self.draft.slice(*self.selection) if self.selection else self.draft
        if fragment.text:
            self.move(self.cursor)
            await self.copy(fragment)
        return bool(fragment.text)

    async def _cut(self) -> bool:
        if selection := self.selection:
            fragment = self.draft.slice(*selection)
            await self.perform("delete_left")
            await self.copy(fragment)
        return bool(selection)

    async def _paste_clipboard(self) -> None:
        if not (content := await read_clipboard()):
            self._say("The clipboard holds neither text nor a PNG image.", "info")
        elif isinstance(content, bytes):
            self._editor = self._prompt
            await self._paster.paste_image(content)
        else:
            await self._paste(content)

    async def _paste(self, text: str) -> None:
        await self._paster.settle()
        if self.searching:
            self.type(one_line(text[:MAX_QUERY_CHARACTERS]))
        elif text:
            await self._paster.paste(text)
            self._changed()

    async def _edit_externally(self) -> None:
        self._end_search()
        self._autosave.save()
        draft = self.draft.unfolded()
        if (text := await edit_text(draft.text)) != draft.text:
            self._prompt.load(rebind_text(draft, text))
            self._changed()

    async def _go_vertically(self, direction: int) -> None:
        if (menu := await self._menu.current()) and menu.candidate:
            self.step_menu(direction)
        elif self._editor.move_row(direction):
            self._changed()
        elif not self.searching:
            self._walk = self._walk or HistoryWalk(await self._autosave.entries())
            if (draft := self._walk.step(self.draft, direction)) is not None:
                self._prompt.load(draft)
                self._changed()

    async def _search_history(self) -> None:
        if self.searching:
            await self._go_vertically(1)
        else:
            await self._autosave.entries(reload=True)
            self._editor = Readline()
            self._changed()

    async def _found(self, query: str) -> Completion:
        return await asyncio.to_thread(search, await self._autosave.entries(), query)

    def _end_search(self) -> None:
        self._editor = self._prompt
        self._changed()

    async def _complete(self) -> bool:
        if not (menu := await self._menu.to_take()) and not self.searching:
            menu = await self._menu.open(self.draft, self.cursor)
            if menu and len(menu.completion.candidates) > 1:  # not yet seen, so not yet chosen
                return True
        if menu:
            self._accept(menu)
        return bool(menu)

    async def _dismiss(self) -> bool:
        if not (self.searching or await self._menu.current()):
            return False
        self._end_search()
        self._menu.dismissed = True
        return True

    def _accept(self, menu: Menu) -> None:
        if (candidate := menu.candidate) and self.searching:
            self.set(candidate.insert)
        elif candidate:
            start, end = menu.completion.start, menu.completion.end
            self._prompt.complete(start, end, candidate.insert, candidate.final)
            self._changed(suggest=not candidate.final)

    def _landed(self, drop: Drop) -> None:
        self.grants |= set(drop.paths)
        self._changed()

    def _unsent(self) -> Drafts:
        """The drafts that exist nowhere else. The one in the composer is last."""
        return (*(self._walk.left_behind if self._walk else ()), self._prompt.draft)

    def _start_over(self, draft: Draft, grants: Iterable[Path] = ()) -> None:
        self._paster.stop_waiting()
        self._walk, self.grants = None, frozenset(grants)
        self._prompt.load(draft)
        if self._vi and not draft.text:
            self._vi.begin_again()
        self._end_search()

    async def _reporting(self, action: Callable[[], Awaitable[bool | None]]) -> bool:
        try:
            return await action() is not False
        except MevedelError as error:
            self._say(str(error), "error")
            return True

    def _changed(self, suggest: bool = False) -> None:
        self._just_returned = self._just_escaped = False
        if not self._prompt.text:
            self.grants = frozenset()
        if self.searching:
            self._menu.ask(partial(self._found, self.draft.text))
        else:
            self._menu.follow(self.draft, self.cursor, suggest)
        self._autosave.save_soon()
        self._notify()

    def _notify(self) -> None:
        for listener in self._listeners:
            listener()

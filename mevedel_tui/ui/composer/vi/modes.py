"""Vi's modes. Insert mode is the composer as it is, and the keys of the others end here.

A finished command is a value that holds what was typed for it, so `.` and macros replay commands
and not keys. Each is one undo step.
"""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ....values.draft import Draft
from ...presses import Key
from ..editor import difference
from ..positions import left, line_end, line_start, right
from ..readline import Readline
from .changes import NEWLINE, ViChanges, repeated
from .commands import Typed, ViCommand, parse
from .motions import MOTIONS, Region, after, covered, first_word, whole_lines
from .text_objects import text_object

MAX_REPLAYED = 1_000  # commands, for one use of a macro

ViMode = Literal["insert", "replace", "normal", "visual", "visual line"]

_ESCAPES = ("escape", "ctrl+left_square_bracket")
_REDO = "\x12"
_SPELT = {"left": "h", "right": "l", "up": "k", "down": "j", "home": "0", "end": "$"}
_SPELT |= {"backspace": "h", "delete": "x", "ctrl+r": _REDO}
_COMPOSER_ACTIONS = {"k": "up", "j": "down", "/": "search_history", "?": "search_history"}
_INSERT_AT = {
    **dict.fromkeys("iR", lambda text, at: at),
    **dict.fromkeys("Ao", line_end),
    "a": after,
    "I": first_word,
    "O": line_start,
}


class _Visual(Struct, frozen=True):
    anchor: int
    linewise: bool
    draft: Draft  # it ends with any change to this


class _Insertion(Struct, frozen=True):
    """A stay in insert or replace mode that a command began."""

    commands: Sequence[ViCommand]  # that one, after those that select what it replaced
    before: Draft  # the command
    draft: Draft  # when the typing began
    at: int


class Vi:
    def __init__(self, editor: Readline) -> None:
        self._editor = editor
        self._changes = ViChanges(editor)
        self._typing = True
        self._insertion: _Insertion | None = None
        self._selected: _Visual | None = None
        self._keys = ""  # of an unfinished command
        self._last_find: ViCommand | None = None
        self._last_change: Sequence[ViCommand] = ()
        self._macros: dict[str, list[ViCommand]] = {}
        self._recording: tuple[str, list[ViCommand]] | None = None

    @property
    def mode(self) -> ViMode:
        if self._typing:
            return "replace" if self._overwrites else "insert"
        if self._visual and self._visual.linewise:
            return "visual line"
        return "visual" if self._visual or self._editor.selection else "normal"

    @property
    def label(self) -> str:
        """The mode, the macro that is being recorded, and the keys of an unfinished command."""
        recording = self._recording and f"recording @{self._recording[0]}"
        return " ".join(filter(None, (self.mode.upper(), recording, self._keys[-12:])))

    @property
    def selection(self) -> tuple[int, int] | None:
        return (region.start, region.end) if (region := self._region) else None

    def begin_again(self) -> None:
        self._typing, self._insertion, self._selected, self._keys = True, None, None, ""

    def wants(self, key: Key) -> bool:
        """Whether a key is for `press`. Insert mode leaves all but Esc to the composer."""
        is_overwriting = self._overwrites and bool(key.text or key.name == "backspace")
        return not self._typing or key.name in _ESCAPES or is_overwriting

    def action(self, key: Key) -> str | None:
        """The composer's action that a key stands for, since it reaches beyond the draft."""
        is_at_rest = self.mode == "normal" and not (self._keys or self._recording)
        return _COMPOSER_ACTIONS.get(_SPELT.get(key.name, key.text)) if is_at_rest else None

    def press(self, key: Key) -> bool:
        """Handle a key. False if it keeps its usual job, as Esc does with no mode to leave."""
        if self._typing:
            self._press_typing(key)
            return True
        self._adopt_selection()
        keys, self._keys = self._keys, ""
        if key.name in _ESCAPES:
            had_any, self._selected = bool(keys or self._visual), None
            self._note(ViCommand("\x1b"))
            self.settle()
            return had_any
        spelt = "\n" if key.name == "enter" and keys.endswith("r") else key.text
        if not (spelt := spelt or _SPELT.get(key.name, "")):
            self._hand_over_selection()
            return bool(keys)
        if self._recording and keys + spelt == "q":
            self._macros[self._recording[0]], self._recording = self._recording[1], None
        elif command := parse(keys + spelt, visual=bool(self._visual)):
            self._run(command)
            self.settle()
        else:
            self._keys = keys + spelt
        return True

    def settle(self) -> None:
        """Put the cursor on a character, which is where normal mode has it."""
        editor = self._editor
        text, at = editor.text, editor.cursor
        if self.mode == "normal" and line_start(text, at) < at == line_end(text, at):
            editor.move(left(text, at), run=editor.run)

    @property
    def _overwrites(self) -> bool:
        return bool(self._insertion and self._insertion.commands[-1].name == "R")

    @property
    def _visual(self) -> _Visual | None:
        is_current = self._selected and self._selected.draft is self._editor.draft
        return self._selected if is_current else None

    @property
    def _region(self) -> Region | None:
        if not (visual := self._visual):
            return None
        text, (start, end) = self._editor.text, sorted((visual.anchor, self._editor.cursor))
        if visual.linewise:
            return whole_lines(text, start, end)
        return Region(*self._editor.whole(start, right(text, end)))

    def _select(self, region: Region) -> None:
        self._selected = _Visual(region.start, region.linewise, self._editor.draft)
        last = region.end if region.linewise else left(self._editor.text, region.end)
        self._editor.move(max(region.start, self._editor.whole(last, last)[0]))

    def _adopt_selection(self) -> None:
        """What the mouse or Shift has selected counts as selected in visual mode."""
        if selection := self._editor.selection:
            self._select(Region(*selection))
        self.settle()

    def _hand_over_selection(self) -> None:
        """So that the composer's own keys, such as Ctrl+X, act on it."""
        if selection := self.selection:
            self._selected = None
            self._editor.select(*selection)

    def _press_typing(self, key: Key) -> None:
        editor = self._editor
        if key.name in _ESCAPES:
            self._end_typing()
        elif key.text:
            editor.replace(editor.cursor, after(editor.text, editor.cursor), Draft(key.text))
        elif self._insertion and editor.draft is not self._insertion.draft:
            editor.undo()  # Backspace uncovers what was overwritten

    def _end_typing(self, typed: Typed | None = None) -> None:
        """Leave insert mode. `typed` is what a replayed command has yet to put in."""
        editor = self._editor
        try:
            if insertion := self._insertion:
                *selecting, command = insertion.commands
                done, typed = typed is None, typed or self._typed_since(insertion)
                self._retype(command, typed, done)
                self._changed([*selecting, replace(command, typed=typed)], insertion.before)
        finally:
            self._typing, self._insertion = False, None
        editor.move(max(left(editor.text, editor.cursor), line_start(editor.text, editor.cursor)))

    def _typed_since(self, insertion: _Insertion) -> Typed:
        editor, at = self._editor, insertion.at
        if self._overwrites:
            return Typed(editor.draft.slice(at, max(at, editor.cursor)))
        start, end, added = difference(insertion.draft.text, editor.text, editor.cursor)
        if start < end and at not in (start, end):  # edits in several places
            return Typed()
        return Typed(editor.draft.slice(start, start + len(added)), (end - start) * (end == at))

    def _retype(self, command: ViCommand, typed: Typed, done: bool) -> None:
        """Put in what was typed as often as the count says, of which once may be `done`."""
        editor, between = self._editor, NEWLINE if command.name in ("o", "O") else Draft()
        if not (times := (1 if command.operator else command.times) - done):
            return
        more, at = repeated(typed.fragment, times, between), editor.cursor
        end = min(at + len(more.text), line_end(editor.text, at)) if self._overwrites else at
        start = at if done else max(at - typed.erased, 0)
        editor.replace(start, end, Draft.joined((between, more)) if done else more)

    def _run(self, command: ViCommand) -> bool:
        """False if the command came to nothing, which ends a macro."""
        self.settle()
        if command.name in (";", ",") and self._last_find:
            command = _found_again(self._last_find, command)
        elif command.name in ("f", "F", "t", "T"):
            self._last_find = replace(command, argument=command.argument[0])
        if not command.operator and (done := self._steer(command)) is not None:
            return done
        editor, before, selecting = self._editor, self._editor.draft, self._selecting()
        if not self._change(command):
            return False
        self._selected = None
        if self._typing:
            self._insertion = _Insertion([*selecting, command], before, editor.draft, editor.cursor)
            if command.typed:
                self._end_typing(command.typed)
        elif command.operator == "y":
            self._note(command)
        else:
            self._changed([*selecting, command], before)
        return True

    def _steer(self, command: ViCommand) -> bool | None:
        """Carry out a command that `.` does not repeat. None if it is not one of those."""
        editor, visual, name = self._editor, self._visual, command.name
        if name == ".":
            return self._replay(self._recounted(command.count))
        if name == "@":
            macro = self._macros["@"] = self._macros.get(command.argument, [])
            return self._replay((macro * min(command.times, MAX_REPLAYED))[:MAX_REPLAYED])
        if name == "q":
            self._recording = (command.argument, []) if command.argument.isalnum() else None
            return True
        if name in MOTIONS:
            was, to = editor.cursor, MOTIONS[name](editor.text, editor.cursor, command)
            editor.move(was if to is None else self._within_text(to, name))
            if to is None:
                return False
        elif name in ("u", _REDO):
            for _ in range(command.times):
                (editor.undo if name == "u" else editor.redo)()
        elif name in ("v", "V", "\x1b"):
            ends = name == "\x1b" or (visual and visual.linewise == (name == "V"))
            anchor = visual.anchor if visual else editor.cursor
            self._selected = None if ends else _Visual(anchor, name == "V", editor.draft)
        elif visual and name in ("o", "O"):
            self._selected = replace(visual, anchor=editor.cursor)
            editor.move(visual.anchor)
        elif visual and (region := text_object(editor.text, editor.cursor, command)):
            self._select(region)
        else:
            return None
        self._note(command)
        return True

    def _within_text(self, to: int, motion: str) -> int:
        """Only a move along the lines may leave a selection's end on the last newline."""
        text = self._editor.text
        is_past = to == len(text) > line_start(text, to) and motion not in ("$", "l", "j")
        return left(text, to) if is_past else to

    def _change(self, command: ViCommand) -> bool:
        editor, changes, selected = self._editor, self._changes, self._region
        text, at, name = editor.text, editor.cursor, command.name
        if command.operator:
            return self._operate(command)
        if name in ("p", "P"):
            return changes.put(command, selected)
        if name in ("J", "gJ"):
            start, end = sorted((self._visual.anchor, at)) if self._visual else (at, at)
            lines = text.count("\n", start, end) if selected else command.times - 1
            return changes.join(start, max(lines, 1), spaced=name == "J")
        if selected and name == "r":
            changes.overwrite(selected, command.argument)
        elif name in ("r", "~"):
            return self._change_characters(command)
        elif name in _INSERT_AT:
            editor.move(_INSERT_AT[name](text, at))
            if selected:
                editor.move(selected.start if name == "I" else selected.end)
            elif name in ("o", "O"):
                editor.replace(editor.cursor, editor.cursor, NEWLINE)
                editor.move(editor.cursor - (name == "O"))
            self._typing = True
        else:
            return False
        return True

    def _operate(self, command: ViCommand) -> bool:
        text, at, region = self._editor.text, self._editor.cursor, self._region
        shifts = command.times if region else 1
        if region and (command.name or command.operator in ("<", ">")):
            region = whole_lines(
                text, region.start, max(region.start, region.end - 1 + region.linewise)
            )
        elif not region:
            region = (covered if command.name in MOTIONS else text_object)(text, at, command)
        if region:
            self._changes.operate(command, region, shifts)
            self._typing = command.operator == "c"
        return bool(region)

    def _change_characters(self, command: ViCommand) -> bool:
        """`r` and `~`, on as many characters as the count says."""
        editor, at = self._editor, self._editor.cursor
        end = MOTIONS["l"](editor.text, at, command) or at
        rest = len(editor.text) - end
        if command.name == "~":
            self._changes.operate(replace(command, operator="g~"), Region(at, end))
            editor.move(len(editor.text) - rest)
        elif end - at < command.times:
            return False
        elif command.argument == "\n":
            editor.replace(at, end, NEWLINE)
        else:
            self._changes.overwrite(Region(at, end), command.argument)
            editor.move(left(editor.text, len(editor.text) - rest))
        return True

    def _selecting(self) -> list[ViCommand]:
        """The commands that select as much again, for `.`."""
        if not (visual := self._visual):
            return []
        text, (start, end) = self._editor.text, sorted((visual.anchor, self._editor.cursor))
        lines = text.count("\n", start, end)
        across = end - (line_start(text, end) if lines else start)
        down = [ViCommand("j", lines), ViCommand("0")] if lines else []
        begin = ViCommand("V" if visual.linewise else "v")
        return [begin, *down, *([ViCommand("l", across)] if across else [])]

    def _changed(self, commands: Sequence[ViCommand], before: Draft) -> None:
        self._editor.merge_steps_since(before)
        self._last_change = commands
        self._note(commands[-1])

    def _recounted(self, count: int) -> Sequence[ViCommand]:
        """The last change, with a new count if one is given."""
        change = self._last_change
        return [replace(change[0], count=count)] if count and len(change) == 1 else change

    def _replay(self, commands: Sequence[ViCommand]) -> bool:
        before = self._editor.draft
        for command in commands:
            if not self._run(command):
                return False
            self._editor.merge_steps_since(before)
        return True

    def _note(self, command: ViCommand) -> None:
        if self._recording:
            self._recording[1].append(command)


def _found_again(find: ViCommand, again: ViCommand) -> ViCommand:
    """What `;` or `,` stands for."""
    name = find.name if again.name == ";" else find.name.swapcase()
    skips = name in "tT" and again.times == 1
    return replace(again, name=name, argument=find.argument * (1 + skips))

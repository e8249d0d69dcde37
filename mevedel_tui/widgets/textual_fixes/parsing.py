"""From what a terminal sends to Textual's events, and between those and our presses."""

import re
from collections.abc import Iterable, Iterator

from textual import events
from textual._xterm_parser import XTermParser
from textual.message import Message

from ...ui.presses import Key, Pasted, Press

_CHORDS = ("ctrl+", "alt+", "super+", "meta+")
_FOCUS_IN = "\x1b[I"
_LONGEST_SEQUENCE = 32  # Textual types out a longer one as if it were text
_KITTY_TEXT = re.compile(r"\x1b\[(\d*;[\d:]*;)(\d+(?::\d+)+)u")
_MODIFY_OTHER_KEYS = re.compile(r"\x1b\[27;(\d+);(\d+)~")
_BARE_MODIFIER = re.compile(r"\x1b\[574[45]\d(;\d+)?u")  # Shift alone would count as a key
_ALT = re.compile(r"\x1b([\r\x7f -~])")


def _respelt(sequence: str) -> list[str]:
    """A key that Textual misreads, in the form of the kitty protocol that it reads well."""
    if match := _KITTY_TEXT.fullmatch(sequence):  # a long IME commit comes out as garbage
        return [f"\x1b[{match[1]}{code}u" for code in match[2].split(":")]
    if match := _MODIFY_OTHER_KEYS.fullmatch(sequence):  # xterm's Shift+Enter is unknown
        return [f"\x1b[{match[2]};{match[1]}u"]
    if match := _ALT.fullmatch(sequence):  # Alt keys lag, and Alt+Enter loses its Alt
        return [f"\x1b[{ord(match[1].lower())};{4 if match[1].isupper() else 3}u"]
    return [] if _BARE_MODIFIER.fullmatch(sequence) else [sequence]


class InputParser:
    """Hands Textual's parser whole sequences only, and no paste: escapes in one leak as keys."""

    def __init__(self) -> None:
        self._textual = XTermParser()

    def messages(self, pieces: Iterable[str | Pasted]) -> Iterator[Message]:
        for piece in pieces:
            if isinstance(piece, Pasted):
                yield events.Paste(piece.text)
            elif piece == "\x1b":
                yield events.Key("escape", piece)
            elif piece.startswith("\x1b"):
                for sequence in _respelt(piece):
                    yield from self._sequence(sequence)
            else:
                yield from self._textual.feed(piece)

    def _sequence(self, sequence: str) -> Iterator[Message]:
        if len(sequence) <= _LONGEST_SEQUENCE:
            yield from self._textual.feed(sequence)
            # It would hold an unknown sequence, then type it out. A known one clears it away.
            list(self._textual.feed(_FOCUS_IN))


def press_of(event: events.Key | events.Paste) -> Press:
    """Unlike `is_printable`, this lets joiners, wide spaces and very new characters through."""
    if isinstance(event, events.Paste):
        return Pasted(event.text, event.time)
    text = event.character or ""
    is_chord = "+" in event.key and any(held in event.key for held in _CHORDS)
    return Key(event.key, "" if is_chord or text < " " or text == "\x7f" else text, event.time)


def event_of(press: Press) -> events.Key | events.Paste:
    """The same input, as if it had just arrived."""
    if isinstance(press, Pasted):
        return events.Paste(press.text)
    return events.Key(press.name, press.text or None)

"""The little input that still goes through Textual: a terminal's reports, and scripted keys."""

from textual import events
from textual._xterm_parser import XTermParser
from textual.message import Message

from ...ui.presses import Key, Pasted, Press

_FOCUS_IN = "\x1b[I"


def reports_in(sequence: str, parser: XTermParser) -> list[Message]:
    """What a sequence that is no key says of the mouse, the focus or the terminal."""
    found = [each for each in parser.feed(sequence) if not isinstance(each, events.Key)]
    list(parser.feed(_FOCUS_IN))  # it holds an unknown sequence until a known one clears it away
    return found


def press_of(event: events.Key | events.Paste) -> Press:
    """Textual's event as a press. For what Textual's pilot sends, where there is no terminal."""
    if isinstance(event, events.Paste):
        return Pasted(event.text, event.time)
    is_typed = event.is_printable and "+" not in event.key
    return Key(event.key, (event.character or "") if is_typed else "", event.time)

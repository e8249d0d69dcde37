"""The terminal's title. A session's name is outside text, so only printable characters get in."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..values.titles import cut_between_words
from .open_sessions import SessionSlot

_NAME_CHARACTERS = 50
_PUSH, _POP = "\x1b[22;2t", "\x1b[23;2t"


def title_sequence(current: SessionSlot, others: list[SessionSlot]) -> str:
    """The state comes first, since a tab cuts the end."""
    waiting = sum(slot.activity == "waiting" for slot in others)
    elsewhere = f"({waiting} waiting) " if waiting else ""
    name = f"{cut_between_words(current.name, _NAME_CHARACTERS)} · " if current.status.title else ""
    title = f"{elsewhere}[{current.activity}] {name}{current.session.places.root.name} · mevedel"
    return _setting("".join(filter(str.isprintable, title)))


@contextmanager
def title_kept() -> Iterator[None]:
    """Give the title back afterwards. A terminal with no stack of titles gets its default."""
    _write(_PUSH)
    try:
        yield
    finally:
        _write(_setting("") + _POP)


def _setting(title: str) -> str:
    return f"\x1b]2;{title}\x1b\\"


def _write(sequence: str) -> None:
    with suppress(OSError):  # the terminal has been closed
        os.write(sys.stdout.fileno(), sequence.encode())

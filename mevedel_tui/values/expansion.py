"""What the mentions of a draft come to."""

import re
from typing import Literal

from msgspec import Struct

from .entries import Reminder
from .messages import Upload

_FOLDER_OF_A_COPY = re.compile(r"\A(?:.*/)?\.mevedel/state/(?:media|local)/[0-9a-f]{8}/(?=.)")

MentionState = Literal[
    "new",
    "changed",
    "unchanged",
    "missing",
    "ambiguous",
    "needs permission",
    "denied",
    "too large",
    "unreadable",
    "invalid",
    "at send",  # known only then: peeking reads no MCP resource, and fetches no page
]


class MentionReport(Struct, frozen=True):
    """One mention, as the tray shows it."""

    kind: Literal["file", "symbol", "ref", "mcp", "agent", "skill", "git", "page"]
    label: str
    state: MentionState
    tokens: int = 0
    note: str = ""  # such as `cut at line 900 of 4,000`
    grant: str = ""  # the absolute path that an exact-file grant would open


class Expansion(Struct, frozen=True):
    text: str  # with placeholders, and with folded pastes opened
    reminders: tuple[Reminder, ...] = ()  # staged: they count as seen only once answered
    uploads: tuple[Upload, ...] = ()  # the bytes of the reminders' media
    reports: tuple[MentionReport, ...] = ()
    notices: tuple[str, ...] = ()  # a sentence for the user on each rejection and cut
    attached: tuple[str, ...] = ()  # the mentions that were not rejected, as they are written
    placeholders: tuple[str, ...] = ()  # in place of `text`, if only some mentions were expanded


def short_label(label: str) -> str:
    """A mention's label for the screen. Our copy of a dropped file goes by its name alone."""
    return _FOLDER_OF_A_COPY.sub("…/", label)

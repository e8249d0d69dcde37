"""What happens in a session, as every front and `--json` hear of it."""

from typing import Literal

from msgspec import Struct

from .entries import ROOT, Entry

Ending = Literal["done", "failed", "interrupted"]


class Base(Struct, frozen=True, kw_only=True):
    conversation: str = ROOT


class Logged(Base, frozen=True, tag="logged"):
    """A Reply supersedes the deltas before it, and a ToolResult the output of its call."""

    entry: Entry


class TurnStarted(Base, frozen=True, tag="turn_started"):
    pass


class TurnEnded(Base, frozen=True, tag="turn_ended"):
    outcome: Ending


class TextDelta(Base, frozen=True, tag="text"):
    text: str


class ReasoningDelta(Base, frozen=True, tag="reasoning"):
    text: str


class CallDelta(Base, frozen=True, tag="call"):
    """The model is writing a tool call."""

    tool: str
    size: int  # characters of its arguments so far


class Retrying(Base, frozen=True, tag="retrying"):
    reason: str
    seconds: float


class ToolStarted(Base, frozen=True, tag="tool_started"):
    call_id: str
    tool: str
    title: str


class ToolOutput(Base, frozen=True, tag="tool_output"):
    """More live output of a running call."""

    call_id: str
    text: str


class Said(Base, frozen=True, tag="said"):
    """Text for the user that the session does not keep, such as a command's answer."""

    text: str
    level: Literal["info", "warning", "error"] = "info"
    markdown: bool = False
    plain: str = ""  # the same for a pipe, which `-p` writes to stdout instead


class Replaced(Base, frozen=True, tag="replaced"):
    """The conversation is another one now (new, resumed, forked or rewound): read it afresh."""


class Changed(Base, frozen=True, tag="changed"):
    """Something that a status line shows has changed: model, mode, queue, jobs or servers."""


Event = (
    Logged
    | TurnStarted
    | TurnEnded
    | TextDelta
    | ReasoningDelta
    | CallDelta
    | Retrying
    | ToolStarted
    | ToolOutput
    | Said
    | Replaced
    | Changed
)

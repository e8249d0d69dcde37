"""A question that a tool call puts to the user, and the answer."""

from typing import Literal

from msgspec import Struct

from .entries import ROOT


class Hunk(Struct, frozen=True):
    old_start: int  # line numbers from 1
    new_start: int
    lines: tuple[str, ...]  # each begins with ` `, `-` or `+`, and has no line ending
    unseen: bool = False  # it changes lines that the model has not read


class FileDiff(Struct, frozen=True):
    """One file of a patch. It has at least one hunk, so that it can be rejected."""

    action: Literal["add", "update", "delete", "move"]
    path: str  # as the user and the model know it
    hunks: tuple[Hunk, ...]
    destination: str = ""


class Rejection(Struct, frozen=True):
    file: int  # indexes into Approval.diffs and FileDiff.hunks
    hunk: int
    why: str = ""


class Approval(Struct, frozen=True):
    tool: str
    title: str  # the whole command, path or arguments
    reason: str  # completes "because ..."
    rules: tuple[str, ...] = ()  # offered for editing, when the answer is to last
    diffs: tuple[FileDiff, ...] = ()
    conversation: str = ROOT
    call_id: str = ""
    host: str = ""  # the call is under way, and asks only to connect to this


class Answer(Struct, frozen=True):
    allowed: bool
    scope: Literal["once", "session", "always"] = "once"
    rules: tuple[str, ...] = ()
    why: str = ""
    rejections: tuple[Rejection, ...] = ()  # the hunks to leave out of an allowed patch

"""A question that a tool call puts to the user, and the answer."""

from typing import Literal

from msgspec import Struct

from .entries import ROOT


class SignedLines:
    """For a value whose `lines` each begin with ` `, `-` or `+`: its text before and after."""

    __slots__ = ()
    lines: tuple[str, ...]

    @property
    def old(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "+"]

    @property
    def new(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "-"]


class Hunk(Struct, SignedLines, frozen=True):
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
    as_written: bool = False  # the file may not be read yet, so the hunks have no place in it


class Rejection(Struct, frozen=True):
    file: int  # indexes into Approval.diffs and FileDiff.hunks
    hunk: int
    why: str = ""


class RevisedHunk(Struct, frozen=True):
    """A hunk that the user has edited. It has the same old lines as the model's."""

    file: int  # as in a `Rejection`
    hunk: int
    edited: Hunk


class Approval(Struct, frozen=True):
    tool: str
    title: str  # the whole command, path or arguments
    reason: str  # completes "because ..."
    rules: tuple[str, ...] = ()  # offered for editing, when the answer is to last
    diffs: tuple[FileDiff, ...] = ()
    conversation: str = ROOT
    call_id: str = ""
    host: str = ""  # the call is under way, and asks only to connect to this
    may_escalate: bool = False  # a confined command, which the user could run unconfined instead
    background: bool = False  # a command that would keep running as a job


class Answer(Struct, frozen=True):
    allowed: bool
    scope: Literal["once", "session", "always"] = "once"
    rules: tuple[str, ...] = ()
    why: str = ""
    rejections: tuple[Rejection, ...] = ()  # the hunks to leave out of an allowed patch
    revisions: tuple[RevisedHunk, ...] = ()  # and those to apply as the user has edited them
    escalate: bool = False  # run the command outside the sandbox

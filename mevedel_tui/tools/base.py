"""The shape of a tool. A call is prepared, its accesses are decided, and then it is executed."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal, Protocol

from msgspec import Struct
from msgspec.structs import replace

from ..masking.masker import FORMATS_ONLY, Masker
from ..values.access import Access, Boundary
from ..values.approvals import FileDiff, Rejection, RevisedHunk
from ..values.changes import FileChange
from ..values.entries import ONLY_FOR_MODEL, ForUser, Shown
from ..values.file_views import FileView
from ..values.messages import ToolSpec, Upload
from ..values.model import MediaLimits

# What a tool does. One that `reads` changes nothing, so it runs beside its neighbours. One that
# `edits` is kept from a read-only conversation. One that `awaits` waits for what another `runs`.
Effect = Literal["reads", "edits", "runs", "awaits", "delegates"]


class Declaration(Struct, frozen=True):
    """What a conversation knows of a tool, wherever it runs."""

    spec: ToolSpec
    effect: Effect

    def without(self, argument: str) -> "Declaration":
        """The same tool without one argument, for a conversation in which that could never work."""
        schema = self.spec.parameters
        kept = {name: each for name, each in schema["properties"].items() if name != argument}
        return replace(self, spec=replace(self.spec, parameters=schema | {"properties": kept}))


class Caller(Struct, frozen=True):
    """The conversation that makes a call."""

    conversation: str
    boundary: Boundary
    media: MediaLimits
    seen: Mapping[str, str]  # the digest of each `Shown.key` that is in its context
    masker: Masker = FORMATS_ONLY
    files: Mapping[str, FileView] = {}  # the lines that it holds of each file, by real path


class Run(Struct, frozen=True):
    """What an authorized call is given."""

    output: Callable[[str], None]  # shows live output to the user
    rejections: tuple[Rejection, ...] = ()
    masker: Masker = FORMATS_ONLY  # for text that the tool cuts. The gate masks the rest
    revisions: tuple[RevisedHunk, ...] = ()
    interrupted: Callable[["Outcome"], None] = lambda _: None  # takes what a cancelled call has


class Outcome(Struct, frozen=True):
    """A call's result. The turn loop moves an oversized `text` to an artifact."""

    text: str
    summary: str = ""
    failed: bool = False  # then `text` begins with `Error:`
    uploads: tuple[Upload, ...] = ()
    shown: tuple[Shown, ...] = ()
    changes: tuple[FileChange, ...] = ()
    diff: str = ""
    artifacts: tuple[str, ...] = ()
    views: tuple[FileView, ...] = ()  # added by the target, never by a tool
    preface: str = ""  # the start of `text`, where that is only for the model
    advice: str = ""  # the end of `text`, likewise
    revised: bool = False  # only `text` tells the model of lines that the user put in its edit

    @classmethod
    def framed(
        cls, preface: str, output: str, advice: str, summary: str, failed: bool = False
    ) -> "Outcome":
        """An outcome whose `output` both readers get, between words that are only for the model."""
        return cls(preface + output + advice, summary, failed, preface=preface, advice=advice)

    @classmethod
    def for_model(cls, text: str, summary: str) -> "Outcome":
        """An outcome whose text only the model gets, since the summary tells the user enough."""
        return cls.framed("", "", text, summary)

    def for_user(self, text: str, masker: Masker) -> ForUser | None:
        """Where the user's part is in `text`, which is this outcome's, masked and maybe shortened.

        A failure tells the model what to do instead, so it is the model's unless it is framed.
        """
        if not (self.preface or self.advice):
            return ONLY_FOR_MODEL if self.failed else None
        preface, advice = masker.mask(self.preface), masker.mask(self.advice)
        return len(text) - len(text.removeprefix(preface)), len(text.removesuffix(advice))


class Prepared(Struct, frozen=True):
    """A valid call that has changed nothing yet. Cancelling `execute` interrupts it."""

    title: str
    accesses: tuple[Access, ...]
    execute: Callable[[Run], Awaitable[Outcome]]
    diffs: tuple[FileDiff, ...] = ()
    agent: str = ""  # the conversation that it gives work to
    unconfined: bool = False  # a command that would run outside the sandbox
    background: bool = False  # a command that would keep running as a job


class Tool(Protocol):
    """`prepare` and `execute` raise MevedelError, which the model gets as an `Error:` result."""

    @property
    def spec(self) -> ToolSpec: ...

    @property
    def effect(self) -> Effect: ...

    async def prepare(self, arguments: dict[str, Any], caller: Caller) -> Prepared: ...

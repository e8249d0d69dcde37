"""The shape of a tool. A call is prepared, its accesses are decided, and then it is executed."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Protocol

from msgspec import Struct

from ..masking.masker import FORMATS_ONLY, Masker
from ..values.access import Access, Boundary
from ..values.approvals import FileDiff, Rejection
from ..values.changes import FileChange
from ..values.entries import Shown
from ..values.messages import ToolSpec, Upload
from ..values.model import Model


class Caller(Struct, frozen=True):
    """The conversation that makes a call."""

    conversation: str
    boundary: Boundary
    model: Model
    seen: Mapping[str, str]  # the digest of each `Shown.key` that is in its context
    masker: Masker = FORMATS_ONLY


class Run(Struct, frozen=True):
    """What an authorized call is given."""

    output: Callable[[str], None]  # shows live output to the user
    rejections: tuple[Rejection, ...] = ()
    masker: Masker = FORMATS_ONLY  # for text that the tool cuts. The gate masks the rest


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


class Prepared(Struct, frozen=True):
    """A valid call that has changed nothing yet. Cancelling `execute` interrupts it."""

    title: str
    accesses: tuple[Access, ...]
    execute: Callable[[Run], Awaitable[Outcome]]
    diffs: tuple[FileDiff, ...] = ()


class Tool(Protocol):
    """`prepare` and `execute` raise MevedelError, which the model gets as an `Error:` result."""

    @property
    def spec(self) -> ToolSpec: ...

    @property
    def concurrent(self) -> bool:
        """Whether its calls change nothing that a neighbouring call could depend on."""

    async def prepare(self, arguments: dict[str, Any], caller: Caller) -> Prepared: ...

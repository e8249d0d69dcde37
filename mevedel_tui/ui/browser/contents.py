"""What a preview can hold. A text is a window on its document, so any size costs the same."""

from msgspec import Struct
from msgspec.structs import replace

from ...resolver.core import Resolver
from ...resolver.errors import (
    BinaryError,
    MissingSelectionError,
    NotAllowedError,
    PastEndError,
    TooLargeError,
)
from ...resolver.operations import Load, Loaded
from ...values.errors import MevedelError

WINDOW_LINES = 6000
LAST_LINE = 2**39  # further than any document goes

_HEADINGS = {
    MissingSelectionError: "Not found",
    BinaryError: "Binary file",
    TooLargeError: "Too large",
    MevedelError: "Unavailable",
}


class Text(Struct, frozen=True):
    lines: tuple[str, ...]
    first: int = 1
    total: int | None = None  # None until the document's end has been seen
    torn: bool = False  # only the start of the last line is here
    extracted: bool = False  # from a PDF, so that no range can name these lines
    doubt: str = ""  # such as that its encoding is a guess

    @property
    def last(self) -> int:
        return self.first + len(self.lines) - 1

    @property
    def whole(self) -> bool:
        return self.first == 1 and self.last == self.total and not self.torn

    def holds(self, line: int) -> bool:
        return self.first <= line <= self.last or self.total == 0

    def nearest(self, line: int) -> int:
        """The closest line that the document may have."""
        return max(1, min(line, LAST_LINE if self.total is None else self.total))

    def between(self, first: int, last: int) -> tuple[str, ...]:
        return self.lines[max(0, first - self.first) : max(0, last - self.first + 1)]


class Picture(Struct, frozen=True):
    data: bytes
    note: str


class Problem(Struct, frozen=True):
    heading: str
    text: str
    refused: bool = False  # by the permissions

    @classmethod
    def of(cls, error: MevedelError) -> "Problem":
        if not isinstance(error, NotAllowedError):
            heading = next(name for kind, name in _HEADINGS.items() if isinstance(error, kind))
            return cls(heading, str(error))
        decision = error.decision
        because = f" because {decision.reason}" if decision.reason else ""
        if decision.verdict == "deny":
            return cls("Denied", f"The model cannot read this{because}.", refused=True)
        advice = " Mention it and grant it in the tray to attach it." * decision.grantable
        text = f"The model would have to ask to read this{because}.{advice}"
        return cls("Needs permission", text, refused=True)


async def load_around(resolver: Resolver, target: str, line: int, lead: int) -> Text | Picture:
    """A window that holds `line`, or else the last line, with up to `lead` lines before it."""
    first = max(1, line - lead)
    try:
        content = _content(await resolver.fetch(_window(target, first)))
    except PastEndError as error:
        total = error.total
        content = await load_around(resolver, target, min(total, first - 1), lead)
        return _counted(content, total)
    if isinstance(content, Text) and content.last < line and content.last != content.total:
        shorter = min(lead, len(content.lines)) // 2  # its lines are too long for such a lead
        return await load_around(resolver, target, line, shorter)
    return content


def _window(target: str, first: int) -> Load:
    """Media and folders refuse a range, so the first window is asked for without one."""
    return Load(target, first, first + WINDOW_LINES - 1) if first > 1 else Load(target)


def _content(loaded: Loaded) -> Text | Picture:
    if loaded.uploads:
        return Picture(loaded.uploads[0].data, loaded.text)
    lines = tuple(loaded.text.removesuffix("\n").split("\n")) if loaded.text else ()
    if loaded.kind != "text":
        return Text(lines, total=len(lines), extracted=True)
    torn = bool(loaded.cut) and not loaded.text.endswith("\n")
    return Text(lines, loaded.first, loaded.total_lines, torn, doubt=loaded.doubt)


def _counted(content: Text | Picture, total: int) -> Text | Picture:
    if isinstance(content, Text) and content.total is None:
        return replace(content, total=total)
    return content

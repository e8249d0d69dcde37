"""The pieces that a transcript is drawn from. Each is a small value, so its lines can be cached."""

from typing import Literal

from msgspec import Struct
from rich.segment import Segment
from rich.style import Style

from ...values.approvals import Hunk
from ...values.text import one_line
from ..text.diffs import hunk_lines
from ..text.lines import Line, Trim, cells, clip, fill, fold, hang, shown, split_lines, wrap
from ..text.links import Link, link_style, linked
from ..text.markdown import MAX_PROSE_WIDTH, block_lines
from ..text.markdown_blocks import MAX_BLOCK_SIZE, Block
from ..text.palette import Palette

HeadingTone = Literal["info", "active", "warning", "error"]
CallKind = Literal["", "read", "edit", "command", "unconfined"]  # empty for what is no call
Flow = Literal["fold", "clip", "wrap", "tail"]  # `tail` wraps, and keeps the last lines

TAIL_LINES = 5  # of live output and reasoning, while collapsed
_SUMMARY_ROWS = {"warning": 2, "error": 2}  # about as many are filled; other tones have one


class _PartBase(Struct, frozen=True, kw_only=True):
    gap: bool = False  # as for a Block
    continues: bool = False


class Heading(_PartBase, frozen=True):
    """The line that stands for a quiet row."""

    mark: str
    name: str
    title: str = ""
    summary: str = ""
    tone: HeadingTone = "info"
    link: Link | None = None
    struck: bool = False
    ruled: bool = False  # a divider
    kind: CallKind = ""

    @property
    def text(self) -> str:
        return " ".join(filter(None, (self.name, self.title, self.summary)))


class PromptPart(_PartBase, frozen=True):
    """One part of a prompt."""

    text: str
    mentions: tuple[tuple[int, int], ...] = ()


class Note(_PartBase, frozen=True):
    text: str
    level: str = "info"


class Detail(_PartBase, frozen=True):
    """What a quiet row holds."""

    text: str
    flow: Flow = "fold"
    for_model: bool = False


class DiffPart(_PartBase, frozen=True):
    """One part of a diff."""

    name: str
    hunk: Hunk

    @property
    def text(self) -> str:
        return "\n".join(self.hunk.lines) + "\n"


RowPart = Block | Heading | PromptPart | Note | Detail | DiffPart
Spaced = tuple[bool, RowPart]  # whether a blank line comes first


def language_of(part: RowPart) -> str:
    """The language that must be loaded to draw a part in colour."""
    if isinstance(part, DiffPart):
        return part.name
    return part.head if isinstance(part, Block) and part.kind == "code" else ""


def part_lines(part: RowPart, width: int, palette: Palette, highlight: bool = True) -> list[Line]:
    """Draw a part as at least one line, without the blank line before it.

    With `highlight`, it blocks until the part's language is loaded.
    """
    match part:
        case Block():
            return block_lines(part, width, palette, highlight=highlight) or [[]]
        case Heading():
            return _heading(part, width, palette)
        case PromptPart():
            return _typed(part, width, palette)
        case Note():
            return _note(part, width, palette)
        case Detail():
            return _detail(part, width, palette)
        case DiffPart():
            lines = hunk_lines(part.hunk, part.name if highlight else "", width - 2, palette)
            return hang(lines, [Trim("  ")])


def spaced_lines(spaced: Spaced, palette: Palette, width: int) -> list[Line]:
    gap, part = spaced
    return [*([[]] if gap else []), *part_lines(part, width, palette)]


def _heading(part: Heading, width: int, palette: Palette) -> list[Line]:
    """Draw a row's heading.

    The title gives way before the summary does, since the summary tells how it ended. One that
    would still be cut goes underneath, unless it is live: the rows below would jump as it changes.
    """
    ink = palette.accent if part.tone == "active" else palette.level(part.tone)
    title_ink = palette.muted + Style(strike=part.struck or None)
    title_ink += link_style(part.link) if part.link else None
    own = {"edit": palette.success, "command": palette.code, "unconfined": palette.warning}
    name_ink = palette.muted if part.ruled else ink if part.tone == "error" else palette.text
    mark_ink = own.get(part.kind, ink) if part.tone == "info" else ink
    if part.kind in own:
        name_ink = mark_ink + palette.strong
    start = [Trim(f"{part.mark} ", mark_ink), Segment(_brief(part.name), name_ink)]
    if part.kind == "unconfined":
        start.append(Segment(" (unconfined)", palette.warning))
    title = [Segment(" "), Segment(_brief(part.title), title_ink)] if part.title else []
    summary = [Segment(" · ", palette.faint), Segment(_brief(part.summary), ink)]
    room = width - cells(start)
    most = max(room // 2, room - cells(title))
    if part.summary and cells(summary) > most and part.tone != "active" and not part.ruled:
        below = wrap(clip(summary[1:], _SUMMARY_ROWS.get(part.tone, 1) * (width - 2)), width - 2)
        return [clip([*start, *title], width), *hang(below, [Trim("  ")])]
    summary = clip(summary, most) if part.summary else []
    line = clip([*start, *clip(title, room - cells(summary)), *summary], width)
    rule = Trim((" " + "─" * width)[: width - cells(line)], palette.faint)
    return [[*line, rule] if part.ruled else line]


def _brief(text: str) -> str:
    return one_line(text[:MAX_BLOCK_SIZE])


def _typed(part: PromptPart, width: int, palette: Palette) -> list[Line]:
    text = _unterminated(part.text)
    segments: Line = []
    offset = 0
    for start, end in part.mentions:
        segments += linked(shown(text[offset:start]), palette.text, palette)
        segments.append(Segment(shown(text[start:end]), palette.mention))
        offset = end
    segments += linked(shown(text[offset:]), palette.text, palette)
    mark = Trim("  " if part.continues else "❯ ", palette.heading)
    return [fill(line, width, palette.panel) for line in hang(wrap(segments, width - 2), [mark])]


def _note(part: Note, width: int, palette: Palette) -> list[Line]:
    ink = palette.level(part.level)
    mark = " " if part.continues else {"error": "✗", "warning": "!"}.get(part.level, "·")
    text = linked(shown(_unterminated(part.text)), ink, palette)
    return hang(wrap(text, min(width, MAX_PROSE_WIDTH) - 2), [Trim(f"{mark} ", ink)])


def _detail(part: Detail, width: int, palette: Palette) -> list[Line]:
    ink = palette.folded if part.for_model else palette.muted
    text = linked(shown(_unterminated(part.text)), ink, palette)
    if part.flow in ("wrap", "tail"):
        lines = wrap(text, min(width, MAX_PROSE_WIDTH) - 4)
    elif part.flow == "clip":
        lines = [clip(line, width - 4) for line in split_lines(text)]
    else:
        lines = [row for line in split_lines(text) for row in fold(line, width - 4)]
    rule: Line = [Trim("  ┆ " if part.for_model else "  │ ", palette.faint)]
    return hang(lines[-TAIL_LINES:] if part.flow == "tail" else lines, rule, rule)


def _unterminated(text: str) -> str:
    return text.removesuffix("\n").removesuffix("\r")

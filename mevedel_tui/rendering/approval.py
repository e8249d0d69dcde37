"""An approval as lines: why it asks, all of what is asked, and the rules that an answer keeps."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle

from rich.segment import Segment

from ..controller.approving import Approving
from ..values.actions import Keymap
from ..values.approvals import Approval
from ..values.text import one_line
from .chrome import flowed, hint
from .lines import Line, fill, fold, hang, shown, split_lines
from .palette import Palette
from .scroll import Piece, blank, prose, text_pieces


def language_of(approval: Approval) -> str:
    """To be loaded before `request_pieces` are drawn."""
    return "bash" if approval.tool == "Bash" else ""


def request_pieces(flow: Approving, palette: Palette) -> Iterator[Piece]:
    """The reason comes first, so that no command is long enough to push it out of view."""
    approval = flow.approval
    parts = f"Asking because {one_line(approval.reason)}.".split("`")
    yield prose(*map(Segment, parts, cycle((palette.muted, palette.text))))
    yield blank
    for piece in text_pieces(approval.title, language_of(approval), palette):
        yield partial(_set_off, piece, palette)
    if flow.rules:
        yield blank
    for rule in flow.rules:
        yield partial(_rule, rule, palette)


def option_lines(flow: Approving, keymap: Keymap, width: int, palette: Palette) -> list[Line]:
    keys = ((keymap.label(f"approval.{name}"), words) for name, words in flow.options.items())
    return flowed((hint(key, words, palette.heading, palette) for key, words in keys if key), width)


def _set_off(piece: Piece, palette: Palette, width: int) -> list[Line]:
    bar = Segment("▎ ", palette.accent)
    return [fill([bar, *line], width, palette.panel) for line in piece(width - 2)]


def _rule(rule: str, palette: Palette, width: int) -> list[Line]:
    label = Segment("Rule to keep: ", palette.muted)
    lines = split_lines([Segment(shown(rule), palette.code)])
    return hang([row for line in lines for row in fold(line, width - len(label.text))], [label])

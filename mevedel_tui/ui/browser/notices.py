"""The pages that are ours and not a document's: the guide, the help, and why there is nothing."""

from rich.segment import Segment

from ...resolver.addresses import is_address
from ...values.actions import ACTIONS, Keymap, key_label
from ...values.text import one_line
from ..text.chrome import padded
from ..text.lines import Line, cells, hang, wrap
from ..text.palette import Palette
from .items import Item
from .pane import PaneContent
from .preview_state import Problem

MEASURE = 64  # cells of a paragraph

_HOW_TO_FILL = {
    "references": "Select lines in a file and save them, and they are kept here with their tags.",
    "artifact://": "Tool output that is too long for the conversation is kept here, whole.",
    "agent://": "When the model hands work to an agent, its result appears here.",
    "mcp://": "Add an MCP server to the settings, and its resources appear here.",
    "history://saved": "A conversation is kept here from its first message on.",
    "memory://journal": "Each compaction leaves its summary here, and so does /journal.",
}
_FIRST_STEPS = (
    ("filter", "find a file anywhere by its name"),
    ("search", "search inside the files"),
    ("next_tab", "see references, conversations, skills…"),
    ("go", "go to a path or an address"),
    ("select", "select lines, to mention or to keep"),
    ("mention", "put it in your message"),
    ("directive", "write an instruction on it"),
)
_HELP_COLUMN = 72


def guide(keymap: Keymap, width: int, height: int, palette: Palette) -> PaneContent:
    measure = min(MEASURE + 6, width - 4)
    promise = "It is read the way the model reads it, under the same permissions."
    rows = [[Segment("Everything that the model can reach", palette.heading)]]
    rows += wrap([Segment(promise, palette.muted)], measure)
    steps = [
        [Segment(f"{keymap.label(f'browser.{name}'):<3} ", palette.heading), Segment(text)]
        for name, text in _FIRST_STEPS
    ]
    return PaneContent("", _centred([*rows, [], *steps], width, height))


def help_rows(keymap: Keymap, width: int, height: int, palette: Palette) -> list[Line]:
    keys = [
        (" ".join(map(key_label, keymap.keys(each.name))), each.help)
        for each in ACTIONS
        if each.scope == "browser"
    ]
    size = max(len(labels) for labels, _ in keys) + 2
    rows = [[Segment(labels.ljust(size), palette.accent), Segment(text)] for labels, text in keys]
    if len(rows) > height and width >= 2 * _HELP_COLUMN:
        half = (len(rows) + 1) // 2
        pairs = zip(rows[:half], [*rows[half:], []], strict=False)
        rows = [[*padded(left, _HELP_COLUMN), *right] for left, right in pairs]
    return _centred(rows, width, height)


def problem_rows(problem: Problem, width: int, height: int, palette: Palette) -> list[Line]:
    ink = palette.warning if problem.refused else palette.text
    return _notice(
        Segment(problem.heading, ink + palette.strong), problem.text, width, height, palette
    )


def empty_list(place: Item, width: int, height: int, palette: Palette) -> list[Line]:
    on_disk = "It is empty, or all that it holds is kept from the model."
    text = _HOW_TO_FILL.get(place.target or place.name, "" if is_address(place.target) else on_disk)
    return _notice(Segment("Nothing here", palette.strong), text, width, height, palette)


def waiting(text: str, width: int, height: int, palette: Palette) -> list[Line]:
    return _centred([[Segment(text, palette.muted)]], width, height)


def _notice(heading: Segment, text: str, width: int, height: int, palette: Palette) -> list[Line]:
    prose = [Segment(one_line(text[: width * height]), palette.muted)]
    body = [[], *wrap(prose, min(MEASURE, width - 4))] if text else []
    return _centred([[heading], *body], width, height)


def _centred(rows: list[Line], width: int, height: int) -> list[Line]:
    """Centre the lines as one block, a little above the middle."""
    indent = Segment(" " * max(1, (width - max(map(cells, rows))) // 2))
    return [*[list[Segment]()] * ((height - len(rows)) * 2 // 5), *hang(rows, [indent])]

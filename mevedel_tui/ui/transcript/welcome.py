"""What an empty conversation shows: where we are, and the few things worth knowing first."""

from rich.cells import cell_len
from rich.segment import Segment

from ... import __version__
from ...host.places import Places
from ...values.actions import Keymap
from ...values.text import one_line
from ..text.chrome import GAP
from ..text.lines import Line, cells, clip, clip_start
from ..text.palette import Palette

_LOGO = (
    "                         ▄      ▄",
    "▄▄▄▄   ▄▄  ▄   ▄  ▄▄   ▄▄█  ▄▄  █",
    "█ █ █ █▄▄█ ▀▄ ▄▀ █▄▄█ █  █ █▄▄█ █",
    "█ █ █ ▀▄▄▄  ▀▄▀  ▀▄▄▄ ▀▄▄█ ▀▄▄▄ ▀▄",
)
_PROMISE = "You know, and decide, what the model sees."
_MARKS = {
    "@": "attach a file, or just some lines of it",
    "$": "call a skill",
    "/": "run a command",
}
_KEYS = {
    "app.browse": "browse all that the model can reach",
    "app.preview": "preview the exact request",
    "app.context": "see, pin and drop what it holds",
    "app.help": "see every key",
}
_ROOM_FOR_NOTICES = 2  # rows


def welcome_lines(
    places: Places, keymap: Keymap, width: int, height: int, palette: Palette, loaded: str = ""
) -> list[Line]:
    """Draw the welcome, centred. The logo is left out where it would crowd out the rest."""
    name = [[Segment(row, palette.accent)] for row in _LOGO]
    rest = [[Segment(_PROMISE)], _whereabouts(places, palette), [], *_lessons(keymap, palette)]
    rest += [[], []]  # room for what was loaded, which is known a moment later
    if height < len(name) + 1 + len(rest) + _ROOM_FOR_NOTICES:
        name = [[Segment("mevedel", palette.heading)]]
    lines = [*name, [], *rest]
    margin = max(0, (width - max(map(cells, lines))) // 2)
    if loaded:
        lines[-1] = [Segment("Loaded ", palette.muted), Segment(one_line(loaded), palette.mention)]
    above: list[Line] = [[]] * max(0, (height - len(lines) - _ROOM_FOR_NOTICES) // 2)
    return [*above, *(clip([Segment(" " * margin), *line], width) for line in lines), []]


def top_of_welcome(lines: list[Line], rows: int) -> list[Line]:
    """As much as fits above notices and dialogs, or nothing if that would be half a logo."""
    shown = lines[: max(rows, 0)]
    return shown if shown == lines or sum(cells(line) > 0 for line in shown) >= len(_LOGO) else []


def _whereabouts(places: Places, palette: Palette) -> Line:
    at_home = places.cwd.is_relative_to(places.home)
    folder = one_line(str("~" / places.cwd.relative_to(places.home) if at_home else places.cwd))
    end = clip_start([Segment(folder, palette.muted)], len(_PROMISE) + 1)
    return [*end, Segment(f" · v{__version__}", palette.muted)]


def _lessons(keymap: Keymap, palette: Palette) -> list[Line]:
    keys = {one_line(keymap.label(name)): lesson for name, lesson in _KEYS.items()}
    lessons = {key: lesson for key, lesson in (_MARKS | keys).items() if key}
    column = max(map(cell_len, lessons)) + GAP
    return [
        [Segment(key.ljust(column), palette.heading), Segment(lesson, palette.muted)]
        for key, lesson in lessons.items()
    ]

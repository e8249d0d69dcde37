"""Lines as prompt_toolkit draws them. Text is only ever text here: styles travel beside it."""

from functools import lru_cache

from prompt_toolkit.formatted_text import StyleAndTextTuples
from rich.color import Color
from rich.style import Style

from ..ui.text.lines import Line, Trim

_ATTRIBUTES = ("bold", "dim", "italic", "underline", "reverse", "strike")


def fragments(line: Line) -> StyleAndTextTuples:
    return [(_spelt(segment.style), segment.text) for segment in trimmed(line)]


def trimmed(line: Line) -> Line:
    """Without padding that does not show, which would get into copies and wrap on a resize."""
    end = len(line)
    while end and isinstance(last := line[end - 1], Trim) and not last.text.strip():
        if last.style and (last.style.bgcolor or last.style.reverse):
            break
        end -= 1
    return line[:end]


@lru_cache(maxsize=512)
def _spelt(style: Style | None) -> str:
    if not style:
        return ""
    words = [name for name in _ATTRIBUTES if getattr(style, name)]
    colours = (("fg", style.color or _readable_on(style.bgcolor)), ("bg", style.bgcolor))
    return " ".join([*words, *(f"{side}:{_colour(each)}" for side, each in colours if each)])


def _readable_on(ground: Color | None) -> Color | None:
    """An ink for a theme's background, on which the terminal's own could be invisible."""
    if not (ground and ground.triplet):
        return None
    return Color.parse("#1c1c1c" if sum(ground.triplet.normalized) > 1.5 else "#dadada")


def _colour(colour: Color) -> str:
    return colour.triplet.hex if colour.triplet else "ansi" + colour.name.replace("_", "")

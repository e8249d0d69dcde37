"""The last rows: a message, the line being typed, or the keys that are of most use here."""

from rich.segment import Segment
from rich.style import Style

from ...values.actions import ACTIONS, Keymap
from ...values.text import one_line, visible
from ..composer import positions
from ..text.chrome import hints_line, spread
from ..text.lines import Line, cells, hang, restyle, wrap
from ..text.palette import Palette
from .boxes import tail
from .browser import Browser
from .keyboard import Keyboard
from .lists import place_title
from .prompt import Prompt

MESSAGE_ROWS = 4

_WORDS = {action.name: action.hint for action in ACTIONS}
_PLACEHOLDERS = {
    "filter": "a few letters of a name",
    "search": "text, or /a regex/",
    "go": "a path, an address or a line",
}
_PROMPT_WORDS = {"filter": ("open", "keep"), "search": ("results", ""), "go": ("go", "complete")}
_CARET = Style(reverse=True)
_INDENT = Segment("  ")


def footer(
    browser: Browser, keyboard: Keyboard, keymap: Keymap, width: int, palette: Palette
) -> list[Line]:
    message = _message(*browser.message, width, palette)
    if keyboard.prompt:
        return [*message, _prompt(keyboard.prompt, keymap, width, palette)]
    if keyboard.help_top is not None:
        pairs = [(keymap.label("browser.down"), "scroll"), (keymap.label("browser.cancel"), "back")]
        return [[_INDENT, *hints_line(pairs, width - 2, palette)]]
    return message or [_keys(browser, keyboard, keymap, width, palette)]


def _message(text: str, level: str, width: int, palette: Palette) -> list[Line]:
    if not text:
        return []
    mark, ink = ("✗", palette.error) if level == "error" else ("·", palette.success)
    rows = wrap([Segment(one_line(text[: MESSAGE_ROWS * width]), ink)], width - 5)
    return hang(rows[:MESSAGE_ROWS], [Segment(f"  {mark} ", ink)])


def _keys(
    browser: Browser, keyboard: Keyboard, keymap: Keymap, width: int, palette: Palette
) -> Line:
    """Those that do not fit are left to the help."""
    leave = "close" if keyboard.cancel_closes else "back"
    always = [(keymap.label("browser.help"), "help"), (keymap.label("browser.cancel"), leave)]
    names = (f"browser.{name}" for name in _useful(browser))
    right = [*hints_line(always, width, palette), _INDENT]
    pairs = [(keymap.label(name), _WORDS[name]) for name in names]
    # `hints_line` keeps its last hint longest, and here that is the least useful one.
    while pairs and cells(hints_line(pairs, 2 * width, palette)) + cells(right) + 4 > width:
        pairs.pop()
    return spread([_INDENT, *hints_line(pairs, width, palette)], right, width)


def _useful(browser: Browser) -> list[str]:
    """The most useful first."""
    shelf, reader = browser.shelf, browser.reader
    markdown = ["source"] if reader and reader.can_render else []
    saved = ["retag", "delete"] if shelf.current and shelf.current.reference else []
    if reader and reader.selection:
        return ["mention", "reference", "directive", "copy", "address", "edit"]
    if shelf.inside and reader and reader.text:
        return ["select", *markdown, "mention", *saved, "filter", "go", "edit", "copy", "reference"]
    if shelf.inside:
        return ["mention", *saved, "address", "copy", "go"]
    return ["open", *saved, "filter", "search", "go", "mention", "address", "copy", "edit"]


def _prompt(prompt: Prompt, keymap: Keymap, width: int, palette: Palette) -> Line:
    scope = tail(place_title(prompt.scope), width // 4)
    label = {"filter": "Find", "search": f"Search {scope}", "go": "Go to"}[prompt.asked]
    opening = [Segment(f"  {label} › ", palette.heading)]
    keys = map(keymap.label, ("picker.choose", "composer.complete", "picker.cancel"))
    words = (*_PROMPT_WORDS[prompt.asked], "cancel")
    hints = [(key, word) for key, word in zip(keys, words, strict=True) if word]
    left = [*opening, *_typed(prompt, width - cells(opening), palette)]
    right = hints_line(hints, width - cells(left) - 4, palette)
    return spread(left, [*right, _INDENT] if right else [], width)


def _typed(prompt: Prompt, width: int, palette: Palette) -> Line:
    text, cursor = visible(prompt.editor.text).replace("\t", " ") + " ", prompt.editor.cursor
    if not prompt.editor.text:
        return [Segment(" ", _CARET), Segment(_PLACEHOLDERS[prompt.asked], palette.muted)]
    before, after = tail(text[:cursor], width - 3), text[cursor:]
    return [Segment(before), *restyle([Segment(after)], 0, positions.right(after, 0), _CARET)]

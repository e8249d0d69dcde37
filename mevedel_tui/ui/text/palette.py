"""Every colour of the product, named for its meaning.

No meaning rests on colour alone, so the palette without colour loses nothing.
"""

from functools import cache
from typing import Literal

from msgspec import Struct
from rich.style import Style

ThemeName = Literal["dark", "light", "terminal"]


class Colours(Struct, frozen=True, kw_only=True):
    """The colours of a theme. `#rrggbb`, an ANSI colour's name, or None for the terminal's own."""

    background: str | None = None
    surface: str | None = None  # code, dialogs
    panel: str | None = None  # prompts, menus
    foreground: str | None = None
    muted: str | None = None
    border: str | None = None
    accent: str | None = None
    secondary: str | None = None  # mentions and links
    success: str | None = None
    warning: str | None = None
    error: str | None = None
    function: str | None = None
    selection: str | None = None  # this and the rest lie behind text
    added: str | None = None
    removed: str | None = None
    added_word: str | None = None
    removed_word: str | None = None


_COLOURS = {
    "dark": Colours(
        background="#15161c",
        surface="#1c1e26",
        panel="#252732",
        foreground="#d8dae5",
        muted="#9ca1b6",
        border="#3c4052",
        accent="#b4a0ff",
        secondary="#72cfcb",
        success="#93cf8f",
        warning="#e8be7a",
        error="#f2848f",
        function="#88b6f5",
        selection="#363358",
        added="#1a2d25",
        removed="#341f27",
        added_word="#2b5c3c",
        removed_word="#73303d",
    ),
    "light": Colours(
        background="#fcfbf9",
        surface="#f3f1ee",
        panel="#ebe8f1",
        foreground="#2a2b36",
        muted="#585b6b",
        border="#c9c7d1",
        accent="#6341cf",
        secondary="#08706e",
        success="#27722f",
        warning="#8d5700",
        error="#bb2a41",
        function="#215db8",
        selection="#dad2f8",
        added="#e2f3e1",
        removed="#fbe5e6",
        added_word="#a9e0a8",
        removed_word="#f6b3b9",
    ),
    "terminal": Colours(
        accent="magenta",
        secondary="cyan",
        success="green",
        warning="yellow",
        error="red",
        function="bright_blue",  # plain blue is barely legible on black
    ),
}


class Palette:
    """The styles of a theme. Equal only to itself, so that it is a cheap part of a cache key."""

    def __init__(self, name: str, colours: Colours) -> None:
        self.name = name
        self.colours = colours
        self.text = Style()
        self.base = Style(color=colours.foreground, bgcolor=colours.background)
        self.surface = Style(bgcolor=colours.surface)
        self.panel = Style(bgcolor=colours.panel)
        self.strong = Style(bold=True)
        self.muted = _ink(colours.muted, Style(dim=True))
        self.folded = self.muted + Style(italic=True)  # a paste's label
        self.faint = _ink(colours.border, Style(dim=True))
        self.accent = _ink(colours.accent, self.strong)
        self.heading = self.accent + self.strong
        self.mention = _ink(colours.secondary, Style(underline=True))
        self.link = Style(color=colours.secondary, underline=True, dim=False)
        self.code = _ink(colours.function, self.strong)
        self.success = Style(color=colours.success)
        self.warning = _ink(colours.warning, self.strong)
        self.error = _ink(colours.error, self.strong)
        self.added = Style(bgcolor=colours.added)
        self.removed = Style(bgcolor=colours.removed)
        self.added_word = _ground(colours.added_word, colours)
        self.removed_word = _ground(colours.removed_word, colours)
        self.selection = Style(bgcolor=colours.selection, reverse=not colours.selection or None)
        self.match = Style(color=colours.warning, bold=True, underline=True)
        self.current_match = Style(color=colours.warning, bold=True, reverse=True)
        self.syntax = _syntax(colours, self.muted)

    def level(self, level: str) -> Style:
        """The style of a notice."""
        return {"warning": self.warning, "error": self.error}.get(level, self.muted)


def _ink(colour: str | None, otherwise: Style) -> Style:
    return Style(color=colour) if colour else otherwise


def _ground(colour: str | None, colours: Colours) -> Style:
    """A background so strong that only plain text can be read on it."""
    return Style(color=colours.foreground, bgcolor=colour) if colour else Style(reverse=True)


def _syntax(colours: Colours, muted: Style) -> dict[str, Style]:
    """The styles of code, by pygments' token types. A type with no entry takes its parent's."""
    inks = {
        "Keyword Operator.Word Name.Tag Comment.Preproc Generic.Heading": colours.accent,
        "Literal.String Generic.Inserted": colours.success,
        "Literal.Number Keyword.Constant Name.Constant Name.Decorator": colours.warning,
        "Name.Function Name.Class Name.Attribute Generic.Subheading": colours.function,
        "Name.Builtin Name.Exception Keyword.Type Literal.String.Escape": colours.secondary,
        "Generic.Deleted": colours.error,
    }
    styles = {name: Style(color=ink) for names, ink in inks.items() for name in names.split()}
    return {**styles, "Comment": muted + Style(italic=True), "Generic.Prompt": muted}


@cache
def palette_for(theme: ThemeName, no_color: bool = False) -> Palette:
    return Palette("plain", Colours()) if no_color else Palette(theme, _COLOURS[theme])

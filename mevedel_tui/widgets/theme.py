"""The palette as a Textual theme, so that CSS and drawn lines cannot disagree."""

from textual.theme import Theme

from ..ui.text.palette import Colours, Palette


def textual_theme(palette: Palette) -> Theme:
    """A palette as Textual's theme.

    Named `mevedel-dark` and so on. Without colour, give the app `ansi_color=True` as well.
    """
    colours = palette.colours
    native = colours.background is None
    return Theme(
        name=f"mevedel-{palette.name}",
        primary=_css(colours.accent),
        accent=_css(colours.accent),
        secondary=_css(colours.secondary),
        success=_css(colours.success),
        warning=_css(colours.warning),
        error=_css(colours.error),
        foreground=_css(colours.foreground),
        background=_css(colours.background),
        surface=_css(colours.surface),
        panel=_css(colours.panel),
        dark=palette.name != "light",
        ansi=native,
        variables=_variables(colours) | (_NATIVE if native else {}),
    )


_NATIVE = {
    "ansi-background": "ansi_default",
    "ansi-foreground": "ansi_default",
    "surface": "ansi_default",
    "panel": "ansi_default",
    "text-muted": "ansi_default 50%",  # which Textual draws dim
    "block-cursor-text-style": "reverse",
}


def _variables(colours: Colours) -> dict[str, str]:
    uses = {
        "border scrollbar-active": colours.accent,
        "border-blurred scrollbar": colours.border,
        "text-muted scrollbar-hover": colours.muted,
        "text block-cursor-foreground block-cursor-blurred-foreground": colours.foreground,
        "block-cursor-background": colours.selection,
        "block-cursor-blurred-background": colours.panel,
        "scrollbar-background scrollbar-background-hover": colours.background,
        "scrollbar-background-active": colours.background,
    }
    variables = {name: _css(colour) for names, colour in uses.items() for name in names.split()}
    return {**variables, "block-cursor-text-style": "none"}


def _css(colour: str | None) -> str:
    return colour if colour and colour.startswith("#") else f"ansi_{colour or 'default'}"

"""The palette as a Textual theme, so that CSS and drawn lines cannot disagree."""

from textual.theme import Theme

from ..ui.text.palette import Palette


def textual_theme(palette: Palette) -> Theme:
    """For a palette without colour, give the app `ansi_color=True` as well."""
    colours = palette.colours
    native = colours.background is None
    variables = {
        "border": _css(colours.accent),
        "border-blurred": _css(colours.border),
        "text": _css(colours.foreground),
        "text-muted": _css(colours.muted),
    }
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
        variables=variables | (_NATIVE if native else {}),
    )


_NATIVE = {
    "ansi-background": "ansi_default",
    "ansi-foreground": "ansi_default",
    "surface": "ansi_default",
    "panel": "ansi_default",
    "text-muted": "ansi_default 50%",  # which Textual draws dim
}


def _css(colour: str | None) -> str:
    return colour if colour and colour.startswith("#") else f"ansi_{colour or 'default'}"

import pytest
from rich.color import Color
from rich.style import Style

from mevedel_tui.ui.text.palette import palette_for


def luminance(colour):
    channels = Color.parse(colour).triplet.normalized
    red, green, blue = (c / 12.92 if c < 0.04 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_text_has_enough_contrast_on_every_ground(theme):
    colours = palette_for(theme).colours
    for ink in "foreground muted accent secondary success warning error function".split():
        for ground in "background surface panel added removed".split():
            low, high = sorted(luminance(getattr(colours, name)) for name in (ink, ground))
            assert (high + 0.05) / (low + 0.05) >= 4.45, (ink, ground)


@pytest.mark.parametrize("theme", ["dark", "light"])
@pytest.mark.parametrize("ink", ["foreground", "muted", "accent"])
def test_a_selected_row_can_be_read(theme, ink):
    colours = palette_for(theme).colours
    low, high = sorted(map(luminance, (getattr(colours, ink), colours.selection)))
    assert (high + 0.05) / (low + 0.05) >= 4.5


def test_without_colour_no_style_has_any():
    palette = palette_for("light", no_color=True)
    styles = [each for each in vars(palette).values() if isinstance(each, Style)]
    assert not any(style.color or style.bgcolor for style in [*styles, *palette.syntax.values()])
    assert palette.selection.reverse

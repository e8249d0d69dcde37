import pytest
from rich.segment import Segment

from mevedel_tui.inline.styles import fragments
from mevedel_tui.ui.text.palette import palette_for


@pytest.mark.parametrize(("theme", "ink"), [("light", "fg:#1c1c1c"), ("dark", "fg:#dadada")])
def test_text_on_a_themes_background_is_not_left_in_the_terminals_colour(theme, ink):
    palette = palette_for(theme)
    for ground in (palette.panel, palette.surface, palette.added, palette.selection):
        assert ink in fragments([Segment("rm -r build", ground)])[0][0]
    assert fragments([Segment("prose", palette.text)]) == [("", "prose")]

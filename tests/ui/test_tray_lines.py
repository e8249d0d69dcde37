from unittest.mock import Mock

from mevedel_tui.ui.status import Cell
from mevedel_tui.ui.tray import tray_lines


def test_a_page_that_a_send_would_fetch_is_shown_however_full_the_tray_is():
    states = [Cell("missing", "error")] * 9 + [Cell("at send", "muted")]
    rows = [(Cell(f"@{n}"), state, Cell(""), Cell("")) for n, state in enumerate(states)]
    lines = tray_lines(rows, Cell(""), 60, 4, Mock())
    assert "at send" in "".join(segment.text for segment in lines[1])

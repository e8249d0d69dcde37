from unittest.mock import Mock

from mevedel_tui.ui.status import Cell
from mevedel_tui.ui.text.lines import plain
from mevedel_tui.ui.tray import tray_lines


def test_a_page_that_a_send_would_fetch_is_shown_however_full_the_tray_is():
    states = [Cell("missing", "error")] * 9 + [Cell("at send", "muted")]
    rows = [(Cell(f"@{n}"), state, Cell(""), Cell("")) for n, state in enumerate(states)]
    lines = tray_lines(rows, Cell(""), 60, 4, Mock())
    assert "at send" in "".join(segment.text for segment in lines[1])


def test_the_way_out_of_a_problem_gets_its_own_line_if_it_would_be_cut():
    note = "The nearest file is src/click/parser.py."
    rows = [(Cell("@src/click/parsr.py"), Cell("missing", "error"), Cell(""), Cell(note))]
    _, mention, below = map(plain, tray_lines(rows, Cell(""), 60, 4, Mock()))
    assert "missing" in mention and below.strip() == note
    assert len(tray_lines(rows, Cell(""), 60, 2, Mock())) == 2
    assert len(tray_lines(rows, Cell(""), 100, 4, Mock())) == 2

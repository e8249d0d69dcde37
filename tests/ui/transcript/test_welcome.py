from rich.segment import Segment

from mevedel_tui.ui.transcript.welcome import top_of_welcome


def test_the_welcome_goes_rather_than_leave_a_sliver_of_its_logo():
    lines = [[], *[[Segment("█")]] * 10]
    assert [len(top_of_welcome(lines, rows)) for rows in (-1, 2, 4, 5, 20)] == [0, 0, 0, 5, 11]

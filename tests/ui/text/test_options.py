from mevedel_tui.completion.source import Candidate, Completion
from mevedel_tui.ui.composer.menu import Menu
from mevedel_tui.ui.text.lines import plain
from mevedel_tui.ui.text.options import menu_lines
from mevedel_tui.ui.text.palette import palette_for
from mevedel_tui.values.draft import Draft


def test_one_long_label_does_not_push_the_other_notes_out_of_the_menu():
    note = "function, src/click/core.py:1328"
    labels = ("Group.parse_args", "test_a_type_uses_the_message_of_a_value_error.parse")
    rows = tuple(Candidate(label, note, (), Draft(label), True) for label in labels)
    menu = Menu(Completion(0, 1, rows, False, ""))
    short, long = map(plain, menu_lines(menu, range(2), 78, palette_for("dark"), paths=True))
    assert note in short and labels[1] in long

"""The checklist fits its room, and the task in hand is always in it."""

import random

from mevedel_tui.ui.checklist import checklist_lines, checklist_room
from mevedel_tui.ui.text.lines import cells
from mevedel_tui.ui.text.palette import palette_for
from mevedel_tui.values.tasks import Task


def test_the_task_in_hand_is_in_view_in_any_room():
    chance = random.Random(3)
    for _ in range(200):
        done, pending, height = chance.randrange(20), chance.randrange(20), chance.randint(2, 9)
        tasks = [Task("old", "done")] * done + [Task("now\n\x1b[2J" * 9, "active")]
        tasks += [Task("日本語" * 30, "pending")] * pending
        lines = checklist_lines(tasks, 40, height, palette_for("dark"))
        text = "".join(segment.text for line in lines for segment in line)
        assert len(lines) <= height and max(map(cells, lines)) <= 40
        assert "● now" in text and f"{done} of {len(tasks)} done" in text and "\x1b" not in text


def test_a_finished_list_is_one_line():
    assert len(checklist_lines([Task("a", "done")] * 5, 40, 9, palette_for("dark"))) == 1


def test_a_small_screen_keeps_its_rows_for_the_transcript():
    def rows(screen, busy):
        room = checklist_room(screen, busy)
        return len(checklist_lines([Task("a", "pending")] * 9, 40, room, palette_for("dark")))

    assert [rows(24, False), rows(24, True), rows(50, False), rows(50, True)] == [2, 4, 7, 7]

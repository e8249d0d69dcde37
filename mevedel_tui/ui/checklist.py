"""The model's checklist, as both screens keep it in view above the composer."""

from collections.abc import Sequence

from rich.segment import Segment

from ..values.tasks import Task, all_done, progress
from ..values.text import one_line
from .text.chrome import ruled
from .text.lines import Line, clip
from .text.palette import Palette

_MOST_ROWS = 7  # with the heading
_READING_ROWS = 22  # of the screen, which an idle checklist leaves to everything else


def checklist_room(screen_rows: int, busy: bool) -> int:
    """On a small screen, an idle list shrinks to the task in hand, as the reply is being read."""
    share = screen_rows // 5
    return max(2, share if busy else min(share, screen_rows - _READING_ROWS))


def checklist_lines(tasks: Sequence[Task], width: int, height: int, palette: Palette) -> list[Line]:
    """A heading, and as many tasks as fit around the one in hand. A finished list is one line."""
    if not tasks:
        return []
    room = 0 if all_done(tasks) else max(min(height, _MOST_ROWS) - 1, 1)
    start = max(0, min(_in_hand(tasks) - (room > 2), len(tasks) - room))
    shown = tasks[start : start + room]
    later = len(tasks) - start - len(shown) if shown else 0
    note = f"{progress(tasks)} · {later} more below" if later else progress(tasks)
    heading = ruled(
        [Segment("Tasks", palette.muted)], [Segment(note, palette.muted)], width, palette
    )
    return [heading, *(clip(_row(task, palette), width) for task in shown)]


def _in_hand(tasks: Sequence[Task]) -> int:
    """The first active task, or else the first pending one."""
    return min(
        range(len(tasks)), key=lambda at: ("active", "pending", "done").index(tasks[at].status)
    )


def _row(task: Task, palette: Palette) -> Line:
    mark, ink = {
        "pending": ("○", palette.text),
        "active": ("●", palette.accent),
        "done": ("✓", palette.muted),
    }[task.status]
    return [Segment(f"{mark} {one_line(task.text)}", ink)]

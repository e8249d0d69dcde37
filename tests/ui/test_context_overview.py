"""The working set at a glance, as it stands beside the transcript."""

from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.ui.text.lines import cells, plain
from mevedel_tui.ui.text.palette import palette_for
from mevedel_tui.ui.working_set.overview import overview
from mevedel_tui.values.working_set import ContextItem, WorkingSet

DARK = palette_for("dark")
ITEMS = (
    ContextItem("tool:Bash", "tools", "tool Bash", "built in", 200),
    ContextItem(1, "attachments", "spec.md", "your mention", 9, "pinned"),
    ContextItem(2, "results", "Read old.py", "9 lines", 9, "stale", True, "old.py"),
    ContextItem(3, "results", "Read gone.py", "9 lines", 30, "folded"),
    ContextItem(4, "messages", "calls Read", "the model", 20),
    *(
        ContextItem(n, "results", f"Read a/very/deep/folder/of/sources/{n}.py", "", n * 100)
        for n in range(5, 100)
    ),
)


def drawn(width, height):
    return [line for line, _ in overview(WorkingSet(ITEMS, 9_000, 128_000), width, height, DARK)]


def test_what_is_marked_stale_or_large_stays_in_view_and_the_rest_is_counted():
    text = "\n".join(map(plain, drawn(44, 16)))
    assert all(each in text for each in ("spec.md", "pinned", "Read old.py", "stale"))
    assert "sources/99.py" in text  # a path keeps its end
    assert "and 92 others, 1 folded" in text
    assert not any(each in text for each in ("calls Read", "tool Bash", "fresh"))


@given(st.integers(1, 90), st.integers(0, 120))
def test_it_fits_any_room(width, height):
    lines = drawn(width, height)
    assert len(lines) <= height
    assert all(cells(line) <= width for line in lines)

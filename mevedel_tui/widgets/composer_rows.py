"""The composer's rows as runs of text, each with the name of its look."""

from itertools import groupby

from ..controller.editing.wrapping import Row, drawn
from ..mentions.grammar import spans
from ..values.draft import Draft

Runs = tuple[tuple[str, str], ...]  # (text, look); the plain look has no name


def styled_rows(draft: Draft, rows: list[Row], selection: tuple[int, int] | None) -> list[Runs]:
    marks = [
        (span.start, span.end, "mention") for span in spans(draft, rows[0].start, rows[-1].end)
    ]
    marks += [(each.start, each.end, "fold") for each in draft.pastes if each.folded is not None]
    if selection:
        marks.append((*selection, "selection"))
    return [_runs(draft.text, row, marks) for row in rows]


def _runs(text: str, row: Row, marks: list[tuple[int, int, str]]) -> Runs:
    """Later marks cover earlier ones. The end of a line is a space, so it can look selected."""
    shown = text[row.start : row.end] + " " * row.last
    looks = [""] * len(shown)
    for start, end, look in marks:
        start, end = max(start - row.start, 0), min(end - row.start, len(shown))
        if start < end:
            looks[start:end] = [look] * (end - start)
    at = 0
    return tuple(
        (drawn(shown[at : (at := at + len(list(run)))]), look) for look, run in groupby(looks)
    )

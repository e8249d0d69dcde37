"""What a case reports, and the table that it becomes."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple


class Cost(NamedTuple):
    """In seconds and bytes. None is not measured."""

    wall: float | None = None
    cpu: float | None = None
    memory: float | None = None  # the process's peak so far
    echo: float | None = None  # the slowest of the keys that were typed meanwhile


class Figure(NamedTuple):
    what: str
    front: str
    size: str
    cost: Cost


_FRONTS = {
    "full screen": "Full screen",
    "inline": "Inline",
    "headless": "Command line",
    "ACP": "ACP",
    "remote": "Remote",
}
_SCALES = Cost(wall=1e3, cpu=1e3, memory=1e-6, echo=1e3)


def table(figures: Sequence[Figure]) -> str:
    """A row for each thing and a column for each front, with the medians over the runs."""
    things: dict[str, list[Figure]] = defaultdict(list)
    for figure in figures:
        things[figure.what].append(figure)
    headings = ("What", "Size", *_FRONTS.values(), "Worst key", "Peak MB")
    columns = zip(headings, *map(_row, things.values()), strict=True)
    first, *rows = zip(*(column for column in columns if any(column[1:])), strict=True)
    return "\n".join(f"| {' | '.join(row)} |" for row in [first, ["---"] * len(first), *rows])


def progress(figure: Figure) -> str:
    """All that was measured, with the CPU time that the table leaves out."""
    parts = zip(Cost._fields, figure.cost, _SCALES, strict=True)
    measured = (f"{name} {_shown(value * scale)}" for name, value, scale in parts if value)
    return " | ".join(filter(None, [*figure[:3], *measured]))


def _row(figures: list[Figure]) -> list[str]:
    """The last two cells are the highest of any front and size."""
    sizes = list(dict.fromkeys(figure.size for figure in figures))

    def medians(field: str, front: str) -> list[float]:
        costs = ([f.cost for f in figures if (f.front, f.size) == (front, size)] for size in sizes)
        samples = ([getattr(cost, field) for cost in each] for each in costs)
        return [median(s) * getattr(_SCALES, field) for s in samples if s and None not in s]

    def highest(field: str) -> str:
        values = [value for front in _FRONTS for value in medians(field, front)]
        return _shown(max(values)) if values else ""

    times = (" → ".join(map(_shown, medians("wall", front))) for front in _FRONTS)
    return [figures[0].what, " → ".join(sizes), *times, highest("echo"), highest("memory")]


def _shown(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 or not value else f"{value:.1f}"

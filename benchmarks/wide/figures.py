"""What a case reports, and the table that it becomes."""

from collections import defaultdict
from collections.abc import Iterable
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


_HEADINGS = ("What", "Front", "Size", "Time, ms", "CPU, ms", "Peak RSS, MB", "Worst key, ms")
_SCALES = Cost(wall=1e3, cpu=1e3, memory=1e-6, echo=1e3)


def table(figures: Iterable[Figure]) -> str:
    """Medians over the runs, with the sizes of one thing side by side."""
    groups: dict[tuple[str, str], list[Figure]] = defaultdict(list)
    for figure in figures:
        groups[figure.what, figure.front].append(figure)
    rows = [_HEADINGS, ["---"] * len(_HEADINGS), *map(cells, groups.values())]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def cells(figures: list[Figure]) -> list[str]:
    sizes = list(dict.fromkeys(figure.size for figure in figures))

    def column(index: int) -> str:
        samples = ([f.cost[index] for f in figures if f.size == size] for size in sizes)
        return " → ".join(_shown(each, _SCALES[index]) for each in samples if None not in each)

    return [figures[0].what, figures[0].front, " → ".join(sizes), *map(column, range(len(_SCALES)))]


def _shown(samples: list[float], scale: float) -> str:
    value = median(samples) * scale
    return f"{value:,.0f}" if value >= 10 or not value else f"{value:.1f}"

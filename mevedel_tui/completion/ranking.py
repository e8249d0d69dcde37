"""The order of files in a menu: by named reasons, each of which outweighs all those after it."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from ..values.text import composed
from .matching import scores
from .shards import name_of


class Favours(Struct, frozen=True):
    """What favours a path apart from its letters. Paths are relative to the workspace root."""

    used: Mapping[str, int]  # higher is more recent
    changed: Collection[str]
    listed: Collection[str]  # in the folder that the user is walking
    here: str  # the working folder, with its slash


class Reasons(NamedTuple):
    is_the_path: bool
    is_the_name: bool
    is_plain_match: bool  # in the name, or as one run: not letters strewn along the path
    last_used: int
    is_changed: bool
    continues_the_path: bool
    is_the_stem: bool
    starts_the_name: bool
    is_in_the_name: bool
    score: int
    is_here: bool
    brevity: int


def ranked(query: str, paths: Sequence[str], favours: Favours) -> list[tuple[str, Reasons]]:
    """The paths that match, best first."""
    wanted = query.lower()
    typed_path = favours.here.lower() + wanted
    last_part = name_of(wanted)
    stem = _run_together(last_part)
    by_name = scores(query, [name_of(path) for path in paths])
    by_path = scores(query, paths)

    def reasons(index: int) -> Reasons:
        path = paths[index]
        lowered = composed(path).lower()
        name = name_of(lowered)
        return Reasons(
            is_the_path=lowered == typed_path,
            is_the_name=name == wanted,
            is_plain_match=index in by_name or wanted in lowered,
            last_used=favours.used.get(path, 0),
            is_changed=path in favours.changed,
            continues_the_path=path in favours.listed and name.startswith(last_part),
            is_the_stem=_run_together(name.partition(".")[0]) == stem,
            starts_the_name=name.startswith(last_part),
            is_in_the_name=last_part in name,
            score=by_name.get(index) or by_path[index],
            is_here=path.startswith(favours.here),
            brevity=-len(path),
        )

    judged = [(paths[index], reasons(index)) for index in sorted(by_path, key=paths.__getitem__)]
    return sorted(judged, key=lambda each: each[1], reverse=True)


def _run_together(name: str) -> str:
    """A name without separators, so that `TextArea` is the stem of `_text_area.py`."""
    return name.replace("_", "").replace("-", "")

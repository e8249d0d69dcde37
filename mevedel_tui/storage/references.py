"""Saved, tagged ranges of files. A repository's worktrees and their clients share them.

A reference is known by its UUID. Its number is a short name for people, and is not given out twice.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..host.places import Places
from ..values.errors import MevedelError
from ..values.text import well_formed
from .anchors import Anchor, line_count
from .shared import SharedStore
from .tag_query import is_tag, parse_query, terms_of


class BadReferenceError(MevedelError):
    pass


class Reference(Struct, frozen=True, omit_defaults=True):
    uuid: str
    number: int
    path: str  # absolute, with symlinks left alone
    tags: tuple[str, ...] = ()
    comment: str = ""
    anchor: Anchor | None = None  # None stands for the whole file, whatever it comes to hold
    latest: Anchor | None = None  # the range as it was last sent, for when `anchor` is lost

    def locate(self, text: str) -> tuple[int, int] | None:
        """Its lines in the file's current `text`, 1-based and inclusive. None if they are gone."""
        if not self.anchor:
            return 1, max(1, line_count(text))
        return self.anchor.locate(text) or (self.latest.locate(text) if self.latest else None)


class _Saved(Struct, frozen=True):
    issued: int = 0  # the highest number so far
    references: tuple[Reference, ...] = ()


class References:
    """The saved references. Blocking. Each call sees what other clients have saved."""

    def __init__(self, places: Places) -> None:
        self._store = SharedStore(places, "references.json", _Saved, _Saved())

    def all(self) -> tuple[Reference, ...]:
        return self._store.load().references

    def by_uuid(self, uuid: str) -> Reference | None:
        return next((each for each in self.all() if each.uuid == uuid), None)

    def matching(self, query: str) -> tuple[Reference, ...]:
        holds = parse_query(query)
        return tuple(each for each in self.all() if holds(terms_of(each.number, each.tags)))

    def add(
        self,
        path: Path,
        text: str,
        lines: tuple[int, int] | None,
        tags: Iterable[str] = (),
        comment: str = "",
    ) -> Reference:
        """Save `lines` of the file whose whole content is `text`, or with None all of it."""
        from uuid import uuid4

        if well_formed(str(path)) != str(path):
            raise BadReferenceError("That file's name is not UTF-8. Rename it to refer to it.")
        anchor = Anchor.capture(text, *lines) if lines else None
        new = Reference(str(uuid4()), 0, str(path), _checked(tags), well_formed(comment), anchor)

        def append(saved: _Saved) -> _Saved:
            number = saved.issued + 1
            return _Saved(number, (*saved.references, replace(new, number=number)))

        return self._store.update(append).references[-1]

    def follow(self, reference: Reference, text: str, lines: tuple[int, int]) -> None:
        """Note what the range has become, so that small edits cannot add up to its loss."""
        with suppress(MevedelError):  # it is still as good as it was
            latest = Anchor.capture(text, *lines)
            if latest != (reference.latest or reference.anchor):
                self._swap(reference.number, lambda each: [replace(each, latest=latest)])

    def retag(self, number: int, tags: Iterable[str]) -> None:
        checked = _checked(tags)
        self._swap(number, lambda reference: [replace(reference, tags=checked)])

    def remove(self, number: int) -> None:
        self._swap(number, lambda _: [])

    def absorb(self, state: Path) -> None:
        """Take in another workspace's references, numbered after this one's."""

        def join(ours: _Saved, theirs: _Saved) -> _Saved:
            added = (replace(each, number=ours.issued + each.number) for each in theirs.references)
            return _Saved(ours.issued + theirs.issued, (*ours.references, *added))

        self._store.absorb(state, join)

    def _swap(self, number: int, successors: Callable[[Reference], list[Reference]]) -> None:
        def change(saved: _Saved) -> _Saved:
            for index, each in enumerate(kept := saved.references):
                if each.number == number:
                    swapped = (*kept[:index], *successors(each), *kept[index + 1 :])
                    return replace(saved, references=swapped)
            raise BadReferenceError(
                f"There is no reference {number}. List them to see which exist."
            )

        self._store.update(change)


def _checked(tags: Iterable[str]) -> tuple[str, ...]:
    distinct = tuple(dict.fromkeys(tags))
    for tag in distinct:
        if not is_tag(tag):
            raise BadReferenceError(
                f"{tag!r} cannot be a tag. Use one word without brackets or commas, "
                "other than `and`, `or`, `not` and `id:N`."
            )
    return distinct

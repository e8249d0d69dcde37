"""Saved directives: an instruction on a range that follows its text. Blocking."""

from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ..host.places import Places
from ..host.store import Store
from ..values.draft import Draft
from ..values.errors import MevedelError
from .anchors import Anchor
from .input_history import DRAFTS_FORMAT

Stance = Literal["discuss", "plan", "implement"]
State = Literal[
    "new", "discussed", "planned", "implemented", "not applied", "failed", "interrupted"
]


class Directive(Struct, frozen=True):
    number: int
    path: str
    anchor: Anchor
    instruction: Draft
    query: str = ""  # of the references that go with it
    stance: Stance = "discuss"
    state: State = "new"
    session: str = ""  # whose log holds its conversation

    @property
    def conversation(self) -> str:
        return f"directive/{self.number}"


class _Saved(Struct, frozen=True):
    issued: int = 0  # a number names a conversation, so none is given out twice
    directives: dict[int, Directive] = {}


class Directives:
    def __init__(self, places: Places) -> None:
        self._store = Store(
            places.state / "directives.json", _Saved, _Saved(), version=DRAFTS_FORMAT
        )

    def all(self) -> list[Directive]:
        return list(self._store.load().directives.values())

    def numbered(self, number: int) -> Directive:
        if directive := self._store.load().directives.get(number):
            return directive
        raise MevedelError(f"There is no directive {number}. /directives lists them.")

    def add(self, directive: Directive) -> Directive:
        def append(saved: _Saved) -> _Saved:
            number = saved.issued + 1
            return _Saved(number, {**saved.directives, number: replace(directive, number=number)})

        saved = self._store.update(append)
        return saved.directives[saved.issued]

    def save(self, directive: Directive) -> None:
        """Replace the directive of this number. One that was deleted meanwhile stays deleted."""

        def swap(saved: _Saved) -> _Saved:
            if directive.number not in saved.directives:
                return saved
            return replace(saved, directives=saved.directives | {directive.number: directive})

        self._store.update(swap)

    def absorb(self, state: Path) -> int:
        """Take in another workspace's directives. Returns what is added to their numbers."""
        shift = 0

        def join(ours: _Saved, theirs: _Saved) -> _Saved:
            nonlocal shift
            shift = ours.issued
            added = {n + shift: replace(d, number=n + shift) for n, d in theirs.directives.items()}
            return _Saved(shift + theirs.issued, ours.directives | added)

        self._store.absorb(state, join)
        return shift

    def remove(self, number: int) -> None:
        def without(saved: _Saved) -> _Saved:
            kept = {n: each for n, each in saved.directives.items() if n != number}
            return replace(saved, directives=kept)

        self._store.update(without)

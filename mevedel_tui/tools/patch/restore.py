"""Undoes logged changes for a rewind, and shows them for /diff.

A file that anything else has touched since its first change is a conflict, and is restored only if
the user says so. A restore is a transaction with a record of its own, so it can be undone in turn.
"""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from hashlib import sha256
from itertools import pairwise
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ...resolver.core import Resolver
from ...resolver.errors import ResolverError
from ...resolver.operations import Destination, Write
from ...values.approvals import FileDiff
from ...values.entries import FileChange
from ...workspace.log import SessionError, SessionLog
from ...workspace.places import Places
from .diffs import file_diff, unified
from .errors import PatchError
from .files import Change, Image, read_image, refuse_link
from .intents import location_of
from .transaction import commit


class _Step(Struct, frozen=True):
    change: Change
    diff: FileDiff
    conflict: bool


class Restore(Struct, frozen=True):
    log: SessionLog
    places: Places
    steps: tuple[_Step, ...]
    obstacles: dict[str, str]  # why a file cannot be restored at all, such as a folder in its place

    @property
    def diffs(self) -> tuple[FileDiff, ...]:
        """From each file as it is now to what it would become."""
        return tuple(step.diff for step in self.steps)

    @property
    def conflicts(self) -> tuple[str, ...]:
        return (*(step.diff.path for step in self.steps if step.conflict), *self.obstacles)


async def plan_restore(
    changes: Sequence[FileChange], resolver: Resolver, log: SessionLog
) -> Restore:
    """Changes nothing. `changes` are given oldest first."""
    destinations, steps, obstacles = {}, [], {}
    for path in dict.fromkeys(change.path for change in changes):
        try:
            attempt = await resolver.prepare(Write(location_of(path, resolver.places)))
            destinations[path] = await resolver.execute(attempt)
        except ResolverError as error:
            obstacles[_shown(path, resolver)] = str(error)
    # One file may have been changed under several names, such as a link's and its own.
    reachable = [change for change in changes if change.path in destinations]
    for history in _grouped(reachable, lambda change: destinations[change.path].path):
        place = destinations[history[0].path]
        try:
            steps.append(await asyncio.to_thread(_step, place, history, log))
        except (PatchError, SessionError) as error:
            obstacles[place.shown] = str(error)
    return Restore(log, resolver.places, tuple(filter(None, steps)), obstacles)


async def restore(plan: Restore, overwrite: bool) -> tuple[FileChange, ...]:
    """All or nothing. Conflicts are left alone unless `overwrite`."""
    if overwrite and plan.obstacles:
        raise PatchError(f"Nothing was restored. {' '.join(plan.obstacles.values())}")
    changes = [step.change for step in plan.steps if overwrite or not step.conflict]
    return await commit(changes, plan.log, plan.places)


async def session_diff(changes: Sequence[FileChange], resolver: Resolver, log: SessionLog) -> str:
    """The net change of each file. What others did before, between or after is no part of it."""
    histories = _grouped(changes, lambda change: change.path)
    spans = [span for history in histories for span in _unbroken(history)]
    diffs = (
        file_diff(_shown(span.path, resolver), _blob(span.before, log), _blob(span.after, log))
        for span in spans
        if span.before != span.after
    )
    return await asyncio.to_thread(unified, diffs)


def _grouped(
    changes: Sequence[FileChange], file: Callable[[FileChange], Hashable]
) -> list[list[FileChange]]:
    histories: dict[Hashable, list[FileChange]] = {}
    for change in changes:
        histories.setdefault(file(change), []).append(change)
    return list(histories.values())


def _unbroken(history: list[FileChange]) -> list[FileChange]:
    """Joins each run of changes that no outside edit came between."""
    spans = history[:1]
    for earlier, change in pairwise(history):
        if change.before == earlier.after:
            spans[-1] = replace(spans[-1], after=change.after)
        else:
            spans.append(change)
    return spans


def _step(place: Destination, history: list[FileChange], log: SessionLog) -> _Step | None:
    now, first, spans = read_image(place), history[0], _unbroken(history)
    digest = sha256(now.data).hexdigest() if now else None
    if digest == first.before or all(span.before == span.after for span in spans):
        return None
    then = _blob(first.before, log)
    if then is None:
        refuse_link(place)
    restored = None if then is None else replace(now or Image(b"", first.mode), data=then)
    diff = file_diff(place.shown, now.data if now else None, then)
    return _Step(Change(place, now, restored), diff, len(spans) > 1 or digest != spans[0].after)


def _blob(digest: str | None, log: SessionLog) -> bytes | None:
    return None if digest is None else log.blob(digest)


def _shown(stored: str, resolver: Resolver) -> str:
    location = location_of(stored, resolver.places)
    return resolver.places.shown(Path(location)) if location.startswith("/") else location

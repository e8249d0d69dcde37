"""Notes on what we do not use of other clients' files. Each is said once in a workspace."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from ..host.places import Places
from ..host.store import Store, StoreError
from ..setups.locations import server_paths, settings_paths, unused_paths
from ..values.text import one_line

_REMEMBERED = 500


class SetupNotes:
    """Finds the notes, and remembers which have been said. Its methods block."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._store = Store(places.state / "named.json", tuple[str, ...], ())
        self._said: set[str] = set()

    @cached_property
    def on_settings(self) -> list[str]:
        places, notes = self._places, []
        for folder, path in (*settings_paths(places, True), *settings_paths(places, False)):
            from ..setups.settings import translate

            notes += translate(places, folder, path).notes
        for personal in (True, False):
            for client, path in server_paths(places, personal):
                from ..setups.servers import read_servers

                notes += read_servers(places, client, path, personal).notes
        if unused := unused_paths(places):
            notes.append(f"Not used: {', '.join(map(places.shown, unused))}.")
        return notes

    def unsaid(self, notes: Iterable[str], peek: bool) -> list[str]:
        """The notes that are new. Unless this is a peek, they then count as said."""
        fresh = [note for note in dict.fromkeys(map(one_line, notes)) if note not in self._said]
        if not fresh:
            return []
        with suppress(StoreError):  # they are only said again
            self._said.update(self._store.load())
            fresh = [note for note in fresh if note not in self._said]
            if fresh and not peek:
                self._store.update(lambda said: (*said, *fresh)[-_REMEMBERED:])
        return fresh

"""One workspace's prompts, with their bindings. Clients add to it without losing each other's."""

from collections.abc import Callable, Iterable
from itertools import accumulate
from pathlib import Path

from ..host.places import Places
from ..values.draft import Draft
from .shared import SharedStore

MAX_HISTORY_ENTRIES = 1_000
MAX_HISTORY_CHARACTERS = 8_000_000
DRAFTS_FORMAT = 2  # of each store that holds drafts. It has more kinds of binding than 1

Drafts = tuple[Draft, ...]
DraftCheck = Callable[[Draft], None]  # raises ValueError for a malformed binding


def check_each(check: DraftCheck) -> Callable[[Drafts], object]:
    """The check for a whole store, which is quarantined if any of its drafts is malformed."""
    return lambda drafts: list(map(check, drafts))


def with_newest(entries: Iterable[Draft], added: Iterable[Draft]) -> Drafts:
    """Oldest first, each prompt once, and as many of the newest as the limits allow."""
    newest = list(dict.fromkeys(reversed([*entries, *added])))[:MAX_HISTORY_ENTRIES]
    fitting = sum(total <= MAX_HISTORY_CHARACTERS for total in accumulate(map(_size, newest)))
    return tuple(reversed(newest[: max(fitting, 1)]))


class InputHistory:
    """The prompts that were sent in this workspace, or in another of its worktrees. Blocking."""

    def __init__(self, places: Places, check: DraftCheck) -> None:
        self._store = SharedStore[Drafts](
            places, "input-history.json", Drafts, (), check_each(check), DRAFTS_FORMAT
        )

    def load(self) -> Drafts:
        return self._store.load()

    def add(self, drafts: Drafts) -> None:
        self._store.update(lambda entries: with_newest(entries, drafts))

    def absorb(self, state: Path) -> None:
        """Take in another workspace's prompts, as older than this one's."""
        self._store.absorb(state, lambda ours, theirs: with_newest(theirs, ours))


def _size(draft: Draft) -> int:
    return len(draft.text) + sum(len(paste.folded or "") for paste in draft.pastes)

"""Going back through earlier prompts. Whatever was typed on the way is kept."""

from ...completion.source import Candidate, Completion
from ...storage.input_history import Drafts
from ...values.draft import Draft
from ...values.text import counted, one_line

MAX_QUERY_CHARACTERS = 200  # of a paste into the search

_LABEL_CHARACTERS = 200
_CHARACTERS_BEFORE_MATCH = 40


class HistoryWalk:
    """A place in the history as it was at the first Up. Past its end is the new draft."""

    def __init__(self, entries: Drafts) -> None:
        self._entries = (*entries, Draft())
        self._at = len(entries)
        self._edited: dict[int, Draft] = {}

    @property
    def left_behind(self) -> Drafts:
        return tuple(self._edited.values())

    def step(self, current: Draft, direction: int) -> Draft | None:
        if not 0 <= self._at + direction < len(self._entries):
            return None
        if current.text and current != self._entries[self._at]:
            self._edited[self._at] = current
        self._at += direction
        return self._edited.pop(self._at, self._entries[self._at])


def search(entries: Drafts, query: str) -> Completion:
    """The prompts that hold each word of the query in any case, newest first."""
    words = query.lower().split()
    texts = ((entry, entry.unfolded().text) for entry in reversed(entries))
    found = tuple(_row(entry, text, words) for entry, text in texts if _holds(text.lower(), words))
    note = "" if found else "No earlier prompt matches."
    return Completion(start=0, end=len(query), candidates=found, exact=False, note=note)


def _holds(text: str, words: list[str]) -> bool:
    return all(word in text for word in words)


def _row(entry: Draft, text: str, words: list[str]) -> Candidate:
    start = max(text.lower().find(words[0]) - _CHARACTERS_BEFORE_MATCH, 0) if words else 0
    label = ("…" if start else "") + one_line(text[start : start + _LABEL_CHARACTERS])
    places = ((label.lower().find(word), len(word)) for word in words)
    matched = sorted({at + index for at, size in places if at >= 0 for index in range(size)})
    lines = text.count("\n") + 1
    note = counted(lines, "line") if lines > 1 else ""
    return Candidate(label=label, note=note, matched=tuple(matched), insert=entry, final=True)

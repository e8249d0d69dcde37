"""A session's entries in memory. They form a tree, and a conversation is one chain through it."""

import time
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import TypeVar

from msgspec.structs import replace

from .entries import ROOT, AgentState, Dropped, Entry, ItemKey, Mark, Reply
from .errors import MevedelError
from .estimator import Estimator


class SaveError(MevedelError):
    def __init__(self, folder: str, cause: str) -> None:
        super().__init__(
            f"The session cannot be saved in {folder}: {cause}. Put that right, then /retry."
        )
        self.folder, self.cause = folder, cause


Marks = Mapping[ItemKey, Mark]
E = TypeVar("E", bound=Entry)


def marks_in(entries: Iterable[Entry]) -> dict[ItemKey, Mark]:
    """The newest mark of each item."""
    marks = (entry for entry in entries if isinstance(entry, Mark))
    return {key: mark for mark in marks for key in chain[ItemKey](mark.entries, mark.parts)}


def is_dropped(key: ItemKey, marks: Marks) -> bool:
    return isinstance(marks.get(key), Dropped)


def _estimators_in(entries: Iterable[Entry]) -> dict[tuple[str, str], Estimator]:
    """By conversation and model, as the server's newest count corrected each."""
    replies = (entry for entry in entries if isinstance(entry, Reply))
    return {(each.conversation, each.model): each.estimator for each in replies if each.estimator}


class Log:
    def __init__(self, session: str, entries: Iterable[Entry] = (), damaged: int = 0) -> None:
        self.id = session
        self.entries = list(entries)
        self.damaged = damaged  # lines of the file that could not be read
        self.marks: Marks = marks_in(self.entries)  # replaced, never changed
        self.estimators = _estimators_in(self.entries)
        self._by_id = {entry.id: entry for entry in self.entries}
        self._heads = {entry.conversation: entry.id for entry in self.entries}
        self._branches: dict[str, list[Entry]] = {}
        self._latest: dict[str, dict[type, Entry]] = {}  # of each kind, on each branch

    @property
    def newest(self) -> int:
        """The number of the last entry, or 0."""
        return self.entries[-1].id if self.entries else 0

    def conversations(self) -> list[str]:
        return list(self._heads)

    def entry(self, number: int) -> Entry:
        return self._by_id[number]

    def branch(self, conversation: str = ROOT) -> list[Entry]:
        """The live chain of a conversation, oldest first."""
        if conversation not in self._branches:
            self._branches[conversation] = self._chain(self._heads.get(conversation))
        return self._branches[conversation]

    def latest(self, kind: type[E], conversation: str = ROOT) -> E | None:
        """The newest entry of this kind on a conversation's branch."""
        if conversation not in self._latest:
            self._latest[conversation] = {type(each): each for each in self.branch(conversation)}
        return found if isinstance(found := self._latest[conversation].get(kind), kind) else None

    def agent_state(self, conversation: str) -> AgentState | None:
        """None if it is no agent's, or a rewind took the agent back whole."""
        return self.latest(AgentState, conversation)

    def add(self, conversation: str, entry: Entry) -> Entry:
        """Put an entry after the newest one of its conversation."""
        return self.add_after(self._heads.get(conversation), conversation, entry)

    def add_after(self, parent: int | None, conversation: str, entry: Entry) -> Entry:
        """Continue a conversation from any of its entries, or begin it again from None."""
        number, now = self.newest + 1, round(time.time(), 3)
        entry = replace(entry, id=number, parent=parent, conversation=conversation, time=now)
        self.append(entry)
        return entry

    def append(self, entry: Entry) -> None:
        """Take in an entry that has its number and its parent."""
        if entry.parent == self._heads.get(entry.conversation):
            self.branch(entry.conversation).append(entry)
            self._latest.get(entry.conversation, {})[type(entry)] = entry
        else:
            self._latest.pop(entry.conversation, None)
            self._branches[entry.conversation] = [*self._chain(entry.parent), entry]
        self.entries.append(entry)
        self._by_id[entry.id] = entry
        self._heads[entry.conversation] = entry.id
        self.estimators |= _estimators_in([entry])
        if isinstance(entry, Mark):
            self.marks = {**self.marks, **marks_in([entry])}

    def _chain(self, last: int | None) -> list[Entry]:
        chain = []
        while last is not None:
            chain.append(entry := self._by_id[last])
            last = entry.parent
        return chain[::-1]

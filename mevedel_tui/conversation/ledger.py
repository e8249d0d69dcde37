"""What a session has spent, added up from its log.

Every request counts, on whichever branch it lies, since a rewind refunds nothing. Each keeps the
cost that it had when it was made, so neither another model nor a new price changes the past.
"""

from ..values.bill import Bill
from ..values.entries import ROOT, Entry, Prompt, Reply, Spent, is_agent
from ..values.log import Log
from ..values.messages import Usage


class Ledger:
    """Keeps up with a growing log, at a cost for the new entries only."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._session = Bill()
        self._turns: dict[str, Bill] = {}
        self._counted = 0
        self._saved = len(log.entries)  # among these, only a prompt shows where a turn began
        self._answered: set[str] = set()

    def begin_turn(self, conversation: str) -> None:
        self._catch_up()
        self._turns.pop(conversation, None)

    @property
    def session(self) -> Bill:
        self._catch_up()
        return self._session

    def turn(self, conversation: str) -> Bill:
        """The bill of a conversation's newest turn. What agents spend belongs to the root's."""
        self._catch_up()
        return self._turns.get(payer_of(conversation), Bill())

    def since(self, start: int, conversation: str) -> Bill:
        """The bill of a conversation and its agents, after the log's first `start` entries."""
        later = self._log.entries[start:]
        own = (e for e in later if conversation in (e.conversation, payer_of(e.conversation)))
        return sum((bill_of(e) for e in own if isinstance(e, Reply | Spent)), Bill())

    def _catch_up(self) -> None:
        for entry in self._log.entries[self._counted :]:
            if self._counted < self._saved:
                self._find_turn(entry)
            if isinstance(entry, Reply | Spent):
                bill, payer = bill_of(entry), payer_of(entry.conversation)
                self._session += bill
                self._turns[payer] = self._turns.get(payer, Bill()) + bill
            self._counted += 1

    def _find_turn(self, entry: Entry) -> None:
        """Begin a turn at a saved prompt, unless a compaction has only logged that again."""
        name = entry.conversation
        if isinstance(entry, Reply):
            self._answered.add(name)
        elif isinstance(entry, Prompt) and not entry.steers and name in self._answered:
            self._answered.remove(name)
            self._turns.pop(name, None)


def bill_of(entry: Reply | Spent) -> Bill:
    unpriced = entry.cost is None
    estimated = not (entry.usage or unpriced)
    return Bill(1, entry.usage or Usage(), entry.cost or 0.0, int(unpriced), int(estimated))


def payer_of(conversation: str) -> str:
    return ROOT if is_agent(conversation) else conversation

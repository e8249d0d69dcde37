"""What waits to enter a conversation. Messages stay bound here, and are expanded at delivery."""

import asyncio
from pathlib import Path

from msgspec import Struct

from ..values.draft import Draft
from ..values.entries import Reminder


class Submission(Struct, frozen=True, eq=False):
    draft: Draft
    grants: frozenset[Path] = frozenset()  # pending until the model has answered it
    queued: bool = False  # waits for the turn to end, instead of steering it
    extras: tuple[Reminder, ...] = ()  # such as piped input


class Inbox:
    def __init__(self) -> None:
        self.waiting: list[Submission] = []
        self.notes: list[Reminder] = []  # they arrived during a request, so must follow its reply
        self.refused: list[Submission] = []  # for the front to hand back to the user
        self._arrived = asyncio.Event()

    def put(self, submission: Submission) -> None:
        self.waiting.append(submission)
        self._arrived.set()

    def remove(self, submission: Submission) -> bool:
        """False if it has left already."""
        present = submission in self.waiting
        self.waiting = [each for each in self.waiting if each is not submission]
        return present

    def turn_away(self, submission: Submission) -> None:
        if self.remove(submission):
            self.refused.append(submission)

    def next(self, turn_over: bool) -> Submission | None:
        """Steering goes in at the next request, and a queued message when nothing else is left."""
        steering = next((each for each in self.waiting if not each.queued), None)
        return steering or (self.waiting[0] if turn_over and self.waiting else None)

    async def steered(self) -> None:
        while not self.next(turn_over=False):
            self._arrived.clear()
            await self._arrived.wait()

"""What waits to enter a conversation. Messages stay bound here, and are expanded at delivery."""

import asyncio

from ..values.entries import Reminder
from ..values.submission import Submission


class Inbox:
    def __init__(self) -> None:
        self.waiting: list[Submission] = []
        self.notes: list[Reminder] = []  # they arrived during a request, so must follow its reply
        self._arrived = asyncio.Event()

    def put(self, submission: Submission) -> None:
        self.waiting.append(submission)
        self._arrived.set()

    def remove(self, submission: Submission) -> bool:
        """Take a message out. False if it has left already."""
        present = submission in self.waiting
        self.waiting = [each for each in self.waiting if each != submission]
        return present

    def next(self, turn_over: bool) -> Submission | None:
        """Steering goes in at the next request, and a queued message when nothing else is left."""
        steering = next((each for each in self.waiting if not each.queued), None)
        return steering or (self.waiting[0] if turn_over and self.waiting else None)

    async def steered(self) -> None:
        while not self.next(turn_over=False):
            self._arrived.clear()
            await self._arrived.wait()

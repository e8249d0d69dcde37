"""The approvals that a session puts to the user, who answers one at a time."""

import asyncio
from collections.abc import Callable

from ..values.approvals import Answer, Approval
from ..values.events import ApprovalAsked, ApprovalWithdrawn, Event


class Questions:
    def __init__(self, emit: Callable[[Event], None]) -> None:
        self.settled = 0  # how many calls have had their turn
        self._emit = emit
        self._turn = asyncio.Lock()
        self._answers: dict[str, asyncio.Future[Answer]] = {}  # by call id

    async def take_turn(self) -> None:
        await self._turn.acquire()

    def end_turn(self) -> None:
        self.settled += 1
        self._turn.release()

    async def ask(self, approval: Approval) -> Answer:
        """Wait for `answer` to be called."""
        call_id, name = approval.call_id, approval.conversation
        answer = self._answers[call_id] = asyncio.Future[Answer]()
        self._emit(ApprovalAsked(approval, conversation=name))
        try:
            return await answer
        except asyncio.CancelledError:
            self._emit(ApprovalWithdrawn(call_id, conversation=name))
            raise
        finally:
            del self._answers[call_id]

    def answer(self, call_id: str, answer: Answer) -> None:
        """An answer that comes after its call was interrupted is ignored."""
        if (waiting := self._answers.get(call_id)) and not waiting.done():
            waiting.set_result(answer)

"""The approvals and questions that a session puts to the user, who answers one at a time."""

import asyncio
from collections.abc import Callable
from itertools import count

from ..values.approvals import Answer, Approval
from ..values.events import (
    ApprovalAsked,
    ApprovalWithdrawn,
    Event,
    QuestionAsked,
    QuestionWithdrawn,
)


class Questions:
    def __init__(self, emit: Callable[[Event], None]) -> None:
        self.settled = 0  # how many calls have had their turn
        self._emit = emit
        self._turn = asyncio.Lock()
        self._answers: dict[str, asyncio.Future[Answer | str]] = {}  # by call or question id
        self._numbers = count(1)

    async def take_turn(self) -> None:
        await self._turn.acquire()

    def end_turn(self) -> None:
        self.settled += 1
        self._turn.release()

    async def ask(self, approval: Approval) -> Answer:
        """Wait for `answer` to be called."""
        call_id, name = approval.call_id, approval.conversation
        asked = ApprovalAsked(approval, conversation=name)
        answer = await self._answer_to(
            call_id, asked, ApprovalWithdrawn(call_id, conversation=name)
        )
        return answer if isinstance(answer, Answer) else Answer(False)

    async def ask_for_model(self, question: str, options: tuple[str, ...]) -> str:
        """An option, or the user's own words. Empty if they gave none."""
        async with self._turn:
            key = f"question-{next(self._numbers)}"
            asked = QuestionAsked(key, question, options)
            answer = await self._answer_to(key, asked, QuestionWithdrawn(key))
        return answer if isinstance(answer, str) else ""

    async def _answer_to(self, key: str, asked: Event, withdrawn: Event) -> Answer | str:
        answer = self._answers[key] = asyncio.Future[Answer | str]()
        self._emit(asked)
        try:
            return await answer
        except asyncio.CancelledError:
            self._emit(withdrawn)
            raise
        finally:
            del self._answers[key]

    def answer(self, call_id: str, answer: Answer | str) -> None:
        """An answer that comes after its call was interrupted is ignored."""
        if (waiting := self._answers.get(call_id)) and not waiting.done():
            waiting.set_result(answer)

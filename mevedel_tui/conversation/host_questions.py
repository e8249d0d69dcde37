"""Puts the target's questions about hosts to the user. A job's may come when no turn runs."""

import asyncio

from ..target.base import Target
from ..target.permissions import AnswerHost
from ..values.approvals import Answer, Approval
from .questions import Questions


class HostQuestions:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._open: dict[str, asyncio.Task[None]] = {}  # by ticket

    def put(self, approval: Approval, questions: Questions) -> None:
        self._open[approval.call_id] = asyncio.create_task(self._ask(approval, questions))

    def withdraw(self, ticket: str) -> None:
        if asking := self._open.pop(ticket, None):
            asking.cancel()

    def withdraw_all(self) -> None:
        """The session that would hear the answers is ending, so its jobs are told no."""
        for ticket in list(self._open):
            self.withdraw(ticket)
            self._target.post(AnswerHost(ticket, Answer(False)))

    async def _ask(self, approval: Approval, questions: Questions) -> None:
        await questions.take_turn()
        try:
            self._target.post(AnswerHost(approval.call_id, await questions.ask(approval)))
        finally:
            questions.end_turn()

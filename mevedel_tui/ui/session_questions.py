"""Puts to the user what the session on show asks by itself, one question at a time.

These are approvals, the model's questions, and the offer to accept a plan.
"""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import AbstractContextManager
from typing import Any, Protocol

from ..commands.base import Front
from ..session import requests
from ..session.session import Session
from ..values import events
from ..values.approvals import Answer, Approval
from ..values.entries import ROOT
from .open_sessions import SessionSlot


class AttendedFront(Front, Protocol):
    """A front with a user at it."""

    async def approve(self, approval: Approval) -> Answer | None:
        """Ask the user about a tool call.

        None if the user has cancelled the question, which interrupts the turn.
        """

    async def answer(self, asked: events.QuestionAsked) -> str | None:
        """Put the model's question to the user. None as for an approval."""

    async def open_file(self, path: str, line: int | None = None) -> None:
        """Show a file of the workspace, over whatever is open."""

    def terminal_lent(self) -> AbstractContextManager[None]:
        """Lend the terminal to another program, such as the user's editor."""

    def announce(self, event: events.Event) -> None:
        """Take note of an event of any open session, whether that is on show or not."""

    def quit(self, interrupted: bool = False) -> None:
        """Leave, or ask first if work is running. The turn on show may be `interrupted` already."""


class SessionQuestions:
    def __init__(
        self,
        front: AttendedFront,
        on_show: Callable[[], SessionSlot],
        spawn: Callable[[Coroutine[Any, Any, object]], asyncio.Task[None]],
    ) -> None:
        self._front = front
        self._on_show = on_show
        self._spawn = spawn
        self._one_at_a_time = asyncio.Lock()
        self._asking: asyncio.Task[None] | None = None
        self._offering_plan: asyncio.Task[None] | None = None

    def hear(self, event: events.Event) -> None:
        slot = self._on_show()
        match event:
            case events.ApprovalAsked() | events.QuestionAsked():
                self._asking = self._spawn(self._put(slot, event))
            case events.ApprovalWithdrawn() | events.QuestionWithdrawn():
                self.put_away()
            case events.Settled(wrote_plan=True) if event.conversation == ROOT:
                self._offering_plan = self._spawn(self._offer_plan(slot.session, event))
        if self._offering_plan and (_overtakes_plan(event) or not slot.status.plan):
            self._offering_plan.cancel()

    def put_away(self) -> None:
        """Take an approval or a question off the screen, unanswered."""
        if self._asking:
            self._asking.cancel()

    async def _put(
        self, slot: SessionSlot, asked: events.ApprovalAsked | events.QuestionAsked
    ) -> None:
        """Ask the user, and answer the session.

        However the question ends, the call is not left waiting, unless the user has switched away.
        """
        verdict, words = None, None
        try:
            async with self._one_at_a_time:
                if isinstance(asked, events.ApprovalAsked):
                    verdict = await self._front.approve(asked.approval)
                else:
                    words = await self._front.answer(asked)
                if verdict is None and words is None:
                    await slot.session.request(requests.Interrupt())
        finally:
            if slot is self._on_show() and slot.asked is asked:
                slot.asked = None
                self._front.announce(events.StatusChanged(slot.status))
                await slot.session.request(
                    requests.AnswerApproval(asked.approval.call_id, verdict or Answer(False))
                    if isinstance(asked, events.ApprovalAsked)
                    else requests.AnswerQuestion(asked.id, words or "")
                )

    async def _offer_plan(self, session: Session, turn: events.Settled) -> None:
        from ..commands.modes import offer_plan

        async with self._one_at_a_time:
            await offer_plan(session, self._front, turn)


def _overtakes_plan(event: events.Event) -> bool:
    """Whether a message, a rewind or another session has made the offer of a plan pointless."""
    answered = isinstance(event, events.TurnStarted) and event.conversation == ROOT
    return answered or isinstance(event, events.Replaced)

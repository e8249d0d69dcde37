"""Seeing and deciding what fills the model's window."""

from ..session.context import (
    Compact,
    DropItems,
    DropLabelled,
    MeasureContext,
    WindowUse,
    WriteDigest,
)
from ..session.session import Session
from ..values.errors import MevedelError
from ..values.questions import Option, Question
from ..values.submission import Submission
from ..values.text import compact_number
from .base import Command, Front, text_of

_BAR = 30


async def _context(session: Session, front: Front, argument: Submission) -> None:
    while (use := await session.request(MeasureContext())).shares:
        items = (
            Option(str(item.id), item.label, f"~{compact_number(item.tokens)} tokens")
            for item in use.items
        )
        shares = _shares(use, session.status.model.window)
        question = Question(
            "Context: pick an item to drop it", (Option("", "Done"), *items), shares
        )
        if not (number := await front.choose(question)):
            return
        await session.request(DropItems((int(number),)))
    raise MevedelError("The context is empty until you send a message. /preview shows it.")


async def _drop(session: Session, front: Front, argument: Submission) -> None:
    if not (text := text_of(argument)):
        raise MevedelError("Give a part of an item's label, as in /drop notes.txt.")
    session.say(f"No longer sent: {await session.request(DropLabelled(text))}.")


def _shares(use: WindowUse, window: int) -> str:
    whole = sum(use.shares.values())
    rows = (
        f"{kind:<14}{compact_number(size):>6}  {'█' * round(_BAR * size / whole)}"
        for kind, size in use.shares.items()
    )
    total = f"{compact_number(use.tokens)} of {compact_number(window)} tokens in use"
    return "\n".join([f"{total}. Estimated shares:", "", *rows])


async def _compact(session: Session, front: Front, argument: Submission) -> None:
    await session.request(Compact(text_of(argument)))


async def _journal(session: Session, front: Front, argument: Submission) -> None:
    await session.request(WriteDigest(text_of(argument)))


COMMANDS = (
    Command("context", "", "See what fills the window, and drop items from it", _context),
    Command("drop", "TEXT", "Drop the items whose label holds TEXT from the context", _drop),
    Command("compact", "[FOCUS]", "Replace the conversation so far by a summary", _compact),
    Command("journal", "[FOCUS]", "Write a digest of this conversation to the journal", _journal),
)

"""Seeing and deciding what fills the model's window."""

from functools import partial

from ..session.session import Session
from ..session.summary import Compact, WriteDigest
from ..session.working_set import MarkLabelled
from ..values.errors import MevedelError
from ..values.submission import Submission
from ..values.working_set import Verb
from .base import Command, Front, text_of, view


async def _mark(verb: Verb, session: Session, front: Front, argument: Submission) -> None:
    if not (text := text_of(argument)):
        raise MevedelError(f"Give a part of an item's label, as in /{verb} notes.txt.")
    await session.request(MarkLabelled(verb, text))


def _marking(verb: Verb, summary: str) -> Command:
    return Command(verb, "TEXT", summary, partial(_mark, verb))


async def _compact(session: Session, front: Front, argument: Submission) -> None:
    await session.request(Compact(text_of(argument)))


async def _journal(session: Session, front: Front, argument: Submission) -> None:
    await session.request(WriteDigest(text_of(argument)))


COMMANDS = (
    view("context", "See all that the model holds, and pin or drop it"),
    _marking("pin", "Keep the items whose label holds TEXT word for word"),
    _marking("drop", "Drop the items whose label holds TEXT from the context"),
    _marking("restore", "Undo a drop, fold or pin of the items whose label holds TEXT"),
    Command("compact", "[FOCUS]", "Replace the conversation so far by a summary", _compact),
    Command("journal", "[FOCUS]", "Write a digest of this conversation to the journal", _journal),
)

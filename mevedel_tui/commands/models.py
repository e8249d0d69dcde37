"""Choosing a model: the short list of a first run, and the models that servers list."""

import asyncio
from typing import cast
from weakref import WeakKeyDictionary

from ..providers.local import planned_download
from ..session.models import (
    EMBEDDED,
    ListAllModels,
    ModelsListedBefore,
    SetEffort,
    UseEmbeddedModel,
)
from ..session.session import Session
from ..values.model import Effort
from ..values.questions import Option, Question
from ..values.submission import Submission
from .base import Command, Front, Suggestions, fixed, one_of, text_of
from .login import LOGIN_COMMANDS, MORE_PROVIDERS, USUAL_PROVIDERS, WHERE, set_up, use_model

_EFFORTS = {
    "default": "whatever the model does by itself",
    "none": "answer at once",
    "minimal": "hardly think",
    "low": "think briefly",
    "medium": "think it over",
    "high": "think at length",
    "xhigh": "think longer still",
    "max": "think as long as it can",
}
_ELSEWHERE = Option("", "Another provider…")
_asking: WeakKeyDictionary[Session, asyncio.Lock] = WeakKeyDictionary()


async def pick_model(session: Session, front: Front) -> bool:
    """Show the first-run list, or wait for the one that is open. False if it leaves no model."""
    asking = _asking.setdefault(session, asyncio.Lock())
    is_open = asking.locked()
    async with asking:
        if not is_open:
            await _ask_where(session, front)
    return session.status.model.available


async def _ask_where(session: Session, front: Front) -> None:
    download = await asyncio.to_thread(planned_download, "")
    cost = f"downloads {download.size / 1e9:.1f} GB" if download else "already downloaded"
    embedded = Option(EMBEDDED, "The embedded model", f"runs on this machine; {cost}")
    options = (*USUAL_PROVIDERS, embedded, *MORE_PROVIDERS)
    name = await front.choose(Question(WHERE, options, exact=True))
    if name == EMBEDDED:
        await session.request(UseEmbeddedModel())
    elif name:
        await set_up(session, front, name)


async def _model(session: Session, front: Front, argument: Submission) -> None:
    spelling: str | None = text_of(argument)
    if not spelling and (options := await session.request(ListAllModels())):
        name = session.status.model.name
        current = next((each.key for each in options if each.label == name), None)
        spelling = await front.choose(Question("Model", (*options, _ELSEWHERE), current=current))
    if spelling:
        await use_model(session, spelling)
    elif spelling is not None:
        await pick_model(session, front)


async def _listed_before(session: Session) -> Suggestions:
    return [(each.key, each.note) for each in await session.request(ModelsListedBefore())]


async def _effort(session: Session, front: Front, argument: Submission) -> None:
    current = session.status.model.effort
    if effort := await one_of(front, argument, "Reasoning effort", _EFFORTS, current):
        await session.request(SetEffort(None if effort == "default" else cast(Effort, effort)))


COMMANDS = (
    Command("model", "[NAME]", "List the servers' models, or change model", _model, _listed_before),
    Command("effort", "[LEVEL]", "Set how much the model reasons", _effort, fixed(_EFFORTS)),
    *LOGIN_COMMANDS,
)

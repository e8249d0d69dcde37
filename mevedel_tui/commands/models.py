"""Choosing a model: the short list of a first run, and the models that servers list."""

import asyncio
from typing import cast

from msgspec.structs import replace

from ..providers.catalog import CUSTOM
from ..providers.local import planned_download
from ..providers.selection import HOSTED, LOCAL_SERVERS
from ..session.models import (
    EMBEDDED,
    HasKey,
    ListAllModels,
    ListModels,
    ModelsListedBefore,
    SetEffort,
    UseEmbeddedModel,
    UseModel,
)
from ..session.session import Session
from ..settings.preferences import preferences
from ..values.errors import MevedelError
from ..values.model import Effort
from ..values.questions import Option, Question
from ..values.submission import Submission
from .base import Command, Front, Suggestions, fixed, one_of, text_of

_EFFORTS = {
    "default": "whatever the model does by itself",
    "none": "answer at once",
    "low": "think briefly",
    "medium": "think it over",
    "high": "think at length",
}
_ELSEWHERE = Option("", "Another provider…")


async def pick_model(session: Session, front: Front) -> bool:
    """The first-run list. False if the user leaves it with no model."""
    download = await asyncio.to_thread(planned_download, "")
    cost = f"downloads {download.size / 1e9:.1f} GB" if download else "already downloaded"
    options = (
        *(Option(each.name, each.title, f"hosted, with {each.key_variable}") for each in HOSTED),
        *(Option(each.name, each.title, f"local, at {each.base_url}") for each in LOCAL_SERVERS),
        Option(CUSTOM, "Another server", "at an address that you give"),
        Option(EMBEDDED, "The embedded model", f"runs on this machine; {cost}"),
    )
    question = Question("Where does your model run?", options, exact=True)
    name = await front.choose(question)
    if name == EMBEDDED:
        await session.request(UseEmbeddedModel())
    elif name == CUSTOM:
        await _pick_by_address(session, front)
    elif name:
        await _pick_from(session, front, name)
    return session.status.model.available


async def _pick_from(session: Session, front: Front, name: str) -> None:
    preset = next(each for each in (*HOSTED, *LOCAL_SERVERS) if each.name == name)
    environ, variable = {}, preset.key_variable
    if variable and not await session.request(HasKey(variable)):
        title = f"{preset.title} API key, for this run only (export {variable} to keep it)"
        if not (key := await front.enter(title, secret=True)):
            return
        environ[variable] = key
    if preset.default_model:
        await _use(session, f"{name}/{preset.default_model}", environ)
        return
    options = await session.request(ListModels(name, environ))
    if not options:
        raise MevedelError(f"{preset.title} lists no model. Load one there, then use /model.")
    if spelling := await front.choose(Question(f"Models of {preset.title}", options)):
        await _use(session, spelling, environ)


async def _pick_by_address(session: Session, front: Front) -> None:
    """Ask for a server's address and key.

    The address and its key are set together, so an earlier key cannot reach this server.
    """
    url = await front.enter("Address, ending in /v1, for this run (MEVEDEL_BASE_URL keeps it)")
    if not url or (key := await front.enter("API key, if it needs one", secret=True)) is None:
        return
    server = {"MEVEDEL_BASE_URL": url, "MEVEDEL_API_KEY": key}
    options = await session.request(ListModels(CUSTOM, server))
    if not options:
        raise MevedelError("That server lists no model. Set MEVEDEL_BASE_URL and MEVEDEL_MODEL.")
    if spelling := await front.choose(Question("Models of that server", options)):
        await session.request(UseModel(spelling, server))
        session.say(f"The model is now {spelling}, for this run.")


async def _model(session: Session, front: Front, argument: Submission) -> None:
    spelling: str | None = text_of(argument)
    if not spelling and (options := await session.request(ListAllModels())):
        spelling = await front.choose(Question("Model", (*options, _ELSEWHERE)))
    if spelling:
        await _use(session, spelling, {})
    elif spelling is not None:
        await pick_model(session, front)


async def _use(session: Session, spelling: str, environ: dict[str, str]) -> None:
    await session.request(UseModel(spelling, environ))
    session.say(f"The model is now {spelling}.")
    store = preferences(session.places)
    await asyncio.to_thread(store.update, lambda kept: replace(kept, model=spelling))


async def _listed_before(session: Session) -> Suggestions:
    return [(each.key, each.note) for each in await session.request(ModelsListedBefore())]


async def _effort(session: Session, front: Front, argument: Submission) -> None:
    if effort := await one_of(front, argument, "Reasoning effort", _EFFORTS):
        await session.request(SetEffort(None if effort == "default" else cast(Effort, effort)))


COMMANDS = (
    Command("model", "[NAME]", "List the servers' models, or change model", _model, _listed_before),
    Command("effort", "[LEVEL]", "Set how much the model reasons", _effort, fixed(_EFFORTS)),
)

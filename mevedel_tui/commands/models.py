"""Choosing a model: the short list of a first run, and the models that servers list."""

import asyncio
from typing import cast

from msgspec.structs import replace

from ..providers.catalog import CUSTOM
from ..providers.local import planned_download
from ..providers.selection import HOSTED, LOCAL_SERVERS, endpoint_of, endpoints
from ..session.controller import Controller
from ..session.front import Option, Question
from ..settings.preferences import preferences
from ..values.errors import MevedelError
from ..values.model import Effort, Endpoint
from ..values.submission import Submission
from ..values.text import compact_number
from .base import Choices, Command, fixed, one_of, text_of

_EFFORTS = {
    "default": "whatever the model does by itself",
    "none": "answer at once",
    "low": "think briefly",
    "medium": "think it over",
    "high": "think at length",
}
_ELSEWHERE = Option("", "Another provider…")
_EMBEDDED = "embedded"
_LISTED: dict[str, str] = {}


async def pick_model(controller: Controller) -> bool:
    """The first-run list. False if the user leaves it with no model."""
    download = await asyncio.to_thread(planned_download, "")
    cost = f"downloads {download.size / 1e9:.1f} GB" if download else "already downloaded"
    options = (
        *(Option(each.name, each.title, f"hosted, with {each.key_variable}") for each in HOSTED),
        *(Option(each.name, each.title, f"local, at {each.base_url}") for each in LOCAL_SERVERS),
        Option(CUSTOM, "Another server", "at an address that you give"),
        Option(_EMBEDDED, "The embedded model", f"runs on this machine; {cost}"),
    )
    question = Question("Where does your model run?", options, exact=True)
    name = await controller.front.choose(question)
    if name == _EMBEDDED:
        controller.models.use_embedded("")
    elif name == CUSTOM:
        await _pick_by_address(controller)
    elif name:
        await _pick_from(controller, name)
    return controller.models.available


async def _pick_from(controller: Controller, name: str) -> None:
    preset = next(each for each in (*HOSTED, *LOCAL_SERVERS) if each.name == name)
    environ, variable = controller.models.environ, preset.key_variable
    if variable and not environ.get(variable):
        title = f"{preset.title} API key, for this run only (export {variable} to keep it)"
        if not (key := await controller.front.enter(title, secret=True)):
            return
        environ[variable] = key
    if preset.default_model:
        await _use(controller, f"{name}/{preset.default_model}")
        return
    options = await _listed(controller, endpoint_of(preset, environ))
    if not options:
        raise MevedelError(f"{preset.title} lists no model. Load one there, then use /model.")
    if spelling := await controller.front.choose(Question(f"Models of {preset.title}", options)):
        await _use(controller, spelling)


async def _pick_by_address(controller: Controller) -> None:
    """The address and its key are set together, so an earlier key cannot reach this server."""
    front, models = controller.front, controller.models
    url = await front.enter("Address, ending in /v1, for this run (MEVEDEL_BASE_URL keeps it)")
    if not url or (key := await front.enter("API key, if it needs one", secret=True)) is None:
        return
    server = {"MEVEDEL_BASE_URL": url, "MEVEDEL_API_KEY": key}
    usable = endpoints(controller.services.settings, models.environ | server)
    options = await _listed(controller, next(each for each in usable if each.name == CUSTOM))
    if not options:
        raise MevedelError("That server lists no model. Set MEVEDEL_BASE_URL and MEVEDEL_MODEL.")
    if spelling := await front.choose(Question("Models of that server", options)):
        models.environ |= server
        models.use(spelling)
        controller.services.say(f"The model is now {spelling}, for this run.")


async def _model(controller: Controller, argument: Submission) -> None:
    spelling: str | None = text_of(argument)
    if not spelling and (options := await _all_listed(controller)):
        spelling = await controller.front.choose(Question("Model", (*options, _ELSEWHERE)))
    if spelling:
        await _use(controller, spelling)
    elif spelling is not None:
        await pick_model(controller)


async def _use(controller: Controller, spelling: str) -> None:
    controller.models.use(spelling)
    controller.services.say(f"The model is now {spelling}.")
    store = preferences(controller.services.places)
    await asyncio.to_thread(store.update, lambda kept: replace(kept, model=spelling))


async def _all_listed(controller: Controller) -> tuple[Option, ...]:
    services = controller.services
    servers = endpoints(services.settings, controller.models.environ)
    if (model := services.model) and model.endpoint.name != _EMBEDDED:
        servers = list(dict.fromkeys([model.endpoint, *servers]))

    async def listed(endpoint: Endpoint) -> tuple[Option, ...]:
        try:
            return await _listed(controller, endpoint)
        except MevedelError as error:
            services.warn(str(error))
            return ()

    return sum(await asyncio.gather(*map(listed, servers)), ())


async def _listed(controller: Controller, endpoint: Endpoint) -> tuple[Option, ...]:
    await asyncio.to_thread(controller.services.client.warm, endpoint)
    options = tuple(
        Option(
            f"{endpoint.name}/{model.name}",
            model.name,
            f"{endpoint.name}, {compact_number(model.window)}" if model.window else endpoint.name,
        )
        for model in await controller.services.client.models(endpoint)
    )
    _LISTED.update((option.key, option.note) for option in options)
    return options


async def _listed_before(controller: Controller) -> Choices:
    """Completion contacts no server."""
    return list(_LISTED.items())


async def _effort(controller: Controller, argument: Submission) -> None:
    if effort := await one_of(controller, argument, "Reasoning effort", _EFFORTS):
        controller.models.set_effort(None if effort == "default" else cast(Effort, effort))


COMMANDS = (
    Command("model", "[NAME]", "List the servers' models, or change model", _model, _listed_before),
    Command("effort", "[LEVEL]", "Set how much the model reasons", _effort, fixed(_EFFORTS)),
)

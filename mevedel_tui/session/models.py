"""Requests on the model and the settings. A key that comes with one is kept for this run only."""

import asyncio

from ..permissions.settings_check import checked_settings
from ..providers.catalog import CUSTOM
from ..providers.models import Models
from ..providers.selection import HOSTED, LOCAL_SERVERS, endpoint_of, endpoints, refine, spelling_of
from ..target.definitions import ReadSettings
from ..values.errors import MevedelError
from ..values.model import Effort, Endpoint
from ..values.questions import Option
from ..values.text import compact_number
from .conversations import Conversations
from .requests import SessionRequest

EMBEDDED = "embedded"
Offers = tuple[Option, ...]  # models, each with the spelling that picks it as its key


class UseModel(SessionRequest[None], frozen=True):
    spelling: str
    environ: dict[str, str]  # an address or a key that the user typed

    async def carry_out(self, live: Conversations) -> None:
        live.state.models.use(self.spelling, self.environ)


class UseEmbeddedModel(SessionRequest[None], frozen=True):
    async def carry_out(self, live: Conversations) -> None:
        live.state.models.use_embedded("")


class SetEffort(SessionRequest[None], frozen=True):
    effort: Effort | None

    async def carry_out(self, live: Conversations) -> None:
        live.state.models.set_effort(self.effort)


class HasKey(SessionRequest[bool], frozen=True):
    variable: str

    async def carry_out(self, live: Conversations) -> bool:
        return bool(live.state.models.environ.get(self.variable))


class ListModels(SessionRequest[Offers], frozen=True):
    """Those of one provider of the catalogue, or of the server at the user's own address."""

    provider: str
    environ: dict[str, str]

    async def carry_out(self, live: Conversations) -> Offers:
        models = live.state.models
        environ = models.environ | self.environ
        if self.provider == CUSTOM:
            servers = endpoints(live.state.settings, environ)
        else:
            presets = (each for each in (*HOSTED, *LOCAL_SERVERS) if each.name == self.provider)
            servers = [endpoint_of(preset, environ) for preset in presets]
        return await _offers(models, next(each for each in servers if each.name == self.provider))


class ListAllModels(SessionRequest[Offers], frozen=True):
    """Those of every server that is set up. One that fails is left out, with a warning."""

    async def carry_out(self, live: Conversations) -> Offers:
        state = live.state
        servers = endpoints(state.settings, state.models.environ)
        if (model := state.model) and model.endpoint.name != EMBEDDED:
            servers = list(dict.fromkeys([model.endpoint, *servers]))

        async def offers(endpoint: Endpoint) -> Offers:
            try:
                return await _offers(state.models, endpoint)
            except MevedelError as error:
                state.warn(str(error))
                return ()

        return sum(await asyncio.gather(*map(offers, servers)), ())


class ModelsListedBefore(SessionRequest[Offers], frozen=True):
    """For completion, which contacts no server."""

    async def carry_out(self, live: Conversations) -> Offers:
        listed = live.state.models.listed
        return tuple(_offer(server, name, window) for (server, name), window in listed.items())


class CheckModel(SessionRequest[tuple[bool, str]], frozen=True):
    """Ask the model's server about it. The answer says whether it is listed, and what was found."""

    async def carry_out(self, live: Conversations) -> tuple[bool, str]:
        models, model = live.state.models, live.open.model
        listed = [name for name, _ in await models.offered_by(model.endpoint)]
        model = await refine(model, models.client, live.state.settings, models.environ)
        if model.name not in listed:
            return False, f"the server answers, but does not list {model.name}"
        return True, f"{spelling_of(model)}, {compact_number(model.window)} tokens"


class ReloadSettings(SessionRequest[None], frozen=True):
    """Take up the workspace's settings, now that they are trusted."""

    async def carry_out(self, live: Conversations) -> None:
        found = await live.state.target.call(ReadSettings())
        loaded = await asyncio.to_thread(checked_settings, live.state.places, found=found)
        await live.state.configure(loaded.settings)


async def _offers(models: Models, endpoint: Endpoint) -> Offers:
    return tuple(_offer(endpoint.name, *each) for each in await models.offered_by(endpoint))


def _offer(server: str, name: str, window: int | None) -> Option:
    note = f"{server}, {compact_number(window)}" if window else server
    return Option(f"{server}/{name}", name, note)

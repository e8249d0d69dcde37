"""Requests on the model and the settings."""

import asyncio

from msgspec.structs import replace

from ..permissions.settings_check import checked_settings
from ..providers.catalog import CUSTOM, Preset, address_of
from ..providers.listing import ListedModel
from ..providers.models import Models
from ..providers.selection import endpoints, refine, spelling_of
from ..providers.servers import dialect_in
from ..settings.schema import McpServerSettings
from ..target.definitions import ReadSettings
from ..values.errors import MevedelError
from ..values.model import Effort, Endpoint
from ..values.questions import Option
from ..values.text import compact_number, is_web_address, one_line
from .conversations import Conversations
from .requests import SessionRequest

EMBEDDED = "embedded"
Offers = tuple[Option, ...]  # models, each with the spelling that picks it as its key


class UseModel(SessionRequest[None], frozen=True):
    spelling: str

    async def carry_out(self, live: Conversations) -> None:
        live.state.models.use(self.spelling)


class NameModel(SessionRequest[str], frozen=True):
    """The spelling that picks the model in use. Empty while there is none."""

    async def carry_out(self, live: Conversations) -> str:
        return spelling_of(model) if (model := live.state.model) else ""


class UseEmbeddedModel(SessionRequest[None], frozen=True):
    async def carry_out(self, live: Conversations) -> None:
        live.state.models.use_embedded("")


class SetEffort(SessionRequest[None], frozen=True):
    effort: Effort | None

    async def carry_out(self, live: Conversations) -> None:
        live.state.models.set_effort(self.effort)


class FindProvider(SessionRequest[tuple[Preset, Endpoint | None, str]], frozen=True):
    """The provider, its server if that can be used as it is, and the variable with its key."""

    name: str  # or an address

    async def carry_out(self, live: Conversations) -> tuple[Preset, Endpoint | None, str]:
        models = live.state.models
        servers = models.servers
        if is_web_address(self.name):
            return _by_address(Preset("", "", self.name, dialect_in(models.environ))), None, ""
        if not (provider := servers.named.get(self.name)):
            raise MevedelError(
                f"Name a provider ({', '.join(servers.named)}), or an address such as "
                "https://HOST/v1."
            )
        variable = servers.key_variable(provider)
        if provider.name == CUSTOM:
            return _by_address(provider), None, variable
        ready = provider.base_url and servers.usable(provider)
        return provider, servers.endpoint(provider) if ready else None, variable


class LogIn(SessionRequest[str], frozen=True):
    """Keep a server for later runs. The answer says where its key is kept, if it has one."""

    server: Endpoint

    async def carry_out(self, live: Conversations) -> str:
        return await live.state.models.log_in(self.server)


class LogOut(SessionRequest[str], frozen=True):
    """Forget a login, by its provider's name or its address. The answer is the name."""

    name: str

    async def carry_out(self, live: Conversations) -> str:
        models = live.state.models
        for name, login in models.logins.items():
            if self.name.rstrip("/") in (name, login.base_url):
                await models.log_out(name)
                return name
        kept = ", ".join(models.logins) or "none"
        raise MevedelError(f"No login to {one_line(self.name)} is kept. Those kept are: {kept}.")


class ListLogins(SessionRequest[list[tuple[str, str]]], frozen=True):
    """The name of each kept login, with its address and whether it has a key."""

    async def carry_out(self, live: Conversations) -> list[tuple[str, str]]:
        return [
            (name, login.base_url.rpartition("@")[2] + (", with a key" if login.has_key else ""))
            for name, login in live.state.models.logins.items()
        ]


class ListModels(SessionRequest[Offers], frozen=True):
    server: Endpoint

    async def carry_out(self, live: Conversations) -> Offers:
        return await _offers(live.state.models, self.server)


class ListAllModels(SessionRequest[Offers], frozen=True):
    """The models of every server that is set up, and the one in use.

    A server that fails is left out, with a warning.
    """

    async def carry_out(self, live: Conversations) -> Offers:
        state = live.state
        servers = endpoints(state.settings, state.models.environ, state.models.logins)
        model = state.model if state.model and state.model.endpoint.name != EMBEDDED else None
        if model:
            servers = [model.endpoint, *(s for s in servers if s.name != model.endpoint.name)]

        async def offers(endpoint: Endpoint) -> Offers:
            try:
                return await _offers(state.models, endpoint)
            except MevedelError as error:
                state.warn(str(error))
                return ()

        found = sum(await asyncio.gather(*map(offers, servers)), ())
        if found and model and all(each.key != spelling_of(model) for each in found):
            return (Option(spelling_of(model), model.name, "in use, though not listed"), *found)
        return found


class ModelsListedBefore(SessionRequest[Offers], frozen=True):
    """The models that servers have listed so far, for completion, which contacts no server."""

    async def carry_out(self, live: Conversations) -> Offers:
        listed = live.state.models.listed
        return tuple(_offer(server, model) for (server, _), model in listed.items())


class CheckModel(SessionRequest[tuple[bool, str]], frozen=True):
    """Ask the model's server about it. The answer says whether it is listed, and what was found."""

    async def carry_out(self, live: Conversations) -> tuple[bool, str]:
        models, model = live.state.models, live.open.model
        listed = [each.name for each in await models.offered_by(model.endpoint)]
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


class AddServers(SessionRequest[None], frozen=True):
    """Use these MCP servers too, but for any whose name the settings have already."""

    servers: dict[str, McpServerSettings]

    async def carry_out(self, live: Conversations) -> None:
        settings = live.state.settings
        if self.servers.keys() - settings.mcp.keys():
            await live.state.configure(replace(settings, mcp=self.servers | settings.mcp))


def _by_address(provider: Preset) -> Preset:
    """The provider under its host's name, so that a saved model never means another server."""
    address = address_of(Endpoint("", provider.base_url))
    return replace(provider, name=address, title=address)


async def _offers(models: Models, endpoint: Endpoint) -> Offers:
    return tuple(_offer(endpoint.name, each) for each in await models.offered_by(endpoint))


def _offer(server: str, model: ListedModel) -> Option:
    window = compact_number(model.window) if model.window else ""
    price = f"${model.price.input:g} in, ${model.price.output:g} out" if model.price else ""
    note = ", ".join(filter(None, (server, window, price)))
    return Option(f"{server}/{model.name}", model.name, note)

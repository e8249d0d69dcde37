"""Which model on which server, from the command line, the environment and the settings.

A model's limits come from the user, else the server, else the catalogue.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from types import MappingProxyType

from msgspec.structs import astuple, replace

from ..settings.schema import ModelSettings, Settings
from ..values.model import Endpoint, Model
from ..values.price import Price
from ..values.text import one_line
from .catalog import (
    CUSTOM,
    EMBEDDED,
    HOSTED,
    Preset,
    address_of,
    catalogued,
    family_of,
    local_server_of,
    vendor_of,
)
from .client import Client
from .errors import ProviderError
from .known_models import known_model
from .listing import ListedModel
from .logins import Login
from .servers import Environ, Servers

NO_MODEL_HELP = f"""\
No model is set. Run `mevedel login`, or use one of these:
  a hosted provider   set {", ".join(each.key_variable for each in HOSTED if each.default_model)}
  a local server      --model ollama/NAME (or llama.cpp/, lmstudio/, vllm/)
  any other server    set MEVEDEL_BASE_URL and MEVEDEL_MODEL, and MEVEDEL_API_KEY if it needs one
  the embedded model  --local [GGUF]"""

_NO_LOGINS: Mapping[str, Login] = MappingProxyType({})
_TRAINED_ON_PATCHES = r"(?i)\bgpt-?\d"  # OpenAI's GPT line, without gpt-oss
_SILENT_VENDORS = ("openai", "gemini", "deepseek")  # their model lists give only names


def choose_model(
    spelling: str, settings: Settings, environ: Environ, logins: Mapping[str, Login] = _NO_LOGINS
) -> Model | None:
    """The model to use, or None if nothing names one. Raises ProviderError if it is unusable."""
    servers = Servers(settings, environ, logins)
    spelling = spelling.strip() or _preferred(servers, settings, environ)
    if not spelling:
        return None
    provider, name = _locate(spelling, servers, settings, environ)
    if not servers.usable(provider):
        advice = f"set {provider.key_variable}, or run `mevedel login {provider.name}`"
        raise ProviderError(f"{provider.title} needs an API key; {advice}.")
    if not name:
        raise ProviderError(f"Name a model of {provider.title}, as {provider.name}/NAME.")
    model = replace(catalogued(name, servers.endpoint(provider)), effort=settings.effort)
    return _with_settings(model, _settings_for(model, settings, environ))


def spelling_of(model: Model) -> str:
    return f"{model.endpoint.name}/{model.name}"


def endpoints(
    settings: Settings, environ: Environ, logins: Mapping[str, Login] = _NO_LOGINS
) -> list[Endpoint]:
    """The servers that the user has set up."""
    servers = Servers(settings, environ, logins)
    return [servers.endpoint(each) for each in servers.set_up()]


def as_offered(
    listed: ListedModel, endpoint: Endpoint, settings: Settings, environ: Environ
) -> ListedModel:
    """Its window and price by the user, else its server, else the catalogue. None is a guess.

    A local server seldom runs a model with the catalogue's window.
    """
    model = listed.applied_to(catalogued(listed.name, endpoint))
    own = _settings_for(model, settings, environ)
    known = None if local_server_of(endpoint) else known_model(address_of(endpoint), model.name)
    window = own.context or listed.window or (known.window if known else None)
    return ListedModel(listed.name, window, price=_with_settings(model, own).price)


async def refine(model: Model, client: Client, settings: Settings, environ: Environ) -> Model:
    """Ask the server for what the user did not say. One that cannot answer changes nothing."""
    with suppress(ProviderError):
        own = _settings_for(model, settings, environ)
        model = _with_settings(model, own)
        if None in (own.context, own.images) and vendor_of(model.endpoint) not in _SILENT_VENDORS:
            model = _with_settings((await client.describe(model)).applied_to(model), own)
    return model


async def with_loaded_window(
    model: Model, client: Client, settings: Settings, environ: Environ
) -> Model:
    """With the window that a local server runs it with now, unless the user has set one."""
    if _settings_for(model, settings, environ).context:
        return model
    return replace(model, window=await client.loaded_window(model) or model.window)


def _preferred(servers: Servers, settings: Settings, environ: Environ) -> str:
    """The default model's spelling. A user who named a server is never sent to a hosted one."""
    if (named := environ.get("MEVEDEL_MODEL") or settings.model) or CUSTOM in servers.named:
        return named
    return next((each.name for each in servers.set_up() if each.default_model), "")


def _locate(
    spelling: str, servers: Servers, settings: Settings, environ: Environ
) -> tuple[Preset, str]:
    """The provider and the model's name.

    A model's own name can begin like a provider's, as `openai/gpt-oss-20b` does on vLLM.
    """
    prefix, _, name = spelling.partition("/")
    provider, custom = servers.named.get(prefix), servers.named.get(CUSTOM)
    if not provider and prefix in (CUSTOM, EMBEDDED):
        remedy = "set MEVEDEL_BASE_URL" if prefix == CUSTOM else "start with --local"
        raise ProviderError(f"{one_line(spelling)} is not available; {remedy} to use it.")
    if custom and provider is not custom:
        meant_for_it = spelling == environ.get("MEVEDEL_MODEL")
        if meant_for_it or not provider or not servers.usable(provider):
            return custom, spelling
    if provider:
        return provider, name or provider.default_model
    return _provider_of_bare(spelling, servers, settings), spelling


def _provider_of_bare(name: str, servers: Servers, settings: Settings) -> Preset:
    usable = servers.set_up()
    home = servers.named.get(family_of(name).home) if "/" not in name else None
    if home and (home in usable or not usable):
        return home
    # A key that is merely exported for another program does not make a bare name ambiguous.
    others = {each.name for each in HOSTED if not each.default_model} - {
        settings.model.partition("/")[0]
    }
    usable = [each for each in usable if each.name not in others] or usable
    if len(usable) == 1 or (usable and settings.model.startswith(f"{usable[0].name}/")):
        return usable[0]
    raise ProviderError(
        f"Say which provider has {one_line(name)}, as PROVIDER/NAME with one of "
        f"{', '.join(servers.named)}, or set MEVEDEL_BASE_URL."
    )


def _settings_for(model: Model, settings: Settings, environ: Environ) -> ModelSettings:
    own = settings.models.get(spelling_of(model)) or settings.models.get(model.name)
    own = own or ModelSettings()
    if not (context := environ.get("MEVEDEL_CONTEXT", "").strip()):
        return own
    if not context.isdecimal() or not int(context):
        raise ProviderError("MEVEDEL_CONTEXT must be a number of tokens, such as 32768.")
    return replace(own, context=int(context))


def _with_settings(model: Model, own: ModelSettings) -> Model:
    model = ListedModel(model.name, own.context, own.images, own.pdf).applied_to(model)
    price = Price.of(*astuple(own.price)) if own.price else model.price
    edit_tools = own.edit_tools
    if edit_tools is None:
        edit_tools = not re.search(_TRAINED_ON_PATCHES, model.name)
    return replace(model, max_output=own.max_output, price=price, edit_tools=edit_tools)

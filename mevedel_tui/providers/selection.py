"""Which model on which server, from the command line, the environment and the settings.

A key is paired with its server here and nowhere else, so it cannot reach another one.
A model's limits come from the user, else the server, else the catalogue.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import cast, get_args

from msgspec.structs import astuple, replace

from ..settings.schema import ModelSettings, Settings
from ..values.model import Dialect, Endpoint, Model
from ..values.price import Price
from ..values.text import is_web_address, one_line
from .catalog import (
    CUSTOM,
    EMBEDDED,
    HOSTED,
    LOCAL_SERVERS,
    Preset,
    catalogued,
    family_of,
    vendor_of,
)
from .client import Client
from .errors import ProviderError
from .listing import ListedModel

__all__ = [
    "HOSTED",
    "LOCAL_SERVERS",
    "NO_MODEL_HELP",
    "choose_model",
    "endpoint_of",
    "endpoints",
    "refine",
    "spelling_of",
]

Environ = Mapping[str, str]

NO_MODEL_HELP = f"""\
No model is set. Use one of these:
  a hosted provider   set {", ".join(each.key_variable for each in HOSTED)}
  a local server      --model ollama/NAME (or llama.cpp/, lmstudio/, vllm/)
  any other server    set MEVEDEL_BASE_URL and MEVEDEL_MODEL, and MEVEDEL_API_KEY if it needs one
  the embedded model  --local [GGUF]"""

# With one of these set, the vendor's key variable holds a gateway's key. Anthropic's lacks `/v1`.
_GATEWAYS = {"anthropic": ("ANTHROPIC_BASE_URL", "/v1"), "openai": ("OPENAI_BASE_URL", "")}
_TRAINED_ON_PATCHES = r"(?i)\bgpt-?\d"  # OpenAI's GPT line, without gpt-oss
_SILENT_VENDORS = ("openai", "gemini", "deepseek")  # their model lists give only names


def choose_model(spelling: str, settings: Settings, environ: Environ) -> Model | None:
    """The model to use, or None if nothing names one. Raises ProviderError if it is unusable."""
    providers = _providers(settings, environ)
    spelling = spelling.strip() or _preferred(providers, settings, environ)
    if not spelling:
        return None
    provider, name = _locate(spelling, providers, settings, environ)
    if not _usable(provider, environ):
        raise ProviderError(f"{provider.title} needs an API key; set {provider.key_variable}.")
    if not name:
        raise ProviderError(f"Name a model of {provider.title}, as {provider.name}/NAME.")
    model = replace(catalogued(name, endpoint_of(provider, environ)), effort=settings.effort)
    return _with_settings(model, _settings_for(model, settings, environ))


def spelling_of(model: Model) -> str:
    return f"{model.endpoint.name}/{model.name}"


def endpoints(settings: Settings, environ: Environ) -> list[Endpoint]:
    """The servers that the user has set up. No port is probed for the others."""
    providers = _providers(settings, environ)
    return [endpoint_of(each, environ) for each in _set_up(providers, settings, environ)]


def endpoint_of(provider: Preset, environ: Environ) -> Endpoint:
    url = provider.base_url.strip().rstrip("/")
    if not is_web_address(url):
        where = "MEVEDEL_BASE_URL" if provider.name == CUSTOM else f"The URL of {provider.title}"
        raise ProviderError(f"{where} must look like http://HOST:PORT/v1 or https://HOST/v1.")
    key = environ.get(provider.key_variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise ProviderError(f"{provider.key_variable} holds a stray character; set it again.")
    return Endpoint(provider.name, url, provider.dialect, key)


async def refine(model: Model, client: Client, settings: Settings, environ: Environ) -> Model:
    """Ask the server for what the user did not say. One that cannot answer changes nothing."""
    with suppress(ProviderError):
        own = _settings_for(model, settings, environ)
        model = _with_settings(model, own)
        if None in (own.context, own.images) and vendor_of(model.endpoint) not in _SILENT_VENDORS:
            model = _with_settings((await client.describe(model)).applied_to(model), own)
    return model


def _providers(settings: Settings, environ: Environ) -> dict[str, Preset]:
    presets = {each.name: _through_gateway(each, environ) for each in (*HOSTED, *LOCAL_SERVERS)}
    for name, own in settings.providers.items():
        presets[name] = Preset(name, name, own.base_url, own.api, own.api_key_env)
    if url := environ.get("MEVEDEL_BASE_URL"):
        presets[CUSTOM] = Preset(CUSTOM, "the server", url, _dialect(environ), "MEVEDEL_API_KEY")
    return presets


def _through_gateway(preset: Preset, environ: Environ) -> Preset:
    variable, suffix = _GATEWAYS.get(preset.name, ("", ""))
    url = environ.get(variable, "").rstrip("/").removesuffix(suffix)
    return replace(preset, base_url=url + suffix) if url else preset


def _dialect(environ: Environ) -> Dialect:
    name = environ.get("MEVEDEL_API") or "chat"
    if name not in get_args(Dialect):
        raise ProviderError("MEVEDEL_API must be chat, responses or anthropic.")
    return cast(Dialect, name)


def _usable(provider: Preset, environ: Environ) -> bool:
    keyless = not provider.key_variable or provider.key_variable == "MEVEDEL_API_KEY"
    return keyless or bool(environ.get(provider.key_variable, "").strip())


def _set_up(providers: Mapping[str, Preset], settings: Settings, environ: Environ) -> list[Preset]:
    chosen = settings.model.partition("/")[0]
    names = dict.fromkeys((CUSTOM, chosen, *settings.providers, *(each.name for each in HOSTED)))
    return [each for name in names if (each := providers.get(name)) and _usable(each, environ)]


def _preferred(providers: Mapping[str, Preset], settings: Settings, environ: Environ) -> str:
    """The default model's spelling. A user who named a server is never sent to a hosted one."""
    if (named := environ.get("MEVEDEL_MODEL") or settings.model) or CUSTOM in providers:
        return named
    usable = _set_up(providers, settings, environ)
    return next((each.name for each in usable if each.default_model), "")


def _locate(
    spelling: str, providers: Mapping[str, Preset], settings: Settings, environ: Environ
) -> tuple[Preset, str]:
    """The provider and the model's name.

    A model's own name can begin like a provider's, as `openai/gpt-oss-20b` does on vLLM.
    """
    prefix, _, name = spelling.partition("/")
    provider, custom = providers.get(prefix), providers.get(CUSTOM)
    if not provider and prefix in (CUSTOM, EMBEDDED):
        remedy = "set MEVEDEL_BASE_URL" if prefix == CUSTOM else "start with --local"
        raise ProviderError(f"{one_line(spelling)} is not available; {remedy} to use it.")
    if custom and provider is not custom:
        meant_for_it = spelling == environ.get("MEVEDEL_MODEL")
        if meant_for_it or not provider or not _usable(provider, environ):
            return custom, spelling
    if provider:
        return provider, name or provider.default_model
    return _provider_of_bare(spelling, providers, settings, environ), spelling


def _provider_of_bare(
    name: str, providers: Mapping[str, Preset], settings: Settings, environ: Environ
) -> Preset:
    usable = _set_up(providers, settings, environ)
    home = providers.get(family_of(name).home) if "/" not in name else None
    if home and (home in usable or not usable):
        return home
    if len(usable) == 1 or (usable and settings.model.startswith(f"{usable[0].name}/")):
        return usable[0]
    raise ProviderError(
        f"Say which provider has {one_line(name)}, as PROVIDER/NAME with one of "
        f"{', '.join(providers)}, or set MEVEDEL_BASE_URL."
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

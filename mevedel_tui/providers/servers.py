"""The servers that the user can name, from the presets, the environment, settings and logins.

A key is paired with its server here and nowhere else, so it cannot reach another one: a variable
goes with the provider that names it, and a stored key with the address that it was given for.
"""

import re
from collections.abc import Mapping
from string import Template
from typing import cast, get_args

import msgspec
from msgspec.structs import replace

from ..settings.schema import ProviderSettings, Settings
from ..values.model import Dialect, Endpoint
from ..values.text import is_web_address
from .catalog import CUSTOM, HOSTED, LOCAL_SERVERS, Preset
from .errors import ProviderError
from .logins import Login

Environ = Mapping[str, str]


class Servers:
    def __init__(self, settings: Settings, environ: Environ, logins: Mapping[str, Login]) -> None:
        self._settings, self._environ, self._logins = settings, environ, logins
        self.named = {each.name: _addressed(each, environ) for each in (*HOSTED, *LOCAL_SERVERS)}
        for name, own in settings.providers.items():
            self.named[name] = _configured(name, own, environ)
        for name, login in logins.items():
            preset = self.named.get(name) or Preset(name, name, "", login.api)
            if not preset.base_url:  # a key in the environment was not meant for this address
                self.named[name] = replace(preset, base_url=login.base_url, key_variable="")
        if url := environ.get("MEVEDEL_BASE_URL"):
            api = dialect_in(environ)
            self.named[CUSTOM] = Preset(CUSTOM, "the server", url, api, "MEVEDEL_API_KEY")

    def usable(self, provider: Preset) -> bool:
        keyless = provider.key_variable in ("", "MEVEDEL_API_KEY")
        return keyless or bool(self.key_variable(provider)) or self._has_stored_key(provider)

    def set_up(self) -> list[Preset]:
        """Those that the user has set up, the likeliest first. No port is probed for the others."""
        chosen = self._settings.model.partition("/")[0]
        with_key = (each.name for each in HOSTED if self._environ.get(each.key_variable))
        names = (CUSTOM, chosen, *self._settings.providers, *with_key, *self._logins)
        found = map(self.named.get, dict.fromkeys((*names, *(each.name for each in HOSTED))))
        return [each for each in found if each and each.base_url and self.usable(each)]

    def key_variable(self, provider: Preset) -> str:
        """The provider's key variable that is set, if any. It beats a stored key."""
        variables = (provider.key_variable, provider.token_variable)
        return next((each for each in variables if self._environ.get(each, "").strip()), "")

    def endpoint(self, provider: Preset) -> Endpoint:
        variable = self.key_variable(provider)
        endpoint = endpoint_with(provider, self._environ.get(variable, ""), variable)
        if variable and variable == provider.token_variable:
            return replace(endpoint, bearer=True)
        return replace(endpoint, key_is_stored=not variable and self._has_stored_key(provider))

    def _has_stored_key(self, provider: Preset) -> bool:
        url = _trimmed(provider.base_url)
        return any(each.has_key and each.base_url == url for each in self._logins.values())


def endpoint_with(provider: Preset, key: str, source: str) -> Endpoint:
    """The provider's endpoint with this key, checked. `source` names the key in an error."""
    url, key = _trimmed(provider.base_url), key.strip()
    if not url and (variable := provider.url_variable[0]):
        advice = f"set {variable}, or run `mevedel login {provider.name}`"
        raise ProviderError(f"{provider.title} needs an address; {advice}.")
    if not is_web_address(url):
        where = "MEVEDEL_BASE_URL" if provider.name == CUSTOM else f"The URL of {provider.title}"
        raise ProviderError(f"{where} must look like http://HOST:PORT/v1 or https://HOST/v1.")
    for what, text in ((source, key), *((f"The header {n!r}", n + v) for n, v in provider.headers)):
        if not (text.isascii() and text.isprintable()):
            raise ProviderError(f"{what} holds a stray character; set it again.")
    extras = provider.bearer, provider.headers, provider.extra_body
    return Endpoint(provider.name, url, provider.dialect, key, False, *extras)


def at_address(preset: Preset, url: str) -> Preset:
    """The provider at an address that may lack its usual path."""
    url, path = _trimmed(url), preset.url_variable[1]
    whole = "?" in url or url.endswith(path)
    return replace(
        preset, base_url=url if whole else url.removesuffix(path.removesuffix("/v1")) + path
    )


def dialect_in(environ: Environ) -> Dialect:
    name = environ.get("MEVEDEL_API") or "chat"
    if name not in get_args(Dialect):
        raise ProviderError("MEVEDEL_API must be chat, responses or anthropic.")
    return cast(Dialect, name)


def _addressed(preset: Preset, environ: Environ) -> Preset:
    """A preset as its vendor's own variables change it. Its key then goes to that address."""
    url = environ.get(preset.url_variable[0], "").strip()
    region = environ.get("AWS_REGION") or environ.get("AWS_DEFAULT_REGION", "")
    match preset.name:
        case "anthropic":
            lines = environ.get("ANTHROPIC_CUSTOM_HEADERS", "")
            headers = tuple(re.findall(r"(?m)^\s*([^:\s]+):[ \t]*(.*\S)", lines))
            gateways_model = url and environ.get("ANTHROPIC_MODEL")
            preset = replace(
                preset, headers=headers, default_model=gateways_model or preset.default_model
            )
        case "bedrock" if not url and re.fullmatch("[a-z0-9-]+", region):
            url = f"https://bedrock-mantle.{region}.api.aws/anthropic"
        case "ollama" if url:
            url = _ollama_url(url)
    return at_address(preset, url) if url else preset


def _ollama_url(host: str) -> str:
    """`OLLAMA_HOST` also says where the server listens, so it may be `0.0.0.0` or only a port."""
    if "://" not in host:
        host = f"http://{host}" if re.search(r":\d+(/|$)", host) else f"http://{host}:11434"
    return re.sub(r"//(0\.0\.0\.0|\[::\])?(?=[:/]|$)", "//127.0.0.1", host, count=1)


def _configured(name: str, own: ProviderSettings, environ: Environ) -> Preset:
    headers = tuple(
        (n, Template(v).safe_substitute(environ).strip()) for n, v in own.headers.items()
    )
    preset = Preset(name, name, own.base_url, own.api, own.api_key_env)
    return replace(preset, headers=headers, extra_body=msgspec.json.encode(own.body))


def _trimmed(url: str) -> str:
    return url.strip().rstrip("/")

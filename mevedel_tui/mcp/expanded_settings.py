"""A server's settings as they are used: with variables expanded, and with their secrets known."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Self
from urllib.parse import unquote, urlsplit

from msgspec import Struct
from msgspec.structs import replace

from ..settings.schema import McpServerSettings
from ..values.text import is_web_address
from .records import McpFault

_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}")
_SHORTEST_SECRET = 4
_SHORTEST_PATH_SECRET = 12  # some hosts put the key in the path, beside words such as `mcp`


class ExpandedSettings(Struct, frozen=True):
    settings: McpServerSettings
    cwd: Path
    secrets: tuple[str, ...] = ()  # longest first

    @classmethod
    def of(cls, written: McpServerSettings, cwd: Path, environ: Mapping[str, str]) -> Self:
        variables = _Variables(environ)
        settings = replace(
            written,
            command=variables.expand(written.command),
            args=tuple(map(variables.expand, written.args)),
            env={name: variables.expand(value) for name, value in written.env.items()},
            url=variables.expand(written.url),
            headers={name: variables.expand(v).strip() for name, v in written.headers.items()},
            oauth=replace(
                written.oauth,
                client_id=variables.expand(written.oauth.client_id),
                client_secret=variables.expand(written.oauth.client_secret),
            ),
        )
        _check(settings)
        cwd /= os.path.expanduser(_Variables(environ).expand(written.cwd))
        found = {*variables.private, *_secrets(settings), settings.oauth.client_secret}
        secrets = [secret for secret in found if len(secret) >= _SHORTEST_SECRET]
        return cls(settings, cwd, tuple(sorted(secrets, key=len, reverse=True)))

    def redacted(self, message: str) -> str:
        for secret in self.secrets:
            message = message.replace(secret, "***")
        return message

    def with_secret(self, secret: str) -> Self:
        return replace(self, secrets=tuple(sorted({secret, *self.secrets}, key=len, reverse=True)))

    def __repr__(self) -> str:
        """Without the secrets, which would otherwise reach tracebacks."""
        return "ExpandedSettings(...)"


class _Variables:
    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self.private: set[str] = set()

    def expand(self, text: str) -> str:
        return _VARIABLE.sub(self._value, text)

    def _value(self, match: re.Match[str]) -> str:
        name, default = match.groups()
        value = self._environ.get(name)
        if value and name not in ("HOME", "PWD", "USER"):
            self.private.add(value)
        if value is None and default is None:
            raise McpFault(f"needs the variable {name}, which is not set")
        return value or default or ""


def _check(settings: McpServerSettings) -> None:
    if bool(settings.command) == bool(settings.url):
        raise McpFault("needs either a `command` or a `url` in its settings")
    if settings.url and not is_web_address(settings.url):
        raise McpFault("has a `url` that is not a valid http:// or https:// address")
    for name, value in settings.headers.items():
        if not (name + value).isascii() or not (name + value).isprintable():
            raise McpFault(f"has a header, {name}, with characters that HTTP cannot carry")


def _secrets(settings: McpServerSettings) -> Iterator[str]:
    for value in (*settings.env.values(), *settings.headers.values()):
        yield from (value, value.rpartition(" ")[2])  # the token of `Bearer TOKEN` too
    url = urlsplit(settings.url)
    in_path = [part for part in url.path.split("/") if len(part) >= _SHORTEST_PATH_SECRET]
    in_query = [pair.split("=", 1)[-1] for pair in url.query.split("&")]
    for part in (url.username or "", url.password or "", *in_path, *in_query):
        yield from (part, unquote(part))

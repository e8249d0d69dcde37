"""Finding the values to mask: in the environment, the withheld files and the private keys.

The target masks what it pages, cuts or keeps, and tells the gate above what it has found. It knows
the client's API keys by their fingerprints, which find a key in a text and do not give it away.
"""

import asyncio
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..host.places import Places
from ..masking.extraction import has_key_line, in_variables, own_key, private_keys
from ..masking.masker import Masker
from ..masking.secret import Secret
from ..permissions.secret_files import SecretFiles, text_of
from ..resolver import ripgrep
from ..resolver.budget import Budget, within_budget
from ..settings.schema import Settings
from ..values.digests import text_digest
from ..values.errors import MevedelError
from .base import Operation, Posted
from .events import SecretsFound

if TYPE_CHECKING:
    from .workspace import Workspace

MAX_KEY_FILES = 200


class CollectSecrets(Operation[None], frozen=True):
    """Look for secret values. Those found come as an event, before the answer."""

    named: tuple[str, ...] = ()  # the paths in play
    search: bool = False  # also look for new files, at any depth

    repeatable = True

    async def run(self, workspace: "Workspace") -> None:
        await workspace.secrets.collect(self.named, self.search)


class SetMasks(Posted, frozen=True):
    lifted: frozenset[str]
    keys: frozenset[Secret]  # as fingerprints

    def apply(self, workspace: "Workspace") -> None:
        workspace.secrets.chosen = self


class Secrets:
    def __init__(self, workspace: "Workspace") -> None:
        self.chosen = SetMasks(frozenset(), frozenset())
        self._workspace = workspace
        self._files = SecretFiles()
        self._known = Masker(salt=_salt(workspace.places))
        self._told: Masker | None = None
        self._updating = threading.RLock()

    @property
    def masker(self) -> Masker:
        return replace(self._known, lifted=self.chosen.lifted)

    async def collect(self, named: Iterable[str], search: bool) -> None:
        await asyncio.to_thread(self.look, named, search)
        self.tell()

    async def learn_keys(self, output: str) -> None:
        await within_budget(partial(self.look_for_keys, output))
        self.tell()

    def tell(self) -> None:
        """On the event loop, after a look: pass what is new on to the gate."""
        if (known := self._known) != self._told:
            self._told = known
            keyless = (each for each in known.secrets if text_digest(each.value) not in known.keys)
            self._workspace.emit(SecretsFound(replace(known, secrets=frozenset(keyless))))

    def look(self, named: Iterable[str], search: bool, patient: bool = False) -> None:
        """Learn the values in the environment and in the secret files. Blocking."""
        files, settings = self._workspace.permissions.files, self._workspace.settings
        if search:
            self._files.search(files, patient)
        with self._updating:  # or a slower look, which knew fewer files, could undo a later one
            found, prints = self._files.collect(files, named), self.chosen.keys
            tokens = sign_in_tokens(self._workspace)
            self._learn(environment_secrets(settings) | found.secrets | prints | tokens)
            keys = self._known.keys | {key.digest for key in prints}
            self._known = replace(self._known, opened=found.opened, keys=keys)

    def look_for_keys(self, output: str, budget: Budget) -> None:
        """Learn the workspace's private keys, if `output` could hold a line of one. Blocking.

        A search can print a key's lines without the markers that it is otherwise known by.
        """
        if has_key_line(output):
            paths = islice(_key_files(self._workspace.places, budget), MAX_KEY_FILES)
            self._learn(frozenset(key for path in paths for key in private_keys(text_of(path))))

    def _learn(self, secrets: frozenset[Secret]) -> None:
        with self._updating:
            if not secrets <= self._known.secrets:
                known = replace(self._known, secrets=self._known.secrets | secrets)
                known.mask(" ")  # builds its search here, off the event loop
                self._known = known


def sign_in_tokens(workspace: "Workspace") -> frozenset[Secret]:
    return frozenset(Secret("MCP_TOKEN", token) for token in workspace.mcp.tokens())


def environment_secrets(settings: Settings) -> frozenset[Secret]:
    """The secrets in the variables of this process, and of the MCP servers it would start."""
    variables = (*os.environ.items(), *_mcp_variables(settings))
    return _in_variables(variables) | environment_keys(settings)


def environment_keys(settings: Settings) -> frozenset[Secret]:
    """The providers' keys, whatever their variables are called."""
    names = {"MEVEDEL_API_KEY", *(each.api_key_env for each in settings.providers.values())}
    return frozenset(key for name in names for key in own_key(os.environ.get(name, "")))


def _key_files(places: Places, budget: Budget) -> list[str]:
    skipped = "--glob=!{.git,node_modules,site-packages,target}"
    search = ["-l", "--hidden", "--no-ignore", "--max-filesize=1M", skipped, "PRIVATE KEY"]
    with suppress(MevedelError):
        names = b"".join(ripgrep.output([*search, str(places.root)], places.root, budget))
        return os.fsdecode(names).split("\0")[:-1]
    return []


def _mcp_variables(settings: Settings) -> Iterator[tuple[str, str]]:
    for server in settings.mcp.values():
        own = ("MCP_KEY", server.url), ("CLIENT_SECRET", server.oauth.client_secret)
        for name, value in (*server.env.items(), *server.headers.items(), *own):
            yield name, os.path.expandvars(value)


@lru_cache(maxsize=1)
def _in_variables(variables: tuple[tuple[str, str], ...]) -> frozenset[Secret]:
    return frozenset(each for name, value in variables for each in in_variables({name: value}))


def _salt(places: Places) -> str:
    """What makes masks' tags unguessable. It is the same in every run, so old masks still hold."""
    with suppress(OSError):
        return f"{places.home.stat().st_ino}:{places.root.stat().st_ino}:"
    return ""

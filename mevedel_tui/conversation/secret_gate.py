"""The one gate for secrets: every entry passes `masked` on its way to the log and the model.

So do the tools' descriptions, which are all else that a request holds, so the preview is exact.
The model's own replies pass as they are, since it wrote them and a provider may have signed them.
"""

import asyncio
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from ..host.places import Places
from ..masking.extraction import has_key_line, in_variables, own_key, private_keys
from ..masking.masker import Masker, Secret, masks_in
from ..permissions.policy import Permissions
from ..permissions.secret_files import SecretFiles, text_of
from ..resolver import ripgrep
from ..resolver.budget import Budget, within_budget
from ..settings.schema import Settings
from ..values.draft import Draft
from ..values.entries import Entry
from ..values.errors import MevedelError
from ..values.messages import ToolSpec
from ..values.text import counted

E = TypeVar("E", bound=Entry)

MAX_KEY_FILES = 200

_IDENTIFIERS = frozenset(("conversation", "call_id", "model", "kind", "level", "stop", "state"))


class Gate:
    """Keeps the masker up with the keys, the environment and the withheld files."""

    def __init__(
        self,
        places: Places,
        permissions: Permissions,
        settings: Callable[[], Settings],
        key: Callable[[], str],
    ) -> None:
        """`key` gives that of the model in use, which may have been typed in."""
        self.lifted = frozenset[str]()  # by /unmask, for this session
        self.searched = False
        self._permissions = permissions
        self._settings = settings
        self._key = key
        self._files = SecretFiles()
        self._known = Masker(salt=_salt(places))
        self._updating = threading.Lock()

    @property
    def masker(self) -> Masker:
        """For this session's model."""
        return replace(self._known, lifted=self.lifted)

    @property
    def strict(self) -> Masker:
        """For what outlasts the session, and so its permissions: the journal and an export."""
        return replace(self._known, opened="")

    def passed(self, entries: Iterable[Entry], masker: Masker | None = None) -> list[Entry]:
        """The entries as they may be logged. A call that opened a file brings its own `masker`."""
        return [masked(entry, masker or self.masker) for entry in entries]

    async def refresh(
        self, named: Iterable[str] = (), search: bool = False, patient: bool = False
    ) -> Masker:
        """`named` are paths in play. `search` also looks for new files, at any depth."""
        await asyncio.to_thread(self._collect, named, search, patient)
        return self.masker

    async def learn_keys(self, output: str, masker: Masker) -> Masker:
        """A search or `sed` can print a private key's lines without the markers around them.

        So where output could hold such a line, the keys in the workspace's files become known.
        """
        await within_budget(lambda budget: self._collect_keys(output, budget))
        return replace(masker, secrets=self._known.secrets)

    def _collect_keys(self, output: str, budget: Budget) -> None:
        if has_key_line(output):
            paths = islice(_key_files(self._permissions.files.places, budget), MAX_KEY_FILES)
            self._learn(frozenset(key for path in paths for key in private_keys(text_of(path))))

    def _learn(self, secrets: frozenset[Secret]) -> None:
        with self._updating:
            if not secrets <= self._known.secrets:
                known = replace(self._known, secrets=self._known.secrets | secrets)
                known.mask(" ")  # builds its search here, off the event loop
                self._known = known

    def _collect(self, named: Iterable[str], search: bool, patient: bool) -> None:
        files = self._permissions.files
        if search:
            self._files.search(files, patient)
            self.searched = True
        found = self._files.collect(files, named)
        settings = self._settings()
        own = {secret for key in (self._key(), *_keys(settings)) for secret in own_key(key)}
        variables = (*os.environ.items(), *_mcp_variables(settings))
        self._learn(_in_variables(variables) | found.secrets | own)
        with self._updating:
            keys = self._known.keys | {key.value for key in own}
            self._known = replace(self._known, opened=found.opened, keys=keys)


def masked(entry: E, masker: Masker) -> E:
    """The entry with each of its texts masked. It is the same object if it held no secret."""
    changed: dict[str, object] = {}
    for field in entry.__struct_fields__:
        value = getattr(entry, field)
        if isinstance(value, str) and field not in _IDENTIFIERS:
            if (text := masker.mask(value)) != value:
                changed[field] = text
        elif isinstance(value, Draft) and (draft := _masked_draft(value, masker)) != value:
            changed[field] = draft
    return replace(entry, **changed) if changed else entry


def masked_tool(spec: ToolSpec, masker: Masker) -> ToolSpec:
    """An MCP server writes its tools' descriptions, and may put its own key in a default."""
    if not masker.spans(msgspec.json.encode(spec).decode()):
        return spec
    return ToolSpec(spec.name, masker.mask(spec.description), _masked_json(spec.parameters, masker))


def _masked_json(value: Any, masker: Masker) -> Any:
    if isinstance(value, dict):
        return {key: _masked_json(each, masker) for key, each in value.items()}
    if isinstance(value, list):
        return [_masked_json(each, masker) for each in value]
    return masker.mask(value) if isinstance(value, str) else value


def opening(masker: Masker, paths: Iterable[str]) -> Masker:
    """Blocking. For one call, which the user has allowed to read these withheld files."""
    return replace(masker, opened="\n".join([masker.opened, *map(text_of, paths)]))


def masks_note(text: str) -> str:
    """A few words for a row, or none."""
    return f"{counted(len(masks), 'secret')} masked" if (masks := masks_in(text)) else ""


def _key_files(places: Places, budget: Budget) -> list[str]:
    skipped = "--glob=!{.git,node_modules,site-packages,target}"
    search = ["-l", "--hidden", "--no-ignore", "--max-filesize=1M", skipped, "PRIVATE KEY"]
    with suppress(MevedelError):
        names = b"".join(ripgrep.output([*search, str(places.root)], places.root, budget))
        return os.fsdecode(names).split("\0")[:-1]
    return []


def _keys(settings: Settings) -> Iterator[str]:
    """The providers' keys, whatever their variables are called."""
    names = {"MEVEDEL_API_KEY", *(each.api_key_env for each in settings.providers.values())}
    return (os.environ[name] for name in names if name in os.environ)


def _mcp_variables(settings: Settings) -> Iterator[tuple[str, str]]:
    for server in settings.mcp.values():
        for name, value in (*server.env.items(), *server.headers.items(), ("MCP_KEY", server.url)):
            yield name, os.path.expandvars(value)


def _masked_draft(draft: Draft, masker: Masker) -> Draft:
    for span in reversed(masker.spans(text := draft.text)):
        draft = draft.replace(span.start, span.end, Draft.pasted(masker.mask_for(text, span)))
    pastes = (replace(p, folded=masker.mask(p.folded)) if p.folded else p for p in draft.pastes)
    return replace(draft, pastes=tuple(pastes))


@lru_cache(maxsize=1)
def _in_variables(variables: tuple[tuple[str, str], ...]) -> frozenset[Secret]:
    return frozenset(each for name, value in variables for each in in_variables({name: value}))


def _salt(places: Places) -> str:
    """The same in every run here, so that a resumed session's masks hold, and never sent."""
    with suppress(OSError):
        return f"{places.home.stat().st_ino}:{places.root.stat().st_ino}:"
    return ""

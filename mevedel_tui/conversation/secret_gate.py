"""The one gate for secrets: every entry passes `masked` on its way to the log and the model.

So do the tools' descriptions, which are all else that a request holds, so the preview is exact.
The model's own replies pass as they are, since it wrote them and a provider may have signed them.
"""

from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from ..masking.drafts import masked_draft
from ..masking.extraction import own_key
from ..masking.masker import Masker, masks_in
from ..masking.secret import Secret
from ..providers.models import Models
from ..target.base import Target
from ..target.secrets import CollectSecrets, SetMasks, environment_keys, environment_secrets
from ..values.draft import Draft
from ..values.entries import Entry
from ..values.messages import ToolSpec
from ..values.text import counted

E = TypeVar("E", bound=Entry)

_IDENTIFIERS = frozenset(
    ("conversation", "agent", "call_id", "model", "kind", "level", "stop", "state")
)


class Gate:
    """Joins what the target finds with what only the client knows: its keys and its environment."""

    def __init__(self, target: Target, models: Models) -> None:
        self.searched = False
        self._target = target
        self._models = models
        self._known = Masker()
        self._keys = frozenset[Secret]()
        self._lifted = frozenset[str]()

    @property
    def masker(self) -> Masker:
        """The masker for this session's model, which leaves what /unmask has shown."""
        return replace(self._known, lifted=self._lifted)

    @property
    def strict(self) -> Masker:
        return self._known.strict

    @property
    def lifted(self) -> frozenset[str]:
        """The names and tags that /unmask has shown, for this session."""
        return self._lifted

    def lift(self, lifted: frozenset[str]) -> None:
        self._lifted = lifted
        self._share()

    def passed(self, entries: Iterable[Entry], masker: Masker | None = None) -> list[Entry]:
        """The entries as they may be logged. A call that opened a file brings its own `masker`."""
        return [masked(entry, masker or self.masker) for entry in entries]

    async def refresh(self, named: Iterable[str] = (), search: bool = False) -> Masker:
        """Learn the secrets anew, also from the `named` paths. `search` looks for new files too."""
        model = self._models.current
        in_use = own_key(model.endpoint.api_key) if model else ()
        stored = (key for login in self._models.logins.values() for key in login.masks)
        keys = environment_keys(self._models.settings).union(in_use, stored)
        if not keys <= self._keys:
            self._keys |= keys
            self._share()
        await self._target.call(CollectSecrets(tuple(named), search))
        self.searched |= search
        return self.masker

    def learn(self, found: Masker) -> None:
        own = self._keys | environment_secrets(self._models.settings)
        self._known = replace(found, secrets=found.secrets | own)

    def _share(self) -> None:
        prints = frozenset(key.fingerprint() for key in self._keys)
        self._target.post(SetMasks(self._lifted, prints))


def masked(entry: E, masker: Masker) -> E:
    """The entry with each of its texts masked. It is the same object if it held no secret."""
    changed: dict[str, object] = {}
    for field in entry.__struct_fields__:
        value = getattr(entry, field)
        if isinstance(value, str) and value and field not in _IDENTIFIERS:
            if (text := masker.mask(value)) != value:
                changed[field] = text
        elif isinstance(value, Draft) and (draft := masked_draft(value, masker)) != value:
            changed[field] = draft
    return replace(entry, **changed) if changed else entry


def masked_tool(spec: ToolSpec, masker: Masker) -> ToolSpec:
    """A tool's definition, masked, since an MCP server may put its own key in a default."""
    if not masker.spans(msgspec.json.encode(spec).decode()):
        return spec
    return ToolSpec(spec.name, masker.mask(spec.description), _masked_json(spec.parameters, masker))


def _masked_json(value: Any, masker: Masker) -> Any:
    if isinstance(value, dict):
        return {key: _masked_json(each, masker) for key, each in value.items()}
    if isinstance(value, list):
        return [_masked_json(each, masker) for each in value]
    return masker.mask(value) if isinstance(value, str) else value


def masks_note(text: str) -> str:
    """A few words for a row, or none."""
    return f"{counted(len(masks), 'secret')} masked" if (masks := masks_in(text)) else ""

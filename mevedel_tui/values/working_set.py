"""All that the model holds, item by item, as `/context` shows it."""

from typing import Literal, get_args

from msgspec import Struct

from .entries import ItemKey
from .text import compact_number

ContextKind = Literal[
    "tools", "system", "skills", "memory", "instructions", "messages", "attachments", "results",
    "notes",
]  # fmt: skip
ItemState = Literal["fresh", "stale", "pinned", "folded", "dropped"]
Verb = Literal["pin", "drop", "restore"]


class ContextItem(Struct, frozen=True):
    key: ItemKey
    kind: ContextKind
    label: str
    source: str
    tokens: int  # an estimate. Of a dropped item, what restoring it would cost
    state: ItemState = "fresh"
    outdated: bool = False  # its file has changed, which a pin's state does not tell
    file: str = ""  # the path of the file whose lines it shows

    @property
    def sent(self) -> int:
        return 0 if self.state == "dropped" else self.tokens

    @property
    def condition(self) -> str:
        return "pinned, stale" if self.state == "pinned" and self.outdated else self.state

    def allows(self, verb: Verb) -> bool:
        if verb == "restore":
            return self.state in ("pinned", "folded", "dropped")
        return self.state != ("pinned" if verb == "pin" else "dropped")


class WorkingSet(Struct, frozen=True):
    items: tuple[ContextItem, ...] = ()  # in the order of the request
    tokens: int = 0  # by the server's own count, as far as that still holds
    window: int = 0  # 0 while there is no model

    def by_kind(self) -> dict[ContextKind, list[ContextItem]]:
        groups: dict[ContextKind, list[ContextItem]] = {kind: [] for kind in get_args(ContextKind)}
        for item in self.items:
            groups[item.kind].append(item)
        return {kind: items for kind, items in groups.items() if items}

    def shares(self) -> dict[ContextKind, int]:
        """The estimated tokens of each kind that has any."""
        sums = {kind: sum(item.sent for item in items) for kind, items in self.by_kind().items()}
        return {kind: tokens for kind, tokens in sums.items() if tokens}

    @property
    def use(self) -> str:
        used = f"~{compact_number(self.tokens)}"
        if not self.window:
            return f"{used} tokens"
        return f"{used} of {compact_number(self.window)} tokens ({self.tokens / self.window:.0%})"

"""Requests by which the user sees which secrets are masked, and lifts or restores their masks."""

from ..masking.masker import EVERYTHING, masks_in
from ..values.entries import Carrier, Prompt, Reminder
from ..values.errors import MevedelError
from .conversations import Conversations
from .requests import SessionRequest


class ListMasks(SessionRequest[dict[str, str]], frozen=True):
    """Each mask in the context, with the last place where it stands."""

    async def carry_out(self, live: Conversations) -> dict[str, str]:
        places: dict[str, str] = {}
        for entry in live.open.context.entries:
            if isinstance(entry, Prompt | Carrier):
                place = getattr(entry, "title", "") or getattr(entry, "label", "your message")
                places |= dict.fromkeys(masks_in(entry.text), place)
        return places


class Unmask(SessionRequest[None], frozen=True):
    key: str  # a secret's name or tag, or `EVERYTHING`
    label: str  # what the model is told was unmasked

    async def carry_out(self, live: Conversations) -> None:
        gate, key = live.state.gate, self.key
        known = {secret.name for secret in (await gate.refresh()).secrets}
        masks = await ListMasks().carry_out(live)
        shown = {part for mask in masks for part in mask.strip("[]").split(":")[1:]}
        if key not in {EVERYTHING, *known, *shown}:
            raise MevedelError(f"No mask has the name or tag {key!r}. /unmask alone lists them.")
        gate.lift(gate.lifted | {key})
        text = f"The user has unmasked this: {self.label}. Read it again if you need its value."
        live.open.inbox.notes.append(Reminder("note", "unmasked", text))
        live.state.changed()


class MaskAll(SessionRequest[None], frozen=True):
    async def carry_out(self, live: Conversations) -> None:
        live.state.gate.lift(frozenset())
        live.state.changed()

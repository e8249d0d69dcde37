"""Requests on what the model is sent: summaries, exports and masked secrets."""

import asyncio

from ..conversation.compaction import compact, journal, summarise
from ..masking.masker import EVERYTHING, masks_in
from ..target.saved_sessions import RenderConversation, WriteExport
from ..values.entries import Carrier, Prompt, Reminder
from ..values.errors import MevedelError
from ..values.text import printable
from .conversations import Conversations
from .requests import SessionRequest


class Compact(SessionRequest[None], frozen=True):
    focus: str

    async def carry_out(self, live: Conversations) -> None:
        conversation = live.open
        live.runner.occupy(lambda: compact(conversation, self.focus))


class WriteDigest(SessionRequest[None], frozen=True):
    """Summarise the conversation into the journal."""

    focus: str

    async def carry_out(self, live: Conversations) -> None:
        conversation = live.open
        if not conversation.context.has_reply:
            raise MevedelError("There is nothing to write down yet.")

        async def write() -> None:
            digest = await summarise(conversation, conversation.context.entries, self.focus)
            live.state.say(f"Wrote {await journal(conversation, digest)}")

        live.runner.occupy(write)


class Export(SessionRequest[str], frozen=True):
    """Write the conversation to a new file, with every secret masked. The answer is its path."""

    path: str  # empty for the default

    async def carry_out(self, live: Conversations) -> str:
        gate, target = live.state.gate, live.state.target
        await gate.refresh(search=True)
        text = await target.call(RenderConversation(live.open.name))
        masked = await asyncio.to_thread(lambda: printable(gate.strict.mask(text)))
        return await target.call(WriteExport(masked, self.path))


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

"""The request that writes a conversation to a Markdown file."""

import asyncio

from ..target.saved_sessions import RenderConversation, WriteExport
from ..values.text import printable
from .conversations import Conversations
from .requests import SessionRequest


class Export(SessionRequest[str], frozen=True):
    """Write the conversation to a new file, with every secret masked. The answer is its path."""

    path: str  # empty for the default

    async def carry_out(self, live: Conversations) -> str:
        gate, target = live.state.gate, live.state.target
        await gate.refresh(search=True)
        text = await target.call(RenderConversation(live.open.name))
        masked = await asyncio.to_thread(lambda: printable(gate.strict.mask(text)))
        return await target.call(WriteExport(masked, self.path))

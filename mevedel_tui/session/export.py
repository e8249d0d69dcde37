"""The request that writes a conversation to a Markdown file."""

import asyncio

from ..target.saved_sessions import RenderConversation, WriteExport
from ..values.text import printable
from ..values.titles import title_of
from .conversations import Conversations
from .requests import SessionRequest


class Export(SessionRequest[str], frozen=True):
    """Write the conversation to a new file, with every secret masked. The answer is its path."""

    path: str  # empty for the default

    async def carry_out(self, live: Conversations) -> str:
        gate, target = live.state.gate, live.state.target
        await gate.refresh(search=True)
        name, first, text = await target.call(RenderConversation(live.open.name))

        def masked() -> str:
            """The title is cut only afterwards, since half a secret would not be masked."""
            heading = gate.strict.mask(name) or title_of(gate.strict.mask(first))
            return printable(f"# {heading}\n\n{gate.strict.mask(text)}")

        return await target.call(WriteExport(await asyncio.to_thread(masked), self.path))

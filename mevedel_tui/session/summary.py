"""Requests on summaries: making one, reading and editing it, and writing one to the journal."""

from ..conversation.compaction import compact, journal, summarise
from ..conversation.context import summary_of
from ..conversation.gather import usable_window
from ..values.entries import Segment, SummaryEdited
from ..values.errors import MevedelError
from .conversations import Conversations
from .requests import SessionRequest


class ReadSummary(SessionRequest[str], frozen=True):
    async def carry_out(self, live: Conversations) -> str:
        return summary_of(_summarised(live), live.state.log.marks)


class EditSummary(SessionRequest[None], frozen=True):
    text: str

    async def carry_out(self, live: Conversations) -> None:
        live.require_idle()
        if live.open.estimator.count(self.text) > (most := usable_window(live.open.model) // 2):
            raise MevedelError(f"A summary can take {most:,} tokens with this model. Shorten it.")
        await live.state.gate.refresh()
        live.open.record(SummaryEdited(parts=(_summarised(live).summary_key,), text=self.text))


def _summarised(live: Conversations) -> Segment:
    """The current segment, as the log has it."""
    segments = (entry for entry in reversed(live.open.branch) if isinstance(entry, Segment))
    if not ((segment := next(segments, None)) and segment.summary):
        raise MevedelError("There is no summary yet. /compact makes one.")
    return segment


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

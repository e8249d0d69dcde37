"""The room that one step's results and its hooks' output share.

It is small enough to be left after a compaction, so the model reads all of it first.
What is over is shortened, and kept whole as an artifact.
"""

from msgspec.structs import replace

from ..target.calls import Shorten
from ..tools.base import Outcome
from ..values.entries import Reminder
from .context import tokens_of
from .conversation import Conversation
from .gather import usable_window

COMPACT_AT = 0.9  # of the usable window
MAX_HOOK_TOKENS = 8_000
_LEAST_BUDGET = 500  # tokens, however small the window
_LEAST_SHARE = 60  # enough to name the artifact


class StepBudget:
    """Each of `sharers` takes what it needs, as long as the rest can have half of an even share."""

    def __init__(self, conversation: Conversation, sharers: int, tokens: int) -> None:
        self._conversation = conversation
        self._waiting = sharers
        self._left = tokens
        self._reserve = tokens // (2 * max(sharers, 1))

    async def fitted(self, tool: str, outcome: Outcome, most: int | None = None) -> Outcome:
        """The outcome, cut to its share. Mask it first, so that no secret is cut in two."""
        self._waiting -= 1
        self._left -= sum(upload.media.tokens for upload in outcome.uploads)
        size = self._conversation.estimator.count(outcome.text)
        least = _LEAST_BUDGET if outcome.uploads else _LEAST_SHARE  # it says what they leave out
        share = max(self._left - self._waiting * self._reserve, least)
        share = min(share, most or share)
        if size <= share:
            self._left -= size
            return outcome
        self._left -= share // 2  # what a shortened text takes
        shorten = Shorten(tool, replace(outcome, uploads=()), len(outcome.text) * share // size)
        return replace(await self._conversation.state.target.call(shorten), uploads=outcome.uploads)


def room_for_a_step(conversation: Conversation) -> int:
    """The tokens that can follow a summary before the next one is due."""
    return int(usable_window(conversation.model) * COMPACT_AT) - conversation.fixed_tokens


def budget_for_results(conversation: Conversation, calls: int) -> StepBudget:
    return StepBudget(conversation, calls, _step_tokens(conversation))


async def fit_hook_output(conversation: Conversation, notes: list[Reminder]) -> None:
    """Shorten the hooks' notes, in place, to what the results have left or an eighth of it all."""
    if not (hooks := [note for note in notes if note.kind == "hook"]):
        return
    whole, unread = _step_tokens(conversation), conversation.context.unanswered
    left = max(whole - sum(tokens_of(each, conversation.estimator) for each in unread), whole // 8)
    budget = StepBudget(conversation, len(hooks), left)
    masker = await conversation.state.gate.refresh()
    for note in hooks:
        said = Outcome(masker.mask(note.text), artifacts=note.artifacts)
        cut = await budget.fitted("hook", said, MAX_HOOK_TOKENS)
        notes[:] = [
            replace(note, text=cut.text, artifacts=cut.artifacts) if each == note else each
            for each in notes
        ]


def _step_tokens(conversation: Conversation) -> int:
    return max(room_for_a_step(conversation) // 2, _LEAST_BUDGET)

"""Whether an attached `@git:diff` or `@git:staged` is still what its mention would give."""

from collections.abc import Mapping

from ..target.expansion import Expand
from ..values.draft import Draft
from ..values.entries import Reminder, Shown
from . import wording
from .conversation import Conversation

WORKING_DIFFS = {"@git:diff": "git:diff", "@git:staged": "git:staged"}  # the key of each


async def differs(conversation: Conversation, mention: str, seen: Mapping[str, str]) -> bool:
    peek = Expand(Draft(mention), conversation.model.media, seen, 0, True, frozenset())
    return (await conversation.state.target.call(peek)).reports[0].state != "unchanged"


async def diff_updates(conversation: Conversation, told: Mapping[str, str]) -> list[Reminder]:
    """Say which attached diffs are out of date. Each note clears the digest, so it comes once."""
    return [
        Reminder("update", f"changes to {name}", wording.outdated(key), shown=(Shown(key, ""),))
        for name, key in WORKING_DIFFS.items()
        if told.get(key) and await differs(conversation, name, told)
    ]

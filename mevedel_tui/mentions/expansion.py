"""Makes the model's copy of a draft: placeholders in its text, and the contents as reminders.

Only the user's own text is scanned. Expanding changes nothing, the draft included, and a mention
that fails never stops the others.
"""

import asyncio
from collections.abc import Collection, Mapping
from pathlib import Path

from ..values.draft import Draft
from ..values.expansion import Expansion
from ..values.model import Model
from .binding import mentions_of
from .loading import Loader
from .outcomes import Outcome
from .staging import Stage
from .tokens import Token
from .world import World

_AT_ONCE = 8  # bounds what is held in memory, and lets slow servers be waited for together


async def expand(
    draft: Draft,
    world: World,
    *,
    model: Model,
    seen: Mapping[str, str],
    room: int,
    peek: bool = False,
    grants: Collection[Path] = (),
) -> Expansion:
    """`room` is the tokens left for attachments. `grants` hold for this call only.

    A peek reads no MCP resource. Raises for a malformed binding, and for too many mentions.
    """
    may_mention = draft.bindings or "@" in draft.text or "$" in draft.text
    tokens = await asyncio.to_thread(mentions_of, draft, world) if may_mention else []
    permissions = world.resolver.permissions
    loader = Loader(world, model, permissions.with_grants(grants) if grants else permissions, peek)
    stage = Stage(seen, room)
    if tokens and tokens[0].kind == "skill" and not draft.text[: tokens[0].start].strip():
        return stage.finish(await _invocation(draft, tokens, loader, stage))
    return stage.finish(await _with_placeholders(draft, 0, tokens, loader, stage))


async def _invocation(draft: Draft, tokens: list[Token], loader: Loader, stage: Stage) -> str:
    """A leading skill takes the rest as its arguments, with that rest's own placeholders."""
    skill, *others = tokens
    rest = await _with_placeholders(draft, skill.end, others, loader, stage)
    return _placed(await loader.load(skill, rest.lstrip(",:").strip()), stage) + rest


async def _with_placeholders(
    draft: Draft, start: int, tokens: list[Token], loader: Loader, stage: Stage
) -> str:
    parts = []
    for first in range(0, len(tokens), _AT_ONCE):
        batch = tokens[first : first + _AT_ONCE]
        loaded = await asyncio.gather(*map(loader.load, batch))
        for token, outcomes in zip(batch, loaded, strict=True):
            parts += [_prose(draft, start, token.start), _placed(outcomes, stage)]
            start = token.end
    return "".join([*parts, _prose(draft, start, len(draft.text))])


def _placed(outcomes: list[Outcome], stage: Stage) -> str:
    return " ".join(map(stage.add, outcomes))


def _prose(draft: Draft, start: int, end: int) -> str:
    return draft.slice(start, end).unfolded().text if draft.pastes else draft.text[start:end]

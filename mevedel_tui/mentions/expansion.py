"""Makes the model's copy of a draft: placeholders in its text, and the contents as reminders.

Only the user's own text is scanned. Expanding changes nothing, the draft included, and a mention
that fails never stops the others.
"""

import asyncio
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from ..masking.masker import Masker
from ..values.draft import Draft
from ..values.estimator import ANY_MODEL, Estimator
from ..values.expansion import Expansion
from ..values.model import MediaLimits
from .binding import mentions_of
from .loading import Loader
from .mistyped import Mistyped
from .outlines import outlined_if_large
from .results import MentionGroup
from .sources import MentionSources
from .staging import Stage
from .tokens import Token

_AT_ONCE = 8  # bounds what is held in memory, and lets slow servers be waited for together


async def expand(
    draft: Draft,
    sources: MentionSources,
    *,
    media: MediaLimits,
    seen: Mapping[str, str],
    room: int,
    estimator: Estimator = ANY_MODEL,
    peek: bool = False,
    grants: Collection[Path] = (),
    masker: Masker | None = None,
    only: Collection[int] | None = None,
) -> Expansion:
    """Turn a draft's mentions into what the model is sent.

    `room` is the tokens left for attachments. `grants` hold for this call only. A peek reads no MCP
    resource or page. Raises for a malformed binding, and for too many mentions.

    With `only`, it gives no text, but the placeholders of the mentions that start at those places.
    """
    may_mention = draft.bindings or "@" in draft.text or "$" in draft.text
    tokens = await asyncio.to_thread(mentions_of, draft, sources) if may_mention else []
    tokens = [token for token in tokens if only is None or token.start in only]
    permissions = sources.resolver.permissions
    permissions = permissions.with_grants(grants) if grants else permissions
    loader = Loader(sources, media, permissions, peek, Mistyped(sources), masker)
    stage = Stage(seen, room, estimator)
    parts, attached, done = [], [], 0
    for first in range(0, len(tokens), _AT_ONCE):
        batch = tokens[first : first + _AT_ONCE]
        loaded = await asyncio.gather(*(loader.load(t, _arguments(draft, t)) for t in batch))
        for token, whole in zip(batch, loaded, strict=True):
            outcomes = [await outlined_if_large(each, stage.overflows, loader) for each in whole]
            staged: Iterable[str] = map(stage.add, outcomes)
            if any(isinstance(each, MentionGroup) for each in outcomes):  # of hundreds of files
                staged = await asyncio.to_thread(list, staged)
            parts += [_prose(draft, done, token.start), " ".join(staged)]
            done = token.end
            if any(map(stage.accepted, outcomes)):
                attached.append(draft.text[token.start : token.end])
    if only is not None:
        return replace(stage.finish("", tuple(attached)), placeholders=tuple(parts[1::2]))
    if "@" in draft.text:
        for word, reason in await asyncio.to_thread(loader.mistyped.among, draft, tokens):
            stage.add_mistyped(word, reason)
    text = "".join([*parts, _prose(draft, done, len(draft.text))])
    return stage.finish(text, tuple(dict.fromkeys(attached)))


def _arguments(draft: Draft, token: Token) -> str | None:
    """The arguments of a skill.

    A leading skill is invoked, with the rest of the draft as its arguments.
    """
    if token.kind != "skill" or draft.text[: token.start].strip():
        return None
    return _prose(draft, token.end, len(draft.text)).lstrip(",:").strip()


def _prose(draft: Draft, start: int, end: int) -> str:
    return draft.slice(start, end).unfolded().text if draft.pastes else draft.text[start:end]

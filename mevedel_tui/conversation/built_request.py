"""A request at each stage from its entries to its body, kept so that the next can build on it.

Each stage uses its earlier result only if its input begins with the same values as it did then.
So nothing has to be told of a rewind, a fold, a drop or another model, and nothing goes stale.
"""

from collections.abc import Iterator, Mapping, Sequence

import msgspec
from msgspec import Struct

from ..providers.bodies import TranslatedMessages, build_body, translate
from ..providers.wire import Json
from ..values.estimator import Weight, total, weigh
from ..values.messages import AssistantMessage, Media, Message, Request, ToolSpec
from ..values.model import Model
from .assemble import assemble
from .context import Visible

_WEIGHED_APART = 50  # texts; of more, a sample of the whole is much quicker


class BuiltRequest(Struct, frozen=True):
    entries: tuple[Visible, ...]
    request: Request
    translation: TranslatedMessages
    body: Json
    of_messages: Weight
    is_text: bool  # it has no media and no reasoning, whose size the server alone knows

    @property
    def model(self) -> Model:
        return self.translation.model

    @property
    def weight(self) -> Weight:
        tools = msgspec.json.encode(self.request.tools).decode()
        return total((weigh(self.request.system), weigh(tools), self.of_messages))


def build_request(
    model: Model,
    entries: tuple[Visible, ...],
    tools: tuple[ToolSpec, ...],
    blobs: Mapping[str, bytes],
    cache_key: str,
    earlier: BuiltRequest | None = None,
) -> BuiltRequest:
    """Pure. The body is the same with any `earlier` request as with none."""
    assembled = (earlier.entries, earlier.request) if earlier else None
    request = assemble(entries, tools, blobs, cache_key, assembled)
    translation = translate(model, request, earlier.translation if earlier else None)
    parts = list(_parts(request.messages[translation.reused :]))
    texts = [part for part in parts if isinstance(part, str)]
    weight, is_text = _weight(texts), len(texts) == len(parts)
    if earlier and translation.reused:
        weight, is_text = total((earlier.of_messages, weight)), is_text and earlier.is_text
    body = build_body(model, request, translation)
    return BuiltRequest(entries, request, translation, body, weight, is_text)


def _weight(texts: Sequence[str]) -> Weight:
    if len(texts) > _WEIGHED_APART:
        return weigh("\n".join(texts))
    return total(map(weigh, (*texts, "\n" * len(texts))))


def _parts(messages: Sequence[Message]) -> Iterator[str | Media | None]:
    """All that the messages hold, with None for each reply's reasoning."""
    for message in messages:
        if isinstance(message, AssistantMessage):
            yield message.text
            yield from (part for call in message.calls for part in (call.name, call.arguments))
            if message.native:
                yield None
        else:
            yield from message.parts

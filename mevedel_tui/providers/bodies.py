"""A request's JSON body, in its model's dialect. Pure.

Translating the messages is most of the work, so each request goes on from the last one's.
"""

from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from ..values.messages import AssistantMessage, Message, Request
from ..values.model import Model
from .history_repair import RepairedHistory
from .wire import Json

if TYPE_CHECKING:
    from .dialects import DialectSpec


class TranslatedMessages(Struct, frozen=True):
    """A request's messages in a dialect. Later bodies share the items, so none is ever changed."""

    model: Model
    messages: tuple[Message, ...]
    blobs: frozenset[str]
    items: list[Json]
    call_ids: frozenset[str]
    reused: int  # how many of the messages an earlier translation had

    def is_continued_by(self, model: Model, request: Request) -> bool:
        """Whether the request has these messages and then a reply, as each next step's does."""
        length = len(self.messages)
        reply = request.messages[length] if len(request.messages) > length else None
        return (
            isinstance(reply, AssistantMessage)
            and not reply.is_empty
            and (model, frozenset(request.blobs)) == (self.model, self.blobs)
            and request.messages[:length] == self.messages
        )


def translate(
    model: Model, request: Request, earlier: TranslatedMessages | None = None
) -> TranslatedMessages:
    """Translate the messages that `earlier` lacks. Every call must have its result."""
    earlier = earlier if earlier and earlier.is_continued_by(model, request) else None
    reused, done = (len(earlier.messages), earlier.items) if earlier else (0, [])
    dialect, blobs = dialect_of(model), frozenset(request.blobs)
    used_ids = earlier.call_ids if earlier else None
    history = RepairedHistory(model, blobs, dialect.rules(model), used_ids)
    for message in request.messages[reused:]:
        history.add(message)
    history.await_reply()
    items = done + dialect.items(model, request, history.turns)
    return TranslatedMessages(
        model, request.messages, blobs, items, frozenset(history.used_ids), reused
    )


def build_body(
    model: Model, request: Request, translation: TranslatedMessages | None = None
) -> Json:
    """The whole body. `Client` later takes out of it what the server has refused."""
    items = (translation or translate(model, request)).items
    body = dialect_of(model).body(model, request, items)
    return body | msgspec.json.decode(model.endpoint.extra_body, type=Json)


def dialect_of(model: Model) -> "DialectSpec":
    from .dialects import DIALECTS  # late, since start-up needs none of them

    return DIALECTS[model.endpoint.dialect]

"""The table of dialects. A new one needs a path, functions that make its body, and a reader."""

from collections.abc import Callable

from msgspec import Struct

from ..values.messages import Message, Request
from ..values.model import Dialect, Model
from . import anthropic, chat, responses
from .history_repair import HistoryRules
from .reply_reader import Emit, ReplyReader
from .wire import Json


class DialectSpec(Struct, frozen=True):
    path: str
    rules: Callable[[Model], HistoryRules]
    items: Callable[[Model, Request, list[Message]], list[Json]]  # of turns that are repaired
    body: Callable[[Model, Request, list[Json]], Json]  # given the items
    reader: Callable[[Emit], ReplyReader]


DIALECTS: dict[Dialect, DialectSpec] = {
    "chat": DialectSpec("/chat/completions", chat.rules, chat.items, chat.body, chat.ChatReader),
    "responses": DialectSpec(
        "/responses", responses.rules, responses.items, responses.body, responses.ResponsesReader
    ),
    "anthropic": DialectSpec(
        "/messages", anthropic.rules, anthropic.items, anthropic.body, anthropic.AnthropicReader
    ),
}

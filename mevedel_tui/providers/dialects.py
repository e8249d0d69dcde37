"""The table of dialects. A new one needs a path, functions that spell its body, and a Reader."""

from collections.abc import Callable

from msgspec import Struct

from ..values.messages import Request
from ..values.model import Dialect, Model
from . import anthropic, chat, responses
from .history_repair import HistoryRules, Json, Speller
from .reply_reader import Emit, ReplyReader


class DialectSpec(Struct, frozen=True):
    path: str
    rules: Callable[[Model], HistoryRules]
    items: Speller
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

"""The table of dialects. A new one needs a path, a function for its body, and a Reader."""

from collections.abc import Callable

from msgspec import Struct

from ..values.messages import Request
from ..values.model import Dialect, Model
from . import anthropic, chat, responses
from .history_repair import Json
from .reader import Emit, Reader


class Spoken(Struct, frozen=True):
    path: str
    body: Callable[[Model, Request], Json]
    reader: Callable[[Emit], Reader]


DIALECTS: dict[Dialect, Spoken] = {
    "chat": Spoken("/chat/completions", chat.body, chat.ChatReader),
    "responses": Spoken("/responses", responses.body, responses.ResponsesReader),
    "anthropic": Spoken("/messages", anthropic.body, anthropic.AnthropicReader),
}

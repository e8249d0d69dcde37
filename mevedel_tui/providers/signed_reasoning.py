"""Takes signed reasoning out of a body, once its server has refused it.

A signature can be bound to the key, the tools and every earlier message. After the user drops
context or the tools change, it would fail each later request.
"""

from collections.abc import Collection
from typing import Any

from .wire import Json

# Gemini refuses a call that it has not signed, unless it bears this documented stand-in.
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}

_NESTS = ("messages", "input", "content", "reasoning_details", "tool_calls")
_SIGNATURE_FIELDS = ("signature", "encrypted_content", "data")


def signatures_in(node: Json) -> set[str | None]:
    found: set[str | None] = set()
    for children in _nests(node).values():
        for child in children:
            found |= {_signature(child), _gemini_signature(child), *signatures_in(child)}
    return found - {None}


def without(node: Json, refused: Collection[str | None]) -> Json:
    if _gemini_signature(node) in refused:  # it is on a call or a message, which must stay
        node = node | {"extra_content": UNSIGNED}
    return node | {
        key: [without(child, refused) for child in children if _signature(child) not in refused]
        for key, children in _nests(node).items()
    }


def _nests(node: Json) -> dict[str, list[Any]]:
    return {key: node[key] for key in _NESTS if isinstance(node.get(key), list)}


def _gemini_signature(node: Json) -> str | None:
    match node.get("extra_content"):
        case {"google": {"thought_signature": str(signature)}} as extra if extra != UNSIGNED:
            return signature
    return None


def _signature(node: Json) -> str | None:
    return next((node[key] for key in _SIGNATURE_FIELDS if key in node), None)

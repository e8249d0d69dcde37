"""Learns from a server's refusal which option of a body it does not take, and what it may instead.

Only options that a request can do without are ever changed, and never its messages or its tools.
No list of servers could keep up, whereas a refusal nearly always names the field.
"""

import re
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from ..values.model import EFFORTS, nearest_effort
from .wire import Json, value_at

_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_EFFORTS = ("reasoning_effort", "reasoning.effort", "output_config.effort")
_ABOUT_THINKING = r"effort|reasoning(?![_.]\w)|think"
_BLAMED_BY = {  # the words that lay the blame on each option, the most telling first
    "stream_options": "stream_options|include_usage",
    "prompt_cache_key": "prompt_cache_key",
    "cache_control": "cache_control",
    "reasoning.summary": "summar(y|ies)",
    "include": r"\binclude\b|encrypted",
    "thinking.display": "display",
    "thinking": r"thinking\.type|adaptive|budget_tokens",
    **dict.fromkeys(_LIMITS, r"max\w*[ _]?tokens|output tokens"),
    **dict.fromkeys(_EFFORTS, f"{_ABOUT_THINKING}|output_config|'({'|'.join(EFFORTS)})'"),
    "reasoning": _ABOUT_THINKING,
}
_SMALLEST_LIMIT = 1_024  # a smaller number in a refusal is a status or an index


class Concession(Struct, frozen=True):
    option: str  # its path in the body, with dots
    refused: object
    instead: object = None  # None leaves the option out
    renamed: str = ""

    def notice(self, model: str) -> str:
        """What the user should know, if it changes how the model answers."""
        if self.option in _EFFORTS:
            used = self.instead or "the model's own"
            return f"{model} does not take the effort {self.refused}, so {used} is used."
        if self.option in _LIMITS and not self.renamed:
            return f"{model} writes at most {self.instead:,} tokens in a reply."
        return ""


def concession_for(body: Json, words: str) -> Concession | None:
    """The next thing to give up, after `body` was refused with these lower-case words."""
    for option, blame in _BLAMED_BY.items():
        if (value := value_at(body, option.split("."))) is None or not re.search(blame, words):
            continue
        if option in _EFFORTS:
            return Concession(option, value, _other_effort(value, words))
        if option not in _LIMITS:
            return Concession(option, value, _other_thinking(value, words))
        if option == "max_tokens" and "max_completion_tokens" in words:
            return Concession(option, value, value, "max_completion_tokens")
        numbers = (int(each.replace(",", "")) for each in re.findall(r"\d[\d,]{0,12}", words))
        if limit := max((n for n in numbers if _SMALLEST_LIMIT <= n < value), default=0):
            return Concession(option, value, limit)
    return None


def conceded(body: Json, concessions: Iterable[Concession]) -> Json:
    """The body with each refused value replaced. Another, such as a new effort, stays."""
    for each in concessions:
        if value_at(body, each.option.split(".")) == each.refused:
            body = _with(body, each.option, None if each.renamed else each.instead)
            body |= {each.renamed: each.instead} if each.renamed else {}
    return body


def _other_effort(refused: str, words: str) -> str | None:
    """The nearest level that the server lists, else one that nearly every server takes."""
    named = {each for each in EFFORTS if re.search(rf"\b{each}\b", words)} - {refused}
    if len(named) > 1 or named - {"none", "max"}:  # those two are also ordinary words
        return nearest_effort(refused, named)
    return {"none": "low", "minimal": "low", "xhigh": "high", "max": "high"}.get(refused)


def _other_thinking(refused: Any, words: str) -> Json | None:
    has_budget = isinstance(refused, dict) and "budget_tokens" in refused
    return {"type": "adaptive"} if has_budget and "adaptive" in words else None


def _with(node: Json, option: str, value: object) -> Json:
    key, _, rest = option.partition(".")
    value = _with(node[key], rest, value) if rest else value
    return node | {key: value} if value else {name: node[name] for name in node if name != key}

"""Codex's `config.toml`, `hooks.json` and `.rules` files."""

import ast
import re
from itertools import product
from math import prod
from typing import Any, Literal

import msgspec

from .claude import translate_hooks
from .translation import Translation

_EFFECTS = {"forbidden": "deny", "prompt": "ask", "allow": "allow", "deny": "deny"}
_MOST_SPELLINGS = 256


class _PrefixRule(msgspec.Struct):
    pattern: list[str | list[str]]  # each word, or its alternatives
    decision: str = "allow"


class _NetworkRule(msgspec.Struct):
    host: str
    decision: Literal["allow", "prompt", "deny", "forbidden"]


def translate_codex(document: dict[str, Any], into: Translation) -> None:
    translate_hooks(document.get("hooks") or {}, into)
    into.leave(document, "hooks mcp_servers projects notice description")


def translate_codex_rules(text: str, into: Translation) -> None:
    """They are Starlark, which is read here and never run. So only literal calls are understood."""
    for statement in ast.parse(text).body:
        match statement:
            case ast.Expr(ast.Call(ast.Name("prefix_rule"), [], keywords)):
                _prefix_rule(msgspec.convert(_literals(keywords), _PrefixRule), into)
            case ast.Expr(ast.Call(ast.Name("network_rule"), [], keywords)):
                rule = msgspec.convert(_literals(keywords), _NetworkRule)
                into.host(_EFFECTS[rule.decision], rule.host)
            case ast.Expr(ast.Call(ast.Name("host_executable"))):
                into.unused.append("host_executable")
            case _:
                raise ValueError(f"line {statement.lineno} is not a plain prefix_rule")


def _literals(keywords: list[ast.keyword]) -> dict[str | None, Any]:
    return {each.arg: ast.literal_eval(each.value) for each in keywords}


def _prefix_rule(rule: _PrefixRule, into: Translation) -> None:
    choices = [[word] if isinstance(word, str) else word for word in rule.pattern]
    if rule.decision not in _EFFECTS or not choices or prod(map(len, choices)) > _MOST_SPELLINGS:
        raise ValueError("a prefix_rule has an unknown decision, or too many alternatives")
    for words in product(*choices):
        command = re.sub(r"[\\*]", r"\\\g<0>", " ".join(words))
        into.rule(_EFFECTS[rule.decision], "Bash", f"{command} *")

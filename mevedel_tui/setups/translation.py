"""One settings file of another client, on its way to being a table of our settings."""

import re
from collections.abc import Iterable
from typing import Any

from .locations import ClientFolder

_ACTING_TOOLS = "^(Bash|Read|Glob|Grep|Edit|Write|WebFetch|Skill|mcp__.*)$"
_HOST = r"(\*\.)?[\w.-]+(:\d+)?|\*"


class Translation:
    def __init__(self, folder: ClientFolder, source: str) -> None:
        self.folder = folder
        self.source = source  # the file, as the user is shown it
        self._rules: dict[str, list[str]] = {}
        self.hooks: list[dict[str, Any]] = []
        self.unused: list[str] = []
        self.changed: list[str] = []

    @property
    def table(self) -> dict[str, Any]:
        rules = {effect: list(dict.fromkeys(each)) for effect, each in self._rules.items()}
        parts = {"permissions": rules, "hooks": self.hooks}
        return {key: value for key, value in parts.items() if value}

    @property
    def notes(self) -> list[str]:
        unused = [f"not used: {', '.join(dict.fromkeys(self.unused))}"] if self.unused else []
        return [f"{self.source}: {note}." for note in dict.fromkeys((*self.changed, *unused))]

    def rule(self, effect: str, kind: str, pattern: str = "") -> None:
        rule = kind if pattern.strip() in ("", "*") else f"{kind}({pattern})"
        self._rules.setdefault(effect, []).append(rule)

    def host(self, effect: str, pattern: str) -> None:
        if re.fullmatch(_HOST, pattern or "*"):
            self.rule(effect, "Web", pattern)
        elif effect == "allow":
            self.unused.append(f"the allowed address {pattern}")
        else:
            self.rule(effect, "Web")
            self.changed.append(f"{pattern} is no plain host, so its rule holds for every host")

    def guard(self, effect: str, matcher: str, why: str, when: str = "") -> None:
        """Ask about or deny calls that none of our rules can name."""
        self.hooks.append(fixed_answer(effect, matcher, f"{why} in {self.source}", when))

    def leave(self, keys: Iterable[str], used: str) -> None:
        self.unused += (key for key in keys if key not in used.split() and key[:1] not in "$/")


def fixed_answer(effect: str, matcher: str, why: str, when: str = "") -> dict[str, Any]:
    """A hook that runs nothing. With no matcher, it is for each tool that acts on something."""
    imported = {"matcher": matcher or _ACTING_TOOLS, "when": when, "answer": effect, "why": why}
    return {"event": "before_tool", "command": "", "imported": imported}


def untrusted_hooks(table: dict[str, Any]) -> list[dict[str, Any]]:
    """What holds of a table's imported hooks before it is trusted.

    A guard may not run yet, and to skip it would let through what it is there to stop. So the
    user is asked in its place.
    """
    why = "a hook guards it, and waits for /trust or --trust"
    return [
        hook if "answer" in its else fixed_answer("ask", its["matcher"], why, its["when"])
        for hook in table.get("hooks", ())
        if hook["event"] == "before_tool" and (its := hook.get("imported"))
    ]


def wildcard_expression(pattern: str) -> str:
    """Finds a pattern's fixed pieces in order, anywhere: too much, and never too little."""
    pieces = re.split(r"[*?]+/?|\{.*?\}|\[.*?\]", re.sub(r"^[.~]?/+|[ :]\*$", "", pattern))
    start = r"(?<![\w-])" if pattern[:1].isalnum() else ""
    first, *rest = (r"\s+".join(map(re.escape, piece.split(" "))) for piece in pieces)
    return f"(?s){start}{first}" + "".join(f"(?>.*?{piece})" for piece in rest)

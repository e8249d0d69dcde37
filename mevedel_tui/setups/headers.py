"""What the fields at the top of other clients' agents, skills and rule files mean here."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import msgspec
from msgspec import Struct

from .claude import split_rule, tool_matcher
from .opencode import in_force, ordered_rules

FieldReader = Callable[[str], Any]  # a field's text, list or table, or None

_EDITS = ("Edit", "Write", "ApplyPatch")
_TOOLS = {
    **dict.fromkeys(("edit", "write", "multiedit", "applypatch"), _EDITS),
    **{name.lower(): (name,) for name in ("Read", "Glob", "Grep", "WebFetch", "Skill")},
    "bash": ("Bash", "Job"),
    "ls": ("Glob",),
}
_ITEM = re.compile(r"(?:\([^()]*\)|\{[^{}]*\}|[^\s,\"'])+")


class ToolLimits(Struct, frozen=True):
    """Patterns for the names of the tools that an agent gets."""

    only: tuple[str, ...] = ("*",)
    never: tuple[str, ...] = ()

    def permit(self, tool: str) -> bool:
        from fnmatch import fnmatchcase

        listed, barred = (
            any(fnmatchcase(tool, p) for p in each) for each in (self.only, self.never)
        )
        return listed and not barred


def items(value: Any) -> list[str]:
    """A list, or text that is divided by commas or spaces."""
    if isinstance(value, list):
        return [str(each).strip() for each in value]
    return _ITEM.findall(str(value or "").strip("[]"))


def is_read_only(field: FieldReader) -> bool:
    return bool(field("permissionmode") == "plan" or field("sandbox-mode") == "read-only")


def tool_limits(field: FieldReader) -> tuple[ToolLimits, list[str]]:
    """And notes. A tool that the agent may use only in part is withheld whole."""
    listed = field("tools")
    names = items(listed) if listed is not None and not isinstance(listed, dict) else ["*"]
    whole = [name for name in names if "(" not in name or name.endswith("(*)")]
    partly = [split_rule(name)[0] for name in names if name not in whole]
    partly = [name for name in partly if name not in whole] + _hooked(field("hooks"))
    never = [*items(field("disallowedtools")), *items(field("disallowed-tools"))]
    rules = ordered_rules(
        lambda key: None if key == "tools" and names != ["*"] else _table(field, key)
    )
    for action in ("read", "edit", "bash", "glob", "grep", "webfetch", "skill"):
        effects = {rule.effect for rule in in_force(rules, action)}
        (never if effects == {"deny"} else partly).extend([action] * bool(effects - {"allow"}))
    strict = (rule.action for rule in rules if rule.effect != "allow")
    never += (f"mcp__{action.replace('_', '*')}" for action in strict if re.search("[*_]", action))
    partly += (split_rule(name)[0] for name in never if "(" in name)
    notes = [
        f"{name} is withheld, as a limit on it cannot hold" for name in partly if _ours([name])
    ]
    return ToolLimits(_ours(whole), _ours([*never, *partly])), notes


def _table(field: FieldReader, key: str) -> Any:
    value = field(key)
    return None if key == "tools" and not isinstance(value, dict) else value


def _hooked(hooks: Any) -> list[str]:
    """The tools that an agent's own hooks would guard."""
    events = msgspec.convert(hooks or {}, dict[str, list[dict[str, Any]]])
    matchers = [tool_matcher(str(each.get("matcher", ""))) for each in events.get("PreToolUse", ())]
    names = ("Bash", "Read", "Glob", "Grep", "Edit", "Write", "WebFetch")
    servers = ["mcp__*"] * any(not each or "mcp" in each for each in matchers)
    return [name for name in names if any(re.search(each, name) for each in matchers)] + servers


def _ours(names: Iterable[str]) -> tuple[str, ...]:
    found: list[str] = []
    for name, _ in map(split_rule, names):
        if name == "*" or name.startswith("mcp__"):
            found += (name, f"{name}__*") if name != "*" else "*"
        found += _TOOLS.get(name.lower(), ())
    return tuple(dict.fromkeys(found))


def rule_scope(client: str, field: FieldReader) -> tuple[str, ...] | None:
    """The patterns that a rule file is for: none for always, and None for on demand."""
    written = [*items(field("paths")), *items(field("globs")), *items(field("applyto"))]
    patterns = tuple(each.lstrip("/") for text in written for each in _ITEM.findall(text))
    if str(field("alwaysapply")).lower() == "true" or {"**", "**/*", "*"} & set(patterns):
        return ()
    return patterns or (() if client == "claude" else None)

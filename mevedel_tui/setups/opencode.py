"""opencode's `opencode.json`, in the spellings of its first and second versions.

There the last rule that matches wins, and here the strictest does. So an exception to a
restriction is lost, never the restriction.
"""

import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from typing import Any, Literal

import msgspec

from .translation import Translation, wildcard_expression

_KINDS = {"read": "Read", "edit": "Edit", "bash": "Bash", "webfetch": "Web"}
_SYNONYMS = {"shell": "bash", "write": "edit", "patch": "edit", "subagent": "task"}
_GUARDED = {"glob": "Glob", "grep": "Grep", "skill": "Skill", "task": "Agent"}


class OrderedRule(msgspec.Struct):
    action: str
    resource: str
    effect: Literal["allow", "ask", "deny"]


def ordered_rules(field: Callable[[str], Any]) -> list[OrderedRule]:
    """The rules among the fields of the settings, or of an agent."""
    rules = msgspec.convert([*_older(field), *(field("permissions") or ())], list[OrderedRule])
    return [OrderedRule(_SYNONYMS.get(r.action, r.action), r.resource, r.effect) for r in rules]


def _older(field: Callable[[str], Any]) -> Iterator[dict[str, Any]]:
    switches = msgspec.convert(field("tools") or {}, dict[str, bool], strict=False)
    given = field("permission") or {}
    actions = msgspec.convert({"*": given} if isinstance(given, str) else given, dict[str, Any])
    off = {name: "deny" for name, on in switches.items() if not on}
    on = {name: "allow" for name in switches if "*" in off and name not in off}
    for action, value in (*off.items(), *on.items(), *actions.items()):
        for resource, effect in (value if isinstance(value, dict) else {"*": value}).items():
            yield {"action": action, "resource": resource, "effect": effect}


def in_force(rules: list[OrderedRule], action: str) -> list[OrderedRule]:
    """The rules for one action, from its last catch-all on."""
    its = [rule for rule in rules if fnmatchcase(action, rule.action)]
    return its[max((at for at, rule in enumerate(its) if rule.resource == "*"), default=0) :]


def translate_opencode(document: dict[str, Any], into: Translation) -> None:
    rules = ordered_rules(document.get)
    for action in (*_KINDS, *_GUARDED):
        _action(action, in_force(rules, action), into)
    for rule in rules:
        if rule.action not in (*_KINDS, *_GUARDED):
            _other(rule, into)
    into.leave(document, "permission permissions tools instructions mcp")


def _action(action: str, rules: list[OrderedRule], into: Translation) -> None:
    for at, rule in enumerate(rules):
        effect, resource = rule.effect, rule.resource
        later = (each for each in rules[at + 1 :] if each.effect not in ("deny", effect))
        if effect != "allow" and any(fnmatchcase(each.resource, resource) for each in later):
            effect = "ask" if resource == "*" else effect  # or the tool would be of no use
            into.changed.append(f"{action} {resource} is {effect} here, with no exceptions")
        if action in _KINDS:
            _rule(effect, _KINDS[action], resource, into)
        elif effect != "allow":
            why = f"of the rule on {action} {resource}"
            into.guard(effect, f"^{_GUARDED[action]}$", why, wildcard_expression(resource))


def _rule(effect: str, kind: str, resource: str, into: Translation) -> None:
    if kind == "Web":
        into.host(effect, resource)
    elif kind == "Bash":
        into.rule(effect, kind, resource if effect == "allow" else resource.replace("?", "*"))
    elif effect != "allow":  # there a `*` crosses folders
        path = re.sub(r"(^|/)\*(?=/)", r"\1**", re.sub(r"^\$HOME", "~", resource))
        into.rule(effect, kind, re.sub(r"/\*(?!\*)", "/**/*", path))
    elif resource != "*":  # there it means the project, and here it would be the whole disk
        into.rule(effect, kind, resource)


def _other(rule: OrderedRule, into: Translation) -> None:
    if rule.effect == "allow":
        into.unused += [f"allow {rule.action}"] * (rule.action != "*")
    elif rule.action == "external_directory" and rule.resource != "*":
        _rule(rule.effect, "Read", rule.resource, into)
    elif rule.action in ("external_directory", "doom_loop"):
        into.changed.append(f"{rule.action} follows mevedel's own guard, which asks or stops")
    else:  # it may be an MCP tool, which is `SERVER_TOOL` there
        pieces = map(re.escape, re.split(r"[*?_]+", rule.action))
        matcher = "^mcp__" + "".join(f"(?>.*?{piece})" for piece in pieces)
        if re.search(r"[*_]", rule.action):
            into.guard(rule.effect, matcher, f"of the rule on {rule.action}")
        else:
            into.unused.append(f"{rule.effect} {rule.action}")

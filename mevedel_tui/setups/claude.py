"""Claude Code's `settings.json`. Codex writes its hooks in the same shape."""

import re
import shlex
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from .hook_protocol import EVENTS
from .translation import Translation, wildcard_expression

_USED = "permissions hooks sandbox disableAllHooks disabledMcpjsonServers"
_FILE_TOOLS = dict.fromkeys(("Read", "Glob", "Grep", "LS", "NotebookRead"), "Read")
_FILE_TOOLS |= dict.fromkeys(("Edit", "Write", "MultiEdit", "NotebookEdit"), "Edit")
_PARAMETER = re.compile(r"(run_in_background|timeout|model|isolation|dangerously\w+)\s*:")
_SANDBOX_PATHS = {"denyRead": "Read", "denyWrite": "Edit"}


class _Handler(Struct, rename={"condition": "if", "background": "async"}):
    type: str = "command"
    command: str = ""
    args: list[str] | None = None
    condition: str = ""
    timeout: Annotated[float, Meta(gt=0)] | None = None
    background: bool = False


class _Group(Struct):
    hooks: list[_Handler]
    matcher: str | None = None


def translate_claude(document: dict[str, Any], into: Translation) -> None:
    permissions = msgspec.convert(document.get("permissions") or {}, dict[str, Any])
    for effect in ("deny", "ask", "allow"):
        for rule in msgspec.convert(permissions.get(effect) or [], list[str]):
            _rule(effect, rule, into)
    _sandbox(msgspec.convert(document.get("sandbox") or {}, dict[str, Any]), into)
    if not document.get("disableAllHooks"):
        translate_hooks(document.get("hooks") or {}, into)
    into.leave(permissions, "deny ask allow")
    into.leave(document, _USED)


def split_rule(rule: str) -> tuple[str, str]:
    """`Tool(pattern)` as the tool and the pattern."""
    tool, _, pattern = rule.strip().partition("(")
    return tool.strip().removesuffix(":*"), pattern.removesuffix(")").strip()


def _rule(effect: str, rule: str, into: Translation) -> None:
    tool, pattern = split_rule(rule)
    if effect != "allow" and _PARAMETER.match(pattern):
        into.changed.append(f"{rule} is about an argument, so every call of {tool} asks")
        into.guard("ask", tool_matcher(tool), f"of the rule {rule}")
    elif tool in _FILE_TOOLS and (effect != "allow" or tool in ("Read", "Edit", "Write")):
        into.rule(effect, _FILE_TOOLS[tool], _path(pattern, effect, into))
    elif tool == "Bash":
        into.rule(effect, "Bash", pattern)
    elif tool == "WebFetch":
        into.host(effect, pattern.removeprefix("domain:"))
    elif re.fullmatch(r"mcp__[\w-]+(__[\w-]*\*)?", tool) and not (pattern and effect == "allow"):
        into.rule(effect, tool)
    elif effect == "allow":
        into.unused.append(f"allow {tool}")
    else:
        matcher = f"^{'.*'.join(map(re.escape, tool.split('*', 2)))}$".replace(r"\*", "")
        into.guard(effect, matcher, f"of the rule {rule}", wildcard_expression(pattern))


def _path(pattern: str, effect: str, into: Translation) -> str:
    """There `//a` is absolute, `/a` starts at the settings, and `a/**` restricts at any depth."""
    if pattern.startswith("//"):
        return pattern[1:]
    folder = into.folder
    base = folder.path if folder.personal else folder.path.parent
    if pattern.startswith("/"):
        return re.sub(r"[\\*?\[{]", r"\\\g<0>", str(base)) + pattern
    if effect == "allow" or pattern.startswith(("~", "../", "!")) or "/" not in pattern:
        return pattern
    return f"**/{pattern.removeprefix('./').removeprefix('**/')}"  # wherever the work began


def _sandbox(sandbox: dict[str, Any], into: Translation) -> None:
    files, network = (
        msgspec.convert(sandbox.get(key) or {}, dict[str, Any]) for key in ("filesystem", "network")
    )
    for key, kind in _SANDBOX_PATHS.items():
        for path in msgspec.convert(files.get(key, []), list[str]):
            into.rule("deny", kind, path)
    for host in msgspec.convert(network.get("deniedDomains", []), list[str]):
        into.host("deny", host)
    into.leave((*sandbox, *files, *network), "filesystem network denyRead denyWrite deniedDomains")


def translate_hooks(events: Any, into: Translation) -> None:
    ours = {theirs: event for event, theirs in EVENTS.items()}
    for name, groups in msgspec.convert(events, dict[str, Any]).items():
        if name not in ours:
            into.unused.append(f"{name} hooks")
            continue
        for group in msgspec.convert(groups, list[_Group]):
            for handler in group.hooks:
                _hook(ours[name], tool_matcher(group.matcher or ""), handler, into)


def _hook(event: str, matcher: str, handler: _Handler, into: Translation) -> None:
    tool, pattern = split_rule(handler.condition)
    when = wildcard_expression(pattern.removeprefix("domain:")) if pattern else ""
    matcher = matcher or tool_matcher("Edit|Write" if tool == "Edit" else tool)
    if handler.type == "command" and not handler.background:
        words = (handler.command, *(handler.args or ()))
        command = handler.command if handler.args is None else " ".join(map(_quoted, words))
        imported = {"client": into.folder.client, "matcher": matcher, "when": when}
        timeout = handler.timeout or (30 if event == "prompt_submit" else 600)
        into.hooks.append(
            {"event": event, "command": command, "timeout": timeout, "imported": imported}
        )
    elif event == "before_tool" and not handler.background:
        into.changed.append(f"a {handler.type} hook cannot run here, so the calls it guards ask")
        into.guard("ask", matcher, f"of a {handler.type} hook", when)
    else:
        into.unused.append(f"{'async' if handler.background else handler.type} hooks")


def _quoted(word: str) -> str:
    return '"$CLAUDE_PROJECT_DIR"'.join(map(shlex.quote, word.split("${CLAUDE_PROJECT_DIR}")))


def tool_matcher(written: str) -> str:
    """An expression for tools' names, or "" for all. One that is broken or could hang is all."""
    if re.fullmatch(r"[\w\s,|-]+", written):
        return f"^({'|'.join(re.findall(r'[^ ,|]+', written))})$"
    try:
        risky = re.search(r"\)[*+{]|(?:[*+?][^|*+?]*){5}", written)
        return "" if risky or re.search(written, "") else written
    except re.error:
        return ""

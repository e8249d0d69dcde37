"""What a hook written for Claude Code or Codex expects on stdin, and what its answers mean."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from ..host.places import Places

EVENTS = {
    "prompt_submit": "UserPromptSubmit",
    "before_tool": "PreToolUse",
    "after_tool": "PostToolUse",
    "stop": "Stop",
}
_TOOL_NAMES = {"Tasks": "TodoWrite", "Ask": "AskUserQuestion", "Job": "BashOutput"}
_ALIASES = {"Edit": ("MultiEdit",), "Agent": ("Task",), "apply_patch": ("Edit", "Write")}
_ARGUMENT_NAMES = {
    "Skill": {"name": "skill", "arguments": "args"},
    "Agent": {"role": "subagent_type", "message": "prompt", "task_name": "description"},
}
_SUBJECTS = ("command", "file_path", "url", "skill", "subagent_type", "description", "pattern")


class ToolView(Struct, frozen=True):
    """A call, or one file's part of a patch, as the other client would have made it."""

    name: str
    input: dict[str, Any]

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *_ALIASES.get(self.name, ())

    @property
    def subject(self) -> str:
        """What the pattern of a rule is about."""
        return "\n".join(str(self.input[key]) for key in _SUBJECTS if key in self.input)


class HookAnswer(Struct, frozen=True, forbid_unknown_fields=True):
    block: str = ""
    context: str = ""
    arguments: dict[str, Any] | None = None
    ask: str = ""  # why the user must approve the call
    warning: str = ""  # for the user


class _Specific(Struct, rename="camel"):
    permission_decision: Literal["allow", "deny", "ask", "defer"] = "allow"
    permission_decision_reason: str | None = None
    additional_context: str | None = None
    updated_input: dict[str, Any] | None = None


class _Answer(_Specific, rename="camel"):
    """Scripts also put the specific fields at the top, and a denial there counts too."""

    goes_on: bool = msgspec.field(default=True, name="continue")
    stop_reason: str | None = None
    decision: Literal["approve", "allow", "block", "deny"] | None = None
    reason: str | None = None
    system_message: str | None = None
    suppress_output: bool = False
    hook_specific_output: _Specific | None = None


def view_of(tool: str, arguments: dict[str, Any], places: Places) -> ToolView:
    renamed = _ARGUMENT_NAMES.get(tool, {})
    given = {renamed.get(key, key): value for key, value in arguments.items()}
    for key in ("file_path", "path") if not tool.startswith("mcp__") else ():
        if isinstance(path := given.get(key), str) and path and "://" not in path:
            given[key] = str(places.absolute(path))
    return ToolView(_TOOL_NAMES.get(tool, tool), given)


def our_arguments(tool: str, given: dict[str, Any]) -> dict[str, Any]:
    """The reverse of `view_of`. A command's description is only a caption there."""
    renamed = {theirs: ours for ours, theirs in _ARGUMENT_NAMES.get(tool, {}).items()}
    kept = (key for key in given if (tool, key) != ("Bash", "description"))
    return {renamed.get(key, key): given[key] for key in kept}


def expected_fields(event: str, facts: dict[str, Any], view: ToolView | None) -> dict[str, Any]:
    fields: dict[str, Any] = {"hook_event_name": EVENTS[event], "transcript_path": ""}
    if view:
        fields |= {"tool_name": view.name, "tool_input": view.input}
    if view and "result" in facts:
        output = {"stdout": facts["result"], "stderr": "", "success": not facts["failed"]}
        fields["tool_response"] = output | {"filePath": view.input.get("file_path")}
    if "reply" in facts:
        fields["last_assistant_message"] = facts["reply"]
    return fields


def is_their_answer(document: dict[str, Any]) -> bool:
    return not document.keys().isdisjoint(_Answer.__struct_encode_fields__)


def understood(document: dict[str, Any], event: str) -> HookAnswer:
    """An `allow` authorizes nothing. Raises ValidationError for an answer with no clear meaning."""
    answer = msgspec.convert(document, _Answer)
    its = answer.hook_specific_output or answer
    decisions = {its.permission_decision, answer.permission_decision, answer.decision}
    why = its.permission_decision_reason or answer.reason or answer.stop_reason or "no reason given"
    denied = not decisions.isdisjoint(("block", "deny"))
    # To end the work is to block a step, but to let a turn stop.
    blocks = denied if answer.goes_on else event != "stop"
    return HookAnswer(
        why if blocks else "",
        its.additional_context or "",
        its.updated_input,
        f"a hook asks about it ({why})" if decisions & {"ask", "defer"} else "",
        answer.system_message or "",
    )

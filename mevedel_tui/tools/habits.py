"""The names and arguments that models learn in other clients, respelt as ours. Pure.

A call is respelt before any hook or rule sees it, and the prompt says nothing of this. Only an
argument that cannot change the result is dropped. Any other that we lack is left for the tool to
refuse. Case and underscores never matter, so `filePath` and `apply_patch` need no row.
"""

import posixpath
import re
import shlex
from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct

from ..values.errors import MevedelError
from .base import Declaration

Given = dict[str, Any]

PATCH_SPELLINGS = ("Edit", "Write")  # the other names of ApplyPatch's transaction

_REMARKS = ("description", "explanation", "instruction", "justification", "reason")
_PATCH_COMMAND = r"\s*(?:cd ([\w./-]+) && )?apply_?patch\b"
_PATCH_HEREDOC = rf"""(?s){_PATCH_COMMAND} *<<-? *(['"]?)(\w+)\2 *\n((?:(?!\n\3\n).)*)\n\3\s*"""
_PATCH_PATH = r"(?m)^(\*\*\* (?:(?:Add|Update|Delete) File|Move to): )(?!\w+://|~)(.+)"
_STOPPING = "kill_shell kill_bash"
_STATUSES = {"in_progress": "active", "completed": "done", "cancelled": "done"}
_ROLES = {"general-purpose": "", "general": "", "default": "", "explore": "explorer"}
_FILE_TYPES = {
    "py": "*.{py,pyi}",
    "js": "*.{js,jsx,mjs,cjs,vue}",
    "ts": "*.{ts,tsx,cts,mts}",
    "rust": "*.rs",
    "c": "*.{c,h}",
    "cpp": "*.{cpp,cc,cxx,hpp,hh,hxx,h}",
    "ruby": "*.rb",
    "yaml": "*.{yaml,yml}",
    **{name: f"*.{name}" for name in "go java php swift md json toml html css sql sh".split()},
}


class _Habit(Struct, frozen=True):
    """How models spell one tool. Each string is a list of words."""

    names: str = ""  # of the tool
    renamed: Mapping[str, str] = {}  # our argument, or one that `rewrite` takes, and its spellings
    dropped: str = ""
    defaults: Mapping[str, object] = {}  # dropped only with this value, which is how we behave
    rewrite: Callable[[Given], None] = lambda given: None


def tool_named(name: str) -> str:
    """Our name for a tool, or the given one if it is nobody's habit."""
    return _TOOLS.get(_plain(name.removeprefix("functions.")), name)


def respelt(name: str, arguments: Given, tools: Mapping[str, Declaration]) -> tuple[str, Given]:
    """The call as our tools take it. Raises MevedelError if it has no one meaning."""
    name, stops = tool_named(name), _plain(name) in map(_plain, _STOPPING.split())
    if name not in _HABITS or name not in tools:
        return name, arguments
    habit = _HABITS[name]
    given = _renamed(arguments, habit, tools[name].spec.parameters["properties"])
    habit.rewrite(given)
    if stops:
        given["stop"] = True
    if name == "Bash" and (patch := _patch_in(given)):
        return "ApplyPatch", {"patch": patch}
    return name, _in_folder(given) if name == "Bash" else given


def _plain(name: str) -> str:
    """A name without its case and underscores. A flag such as `-C` keeps its case."""
    return name if name.startswith("-") else name.replace("_", "").lower()


def _renamed(arguments: Given, habit: _Habit, own: Mapping[str, object]) -> Given:
    spellings = dict.fromkeys(own, "") | dict(habit.renamed)
    names = {_plain(n): ours for ours, more in spellings.items() for n in (ours, *more.split())}
    dropped = set(map(_plain, (*_REMARKS, *habit.dropped.split()))) - names.keys()
    defaults = {_plain(name): value for name, value in habit.defaults.items()}
    given: Given = {}
    for name, value in arguments.items():
        plain = _plain(name)
        if value is None or plain in dropped or value == defaults.get(plain):
            continue
        if given.setdefault(ours := names.get(plain, name), value) != value:
            raise MevedelError(f"Bad arguments: `{ours}` is given twice, once as `{name}`.")
    return given


def _take(given: Given, name: str, kind: type | tuple[type, ...]) -> Any:
    """Remove and return an argument. One of another type stays, and so is refused."""
    return given.pop(name) if isinstance(given.get(name), kind) else None


def _read(given: Given) -> None:
    first = given.get("offset", 1)
    if "limit" not in given and isinstance(first, int) and (last := _take(given, "end_line", int)):
        given["limit"] = last - max(first, 1) + 1
    if not given:
        given["file_path"] = "."


def _grep(given: Given) -> None:
    """Respell Grep's options. `-A` together with `-B` becomes `context`, which covers both."""
    sides = {name: n for name in ("context", "after", "before") if (n := _take(given, name, int))}
    if sides:
        given.setdefault("context", max(sides.values()))
    if list(sides) in (["after"], ["before"]):
        given["side"] = next(iter(sides))
    if (sensitive := _take(given, "case_sensitive", bool)) is not None:
        given.setdefault("ignore_case", not sensitive)
    if _take(given, "names_only", bool):
        given["output_mode"] = "files_with_matches"
    if isinstance(given.get("pattern"), str) and _take(given, "literal", bool):
        given["pattern"] = re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", given["pattern"])
    if "glob" not in given and str(given.get("type")) in _FILE_TYPES:
        given["glob"] = _FILE_TYPES[given.pop("type")]


def _edit(given: Given) -> None:
    if isinstance(edits := given.get("edits"), list):
        given["edits"] = [
            _renamed(each, _HABITS["Edit"], {}) if isinstance(each, dict) else each
            for each in edits
        ]


def _bash(given: Given) -> None:
    from .shell.tool import MAX_TIMEOUT

    match given.get("command"):
        case ["bash" | "sh" | "/bin/bash" | "/bin/sh", "-c" | "-lc", str(script)]:
            given["command"] = script
        case ["apply_patch", str(patch)]:
            given["command"] = f"apply_patch <<END_OF_PATCH\n{patch}\nEND_OF_PATCH"
        case [*words] if all(isinstance(word, str) for word in words):
            given["command"] = shlex.join(words)
    timeout = given.get("timeout")
    if isinstance(timeout, str) and timeout.isdecimal():
        timeout = float(timeout)
    if isinstance(timeout, int | float) and timeout > MAX_TIMEOUT and not given.get("background"):
        given["timeout"] = min(timeout, MAX_TIMEOUT * 1000) / 1000
    if milliseconds := _take(given, "timeout_ms", (int, float)):
        given["timeout"] = min(milliseconds, MAX_TIMEOUT * 1000) / 1000
    if given.get("sandbox_permissions") == "require_escalated":
        given["escalate"] = bool(given.pop("sandbox_permissions"))


def _patch_in(given: Given) -> str:
    """The patch that a command gives to `apply_patch`, which is a program elsewhere."""
    command, workdir = given.get("command"), given.get("workdir", "")
    if not (isinstance(command, str) and re.match(_PATCH_COMMAND, command)):
        return ""
    if not (found := re.fullmatch(_PATCH_HEREDOC, command)) or not isinstance(workdir, str):
        raise MevedelError("apply_patch is no program here. Call the ApplyPatch tool.")
    folder = posixpath.join(workdir, found[1] or "")
    return re.sub(_PATCH_PATH, lambda line: line[1] + posixpath.join(folder, line[2]), found[4])


def _in_folder(given: Given) -> Given:
    """Turn a `workdir` into a `cd`, so that rules, hooks and the user see where it runs."""
    command = given.get("command")
    if isinstance(command, str) and (folder := _take(given, "workdir", str)) not in (None, "", "."):
        folder = "~/" if folder == "~" else folder
        start = "~/" if folder.startswith("~/") else "./" if folder[0] == "-" else ""
        is_list = re.search(r"[;\n]|\|\||(?<![&>])&(?![&>])", command)
        rest = f"(\n{command}\n)" if is_list else command
        given["command"] = f"cd {start}{shlex.quote(folder.removeprefix('~/'))} && {rest}"
    return given


def _agent(given: Given) -> None:
    summary = _take(given, "summary", str)
    if isinstance(name := given.get("task_name", summary), str):
        given["task_name"] = re.sub(r"[^\w/-]+", "-", name, flags=re.ASCII).strip("-")[:64]
    if isinstance(role := given.get("role"), str):
        given["role"] = _ROLES.get(role.lower(), role)


def _tasks(given: Given) -> None:
    if isinstance(tasks := given.get("tasks"), list):
        given["tasks"] = [_task(each) if isinstance(each, dict) else each for each in tasks]


def _task(item: Given) -> Given:
    habit = _Habit("", {"text": "content step description"}, "id priority active_form")
    task = _renamed(item, habit, {"status": ""})
    if (status := str(task.get("status"))) == "cancelled":
        task["text"] = f"{task.get('text', '')} (cancelled)"
    return task | {"status": _STATUSES[status]} if status in _STATUSES else task


def _ask(given: Given) -> None:
    if isinstance(questions := given.get("questions"), list):
        given["questions"] = [_question(q) if isinstance(q, dict) else q for q in questions]
    if _take(given, "multiple", bool) and "question" in given:
        given["question"] = f"{given['question']} (For several, write them as your answer.)"
    if isinstance(options := given.get("options"), list):
        given["options"] = list(map(_option, options))


def _question(item: Given) -> Given:
    question = _renamed(item, _HABITS["Ask"], dict.fromkeys(("question", "options")))
    _ask(question)
    return question


def _option(option: object) -> object:
    match option:
        case {"label": str(label), "description": str(meaning)} if meaning:
            return f"{label}: {meaning}"
        case {"label": str(label)}:
            return label
    return option


def _web_fetch(given: Given) -> None:
    """Drop `prompt`, since the model gets the whole page. It may be all that holds the URL."""
    urls = re.findall(r"""https?://[^\s<>"']*[^\s<>"'.,;:!?)]""", _take(given, "prompt", str) or "")
    if len(urls) == 1:
        given.setdefault("url", urls[0])
    if given.get("format") in ("markdown", "text"):
        del given["format"]


_FILE = {"file_path": "path file filename absolute_path target_file notebook_path"}
_FOLDER = {"path": "dir_path directory", "head_limit": "limit total_max_matches max_matches"}
_IGNORING = {"respect_git_ignore": True, "respect_gemini_ignore": True, "no_ignore": False}

_HABITS = {
    "Read": _Habit(
        "read_file notebook_read view ls list list_dir list_directory",
        {"file_path": f"{_FILE['file_path']} dir_path", "offset": "start_line", "end_line": ""},
        rewrite=_read,
    ),
    "Glob": _Habit("find", _FOLDER, defaults=_IGNORING | {"case_sensitive": True}),
    "Grep": _Habit(
        "grep_search grep_files search_file_content",
        _FOLDER
        | {"glob": "include include_pattern", "ignore_case": "-i", "literal": "fixed_strings"}
        | {"context": "-C", "after": "-A", "before": "-B", "case_sensitive": "", "names_only": ""},
        "-n",
        _IGNORING,
        _grep,
    ),
    "ApplyPatch": _Habit("patch", {"patch": "input patch_text diff"}),
    "Edit": _Habit(
        "multi_edit replace str_replace edit_file",
        _FILE
        | {"old_string": "old_text old_str", "new_string": "new_text new_str"}
        | {"replace_all": "allow_multiple"},
        defaults={"expected_replacements": 1},
        rewrite=_edit,
    ),
    "Write": _Habit("write_file", _FILE | {"content": "contents file_text"}),
    "Bash": _Habit(
        "shell shell_command exec_command run_shell_command",
        {"command": "cmd", "workdir": "cwd dir_path directory", "timeout_ms": ""}
        | {"background": "run_in_background is_background"}
        | {"escalate": "dangerously_disable_sandbox with_escalated_permissions"},
        "yield_time_ms max_output_tokens prefix_rule login",
        {"sandbox_permissions": "use_default", "tty": False, "shell": "bash"},
        _bash,
    ),
    "Job": _Habit(f"bash_output {_STOPPING}", {"id": "bash_id shell_id job_id"}),
    "Skill": _Habit("activate_skill", {"name": "skill", "arguments": "args"}),
    "Agent": _Habit(
        "task spawn_agent",
        {"message": "prompt", "role": "subagent_type agent_type", "summary": "description"},
        "run_in_background",
        rewrite=_agent,
    ),
    **dict.fromkeys(("FollowupAgent", "WaitAgent", "InterruptAgent"), _Habit(rewrite=_agent)),
    "Tasks": _Habit("todo_write write_todos update_plan", {"tasks": "todos plan"}, rewrite=_tasks),
    "Ask": _Habit(
        "ask_user_question ask_user question request_user_input",
        {"multiple": "multi_select"},
        "header id type placeholder",
        rewrite=_ask,
    ),
    "WebFetch": _Habit("fetch", dropped="timeout", rewrite=_web_fetch),
}
_TOOLS = {
    _plain(name): ours for ours, habit in _HABITS.items() for name in (ours, *habit.names.split())
}

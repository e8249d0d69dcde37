"""Calls as models learn them in other clients."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.tools.base import Declaration
from mevedel_tui.tools.builtin import DECLARATIONS
from mevedel_tui.tools.habits import respelt
from mevedel_tui.values.errors import MevedelError
from mevedel_tui.values.messages import ToolSpec
from testkit.scripted_server import Reply, ToolCall
from testkit.scripting import call
from tests.support.client import running

CALLS = json.loads((Path(__file__).parents[1] / "cases/calls.json").read_text())
OTHERS = {"Tasks": "tasks", "Ask": "question options", "Agent": "task_name message role"}
TOOLS = {each.spec.name: each for each in DECLARATIONS} | {
    name: Declaration(ToolSpec(name, "", {"properties": dict.fromkeys(own.split())}), "delegates")
    for name, own in OTHERS.items()
}
PATCH = "*** Begin Patch\n*** Delete File: {}a\n*** End Patch"
ACTIVE = {"tasks": [{"text": "t", "status": "active"}]}


@pytest.fixture
async def unattended(root, model, configure):
    configure("[permissions]\nmode = 'full-auto'\nallow = ['Bash']")
    async with running(root, model) as client:
        yield client


@pytest.mark.parametrize("case", CALLS["cases"], ids=lambda case: case["id"])
async def test_a_recorded_call_does_what_it_meant(unattended, root, write, case):
    for name, text in (CALLS["files"] | case.get("files", {})).items():
        write(name, text)
    await unattended.send("go", Reply(tool_calls=[ToolCall(**case["call"])]), "done")
    result = unattended.results[0]
    assert result.failed == case.get("fails", False) and case.get("says", "") in result.text
    for name, text in case.get("holds", {}).items():
        assert text in (root / name).read_text()


@pytest.mark.parametrize(
    ("name", "arguments", "tool", "expected"),
    [
        ("read", {"filePath": "a"}, "Read", {"file_path": "a"}),
        ("read_file", {"start_line": 3, "end_line": 4}, "Read", {"offset": 3, "limit": 2}),
        ("ls", {}, "Read", {"file_path": "."}),
        ("find", {"pattern": "*", "limit": 2}, "Glob", {"pattern": "*", "head_limit": 2}),
        ("grep", {"pattern": "a.(", "literal": True}, "Grep", {"pattern": r"a\.\("}),
        ("Grep", {"-A": 2, "-B": 1, "type": "go"}, "Grep", {"context": 2, "glob": "*.go"}),
        ("KillShell", {"shell_id": "1"}, "Job", {"id": "1", "stop": True}),
        ("grep_search", {"case_sensitive": False}, "Grep", {"ignore_case": True}),
        ("edit", {"edits": [{"oldText": "a"}]}, "Edit", {"edits": [{"old_string": "a"}]}),
        ("replace", {"instruction": "i", "allow_multiple": True}, "Edit", {"replace_all": True}),
        ("write_file", {"path": "a", "content": ""}, "Write", {"file_path": "a", "content": ""}),
        ("apply_patch", {"patchText": "p"}, "ApplyPatch", {"patch": "p"}),
        ("exec_command", {"cmd": "ls", "yield_time_ms": 5}, "Bash", {"command": "ls"}),
        ("shell", {"command": ["echo", "a b"]}, "Bash", {"command": "echo 'a b'"}),
        ("shell", {"timeout_ms": 500}, "Bash", {"timeout": 0.5}),
        ("shell", {"sandbox_permissions": "require_escalated"}, "Bash", {"escalate": True}),
        ("bash", {"cmd": "a; b", "cwd": "x y"}, "Bash", {"command": "cd 'x y' && (\na; b\n)"}),
        (
            "TodoWrite",
            {"todos": [{"content": "t", "status": "in_progress", "activeForm": "T"}]},
            "Tasks",
            ACTIVE,
        ),
        (
            "update_plan",
            {"plan": [{"step": "t", "status": "in_progress"}], "explanation": "e"},
            "Tasks",
            ACTIVE,
        ),
        (
            "write_todos",
            {"todos": [{"description": "t", "status": "in_progress"}]},
            "Tasks",
            ACTIVE,
        ),
        (
            "AskUserQuestion",
            {
                "questions": [
                    {
                        "question": "q",
                        "header": "h",
                        "multiSelect": False,
                        "options": [{"label": "a", "description": "b"}],
                    }
                ]
            },
            "Ask",
            {"questions": [{"question": "q", "options": ["a: b"]}]},
        ),
        ("WebFetch", {"url": "u", "prompt": "p"}, "WebFetch", {"url": "u"}),
        (
            "web_fetch",
            {"prompt": "Sum up https://a.test/b."},
            "WebFetch",
            {"url": "https://a.test/b"},
        ),
        (
            "Task",
            {"description": "Find it", "prompt": "p", "subagent_type": "Explore"},
            "Agent",
            {"task_name": "Find-it", "message": "p", "role": "explorer"},
        ),
        (
            "shell",
            {"command": ["apply_patch", PATCH.format("")], "workdir": "x"},
            "ApplyPatch",
            {"patch": PATCH.format("x/")},
        ),
        ("shell", {"cmd": "ls", "workdir": "~"}, "Bash", {"command": "cd ~/'' && ls"}),
        ("mcp__a__read", {"filePath": "a"}, "mcp__a__read", {"filePath": "a"}),
    ],
)
def test_a_habit_is_respelt(name, arguments, tool, expected):
    assert respelt(name, arguments, TOOLS) == (tool, expected)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("Grep", {"pattern": "a", "-v": True}, "-v"),
        ("Grep", {"pattern": "a", "no_ignore": True}, "no_ignore"),
        ("Read", {"file_path": "a", "path": "b"}, "twice"),
        ("Bash", {"command": "ls", "shell": "fish"}, "shell"),
        ("Bash", {"command": f"apply_patch <<E\n{PATCH.format('')}\nE\nls"}, "ApplyPatch tool"),
        (
            "replace",
            {"path": "a", "old_str": "a", "new_str": "b", "expected_replacements": 2},
            "expected_replacements",
        ),
    ],
)
async def test_what_would_change_the_meaning_is_refused(unattended, name, arguments, message):
    await unattended.send("go", Reply(tool_calls=[ToolCall(name, arguments)]), "done")
    assert unattended.results[0].failed and message in unattended.results[0].text


async def test_nothing_runs_if_the_workdir_is_missing(unattended, root):
    await unattended.send("go", call("Bash", command="true; touch ran", workdir="gone"), "done")
    assert unattended.results[0].failed and not (root / "ran").exists()


NAMES = "command workdir timeout edits todos status questions options pattern literal type -A"
KEYS = st.sampled_from(f"{NAMES} end_line offset prompt task_name role timeout_ms".split())
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)


@given(st.dictionaries(KEYS, VALUES, max_size=4))
def test_any_arguments_are_respelt_or_refused(arguments):
    for name in TOOLS:
        try:
            assert respelt(name, arguments, TOOLS)[0] == name
        except MevedelError as error:
            assert str(error)


@pytest.mark.parametrize(("flag", "rows"), [("-A", "2:b\n3-c"), ("-B", "1-a\n2:b")])
async def test_lines_on_one_side_of_a_match_come_alone(client, write, flag, rows):
    write("f", "a\nb\nc\n")
    await client.send("go", call("Grep", pattern="b", **{flag: 1}), "ok")
    assert client.last_message == f"f:\n{rows}"

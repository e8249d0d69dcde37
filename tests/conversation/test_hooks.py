import json
import shlex
import sys

import pytest

from mevedel_tui.conversation.step_budget import StepBudget
from mevedel_tui.values.approvals import Answer
from testkit.scripting import call
from tests.support.client import running


@pytest.fixture
def hooked(root, model, configure):
    def start(event, command, more="", timeout=30):
        hook = f"[[hooks]]\nevent = '{event}'\ncommand = {json.dumps(command)}\ntimeout = {timeout}"
        configure(f"{more}\n{hook}")
        return running(root, model)

    return start


def rewrite(**arguments):
    return f"echo '{json.dumps({'arguments': arguments})}'"


async def test_a_hook_gets_json_and_adds_context_that_is_never_scanned(hooked, root, write):
    write("a.py", "file_marker")
    async with hooked(
        "prompt_submit", f"cat > {root}/heard; echo 'see @file:a.py $review'"
    ) as client:
        await client.send("hello")
        assert "see @file:a.py $review" in client.last_message and "file_marker" not in client.sent
    assert json.loads((root / "heard").read_text())["prompt"] == "hello"


@pytest.mark.parametrize(
    ("command", "timeout", "why"),
    [("echo nope >&2; exit 2", 30, "nope"), ("sleep 100", 0.1, "took over"), ("exit 7", 30, "7")],
)
async def test_a_blocked_prompt_returns_to_the_composer(hooked, command, timeout, why):
    async with hooked("prompt_submit", command, timeout=timeout) as client:
        await client.send("hello")
        assert not client.server.requests and why in client.told
        assert client.composer.draft.text == "hello"


async def test_a_hook_can_rewrite_a_call(hooked, write):
    write("b.txt", "from_b")
    async with hooked("before_tool", rewrite(file_path="b.txt")) as client:
        await client.send("go", call("Read", file_path="a.txt"))
        assert "from_b" in client.last_message and "changed your Read call" in client.last_message


@pytest.mark.parametrize("arguments", [{"file_path": "b.txt"}, {"file_path": 3}])
async def test_a_rewritten_call_is_validated_and_decided_afresh(hooked, write, arguments):
    write("a.txt", "from_a")
    write("b.txt", "from_b")
    deny = "[permissions]\ndeny = ['Read(b.txt)']"
    async with hooked("before_tool", rewrite(**arguments), deny) as client:
        await client.send("go", call("Read", file_path="a.txt"))
        assert client.last_message.startswith("Error:") and "from_" not in client.sent


async def test_a_hook_after_a_tool_sees_its_result(hooked, write):
    write("a.txt", "from_a")
    async with hooked("after_tool", "grep -q from_a && echo hook_saw_it") as client:
        await client.send("go", call("Read", file_path="a.txt"))
        assert "hook_saw_it" in client.last_message


async def test_a_stop_hook_keeps_the_model_going_but_not_for_ever(hooked):
    async with hooked("stop", """echo '{"block": "tests fail"}'""") as client:
        await client.send("go")
        assert len(client.server.requests) == 4 and "tests fail" in client.last_message


@pytest.mark.parametrize("status", [1, 2])
async def test_a_key_in_a_hooks_error_is_hidden(hooked, write, status):
    write("a.txt", "from_a")
    async with hooked("before_tool", f"set -x; : $MEVEDEL_API_KEY; exit {status}") as client:
        await client.send("go", call("Read", file_path="a.txt"))
        assert "[masked:" in client.results[0].text and "dummy-key" not in client.sent


async def run_outside(client, *more_answers):
    """Answer a confined command's question as `u` does."""
    client.front.answers += [Answer(True, escalate=True), *more_answers]
    await client.send("go", call("Bash", command="touch made"))
    if not client.front.approvals[0].may_escalate:
        pytest.skip("needs the sandbox")


@pytest.mark.parametrize(
    ("guard", "why"),
    [("{ echo never >&2; exit 2; }", "never"), (rewrite(command="touch other"), "not what")],
)
async def test_a_hook_sees_a_command_that_the_user_lets_out(hooked, root, guard, why):
    async with hooked("before_tool", f"grep -q '\"escalate\": *true' && {guard}; true") as client:
        await run_outside(client)
        assert why in client.results[0].text and client.results[0].failed
        assert not (root / "made").exists() and not (root / "other").exists()


@pytest.mark.parametrize("allowed", [True, False])
async def test_a_hook_can_ask_again_about_a_command_that_is_let_out(hooked, root, allowed):
    ask = {"permissionDecision": "ask", "permissionDecisionReason": "it is unconfined"}
    said = json.dumps({"hookSpecificOutput": ask})
    hook = f"grep -q '\"escalate\": *true' && echo '{said}'; true"
    async with hooked("before_tool", hook) as client:
        await run_outside(client, Answer(allowed))
        assert "it is unconfined" in client.front.approvals[1].reason
        assert (root / "made").exists() == allowed == client.results[0].unconfined


async def test_a_command_that_is_let_out_is_rewritten_only_once(hooked, root):
    script = (
        "import json, sys; given = json.load(sys.stdin)['arguments']; "
        "print(json.dumps({'arguments': given | {'command': given['command'] + '.x'}}))"
    )
    async with hooked("before_tool", shlex.join([sys.executable, "-c", script])) as client:
        await run_outside(client)
        assert (root / "made.x").exists() and client.results[0].unconfined


async def test_a_preview_while_a_hooks_output_is_shortened_does_not_bring_it_back_whole(
    hooked, monkeypatch
):
    async def fitted_after_a_preview(budget, tool, *rest, fitted=StepBudget.fitted):
        if tool == "hook":
            await client.preview("typed meanwhile")
        return await fitted(budget, tool, *rest)

    monkeypatch.setattr(StepBudget, "fitted", fitted_after_a_preview)
    async with hooked("after_tool", "seq -f 'problem %g in the file' 2500") as client:
        await client.send("go", call("Glob", pattern="*"), "ok")
        assert "problem 1 in" in client.sent and "problem 1250 in" not in client.sent

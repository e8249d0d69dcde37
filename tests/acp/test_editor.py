import asyncio
import base64
import io
import json
import os
import shlex
import subprocess
import sys

import pytest
from acp import RequestError, schema
from PIL import Image

from mevedel_tui.acp.updates import EditorUpdates
from mevedel_tui.values import events
from mevedel_tui.values.entries import Reply as LoggedReply
from mevedel_tui.values.entries import ToolResult
from mevedel_tui.values.messages import AssistantMessage, ToolCall
from testkit.scripted_server import Reply
from testkit.scripting import call, until
from tests.support.command_line import MEVEDEL, mevedel
from tests.support.editor import editing
from tests.support.mcp_server import http_server, listing

ACPX = os.environ.get("MEVEDEL_TEST_ACPX")


def embedded(uri, text):
    resource = schema.TextResourceContents(uri=uri, text=text)
    return schema.EmbeddedResourceContentBlock(resource=resource)


async def test_a_turn_shows_its_work_and_goes_on_in_the_terminal_and_back(root, model, write):
    file = write("a.py", "one\ntwo\n")
    model.enqueue(
        call("Tasks", tasks=[{"text": "Mend it", "status": "active"}]),
        call("Read", file_path="a.py"),
        call("Edit", file_path="a.py", old_string="two", new_string="2"),
        Reply("Mended, as you wished.", chunk_size=3),
    )
    diff = {"type": "diff", "path": str(file), "oldText": "one\ntwo\n", "newText": "one\n2\n"}
    async with editing(root) as editor:
        session, editor.answers = await editor.new(root), ["Allow once"]
        assert await editor.say("mend it") == "end_turn"
        assert "sessionId" in editor.wire[1]["result"]  # before any update of that session
        assert file.read_text() == "one\n2\n" and editor.text().strip() == "Mended, as you wished."
        assert diff in editor.questions[0]["toolCall"]["content"]
        _, read, edit = live = editor.calls
        assert (read["kind"], read["locations"]) == ("read", [{"path": str(file)}])
        assert (edit["status"], edit["content"]) == ("completed", [diff])
        assert edit["locations"] == [{"path": str(file), "line": 2}]
        assert editor.updates("plan")[-1]["entries"][0]["status"] == "in_progress"
        assert 0 < (usage := editor.updates("usage_update")[-1])["used"] < usage["size"]

        await editor.agent.close_session(session_id=session)
        assert mevedel("-p", "--resume", session, "from the terminal", cwd=root)[0] == 0
        assert b"Mended, as you" in model.requests[-1].body

        (listed,) = (await editor.agent.list_sessions(cwd=str(root))).sessions
        assert (listed.session_id, listed.title) == (session, "mend it")
        editor.wire.clear()
        await editor.agent.load_session(cwd=str(root), session_id=session, mcp_servers=[])
        assert editor.text("user_message_chunk") == "mend itfrom the terminal"
        assert editor.calls == live and editor.updates("plan")
        assert await editor.say("again") == "end_turn"


async def test_what_the_editor_attaches_meets_the_rules_for_mentions(root, model, write, configure):
    configure('[permissions]\ndeny = ["Read(private.txt)"]')
    linked, lines = write("a b#.py", "linked_marker\n"), write("c.py", "first_l\nsecond_l\n")
    stale, private = write("d.py", "disk_marker\n"), write("private.txt", "private_marker\n")
    Image.new("RGB", (8, 8), "red").save(png := io.BytesIO(), "PNG")
    data = base64.b64encode(png.getvalue()).decode()
    async with editing(root) as editor:
        await editor.new(root)
        await editor.say(
            "see",
            schema.ResourceContentBlock(name="a", uri=linked.as_uri()),
            "and",
            schema.ResourceContentBlock(name="page", uri=f"{model.base_url}/models"),
            embedded(f"{lines.as_uri()}#L2:2", "second"),
            embedded(stale.as_uri(), "buffer_marker @file:d.py"),
            embedded(private.as_uri(), "private_marker, edited"),
            schema.ImageContentBlock(data=data, mime_type="image/png"),
        )
        with pytest.raises(RequestError, match="base64"):
            await editor.say(schema.ImageContentBlock(data="x", mime_type="image/png"))
    body = model.requests[0].body.decode()
    assert all(x in body for x in ("linked_marker", "second_l", "buffer_marker", "data:image/"))
    assert "owned_by" in body  # of the page
    assert not any(x in body for x in ("first_l", "disk_marker", "private_marker"))


async def test_one_session_waits_and_is_cancelled_while_another_works(root, model, tmp_path):
    (other := tmp_path / "other").mkdir()
    write = call("Write", file_path="new.txt", content="new\n")
    async with editing(root) as editor:
        second, first = await editor.new(other), await editor.new(root)
        model.enqueue(write)
        waiting = asyncio.create_task(editor.say("write"))
        await until(lambda: editor.questions)
        model.enqueue(write, Reply("Written."))
        await editor.agent.set_session_mode(session_id=second, mode_id="edits")
        assert await editor.say("write", session=second) == "end_turn"
        await editor.agent.cancel(session_id=first)
        assert await waiting == "cancelled" and editor.calls[0]["status"] == "failed"
        assert (other / "new.txt").exists() and "Written" not in editor.text()

        model.enqueue(write, write, Reply("Refused."))
        editor.answers = ["Deny", "an option that was never offered"]
        assert await editor.say("again") == "end_turn" and not (root / "new.txt").exists()

        model.enqueue(Reply("slow " * 500, rate=10))
        streaming = asyncio.create_task(editor.say("talk"))
        await until(lambda: "slow" in editor.text())
        await editor.agent.cancel(session_id=first)
        assert await streaming == "cancelled"


async def test_selectors_commands_and_refusals(root, model, write):
    write(".agents/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies\n---\ntidy_marker")
    async with editing(root) as editor:
        session = await editor.new(root)
        mode, models, _ = editor.opened.config_options
        assert mode.current_value == "ask" and models.current_value.endswith("/scripted")
        spelling = models.current_value.replace("scripted", "larger")
        await editor.agent.set_config_option(session_id=session, config_id="model", value=spelling)
        await editor.say("/tidy up")
        assert model.requests[0].json["model"] == "larger"
        assert b"tidy_marker" in model.requests[0].body
        commands = editor.updates("available_commands_update")[-1]["availableCommands"]
        assert {"tidy", "undo", "new", "worktree"} & {each["name"] for each in commands} == {
            "tidy",
            "undo",
        }
        await editor.say("/context")
        assert "TOKENS" in editor.text()

        model.enqueue(call("Write", file_path="work://plans/a.md", content="Do it"), Reply("Plan."))
        editor.answers = ["Start the work in edits"]
        await editor.say("/plan think")
        modes = [each["currentModeId"] for each in editor.updates("current_mode_update")]
        assert modes == ["plan", "edits"] and len(model.requests) == 4

        model.enqueue(Reply("Bad key.", status=401))
        for words, why in (("hi", "refused the API key"), ("/new", "terminal"), (" ", "empty")):
            with pytest.raises(RequestError, match=why):
                await editor.say(words)
        with pytest.raises(RequestError, match="absolute path"):
            await editor.new("relative")
        with pytest.raises(RequestError, match="no session"):
            await editor.agent.load_session(cwd=str(root), session_id="gone", mcp_servers=[])


async def test_questions_hosts_and_the_editors_servers(root, model, write):
    write(".mevedel/config.toml", '[permissions]\nallow = ["Bash(true)"]')
    toy = listing([{"name": "where", "inputSchema": {"type": "object"}}], [{"name": "greet"}])
    server = schema.McpServerStdio(name="toy", command=toy.command, args=list(toy.args), env=[])
    ask = call("Ask", question="Which?", options=["Left", "Right"])
    async with editing(root, "--mode", "edits", forms=True) as editor:
        await editor.new(root, [server])
        editor.answers = ["Trust exactly"]
        await editor.say("/trust")
        fetch = call("WebFetch", url=model.base_url)
        model.enqueue(ask, ask, call("mcp__toy__where"), fetch, Reply("Done."))
        editor.answers, editor.words = ["Right", "Another", "Allow once", "Deny"], "Upwards"
        await editor.say("go")
        results = [x["content"] for x in model.requests[-1].json["messages"] if x["role"] == "tool"]
        assert "chose: Right" in results[0] and "Upwards" in results[1] and str(root) in results[2]
        assert "denied" in results[3] and "Web(127.0.0.1" in str(editor.questions[-1]["options"])
        assert "toy:greet" in str(editor.updates("available_commands_update")[-1])
        assert not editor.updates("current_mode_update")


async def test_a_limit_on_steps_is_a_stop_reason_and_resuming_replays_nothing(root, model):
    async with editing(root, "--max-steps", "1") as editor:
        session = await editor.new(root)
        model.enqueue(call("Glob", pattern="*"))
        assert await editor.say("first_marker") == "max_turn_requests"
        await editor.agent.close_session(session_id=session)
        editor.wire.clear()
        await editor.agent.resume_session(cwd=str(root), session_id=session, mcp_servers=[])
        assert await editor.say("on") == "end_turn" and not editor.text("user_message_chunk")
        assert b"first_marker" in model.requests[-1].body


async def test_a_prompt_during_a_turn_steers_it_and_a_server_can_be_on_http(root, model):
    with http_server() as (url, _):
        async with editing(root) as editor:
            await editor.new(root, [schema.HttpMcpServer(name="web", url=url, headers=[])])
            model.enqueue(Reply("slow " * 40, rate=10), Reply("Steered."))
            first = asyncio.create_task(editor.say("talk"))
            await until(lambda: "slow" in editor.text())
            assert (await editor.say("steer_marker"), await first) == ("end_turn", "end_turn")
            assert editor.text().count("Steered.") == 1
    assert b"steer_marker" in model.requests[1].body and b"mcp__web__" in model.requests[0].body


def test_reasoning_is_sent_once_and_a_reused_call_id_is_a_new_call(places):
    updates = EditorUpdates((sent := []).append, places)
    reply = LoggedReply(AssistantMessage(reasoning="Hm.", calls=(ToolCall("0", "Read", "{"),)))
    step = events.Logged(reply), events.Logged(ToolResult("0", "Read", "", ""))
    for event in (events.ReasoningDelta("Hm."), *step, *step):
        updates.hear(event)
    assert [x.content.text for x in sent if isinstance(x, schema.AgentThoughtChunk)] == ["Hm."] * 2
    keys = [each.tool_call_id for each in sent if hasattr(each, "tool_call_id")]
    assert keys[0] == keys[1] != keys[2] == keys[3]


NOISY = """
import os, sys
from mevedel_tui import cli, launch

def noisy(*arguments, quiet=launch.launch):
    print("from a library", flush=True)
    os.system("echo from a child; cat")
    return quiet(*arguments)

launch.launch = noisy
sys.exit(cli.main())
"""


def test_only_the_protocol_reaches_stdout(root, model):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    params = {"cwd": str(root), "mcpServers": []}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "session/new", "params": params})
    with subprocess.Popen([sys.executable, "-c", NOISY, "acp"], text=True, **pipes) as agent:
        print("not JSON", request, sep="\n", file=agent.stdin, flush=True)
        refusal, answer = (json.loads(agent.stdout.readline()) for _ in range(2))
        _, err = agent.communicate()
    assert "error" in refusal and answer["result"]["sessionId"] and agent.returncode == 0
    assert err == "from a library\nfrom a child\n"


@pytest.mark.skipif(not ACPX, reason="MEVEDEL_TEST_ACPX is not set")
@pytest.mark.parametrize("answer", ["--approve-all", "--deny-all"])
def test_acpx_runs_a_turn_with_an_approval(root, model, answer):
    model.enqueue(call("Write", file_path="new.txt", content="new\n"), Reply("That is all."))
    words = ["--agent", shlex.join([*MEVEDEL, "acp"]), answer, "--format", "json", "exec", "write"]
    out = subprocess.run(
        [*shlex.split(ACPX), *words], cwd=root, input=b"", capture_output=True
    ).stdout
    assert all(x in out for x in (b"session/request_permission", b"That is all.", b"end_turn"))
    assert (root / "new.txt").exists() == (answer == "--approve-all")


async def test_words_for_the_model_are_left_out_of_a_result_or_named_as_such(root, model):
    model.enqueue(call("Bash", command="echo oops; exit 3"), call("Read", file_path="gone"))
    async with editing(root, "--mode", "full-auto", "--allow", "Bash") as editor:
        await editor.new(root)
        await editor.say("go")
    command, read = (each["content"][0]["content"]["text"] for each in editor.calls)
    assert "oops" in command and "exit code 3" in command and "Error" not in command
    assert "gone was not found." in read and "Glob" not in read


async def test_an_accepted_plan_goes_on_in_a_worktree_and_names_its_files_there(root, model):
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    identity = "-c", "user.name=Tester", "-c", "user.email=tester@example.com"
    subprocess.run(["git", *identity, "commit", "-qm", "A", "--allow-empty"], cwd=root, check=True)
    model.enqueue(call("Write", file_path="work://plans/a.md", content="Do it"), Reply("Plan."))
    async with editing(root, "--plan") as editor:
        await editor.new(root)
        editor.answers = ["Work in a new git worktree", "ask", "Allow once"]
        with pytest.raises(RequestError, match="--worktree NAME"):  # this editor has no forms
            await editor.say("think")
        model.enqueue(call("Write", file_path="new", content="made\n"), Reply("Made."))
        assert await editor.say("/accept ask --worktree task") == "end_turn"
        (asked,) = editor.questions[-1]["toolCall"]["locations"]
        assert editor.calls[-1]["locations"] == [asked] and "Made." in editor.text()
        assert os.path.isfile(asked["path"]) and not (root / "new").exists()
        assert await editor.say("more") == "end_turn" and b"Made." in model.requests[-1].body


async def test_the_user_is_told_of_a_fold(root, model, write):
    reads = (
        call("Read", file_path=write(f"{n}.txt", f"line of {n}\n" * 900).name) for n in range(12)
    )
    model.enqueue(*reads, Reply("The prompt is too long.", status=400), Reply("Done."))
    async with editing(root) as editor:
        await editor.new(root)
        await editor.say("go")
    assert "old calls out of the context" in editor.text()


async def test_an_edit_that_breaks_the_syntax_says_so_beside_its_diff(root, model):
    model.enqueue(call("Write", file_path="a.py", content="def f(:\n"))
    async with editing(root) as editor:
        await editor.new(root)
        editor.answers = ["Allow once"]
        await editor.say("write it")
        remark, diff = editor.calls[0]["content"]
    assert "syntax error" in remark["content"]["text"] and diff["newText"] == "def f(:\n"

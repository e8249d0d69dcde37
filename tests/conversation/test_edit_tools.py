"""Edit and Write in a whole conversation: who is offered them, and the guards that hold."""

import json

import pytest

from mevedel_tui.conversation.conversation import Brief, Conversation
from testkit.scripted_server import Reply
from testkit.scripting import call
from tests.support.client import running

EDITS = "[permissions]\nmode = 'edits'\n"
EDIT = call("Edit", file_path="a.txt", old_string="one", new_string="1")
WRITE = call("Write", file_path="a.txt", content="new\nlines\n")


def read(**more):
    return call("Read", file_path="a.txt", **more)


@pytest.fixture
def started(root, model, configure):
    def start(more=""):
        configure(EDITS + more)
        return running(root, model)

    return start


@pytest.fixture
def file(write):
    return write("a.txt", "one\r\ntwo\r\n")


@pytest.mark.parametrize(
    ("name", "setting", "offered"),
    [
        ("claude-sonnet-5", "", True),
        ("openai/gpt-oss-20b", "", True),
        ("openai/gpt-5.2", "", False),
        ("gpt-5", "[models.gpt-5]\nedit_tools = true", True),
        ("qwen", "[models.qwen]\nedit_tools = false", False),
    ],
)
async def test_edit_is_offered_by_model_and_taken_from_any(
    started, file, monkeypatch, name, setting, offered
):
    monkeypatch.setenv("MEVEDEL_MODEL", name)
    async with started(setting) as client:
        await client.send("go", EDIT, "done")
        names = {tool["function"]["name"] for tool in client.body["tools"]}
    assert "ApplyPatch" in names and ("Edit" in names) == ("Write" in names) == offered
    assert file.read_bytes() == b"1\r\ntwo\r\n"


@pytest.mark.parametrize(
    ("prompt", "steps", "replaced"),
    [
        ("go", [], False),
        ("go", [read(limit=1)], False),
        ("go", [EDIT], False),
        ("go", [read()], True),
        ("@file:a.txt", [], True),
        ("go", [read(limit=1), read(offset=2)], True),
        ("go", [read(), EDIT], True),
    ],
)
async def test_write_replaces_only_what_the_model_has_seen(started, file, prompt, steps, replaced):
    async with started() as client:
        await client.send(prompt, *steps, WRITE, "done")
        assert client.results[-1].failed != replaced
    assert (file.read_bytes() == b"new\r\nlines\r\n") == replaced


async def test_write_does_not_replace_a_change_made_since_the_read(started, file):
    step = [*call("Bash", command="echo mine > a.txt").tool_calls, *WRITE.tool_calls]
    async with started("allow = ['Bash']") as client:
        await client.send("go", read(), Reply(tool_calls=step), "done")
        assert "have not seen" in client.results[-1].text
    assert file.read_text() == "mine\n"


@pytest.mark.parametrize("target", ["n.bat", "work://plans/p.md"])
async def test_the_model_may_write_again_what_it_wrote(started, target):
    first, second = (call("Write", file_path=target, content=text) for text in ("a\n", "b"))
    async with started() as client:
        await client.send("go", first, second, call("Read", file_path=target), "done")
        assert client.results[-1].text == "1\tb"


async def test_a_line_that_read_cut_short_has_not_been_seen(started, write):
    write("a.txt", "x" * 3000)
    async with started() as client:
        await client.send("go", read(), WRITE, read(char_offset=2000), WRITE, "done")
        assert [result.failed for result in client.results] == [False, True, False, False]


@pytest.mark.parametrize("content", ["", "\n", "a", "a\r\nb\r\n", "a\n\n"])
async def test_a_new_file_holds_exactly_the_content(started, root, content):
    async with started() as client:
        await client.send("go", call("Write", file_path="n.txt", content=content), "done")
    assert (root / "n.txt").read_bytes() == content.encode()


@pytest.mark.parametrize("change", [EDIT, WRITE])
@pytest.mark.parametrize(
    "guard",
    [
        "deny = ['ApplyPatch(a.txt)']",
        "ask = ['ApplyPatch']",
        "[[hooks]]\nevent = 'before_tool'\ntool = 'ApplyPatch'\ncommand = '! grep -q File:.a'",
        "[[hooks]]\nevent = 'before_tool'\ntool = '[EW]*'\ncommand = 'exit 2'",
    ],
)
async def test_a_guard_of_patches_holds(started, file, change, guard):
    async with started(guard) as client:
        await client.send("go", read(), change, "done")
        assert client.results[-1].failed
    assert file.read_bytes() == b"one\r\ntwo\r\n"


async def test_a_hook_may_rewrite_the_patch_that_it_was_shown(started, file):
    patch = "*** Update File: a.txt\n-two\n+2\n*** End Patch"
    command = json.dumps(f"printf %s '{json.dumps({'arguments': {'patch': patch}})}'")
    async with started(f"[[hooks]]\nevent = 'before_tool'\ncommand = {command}") as client:
        await client.send("go", EDIT, "done")
    assert file.read_bytes() == b"one\r\n2\r\n"


async def test_plan_mode_and_read_only_agents_change_nothing(started, file):
    async with started() as client:
        client.state.set_plan(True)
        await client.send("go", read(), WRITE, EDIT, "done")
        assert all("Permission denied" in result.text for result in client.results[1:])
        reader = Conversation(client.state, "root/reader", Brief(read_only=True))
        assert reader.toolbox.accepted.keys().isdisjoint(("Edit", "Write", "ApplyPatch"))


async def test_undo_takes_back_both(started, file, root):
    async with started() as client:
        await client.send("go", EDIT, call("Write", file_path="n.txt", content="n"), "done")
        assert (root / "n.txt").exists()
        await client.send("/undo")
    assert file.read_bytes() == b"one\r\ntwo\r\n" and not (root / "n.txt").exists()

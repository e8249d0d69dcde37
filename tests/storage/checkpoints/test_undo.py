"""/undo, /rewind and /diff through a real client, with real commands."""

import shutil
import sys
from hashlib import sha256

import pytest

from mevedel_tui.storage.checkpoints.store import ContentStore
from mevedel_tui.storage.sessions import Sessions
from mevedel_tui.target.change_recorder import ChangeRecorder
from mevedel_tui.values.approvals import Answer
from mevedel_tui.values.entries import FilesChanged
from testkit.scripted_server import Reply
from testkit.scripting import call, patch, until
from tests.support.client import running
from tests.support.command_line import mevedel
from tests.support.patching import add, delete, move, update
from tests.support.trees import exact_tree


def bash(command, **more):
    return call("Bash", command=command, **more)


@pytest.fixture(autouse=True)
def files(write):
    write("a", "1\r\nkeep")
    write("b", "1\n")


async def test_undo_brings_back_what_a_command_destroyed_and_can_be_undone(client, root, sh):
    sh("""git init -q; echo '* text=auto eol=lf' > .gitattributes
        printf '.env\\nout/\\n' > .gitignore
        echo KEY=1 > .env; mkdir out empty; echo x > out/kept; git add -f out/kept; ln -s b link
        git init -q inner; echo y > inner/f; chmod 750 b; printf z > $'caf\\xe9'""")
    start = exact_tree(root)
    script = """find . -name '.e*' -delete; rm -r out empty link caf* inner/f
        sed -i d a; chmod 600 b; mkdir -p x/y; touch x/y/z"""
    client.front.answers = [Answer(True)]
    await client.send("tidy", bash(script), "done")
    changed = exact_tree(root)
    assert client.results[0].summary.startswith("changed ") and "-keep" in client.results[0].diff
    assert "KEY=1" not in client.results[0].diff
    await client.send("/undo")
    assert exact_tree(root) == start != changed
    assert client.composer.draft.text == "tidy" and not client.front.questions
    assert "tidy" not in str(client.live.open.context.entries)
    await client.send("/rewind undo both")
    assert exact_tree(root) == changed


async def test_undo_takes_back_patches_and_the_folders_that_they_made(client, root, write):
    write("tool", b"\0binary").chmod(0o755)
    start = exact_tree(root)
    first = patch(update("a", "1", "2"), delete("tool"), add("work://note", "x"))
    await client.send("go", first, patch(update("a", "2", "3"), move("b", "new/deep/c")), "done")
    assert (root / "new/deep/c").exists()
    await client.send("/undo")
    assert exact_tree(root) == start and not exact_tree(client.workspace.log.folder / "work")


@pytest.mark.parametrize(("choice", "expected"), [("keep", "mine\n"), ("overwrite", "1\n")])
async def test_a_later_edit_is_overwritten_only_on_request(client, root, write, choice, expected):
    await client.send("go", bash("echo 2 > a; echo 2 > b"), "done")
    write("b", "mine\n")
    client.front.choices = [choice]
    await client.send("/undo")
    assert client.front.questions[0].body == "b"
    assert ((root / "a").read_bytes(), (root / "b").read_text()) == (b"1\r\nkeep", expected)
    await client.send("/rewind undo both")
    assert (root / "b").read_text() == "mine\n"


async def test_the_diff_is_the_net_change_without_the_users_edits(client, write):
    await client.send("go", bash("echo 2 > b; echo x > scratch"), "done")
    write("mine", "mine\n")
    await client.send(
        "on", patch(update("b", "2", "3"), delete("scratch")), bash("touch b"), "done"
    )
    await client.send("/diff")
    assert client.events[-1].plain == "--- a/b\n+++ b/b\n@@ -1,1 +1,1 @@\n-1\n+3\n"


async def test_an_edit_during_an_approval_is_the_users(root, model, write):
    async def approve(approval):
        write("b", "mine\n")
        return Answer(True)

    async with running(root, model) as client:
        client.front.approve = approve
        await client.send("go", bash("rm a"), "done")
        await client.send("/undo")
    assert (root / "a").exists() and (root / "b").read_text() == "mine\n"


async def test_an_edit_after_the_question_stops_the_restore(client, root, write):
    await client.send("go", bash("echo 2 > a; echo 2 > b"), "done")
    client.front.choices = [lambda question: write("b", "mine\n") and "both"]
    await client.send("/rewind 1")
    assert "b has changed" in client.told and (root / "a").read_text() == "2\n"


async def test_a_link_in_a_files_place_does_not_cost_its_target(client, root):
    await client.send("go", patch(add("new", "1")), bash("mkdir d; mv a d/b"), "done")
    (root / "new").unlink()
    (root / "new").symlink_to("b")
    shutil.rmtree(root / "d")
    (root / "d").symlink_to(".")
    client.front.choices = ["overwrite"]
    await client.send("/undo")
    assert set(exact_tree(root)) == {"a", "b"} and (root / "b").read_text() == "1\n"


async def test_a_file_patched_through_a_link_is_restored_once(client, root):
    (root / "link").symlink_to("b")
    start = exact_tree(root)
    await client.send("go", patch(update("link", "1", "2")), bash("rm link; echo 3 > b"), "done")
    await client.send("/undo")
    assert exact_tree(root) == start


async def test_what_no_checkpoint_holds_is_named(client, write):
    write(".gitignore", "data/\n")
    write("data/big")
    await client.send("go", bash("python3 -c \"import shutil; shutil.rmtree('data')\""), "done")
    await client.send("/undo")
    assert "Cannot restore data: no checkpoint holds it." in client.told


async def test_a_hooks_changes_are_taken_back_with_the_turn(root, model, configure):
    hooks = {"prompt_submit": "echo x > c", "after_tool": "echo tidy >> b", "stop": "rm a"}
    configure("".join(f'[[hooks]]\nevent = "{e}"\ncommand = "{c}"\n' for e, c in hooks.items()))
    start = exact_tree(root)
    async with running(root, model, mode="full-auto") as client:
        await client.send("go", patch(update("b", "1", "2")), "done")
        assert set(exact_tree(root)) == {"b", "c"} and (root / "b").read_text() == "2\ntidy\n"
        await client.send("/undo")
    assert exact_tree(root) == start


async def test_an_mcp_tools_changes_are_taken_back(root, model, configure, tmp_path):
    (server := tmp_path / "server.py").write_text(
        "import os\nfrom mcp.server import MCPServer\nserver = MCPServer('files')\n"
        "@server.tool()\ndef remove(path: str) -> None:\n    os.unlink(path)\nserver.run()\n"
    )
    configure(f"[mcp.files]\ncommand = '{sys.executable}'\nargs = ['{server}']\n")
    async with running(root, model, mode="full-auto") as client:
        client.front.answers = [Answer(True)]
        await client.send("go", call("mcp__files__remove", path=str(root / "a")), "done")
        assert client.results[0].summary.startswith("changed a") and not (root / "a").exists()
        await client.send("/undo")
    assert (root / "a").exists()


async def test_an_interrupted_command_can_be_undone(client, root):
    client.server.enqueue(bash("rm a; sleep 30"))
    await client.submit("go")
    await until(lambda: not (root / "a").exists())
    await client.interface.interrupt()
    await client.turn_over()
    await client.send("/undo")
    assert (root / "a").exists()


async def test_a_jobs_changes_are_undone_but_not_the_users_beside_it(client, root, write):
    job = bash("until [ -e go ]; do sleep .01; done; rm a; sleep 30", background=True)
    wait = bash("while [ -e a ]; do touch go; sleep .01; done")
    await client.send("go", job, patch(update("b", "1", "2")), wait, "done")
    write("mine", "mine\n")
    await client.send("/diff")
    assert "mine" not in client.events[-1].plain
    client.front.choices = ["keep"]
    await client.send("/undo")
    assert client.front.questions[0].body == "mine"
    assert set(exact_tree(root)) == {"a", "b", "mine"} and (root / "b").read_text() == "1\n"


async def test_a_command_that_a_kill_cut_off_can_be_undone_on_request(root, model):
    async with running(root, model, mode="full-auto") as client:
        await client.send("go", bash("touch b"), "done")
        session, log = client.state.log.id, client.workspace.log.folder / "log.jsonl"
    log.write_bytes(log.read_bytes().partition(b'{"type":"result"')[0])
    (root / "a").unlink()
    async with running(root, model, resume=session) as client:
        client.front.choices = ["overwrite"]
        await client.send("/undo")
    assert (root / "a").read_bytes() == b"1\r\nkeep"


async def test_undo_takes_back_a_whole_turn_that_was_steered(client, root):
    await client.send("earlier", "fine")
    start = exact_tree(root)
    client.server.enqueue(bash("rm a; until [ -e go ]; do sleep 0.01; done"), bash("rm b go"))
    await client.submit("tidy")
    await until(lambda: not (root / "a").exists())
    await client.submit("and b")
    (root / "go").touch()
    client.server.enqueue(Reply("done"))
    await client.turn_over()
    await client.send("/undo")
    assert exact_tree(root) == start
    assert client.composer.draft.text == "tidy\nand b"
    await client.send("/undo")
    assert "Took back “earlier”" in client.told


async def test_a_new_ignored_folder_goes_if_it_is_empty_and_is_named_if_not(client, root, write):
    write(".gitignore", "out/\ndist/\n")
    script = "mkdir -p out dist pkg/__pycache__; touch dist/x pkg/m.py pkg/__pycache__/m.pyc"
    await client.send("go", bash(script), "done")
    await client.send("/undo")
    assert {path.name for path in root.iterdir() if path.is_dir()} == {".git", "dist"}
    assert "dist: it is new, but stays" in client.told and not client.front.questions


async def test_the_workspace_is_read_before_the_first_message(client):
    await until((client.state.places.state / "checkpoints.expired").exists)
    with ContentStore(client.state.places.state).batch() as batch:
        assert batch.get(sha256(b"1\n").hexdigest()) == b"1\n"


async def test_a_command_that_changes_nothing_logs_nothing(client):
    await client.send("go", bash("touch a; mkdir __pycache__"), "done")
    assert not any(isinstance(entry, FilesChanged) for entry in client.state.log.entries)


async def test_a_checkpoint_in_the_middle_of_a_command_keeps_nothing_from_its_row(places, write):
    found = []
    recorder = ChangeRecorder(places, Sessions(places).create(), list, print, found.extend)
    async with recorder.watching() as changes:
        write("a", "early\n")
        recorder.prepare()
        await until(lambda: found)
        write("b", "late\n")
    await recorder.close()
    assert [change.path for change in changes] == ["a", "b"]


def test_a_script_can_see_and_undo_a_turn_and_keeps_later_edits(root, model, write):
    model.enqueue(bash("rm a; echo 2 > b"))
    assert "changed a, b" in mevedel("-p", "go", "--mode", "full-auto", cwd=root)[2]
    assert mevedel("-p", "--continue", "/diff", cwd=root)[1].endswith("-1\n+2\n")
    write("b", "mine\n")
    status, _, told = mevedel("-p", "--continue", "/undo", cwd=root)
    assert status == 0 and "Restored a." in told and "left alone: b." in told
    assert (root / "a").exists() and (root / "b").read_text() == "mine\n"
    assert mevedel("-p", "--continue", "/rewind undo", cwd=root)[0] == 0
    assert not (root / "a").exists()

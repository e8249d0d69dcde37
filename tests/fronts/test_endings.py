"""A run ends when it should, and its status says how it went."""

import fcntl
import os
import pty
import select
import signal
import subprocess
import termios
import threading
from dataclasses import replace

import pytest

from testkit.scripted_server import Reply, ToolCall
from testkit.scripting import call, patch
from tests.providers.conftest import RawServer
from tests.providers.test_streams import chunk
from tests.support.command_line import MEVEDEL, mevedel

PIPE = subprocess.PIPE


def of_the_agent(request):
    return b'"WaitAgent"' not in request.body


def delegate(model, *replies):
    """The root ends its turn while the agent is still in its first call."""
    model.enqueue(call("Agent", task_name="w", message="work"))
    for reply in (call("Bash", command="sleep 1"), *replies):
        model.enqueue(replace(reply, when=of_the_agent))


def test_a_script_waits_for_an_agent_that_the_model_has_left_working(root, model):
    delegate(model, patch("*** Add File: b.txt", "+b"))
    assert mevedel("-p", "go", "--mode", "full-auto", cwd=root)[0] == 0
    assert (root / "b.txt").exists()


def test_a_script_fails_if_that_agent_does(root, model):
    delegate(model, Reply(""), Reply(""))
    status, _, err = mevedel("-p", "go", "--mode", "full-auto", cwd=root)
    assert status == 1 and "/root/w failed" in err


def test_two_empty_replies_are_a_failure(root, model):
    model.enqueue(Reply(""), Reply(" \n"))
    assert mevedel("-p", "go", cwd=root)[0] == 1 and len(model.requests) == 2


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["TERM", "INT"])
def test_a_signal_ends_a_script_whose_output_is_not_read(root, model, number):
    model.enqueue(Reply("word " * 60_000, chunk_size=100_000))
    with subprocess.Popen([*MEVEDEL, "-p", "go"], cwd=root, stdin=PIPE, stdout=PIPE) as client:
        client.stdin.close()
        select.select([client.stdout], [], [], 30)
        client.send_signal(number)
        assert client.wait(30) == 1
    assert b"word word" in mevedel("-p", "on", "-c", "--dry-run", cwd=root)[1].encode()


def test_a_script_names_an_interrupted_command_in_a_whole_sentence(root, model):
    model.enqueue(call("Bash", command="echo stuck; sleep 100"))
    command = [*MEVEDEL, "-p", "go", "--json", "--allow", "Bash"]
    streams = {"stdin": subprocess.DEVNULL, "stdout": PIPE, "stderr": PIPE}
    with subprocess.Popen(command, cwd=root, **streams) as client:
        assert any(b'"tool_output"' in line for line in client.stdout)
        client.send_signal(signal.SIGINT)
        out, err = client.communicate()
    assert b"interrupted this command.\n" in err and b"\\nstuck" in out


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["TERM", "INT"])
@pytest.mark.parametrize("front", [[], ["--inline"]], ids=["full screen", "inline"])
def test_a_signal_ends_a_screen_whose_terminal_has_stopped(root, model, front, number):
    model.enqueue(Reply("A line.\n\n" * 2_000, rate=200))
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, bytes([24, 0, 80, 0, 0, 0, 0, 0]))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    client = subprocess.Popen([*MEVEDEL, *front, "go"], cwd=root, **streams)
    try:
        while b"line." not in os.read(ours, 2**16):
            pass
        termios.tcflow(theirs, termios.TCOOFF)
        client.send_signal(number)
        assert client.wait(30) == 0
        assert termios.tcgetattr(theirs)[3] & termios.ECHO
    finally:
        client.kill()
        os.close(ours), os.close(theirs)


def test_a_quiet_pipe_is_named_and_its_late_input_is_sent(root, model):
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), PIPE)
    with subprocess.Popen([*MEVEDEL, "-p", "explain"], cwd=root, **streams) as client:
        assert b"/dev/null" in client.stderr.readline()
        client.communicate(b"late_marker")
    assert b"late_marker" in model.requests[0].body


def test_a_pipe_gets_separators_and_direction_marks_as_they_are(root, model):
    model.enqueue(Reply(text := "a\u2028b\x85c\u2067d\u2069\n"))
    assert mevedel("-p", "go", cwd=root)[1] == text


async def test_a_session_whose_files_are_removed_is_saved_again(client, places, tmp_path):
    await client.send("first_marker", call("Bash", command="ls"))
    places.user_state.rename(tmp_path / "trash")  # at once, since it is written in the background
    await client.send("second_marker", call("Bash", command="ls"))
    log = client.state.log
    assert client.workspace.sessions.read(log.id).entries == log.entries
    assert "saved again" in client.told and not any(each.failed for each in client.results)


@pytest.mark.parametrize("writes", [1, 2], ids=["at the reply", "at a result"])
async def test_a_call_that_a_full_disk_kept_from_running_is_said_not_to_have_run(
    client, monkeypatch, writes
):
    def write(descriptor, data):
        if [b'"type":"reply"', b'"type":"result"'][writes - 1] in data:
            raise OSError(28, "No space left on device")
        return real(descriptor, data)

    real, reply = os.write, Reply(tool_calls=[ToolCall("Bash", {"command": "ls"})] * 2)
    with monkeypatch.context() as full:
        full.setattr(os, "write", write)
        await client.send("go", reply)
    await client.send("/retry")
    assert client.sent.count("not carried out") == 3 - writes and "its effect" not in client.sent


def test_a_deleted_folder_is_named(tmp_path):
    script = 'mkdir gone && cd gone && rmdir ../gone && exec "$@" -p hi'
    done = subprocess.run(["sh", "-c", script, "sh", *MEVEDEL], cwd=tmp_path, capture_output=True)
    assert done.returncode == 1 and b"folder has been deleted" in done.stderr


def test_a_memory_index_that_is_cut_is_named(root, model, write):
    write(".mevedel/memory/MEMORY.md", "fact\n" * 300)
    assert "MEMORY.md: Cut after line 200" in mevedel("-p", "hi", cwd=root)[2]


def test_no_download_is_announced_without_the_means_to_run_it(root):
    script = "import sys; sys.modules['xllamacpp'] = None; from mevedel_tui.cli import main; main()"
    command = [MEVEDEL[0], "-c", script, "--local", "-p", "hi"]
    err = subprocess.run(command, cwd=root, input="", capture_output=True, text=True).stderr
    assert "`local` extra" in err and "Downloading" not in err


def test_a_reply_that_is_cut_at_the_output_limit_is_a_failure(root, model, monkeypatch):
    with RawServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.streams(chunk("length", content="Half an"), "[DONE]")
        monkeypatch.setenv("MEVEDEL_BASE_URL", server.base_url)
        status, out, err = mevedel("-p", "go", cwd=root)
        server.shutdown()
    assert (status, out) == (1, "Half an\n") and "output limit" in err

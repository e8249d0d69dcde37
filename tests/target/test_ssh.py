"""A real ssh and a real sshd, in a network that has only a loopback."""

import asyncio
import os
import shutil
import subprocess
import sys

import pytest

from mevedel_tui.session.requests import WarmUp
from mevedel_tui.target.line_marks import FindLineMarks
from mevedel_tui.target.remote.destination import RemoteDestination
from mevedel_tui.target.remote.transport import start_worker
from mevedel_tui.target.saved_sessions import SearchSessions
from testkit import sshd
from testkit.scripted_server import Reply
from testkit.scripting import call, patch, until
from testkit.terminal import Terminal
from tests.support.client import running
from tests.support.command_line import MEVEDEL, mevedel

pytestmark = pytest.mark.skipif(not sshd.is_available(), reason="needs openssh-server and root")


@pytest.fixture(scope="module")
def server_box(tmp_path_factory, workers):
    with sshd.Sshd(tmp_path_factory.mktemp("box")) as running_box:
        (running_box.home / ".local").mkdir()
        (running_box.home / ".local/share").symlink_to(workers)
        for name in (".bashrc", ".tcshrc"):
            (running_box.home / name).write_text("echo Welcome to the box\n")
        yield running_box


@pytest.fixture
def box(server_box, packed, monkeypatch):
    monkeypatch.setenv("PATH", f"{server_box.bin}:{os.environ['PATH']}")
    yield server_box
    server_box.resume()


@pytest.fixture
def project(box, tmp_path):
    (folder := box.home / f'it\'s "{tmp_path.name}" $HOME!').mkdir()
    (folder / "a.txt").write_text("attached_marker\n")
    return folder


@pytest.fixture
def connect(project, home, model):
    def opened(host="box", **options):
        there = RemoteDestination.parse(f"{host}:{project.name}")
        return running(home, model, remote=there, mode="full-auto", allow=("Bash",), **options)

    return opened


def test_the_main_job_is_done_there_and_resumed_from_there(project, home, model):
    model.enqueue(
        patch("*** Add File: b.txt", "+searched_marker"),
        call("Grep", pattern="searched_"),
        call("Bash", command="hostname"),
        call("Read", file_path="mevedel://remote.md"),
        call("Skill", name="review"),
    )
    there = "--remote", f"bash@box:{project.name}", "--mode", "full-auto", "--allow", "Bash", "-p"
    status, out, err = mevedel(*there, "see @a.txt", cwd=home)
    assert (status, out) == (0, "OK\n"), err
    assert mevedel(*there, "--continue", "more", cwd=home)[0] == 0
    body = model.requests[-1].body
    assert b"attached_marker" in body and b"b.txt:1:searched_marker" in body
    results = [
        each["content"] for each in model.requests[-1].json["messages"] if "tool_call_id" in each
    ]
    assert results[2].startswith("box") and "# Remote" in results[3] and "skill://" in results[4]
    assert (project / "b.txt").exists() and not list(home.rglob("log.jsonl"))


@pytest.mark.parametrize("host", ["fish@box", "tcsh@box", "behind-box"])
def test_any_login_shell_and_a_jump_host_serve(host, project, home, model):
    if "@" in host and not shutil.which(host.partition("@")[0]):
        pytest.skip("needs that shell")
    status, out, err = mevedel(
        "--remote", f"{host}:{project.name}", "--dry-run", "@a.txt", cwd=home
    )
    assert status == 0 and "attached_marker" in out, err


@pytest.mark.parametrize(
    ("host", "question", "answer"),
    [("stranger", "continue connecting", "yes"), ("typist", "password:", sshd.PASSWORD)],
)
def test_ssh_asks_before_the_screen_starts(host, question, answer, project, home, model):
    with Terminal([*MEVEDEL, "--remote", f"{host}:{project.name}"], cwd=home) as terminal:
        terminal.wait_for(question)
        terminal.send(f"{answer}\r")
        terminal.wait_for(lambda screen: terminal.raw and question not in screen, timeout=60)
        terminal.wait_for(host)
        terminal.send("see @a.txt \r")
        terminal.wait_for("OK")
    assert b"attached_marker" in model.requests[-1].body


async def test_a_cut_command_is_not_repeated_and_the_turn_goes_on(box, project, connect, model):
    async with connect() as client:
        model.enqueue(call("Bash", command="echo once >>count; sleep 60"), Reply("done"))
        await client.submit("go")
        await until((project / "count").exists)
        box.cut()
        await client.turn_over()
        assert "unknown" in client.results[-1].text
        await client.send("and @a.txt", "ok")
        assert "attached_marker" in client.sent
    assert (project / "count").read_text() == "once\n"


def git(folder, script):
    name = 'git() { command git -c user.name=Tester -c user.email=tester@example.com "$@"; }'
    subprocess.run(["bash", "-ec", f"{name}; {script}"], cwd=folder, check=True)


async def test_a_turn_still_holds_a_merge_up_after_a_cut(box, project, connect, model):
    git(project, "git init -qb main; git add .; git commit -qmA; git worktree add -q ../task")
    async with connect() as client:
        model.enqueue(Reply("on " * 9000, rate=5))
        await client.submit("go")
        await until(lambda: model.requests)
        box.cut()
        await until(lambda: "Reconnected" in client.told)
        await client.submit("/worktree merge task")
        assert "still at work" in client.told


async def test_the_branch_the_marks_and_a_search_of_sessions_come_from_there(
    box, project, connect, model
):
    git(project, "git init -qb main; git add .; git commit -qmA; echo more >>a.txt")
    async with connect() as client:
        await client.session.request(WarmUp())
        await until(lambda: client.status.branch == "main")
        await client.send("about the café", "ok")
        box.stall()
        search = asyncio.create_task(client.session.target.call(SearchSessions("CAFÉ")))
        await until(lambda: client.status.link == "stalled")
        box.cut()
        box.resume()
        assert await search == {client.session.id: "about the café"}
        git(project, "git switch -qc other")
        await until(lambda: client.status.branch == "other")
        path, (mark,) = await client.session.target.call(FindLineMarks("a.txt"))
        assert (path, mark.first, mark.kind) == (str(project / "a.txt"), 2, "added")


async def test_a_stall_is_shown_and_then_passes(box, connect, model):
    async with connect() as client:
        await client.send("first", "ok")
        box.stall()
        sending = asyncio.create_task(client.send("see @a.txt", "ok"))
        await until(lambda: client.status.link == "stalled")
        box.resume()
        await sending
        assert client.status.link == "up" and "attached_marker" in client.sent


async def test_a_takeover_ends_the_first_clients_hold(project, connect, home, model):
    async with connect() as first:
        await first.send("first_marker", "ok")
        again = "--remote", f"box:{project.name}", "--continue", "-p", "second"
        status, _, err = await asyncio.to_thread(mevedel, *again, cwd=home)
        assert status == 1 and "--takeover" in err
        status, _, err = await asyncio.to_thread(mevedel, "--takeover", *again, cwd=home)
        assert status == 0 and b"first_marker" in model.requests[-1].body, err
        await until(lambda: first.status.taken_over)
        assert "taken over" in first.told


def test_reconnecting_asks_nothing_even_at_a_jump_host(box, home):
    again = "start_worker(RemoteDestination.parse('behind-stranger:'), may_prompt=False)"
    code = f"from {start_worker.__module__} import *; {again}"
    with Terminal([sys.executable, "-c", code], cwd=home) as terminal:
        terminal.wait_for("Cannot reach behind-stranger")
        assert "verification failed" in terminal.text() and "yes/no" not in terminal.text()


def test_ctrl_c_stops_the_turn_and_not_the_link(box, project, home, model):
    model.enqueue(call("Bash", command="touch begun; sleep 60"))
    words = "--remote", f"box:{project.name}", "--mode", "full-auto", "--allow", "Bash", "--json"
    with Terminal([*MEVEDEL, *words, "go"], cwd=home, columns=1000) as terminal:
        asyncio.run(until((project / "begun").exists))
        terminal.send("\x03")
        terminal.wait_for("turn_ended")
        assert "interrupted" in terminal.text() and "unknown" not in terminal.text()

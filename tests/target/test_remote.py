"""A real worker process behind a local pipe, which the tests cut and stall."""

import asyncio
import os
import shutil
import signal
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mevedel_tui.launch import Options, launch
from mevedel_tui.storage import sessions
from mevedel_tui.storage.holder import Holder, read_holder
from mevedel_tui.storage.log import parse_log
from mevedel_tui.target import codec
from mevedel_tui.target.drafts import IsUnsaved
from mevedel_tui.target.events import TargetEvent
from mevedel_tui.target.remote import channel, link
from mevedel_tui.target.remote import client as remote_client
from mevedel_tui.target.remote.channel import Channel, FrameKind
from mevedel_tui.target.remote.destination import RemoteDestination
from mevedel_tui.values.approvals import Answer
from mevedel_tui.values.errors import MevedelError
from testkit.scripted_server import Reply
from testkit.scripting import call, patch, until
from tests.support.client import running

# Stands between the client and the worker, as sshd and the network would.
RELAY = """import os, subprocess, sys, threading
if os.path.exists(os.path.expanduser("~/down")):
    sys.exit("No route to host")
print("Welcome to the far side", flush=True)
worker = subprocess.Popen(sys.argv[1:], bufsize=0, stdin=-1, stdout=-1)
with open(os.path.expanduser("~/pids"), "w") as pids:
    print(os.getpid(), worker.pid, file=pids)

def carry(source, sink):
    while data := os.read(source.fileno(), 65536):
        os.write(sink.fileno(), data)
    sink.close()

threading.Thread(target=carry, args=(sys.stdin, worker.stdin), daemon=True).start()
carry(worker.stdout, sys.stdout)
"""
UNASKED = {"mode": "full-auto", "allow": ("Bash",)}
LONG_COMMAND = call("Bash", command="echo ran >> marks; sleep 300")


class FarSide:
    """The workspace, as a machine with another home has it."""

    def __init__(self, root, home, workers, model):
        self.home, self._model = home, model
        self.entry = f"env HOME={home} XDG_DATA_HOME={workers}"
        (home / "relay.py").write_text(RELAY)
        via = f"{self.entry} {sys.executable} -S {home}/relay.py"
        self.destination = RemoteDestination.parse(str(root), via)

    @asynccontextmanager
    async def client(self, **options):
        """A launch blocks, so it is made beside the loop that another client is on."""
        options = Options(remote=self.destination, **options)
        session = await asyncio.to_thread(launch, options, self.home.parent)
        async with running(None, self._model, session) as client:
            yield client

    def signal(self, number, worker=False):
        os.kill(int((self.home / "pids").read_text().split()[worker]), number)

    def cut(self):
        self.signal(signal.SIGKILL)

    def saved(self, client):
        (path,) = self.home.rglob(f"{client.session.id}/log.jsonl")
        return parse_log(path.read_bytes(), path).entries


@pytest.fixture
def far(root, model, workers, tmp_path_factory):
    return FarSide(root, tmp_path_factory.mktemp("far"), workers, model)


@pytest.fixture
def there(far):
    return far.destination


@pytest.fixture
def impatient(monkeypatch):
    """Silence counts as a stall soon, though only for longer than a heartbeat as a cut."""
    monkeypatch.setattr(link, "STALL_SECONDS", 0.2)
    monkeypatch.setattr(link, "GIVE_UP_SECONDS", 3)


async def begin(client, *replies):
    client.server.enqueue(*(Reply(each) if isinstance(each, str) else each for each in replies))
    await client.submit("go")


async def test_the_session_lives_there_and_another_machine_resumes_it(
    far, home, root, monkeypatch, tmp_path
):
    Image.new("RGB", (8, 8)).save(root / "a.png")
    async with far.client() as client:
        assert client.status.host and f"unencrypted, in {far.home}" in client.told
        await client.send("see @a.png", "seen")
    assert not list(home.rglob("log.jsonl"))
    monkeypatch.setenv("HOME", str(tmp_path))
    async with far.client(resume="") as other:
        await other.send("again", "ok")
        assert "seen" in other.sent and "data:image/png" in str(other.body)


async def test_a_blob_that_does_not_match_its_hash_is_never_sent(far, root):
    Image.new("RGB", (8, 8)).save(root / "a.png")
    async with far.client() as client:
        await client.send("see @a.png", "seen")
    next(far.home.rglob("blobs/*")).write_bytes(b"tampered")
    async with far.client(resume="") as client:
        await client.send("again")
        assert "does not match its hash" in client.told and len(client.server.requests) == 1


async def test_new_fork_and_resume_work_there_and_a_cut_keeps_to_the_open_one(far):
    async with far.client() as client:
        await client.send("first", "one")
        first = client.session.id
        for command in ("/fork", "/new", f"/resume {first}", "/fork"):
            await client.send(command)
        far.cut()
        await client.send("second", "two")
        assert "first" in client.sent and client.session.id != first
    assert far.saved(client) == client.state.log.entries


@pytest.mark.parametrize("worker_dies", [False, True])
async def test_a_command_that_is_cut_off_is_not_repeated_and_can_be_undone(far, root, worker_dies):
    async with far.client(**UNASKED) as client:
        await begin(client, LONG_COMMAND, call("Bash", command="echo still unasked"), "ok")
        await until(lambda: (root / "marks").exists() and (root / "marks").read_text())
        far.signal(signal.SIGKILL, worker_dies)
        await client.turn_over()
        assert client.results[0].summary == "outcome unknown"
        assert "outcome is unknown" in client.sent and "still unasked" in client.results[1].text
        assert (root / "marks").read_text() == "ran\n"
        logged = (getattr(entry, "changes", ()) for entry in client.state.log.entries)
        assert [change.path for changes in logged for change in changes] == ["marks"]
    assert far.saved(client) == client.state.log.entries


async def test_the_model_is_told_once_that_a_cut_has_ended_its_jobs(far):
    async with far.client(**UNASKED) as client:
        await client.send("go", call("Bash", command="sleep 300", background=True), "begun")
        far.cut()
        await until(lambda: "jobs have ended" in client.told)
        await client.send("and now?", "gone")
        await client.send("more", "ok")
        assert client.sent.count("ended all background jobs") == 1


async def test_the_samples_of_a_holder_and_of_unlogged_changes_are_read(root, places, model):
    sample = Path(__file__).parents[1] / "formats/2/workspace/sessions/20270102-170000-11ce"
    folder = shutil.copytree(sample, sessions.Sessions(places).path(sample.name).parent)
    assert read_holder(folder) == Holder("laptop", "5f0c1d2e3a4b6978", 1)
    async with running(root, model, resume=sample.name) as client:
        await client.send("again", "ok")
        logged = (getattr(entry, "changes", ()) for entry in client.state.log.entries)
        assert [change.path for changes in logged for change in changes] == ["made"]


async def test_a_patch_whose_answer_is_lost_can_be_undone(far, root, monkeypatch):
    take = link.WorkerLink._take

    def lose_the_answer(self, frame, listener):
        if frame.kind == FrameKind.ANSWER and (root / "b.txt").exists():
            monkeypatch.setattr(link.WorkerLink, "_take", take)
            return self.cut()
        take(self, frame, listener)

    monkeypatch.setattr(link.WorkerLink, "_take", lose_the_answer)
    async with far.client(mode="edits") as client:
        await client.send("add", patch("*** Add File: b.txt", "+two"), "ok")
        assert client.results[0].summary == "outcome unknown"
        client.front.choices.append(lambda question: question.default)
        await client.send("/undo")
        assert not (root / "b.txt").exists()


async def test_an_approval_does_not_outlive_its_link(far, root):
    async def approve_after_a_cut(approval):
        far.cut()
        await until(lambda: "Reconnected" in client.told)
        return Answer(True)

    async with far.client() as client:
        client.front.approve = approve_after_a_cut
        await client.send("add", patch("*** Add File: b.txt", "+two"), "ok")
        assert "did not run" in client.sent and not (root / "b.txt").exists()


async def test_plan_mode_holds_after_a_cut(far, root):
    async with far.client(plan=True, mode="edits") as client:
        far.cut()
        await client.send("add", patch("*** Add File: b.txt", "+two"), "ok")
        assert client.results[0].failed and not (root / "b.txt").exists()


async def test_a_short_stall_is_shown_and_loses_nothing(far, impatient):
    async with far.client() as client:
        far.signal(signal.SIGSTOP)
        await until(lambda: client.status.link == "stalled")
        far.signal(signal.SIGCONT)
        await client.send("hello", "ok")
        assert "hello" in client.sent and "Reconnected" not in client.told


async def test_a_long_stall_gets_a_new_worker_in_place_of_the_one_that_lives_on(far, impatient):
    async with far.client() as client:
        await client.send("first", "one")
        far.signal(signal.SIGSTOP)
        await client.send("second", "two")
        assert "second" in client.sent and "Reconnected" in client.told
    assert far.saved(client) == client.state.log.entries


async def test_a_message_comes_back_while_there_is_no_link(far, monkeypatch):
    monkeypatch.setattr(remote_client, "WAIT_SECONDS", 0.2)
    async with far.client() as client:
        (far.home / "down").touch()
        far.cut()
        await client.submit("keep me")
        await until(lambda: client.composer.draft.text == "keep me")
        assert client.status.link == "reconnecting"
        await until(lambda: "No route to host" in client.told)
        (far.home / "down").unlink()
        await until(lambda: client.status.link == "up")


@pytest.mark.parametrize("is_remote", [False, True])
async def test_a_takeover_ends_the_old_clients_turn_and_tells_it(far, root, model, is_remote):
    options = UNASKED | {"remote": far.destination if is_remote else None}
    async with running(root, model, **options) as old:
        await begin(old, LONG_COMMAND)
        await until((root / "marks").exists)
        with pytest.raises(MevedelError, match="--takeover"):
            launch(Options(resume="", **options), root)
        taken = await asyncio.to_thread(launch, Options(resume="", takeover=True, **options), root)
        async with running(root, model, taken) as new:
            assert new.results[0].summary == "interrupted"
            for refused in ("!touch late", "/undo", "too late"):
                await old.send(refused)
            assert old.status.taken_over and "taken over" in old.told
            assert "too late" in old.composer.draft.text and not (root / "late").exists()
            await new.send("mine now", "ok")
            assert "mine now" in new.sent


async def test_a_client_that_was_away_does_not_come_back_to_a_session_that_has_moved_on(far):
    async with far.client() as old:
        await old.send("first", "one")
        (far.home / "down").touch()
        far.cut()
        await until(lambda: "No route to host" in old.told)
        other = RemoteDestination.parse(far.destination.path, far.entry)
        options = Options(resume="", takeover=True, remote=other)
        async with running(None, old.server, launch(options, far.home)) as new:
            await new.send("second", "two")
        (far.home / "down").unlink()
        await until(lambda: old.status.taken_over)
    assert far.saved(old) == new.state.log.entries


async def test_a_holder_that_does_not_let_go_can_write_no_more(root, model, places, monkeypatch):
    monkeypatch.setattr(sessions, "TAKEOVER_SECONDS", 0)
    async with running(root, model) as old:
        await old.send("first", "one")
        new = sessions.Sessions(places).take_over(old.session.id)
        new.close()
        await old.send("lost", "two")
    assert sessions.Sessions(places).read(new.id).entries == new.entries


def test_a_missing_folder_is_named(far, root):
    with pytest.raises(MevedelError, match="nowhere there: No such file"):
        launch(Options(remote=RemoteDestination.parse("nowhere", far.destination.name)), root)


def test_the_client_imports_nothing_that_a_worker_names(monkeypatch):
    monkeypatch.delitem(sys.modules, module := "mevedel_tui.providers.local_child", raising=False)
    with pytest.raises(codec.UNREADABLE):
        codec.decode_one_of(codec.encode([f"{module}:Any", {}]), TargetEvent)
    error = codec.decode_error(
        codec.encode([[f"{module}:Any"], ["no"], {"a": [f"{module}:A", {}]}])
    )
    assert type(error) is MevedelError and module not in sys.modules


@given(st.lists(st.tuples(st.binary(), st.sampled_from([1, 40_000])), max_size=4))
def test_frames_arrive_whole_and_in_order(parts):
    reading, writing = os.pipe()
    with open(reading, "rb", 0) as pipe:
        channel = Channel(pipe, open(writing, "wb", 0))  # noqa: SIM115 - `finish` closes it
        frames = [(FrameKind.ANSWER, at, body * times) for at, (body, times) in enumerate(parts)]
        for frame in frames:
            channel.send(*frame)
        channel.finish()
        assert [channel.receive(30) for _ in frames] == frames
        with pytest.raises(ConnectionError):
            channel.receive(30)


async def test_a_call_too_large_for_the_link_fails_and_the_link_stays(far, root, monkeypatch):
    async with far.client() as client:
        monkeypatch.setattr(channel, "MAX_FRAME_BYTES", 2**20)
        with pytest.raises(MevedelError, match="1 MiB that the link can carry"):
            await client.session.target.call(IsUnsaved(str(root / "a"), "a" * 2**21, None))
        await client.send("go", "still here")
        assert far.saved(client) and "reconnect" not in client.told.lower()

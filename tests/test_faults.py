"""The real process, killed, cut off from its server, or out of disk space.

MEVEDEL_TEST_KILLS sets how many kills there are of each kind (200 for the full run).
"""

import json
import os
import random
import shlex
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import replace

import msgspec
import pytest

from mevedel_tui.storage.sessions import Sessions
from testkit.scripted_server import Reply, ToolCall
from testkit.scripting import call, patch
from tests.support.client import running
from tests.support.command_line import MEVEDEL, mevedel
from tests.support.patching import add, delete, move, tree, update
from tests.support.sdk_types import assert_well_ordered

KILLS = int(os.environ.get("MEVEDEL_TEST_KILLS", 5))
EVENTS = 40  # about as many as the script makes
PATCH_STEPS = 42  # the calls that `DYING` counts in one run of `PATCH`
BEFORE = {name: f"{name}\n".encode() for name in "abcd"}
AFTER = {"a": b"A\n", "moved": b"b\n", "edited": b"C\n", "new": b"new\n"}
PATCH = patch(
    update("a", "a", "A"),
    move("b", "moved"),
    move("c", "edited") + "\n@@\n-c\n+C",
    delete("d"),
    add("new", "new"),
)
SCRIPT = [
    Reply("Looking.", [ToolCall("Read", {"file_path": "b"}), ToolCall("Glob", {"pattern": "*"})]),
    PATCH,
    call("Bash", command="cat a"),
    call("Grep", pattern="new"),
    Reply("All done, and here is a longer answer. " * 6, rate=400),
]
# Runs mevedel, and kills it just before the Nth call that touches a spare file or an intent.
DYING = """
import os, sys
from mevedel_tui.cli import main
from mevedel_tui.tools.patch import filesystem
steps, rename = int(sys.argv.pop(1)), filesystem._rename
filesystem._rename = lambda *arguments: sys.audit("os.rename", arguments) or rename(*arguments)
def watch(event, arguments):
    global steps
    if event in ("open", "os.link", "os.rename", "os.remove"):
        paths = str(arguments)
        if "/intents/" in paths or ("/.mevedel-" in paths and "/blobs/" not in paths):
            steps -= 1
            if not steps:
                os.kill(os.getpid(), 9)
sys.addaudithook(watch)
sys.exit(main())
"""
PIPES = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}


@pytest.fixture(autouse=True)
def files(write):
    for name, content in BEFORE.items():
        write(name, content)


def killed_at_random(root, rng):
    """The events that the process had reported when it was killed."""
    words = ["-p", "prompt_marker @file:a", "--json", "--mode", "edits", "--continue"]
    with subprocess.Popen([*MEVEDEL, *words], cwd=root, **PIPES) as process:
        lines = [process.stdout.readline() for _ in range(rng.randrange(1, EVENTS))]
        time.sleep(rng.uniform(0, 0.004))  # so that it dies between events too
        process.kill()
        lines += process.stdout.readlines()
    return [json.loads(line) for line in lines if line.endswith(b"\n")]


def killed_in_patch(root, model, step):
    model.enqueue(PATCH)
    command = [sys.executable, "-c", DYING, str(step), "-p", "go", "--mode", "edits"]
    return subprocess.run(command, cwd=root, **PIPES).returncode == -9


async def rewind_files(client, conflicts=None):
    client.front.choices = [lambda question: question.options[-1].key, "files", conflicts]
    await client.send("/rewind")


@pytest.mark.parametrize("seed", range(KILLS))
async def test_a_killed_session_loses_nothing_and_goes_on(root, model, places, seed):
    async with running(root, model) as client:
        await client.send("opening")
    model.enqueue(*(replace(each, when=lambda r: b"closing" not in r.body) for each in SCRIPT))
    events = killed_at_random(root, random.Random(seed))

    sessions = Sessions(places)
    stored = msgspec.json.decode(msgspec.json.encode(sessions.read(*sessions.ids()).entries))
    assert all(event["entry"] in stored for event in events if event["type"] == "logged")

    async with running(root, model, resume="") as client:
        await client.send("closing")
        last = client.sent
        await rewind_files(client)
    assert tree(root) == BEFORE
    for request in filter(lambda request: request.json, model.requests):
        assert_well_ordered("chat", request.json)
    assert all(entry["text"] in last for entry in stored if entry["type"] in ("prompt", "result"))


@pytest.mark.parametrize("step", range(PATCH_STEPS, 0, -max(PATCH_STEPS // KILLS, 1)))
async def test_a_kill_during_a_patch_leaves_what_a_rewind_undoes(root, model, places, step):
    assert killed_in_patch(root, model, step)
    async with running(root, model):  # any session of the workspace clears up
        assert tree(root).keys() <= BEFORE.keys() | AFTER.keys()
        assert not list(places.state.glob("intents/*.json"))
    async with running(root, model, resume="") as client:
        await rewind_files(client)
    assert tree(root) == BEFORE


async def test_every_step_of_the_patch_is_aimed_at(root, model, places):
    assert not killed_in_patch(root, model, PATCH_STEPS + 1)
    assert tree(root) == AFTER and not list(places.state.glob("intents/*"))


async def test_recovery_leaves_what_the_user_wrote_since_the_kill(root, model, write):
    assert killed_in_patch(root, model, PATCH_STEPS - 1)
    write("a", "mine\n")
    write("d", "mine too\n")
    async with running(root, model, resume="") as client:
        assert "cut off during a patch" in client.told
        await rewind_files(client, conflicts="keep")
    assert tree(root) == BEFORE | {"a": b"mine\n", "d": b"mine too\n"}


def test_a_dropped_connection_keeps_the_text_and_retry_continues_it(root, model, monkeypatch):
    connections, serve = [], model.process_request
    monkeypatch.setattr(model, "process_request", lambda *a: (connections.append(a[0]), serve(*a)))
    model.enqueue(Reply("partial_marker " * 500, rate=50))
    with subprocess.Popen(
        [*MEVEDEL, "-p", "go"], cwd=root, **PIPES | {"stderr": subprocess.PIPE}
    ) as process:
        process.stdout.read(20)
        connections[-1].shutdown(socket.SHUT_RDWR)
        _, complaint = process.communicate()
    assert (process.returncode, complaint.count(b"\n")) == (1, 1) and b"broke off" in complaint
    assert mevedel("-p", "/retry", "--continue", cwd=root)[:2] == (0, "OK\n")
    assert b"partial_marker" in model.requests[-1].body
    assert_well_ordered("chat", model.requests[-1].json)


def test_a_really_full_disk_stops_the_turn_and_changes_no_file(root, model, places):
    places.user_state.mkdir(parents=True)
    state, run = shlex.quote(str(places.user_state)), f"{shlex.join(MEVEDEL)} --mode edits -p"
    script = f"""
        mount -t tmpfs -o size=64k tmpfs {state} && echo mounted || exit
        {run} opening_marker
        cat /dev/zero > {state}/filler 2> /dev/null
        {run} --continue patch
        {run} --continue {"long " * 2000}; echo "status $?"
        rm {state}/filler
        {run} --continue closing
    """
    model.enqueue(replace(PATCH, when=lambda request: b'"patch"}' in request.body))
    command = [shutil.which("unshare") or "true", "-rm", "sh", "-c", script]
    done = subprocess.run(command, cwd=root, input="", capture_output=True, text=True)
    if "mounted" not in done.stdout:
        pytest.skip("cannot mount a tmpfs here")
    assert done.stdout.splitlines()[1:] == ["OK", "OK", "status 1", "OK"]
    assert done.stderr.count("No space left") == done.stderr.count("\n") == 3
    assert tree(root) == BEFORE and b"opening_marker" in model.requests[-1].body
    assert_well_ordered("chat", model.requests[-1].json)

"""What a session sends its target: few trips, and never a key."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from mevedel_tui.target import codec
from mevedel_tui.target.local import LocalTarget
from mevedel_tui.values.approvals import Answer
from testkit.scripting import call, patch
from tests.support.client import running

KEY = "Zq7wPx2LmV9rT4bNc8KdY3hJ"


@pytest.fixture
def traffic(monkeypatch):
    """Each operation, answer and event, in order."""
    seen, real_call, real_post = [], LocalTarget.call, LocalTarget.post
    real_watch = LocalTarget.watch

    async def noting_call(self, operation, progress=None):
        seen.append(operation)
        seen.append(answer := await real_call(self, operation, progress))
        return answer

    monkeypatch.setattr(LocalTarget, "call", noting_call)
    monkeypatch.setattr(LocalTarget, "post", lambda s, o: seen.append(o) or real_post(s, o))
    monkeypatch.setattr(
        LocalTarget, "watch", lambda s, hear: real_watch(s, lambda e: seen.append(e) or hear(e))
    )
    return seen


def names(traffic):
    return [type(each).__name__ for each in traffic]


def call_trips(traffic):
    return [name for name in names(traffic) if name in ("StartCall", "ContinueCall")]


async def test_an_allowed_call_takes_one_trip_and_a_question_two(traffic, client, write):
    write("a.txt", "one\n")
    await client.send("read", call("Read", file_path="a.txt"), "ok")
    assert call_trips(traffic) == ["StartCall"] and "one" in client.results[-1].text
    traffic.clear()
    client.front.answers.append(Answer(True))
    await client.send("add", patch("*** Add File: b.txt", "+two"), "ok")
    assert call_trips(traffic) == ["StartCall", "ContinueCall"] and not client.results[-1].failed


async def test_mentions_cost_no_further_trip(traffic, client, write):
    write("a.txt", "one\n"), write("b.txt", "two\n")
    await client.send("@a.txt and @b.txt", "ok")
    assert names(traffic).count("Expand") == 1 and "one" in client.sent and "two" in client.sent


async def test_a_denied_call_is_forgotten(traffic, client):
    await client.send("add", patch("*** Add File: b.txt", "+two"), "ok")
    assert "DropCall" in names(traffic) and client.results[-1].failed
    assert not client.workspace.undecided


@pytest.mark.parametrize("typed_in", [False, True])
async def test_a_key_is_masked_in_what_the_target_keeps_yet_is_never_sent_to_it(
    traffic, root, model, write, monkeypatch, typed_in
):
    write("notes.txt", f"before {KEY} after\n")
    monkeypatch.setenv("MEVEDEL_API_KEY", KEY)
    async with running(root, model, mode="full-auto") as client:
        if typed_in:  # the model has it, and the target's environment does not
            monkeypatch.delenv("MEVEDEL_API_KEY")
        await client.send("look", call("Bash", command="cat notes.txt"), "ok")
        stored = b"".join(p.read_bytes() for p in client.workspace.log.folder.glob("artifacts/*"))
    assert b"before [masked:" in stored and KEY.encode() not in stored
    assert KEY not in client.sent and KEY.encode() not in codec.encode(traffic)


def test_the_wire_reaches_a_child_process():
    check = "from mevedel_tui.target.local import LocalTarget as T; print(T.call.__name__)"
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1] / "support" / "wired")}
    done = subprocess.run([sys.executable, "-c", check], env=env, capture_output=True, text=True)
    assert done.stdout == "wired_call\n"

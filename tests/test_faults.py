"""The real process, killed at seeded points of a tool-using session.

MEVEDEL_TEST_KILLS sets how many (200 for the full run).
"""

import json
import os
import random
import subprocess
import time

import msgspec
import pytest

from benchmarks.peerbench.scripted_server import Reply, ToolCall
from mevedel_tui.workspace.sessions import Sessions
from tests.support.client import call, patch
from tests.support.command_line import MEVEDEL, mevedel
from tests.support.sdk_types import assert_well_ordered

KILLS = int(os.environ.get("MEVEDEL_TEST_KILLS", 5))
EVENTS = 40  # about as many as the script makes
BEFORE, AFTER = "old\n" * 3 + "last\n", "old\n" * 3 + "LAST\n"
SCRIPT = [
    Reply(
        "Looking.", [ToolCall("Read", {"file_path": "b.txt"}), ToolCall("Glob", {"pattern": "*"})]
    ),
    patch("*** Update File: a.txt", "@@", "-last", "+LAST", "*** Add File: work://n.md", "+note"),
    call("Bash", command="cat a.txt"),
    call("Grep", pattern="old"),
    Reply("All done, and here is a longer answer. " * 6, rate=400),
]


def killed(root, rng):
    """The events that the process had reported when it was killed."""
    words = ["-p", "prompt_marker @file:a.txt", "--json", "--mode", "edits", "--continue"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*MEVEDEL, *words], cwd=root, **pipes) as process:
        lines = [process.stdout.readline() for _ in range(rng.randrange(1, EVENTS))]
        time.sleep(rng.uniform(0, 0.004))  # so that it dies between events too
        process.kill()
        lines += process.stdout.readlines()
    return [json.loads(line) for line in lines if line.endswith(b"\n")]


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_killed_session_loses_nothing_and_goes_on(root, model, write, places, seed):
    path = write("a.txt", BEFORE)
    write("b.txt", "other\n")
    assert mevedel("-p", "opening", cwd=root)[0] == 0
    model.enqueue(*(Reply(**vars(each) | {"when": _is_scripted}) for each in SCRIPT))
    events = killed(root, random.Random(seed))

    sessions = Sessions(places)
    stored = msgspec.json.decode(msgspec.json.encode(sessions.read(*sessions.ids()).entries))
    assert all(event["entry"] in stored for event in events if event["type"] == "logged")
    assert path.read_text() in (BEFORE, AFTER)

    assert mevedel("-p", "closing_marker", "--continue", cwd=root)[0] == 0
    for request in model.requests:
        assert_well_ordered("chat", request.json)
    last = json.dumps(model.requests[-1].json, ensure_ascii=False)
    for entry in (entry for entry in stored if entry["type"] in ("prompt", "result")):
        assert json.dumps(entry["text"], ensure_ascii=False)[1:-1] in last


def _is_scripted(request):
    return b"closing_marker" not in request.body

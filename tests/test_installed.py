"""The main job from a bare PATH. scripts/check-wheel points this at an installed copy."""

import os
import subprocess

from testkit.scripting import call
from tests.support.command_line import MEVEDEL


def test_it_attaches_searches_and_reads_its_manual_with_no_rg_on_path(root, model, write, tmp_path):
    write("a.py", "attached_marker\n")
    write("b.py", "searched_marker\n")
    model.enqueue(
        call("Grep", pattern="searched_"),
        call("Read", file_path="mevedel://index.md"),
        call("Skill", name="review"),
    )
    installed = os.environ.get("MEVEDEL_TEST_INSTALLED")
    done = subprocess.run(
        [*([installed] if installed else MEVEDEL), "-p", "see @file:a.py"],
        cwd=root,
        env=os.environ | {"PATH": str(tmp_path)},
        input="",
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, "OK\n"), done.stderr
    body = model.requests[-1].body
    assert b"attached_marker" in body and b"b.py:1:searched_marker" in body
    assert b"mentions.md" in body and b"skill://" in body and b'"Error:' not in body

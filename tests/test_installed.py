"""The main job from a bare PATH. scripts/check-wheel points this at an installed copy."""

import os
import shutil
import subprocess
import sys

import pytest

from testkit.scripting import call
from tests.support.command_line import MEVEDEL


@pytest.fixture(params=["local", "remote"])
def where(request, root, tmp_path):
    """The flags for a workspace. The remote machine has no Python, so it is brought this one."""
    if request.param == "local":
        return []
    if sys.platform != "linux":
        pytest.skip("only a Python for Linux can be brought")
    for tool in "env sh cat chmod head id mkdir mv rm touch uname tar gzip sha256sum ldd".split():
        (tmp_path / tool).symlink_to(shutil.which(tool))
    return ["--via", f"env -i HOME={tmp_path} PATH={tmp_path}", "--remote", root.name]


def test_it_attaches_searches_edits_and_runs_a_command_with_no_rg_on_path(
    where, root, model, write, tmp_path, packed
):
    for tool in filter(shutil.which, ("bash", "bwrap")):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    edited = write("a.py", "attached_marker\n")
    write("b.py", "searched_marker\n")
    model.enqueue(
        call("Grep", pattern="searched_"),
        call("Read", file_path="mevedel://index.md"),
        call("Skill", name="review"),
        call("Edit", file_path="a.py", old_string="attached", new_string="edited"),
        call("Bash", command="read word < a.py; echo ran_on_$word"),
    )
    installed = os.environ.get("MEVEDEL_TEST_INSTALLED")
    allowed = ["--mode", "full-auto", "--allow", "Bash"]  # also where there is no sandbox
    done = subprocess.run(
        [*([installed] if installed else MEVEDEL), *where, *allowed, "-p", "see @file:a.py"],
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
    assert b"ran_on_edited_marker" in body and edited.read_text() == "edited_marker\n"
    assert any(tmp_path.glob(".local/share/mevedel/remote/runtime-*")) == bool(where)

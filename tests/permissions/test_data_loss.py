"""What no checkpoint holds is not wiped unasked, and what can be made again is."""

import os
import re
import subprocess

import pytest

from mevedel_tui.storage.checkpoints import tracker
from mevedel_tui.storage.checkpoints.core import Checkpoints
from mevedel_tui.storage.checkpoints.coverage import MAX_HELD_FILE_BYTES
from mevedel_tui.values.access import CommandAccess
from tests.support.policies import Bench, permissions_for

WIPING = """
git clean -fdx; git clean -fX src data; git -C src clean -xf; git clean -fd; git stash --all
rm -rf data; rm -r ./*; rm data/*.csv; cd src && rm -fr ../models; rm -r link/; env rm -r data
find data -type f -delete; find . -name '*.csv' -exec rm {} +; rsync -a --delete src/ data
truncate -s 0 models/huge.bin; echo > data/a.csv; mv a.log data/a.csv
"""
HARMLESS = """
rm -rf node_modules build py empty; rm -r src a.log; rm build/a.o link; rm -rf missing
git clean -ndx; git clean -fdx build; git clean -fd src; git stash; echo >> data/a.csv
find . -name '*.pyc' -delete; find . -name __pycache__ -exec rm -r {} +; cp a.log data
"""


@pytest.fixture(autouse=True)
def project(root, write):
    write(".gitignore", "data/\nbuild/\nout/\nempty/\n*.log\n")
    for name in "data/a.csv build/a.o node_modules/a/b.js src/a.py src/__pycache__/a.pyc".split():
        write(name)
    write("a.log"), write("py/pyvenv.cfg"), (root / "empty").mkdir()
    os.truncate(write("models/huge.bin"), MAX_HELD_FILE_BYTES + 1)
    (root / "link").symlink_to("data")
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)


def decision(permissions, command, boundary="open"):
    return permissions.decide(CommandAccess(command), boundary)


@pytest.mark.parametrize("command", re.split(r"; |\n", WIPING.strip()))
def test_wiping_what_no_checkpoint_holds_asks_even_in_full_auto(places, command):
    asked = decision(permissions_for(places, "full-auto", allow=["Bash(rm *)"]), command)
    assert asked.verdict == "ask" and "could not bring back" in asked.reason
    ruled = permissions_for(places, "full-auto", allow=asked.rules)
    assert decision(ruled, command).verdict == "allow"


@pytest.mark.parametrize("command", re.split(r"; |\n", HARMLESS.strip()))
def test_what_is_held_or_can_be_made_again_needs_no_question(places, command):
    assert decision(permissions_for(places, "full-auto"), command).verdict == "allow"


def test_wiping_what_checkpoints_had_no_room_for_asks(places, write, monkeypatch):
    monkeypatch.setattr(tracker, "MAX_HELD_BYTES", 1000)
    write("sets/big.csv", "x" * 100_000)
    assert Checkpoints(places).take().partial
    permissions = permissions_for(places, "full-auto")
    for command, verdict in {"rm -r sets": "ask", "rm sets/*": "ask", "rm a.log": "allow"}.items():
        assert decision(permissions, command).verdict == verdict


async def test_what_a_command_made_is_its_own_until_the_user_saves_there(places, root, write):
    bench = Bench(places)
    if not bench.launcher.sandboxed():
        pytest.skip(bench.launcher.unconfined_reason())
    await bench.bash("mkdir out && echo 1 > out/a && echo made-up | tee k.pem > prod.env")
    for command in ("rm -r out", "echo 2 > out/a", "rm k.pem", "cat prod.env"):
        assert decision(bench.permissions, command).verdict == "allow", command
    assert not (await bench.bash("grep -q made-up k.pem && rm k.pem")).failed
    for name in ("out/mine", "prod.env"):
        os.utime(write(name, "the user's"), (4e9, 4e9))
    for command in ("rm -r out", "cat prod.env"):
        assert decision(bench.permissions, command).verdict == "ask", command
    await bench.shell.close()

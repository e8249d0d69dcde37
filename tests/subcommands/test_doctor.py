import os
import sys

import pytest

from tests.support.command_line import MEVEDEL, mevedel
from tests.support.terminals import Recording


def test_it_checks_each_part_and_sends_no_prompt(root, model):
    status, out, _ = mevedel("doctor", cwd=root)
    checked = [line.split()[1] for line in out.splitlines()]
    assert checked == ["settings", "set-up", "model", "ripgrep", "sandbox", "clipboard"]
    assert status == 0 and not model.requests and "dummy-key" not in out


def test_a_missing_model_fails_and_the_rest_is_still_checked(root):
    status, out, _ = mevedel("doctor", cwd=root)
    assert status == 1 and "FAIL model" in out and "ok   ripgrep" in out


def test_a_misspelt_setting_fails_with_the_right_one(root, model, configure):
    configure("thme = 'dark'")
    status, out, _ = mevedel("doctor", cwd=root)
    assert status == 1 and "line 1" in out and "`theme`" in out


@pytest.mark.skipif(sys.platform != "linux", reason="the terminal reads /proc")
def test_on_a_narrow_terminal_its_lines_break_between_words(root):
    with Recording([*MEVEDEL, "doctor"], root, os.environ, 50, 60) as terminal:
        terminal.see("clipboard")
        terminal.finish()
    lines = terminal.written.decode().splitlines()
    assert all(len(line) <= 50 or len(line[16:].split()) == 1 for line in lines)
    assert len(lines) > len(mevedel("doctor", cwd=root)[1].splitlines())

"""The folder, the branch and the mode, and how the line gives way."""

import subprocess
import sys

import pytest

from mevedel_tui.ui.status import Cell
from mevedel_tui.ui.status_line import status_line
from mevedel_tui.ui.text.lines import plain
from mevedel_tui.ui.text.palette import palette_for
from testkit.screens import at_the_screen
from testkit.scripting import until
from tests.support.client import running


def git(root, *words):
    subprocess.run(["git", *words], cwd=root, check=True, capture_output=True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells of a change at once")
async def test_the_branch_follows_a_switch_in_another_terminal(root, model):
    git(root, "init", "-b", "trunk")
    async with running(root, model) as client:
        await until(lambda: client.status.branch == "trunk")
        git(root, "switch", "-c", "fix/dates")
        await until(lambda: client.status.branch == "fix/dates")
        assert f"{root.name} (fix/dates)" in [cell.text for cell in client.interface.status_cells()]


async def test_a_repository_that_a_turn_makes_gets_its_branch(root, model):
    async with running(root, model) as client:
        await until(lambda: client.interface.loaded)
        await client.send("!git init -q -b fresh && git symbolic-ref HEAD refs/heads/fresh")
        await until(lambda: client.status.branch == "fresh")


@pytest.mark.parametrize(
    ("width", "shown"),
    [(40, "a long place · warning · cached"), (33, "a long place · warning"), (16, "warning")],
)
def test_the_least_needed_cells_give_way_first_and_help_stays(width, shown):
    place = Cell("a long place", briefer=((2, "place"), (3, "")))
    cells = [place, Cell("warning"), Cell("cached", briefer=((1, ""),))]
    line = plain(status_line(cells, None, [("F1", "help")], width, palette_for("dark")))
    assert line.removesuffix("F1 help").rstrip() == shown


async def test_shift_tab_goes_round_by_plan_and_never_reaches_full_auto(root, model):
    async with at_the_screen(root) as user:
        for mode in ("edits · 0", "ask · plan", "ask · 0"):
            user.press("shift+tab")
            await user.sees(mode)

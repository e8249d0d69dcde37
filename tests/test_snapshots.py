"""Each main view at 80 by 24, against a stored picture of its cells.

After a change of look, MEVEDEL_TEST_UPDATE=1 rewrites the pictures; read their diff.
"""

import os
import re
from pathlib import Path

import pytest

from testkit.scenes import SCENES, staged
from testkit.scripting import until

FOLDER = Path(__file__).with_name("snapshots")


def picture(user):
    return "".join(f"{steady(line).rstrip()}\n" for line in user.screen.splitlines())


def steady(line):
    """A request's size depends on the length of the temporary folder's name."""
    if "128k" not in line:
        return line
    return re.sub(r"([ ─])\1{2,}", r"\1\1\1", re.sub(r"[\d.]+k?(?= of 128k|/128k|%)", "N", line))


@pytest.mark.parametrize("name", SCENES)
async def test_the_view_is_as_stored(home, model, name):
    stored = FOLDER / f"{name}.txt"
    async with staged(name, home / "quartz", model, (80, 24)) as user:
        if os.environ.get("MEVEDEL_TEST_UPDATE"):
            stored.write_text(picture(user))
        try:
            await until(lambda: picture(user) == stored.read_text())
        except TimeoutError:
            assert picture(user) == stored.read_text()

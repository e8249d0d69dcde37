"""Each main view at 80 by 24, against a stored picture of its cells.

After a change of look, MEVEDEL_TEST_UPDATE=1 rewrites the pictures; read their diff.
"""

import os
import re
from pathlib import Path

import pytest

from tests.support.client import until
from tests.support.scenes import SCENES, staged

FOLDER = Path(__file__).with_name("snapshots")


def picture(user):
    """Token counts depend on the length of the temporary folder's name."""
    text = re.sub(r"(─* ?~?)[\d.]+k( of |/)128k(.*?)(\(\d+%\))? *", r"Nk\2128k\3", user.screen)
    return "".join(f"{line.rstrip()}\n" for line in text.splitlines())


@pytest.mark.parametrize("name", [name for name in SCENES if name != "light"])
async def test_the_view_is_as_stored(home, model, name):
    stored = FOLDER / f"{name}.txt"
    async with staged(name, home / "quartz", model, (80, 24)) as user:
        if os.environ.get("MEVEDEL_TEST_UPDATE"):
            stored.write_text(picture(user))
        try:
            await until(lambda: picture(user) == stored.read_text())
        except TimeoutError:
            assert picture(user) == stored.read_text()

"""Remakes screenshots/ from the real app: `.venv/bin/python -m scripts.screenshots [NAME…]`.

The model is the scripted one. Needs git, `rsvg-convert` and the Fira Code font.
"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

from testkit.pictures import write_png
from testkit.scenes import SCENES, staged
from testkit.scripted_server import ScriptedServer
from testkit.scripting import model_environment

FOLDER = Path(__file__).parent.parent / "screenshots"
SIZE = (112, 34)


async def shoot(name):
    with tempfile.TemporaryDirectory() as home, ScriptedServer() as server:
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(model_environment(server, HOME=home, PATH=path, COLORTERM="truecolor"))
        async with staged(name, Path(home, "quartz"), server, SIZE) as user:
            print(write_png(user.app.export_screenshot(title="mevedel"), FOLDER / f"{name}.png"))


if __name__ == "__main__":
    for scene in sys.argv[1:] or SCENES:
        asyncio.run(shoot(scene))

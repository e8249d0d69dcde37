"""Against a real X server of the test's own."""

import io
import shutil
import subprocess

import pytest
from PIL import Image

from mevedel_tui.ui.composer.clipboard import copy_text, read_clipboard
from mevedel_tui.values.draft import Draft
from tests.support.terminals import x_server

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xclip")), reason="needs Xvfb and xclip"
)


@pytest.fixture(autouse=True)
def display(home, monkeypatch):
    with x_server() as name:
        monkeypatch.setenv("DISPLAY", name)
        yield


async def until_clipboard_holds(content):
    while await read_clipboard() != content:
        pass


async def test_text_goes_out_and_comes_back(composer):
    assert await copy_text("naïve 日本語")
    await until_clipboard_holds("naïve 日本語")
    await composer.perform("paste")
    assert composer.draft == Draft.pasted("naïve 日本語")


async def test_an_image_becomes_a_mention_with_a_pending_grant(composer, places):
    Image.new("RGB", (4, 4), "red").save(png := io.BytesIO(), "PNG")
    command = ["xclip", "-selection", "clipboard", "-target", "image/png"]
    subprocess.run(command, input=png.getvalue(), stderr=subprocess.DEVNULL, check=True)
    await until_clipboard_holds(png.getvalue())
    await composer.perform("paste")
    [path] = composer.grants
    assert path.is_relative_to(places.local / "state/media")
    assert path.read_bytes() == png.getvalue()
    assert [binding.target.path for binding in composer.draft.bindings] == [str(path)]


async def test_an_empty_clipboard_is_said_to_be(composer, said):
    await composer.perform("paste")
    assert "neither text nor" in said[0]

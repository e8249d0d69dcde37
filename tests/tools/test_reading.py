import io
import os

import msgspec
import pytest
from msgspec.structs import replace
from PIL import Image

from mevedel_tui.resolver.operations import Load
from mevedel_tui.settings.schema import Settings
from mevedel_tui.tools.base import Caller, Run
from mevedel_tui.tools.reading import GlobTool, GrepTool, ReadTool
from mevedel_tui.values.errors import MevedelError
from mevedel_tui.values.model import MediaLimits
from tests.support.remote import REMOTE, call_tool
from tests.support.resolver import make_resolver

CALLER = Caller("root", "open", MediaLimits("m"), {})


@pytest.fixture
def call(places):
    async def run(tool, caller=CALLER, **arguments):
        if REMOTE:
            return await call_tool(places, Settings(), tool.spec.name, arguments, caller)
        prepared = await tool(make_resolver(places)).prepare(arguments, caller)
        return await prepared.execute(Run(print))

    return run


def test_the_specs_are_small_and_typed():
    specs = [tool.spec for tool in (ReadTool, GlobTool, GrepTool)]
    assert len(msgspec.json.encode(specs)) < 2000
    assert all("type" in each for spec in specs for each in spec.parameters["properties"].values())


async def test_arguments_reach_the_resolver(call, write):
    write("src/a.py", "one\nTwo\nthree\n")
    assert (await call(ReadTool, file_path="src/a.py", offset="3", limit=None)).text == "3\tthree"
    assert (await call(GlobTool, pattern="*.py", path="src")).summary == "1 file"
    options = {"glob": "*.py", "ignore_case": True, "context": 1, "offset": 2}
    assert (await call(GrepTool, pattern="two", path="src", **options)).text == "src/a.py:\n3-three"
    with pytest.raises(MevedelError, match="file_path"):
        await call(ReadTool, path="src/a.py")


async def test_a_file_that_was_attached_is_not_sent_again_until_it_changes(call, places, write):
    path = write("a.txt", "old\n" * 3000)
    attached = await make_resolver(places).fetch(Load("a.txt"))
    caller = replace(CALLER, seen={f"file:{path}": attached.digest})
    outcome = await call(ReadTool, caller, file_path="./a.txt")
    assert (outcome.summary, outcome.shown) == ("unchanged", ())
    assert "old" in (await call(ReadTool, caller, file_path="a.txt", offset=1)).text
    before = path.stat()
    path.write_text("new\n" * 3000)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "new" in (await call(ReadTool, caller, file_path="a.txt")).text


async def test_an_image_is_known_by_its_content_and_needs_a_model_that_sees(call, write):
    Image.new("RGB", (8, 8)).save(data := io.BytesIO(), "png")
    write("shot", data.getvalue())
    (upload,) = (await call(ReadTool, file_path="shot")).uploads
    assert upload.media.mime == "image/png"
    with pytest.raises(MevedelError, match="image"):
        await call(
            ReadTool, replace(CALLER, media=replace(CALLER.media, images=False)), file_path="shot"
        )

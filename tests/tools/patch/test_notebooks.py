"""A notebook is edited as the text that Read shows, and the rest of its JSON is left alone."""

import codecs
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.tools.patch.errors import PatchError
from mevedel_tui.tools.patch.notebook_file import lines_of
from mevedel_tui.tools.patch.text_file import Splice
from mevedel_tui.values.approvals import Rejection
from testkit.scripting import call
from tests.support.documents import code, notebook, picture, printed, prose, word
from tests.support.patching import Patcher, add, update

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
ONE, TWO = code("x = 1\nshow(x)", printed("one\n")), code("plot()", picture())
NAME = Path("a.ipynb")


@pytest.fixture
def patcher(places):
    return Patcher(places)


@pytest.fixture
def file(places):
    (path := places.root / NAME).write_bytes(notebook(ONE, TWO))
    return path


@pytest.mark.parametrize(
    "data",
    [
        notebook(ONE, TWO),
        notebook(ONE, TWO, indent=None),
        codecs.BOM_UTF8 + notebook(ONE, TWO, indent="\t").replace(b"\n", b"\r\n"),
        notebook(ONE | {"source": "x = 1\r\nshow(x)", "metadata": {"n": float("nan")}}),
    ],
)
async def test_an_edit_changes_no_other_byte(patcher, file, data):
    file.write_bytes(data)
    outcome = await patcher.edit("a.ipynb", "x = 1", 'x = "é"')
    assert file.read_bytes() == data.replace(b"x = 1", 'x = \\"é\\"'.encode())
    assert ' # %% [code] cell 1\n-x = 1\n+x = "é"\n' in outcome.diff


NEW = code("y") | {"metadata": {}}


@pytest.mark.parametrize(
    ("old", "new", "cells"),
    [
        ("show(x)", "show(x)\n# %% [markdown]\nNote\n\n", [ONE, prose("Note"), TWO]),
        ("# %% [code] cell 2", "# %% [code] cell 2\ny\n# %% [code] cell 3", [ONE, NEW, TWO]),
        ("# %% [code] cell 1", "# %%\ny\n# %% [code] cell 1", [NEW, ONE, TWO]),
        ("# %% [code] cell 1\nx = 1\nshow(x)\n#> one\n", "", [TWO]),
        ("#> one\n", "", [ONE | {"outputs": []}, TWO]),
        ("[code] cell 1", "[markdown]  cell 1", None),
        ("#> one", "#> two", None),
        ("# %% [code] cell 1\n", "", None),
        ("# %% [code] cell 2\nplot()\n", "", None),
    ],
)
async def test_cells_are_added_and_removed_but_output_is_not_forged(patcher, file, old, new, cells):
    if cells:
        await patcher.edit("a.ipynb", old, new)
    else:
        with pytest.raises(PatchError, match="is a notebook"):
            await patcher.edit("a.ipynb", old, new)
    assert file.read_bytes() == notebook(*cells or (ONE, TWO))


async def test_a_rejected_hunk_is_left_out(patcher, file):
    patch = update("a.ipynb", "x = 1", "x = 2") + "\n@@\n-plot()\n+draw()"
    await patcher.apply(patch, rejections=[Rejection(0, 0)])
    assert file.read_bytes() == notebook(ONE, TWO | {"source": ["draw()"]})


async def test_a_new_notebook_is_written_as_cells_or_as_json(patcher, places):
    await patcher.apply(add("b.ipynb", "# %%", "y"), add("c.ipynb", '{"cells": []}'))
    (cell,) = json.loads((places.root / "b.ipynb").read_bytes())["cells"]
    assert cell.pop("id") and cell == NEW
    assert (places.root / "c.ipynb").read_text() == '{"cells": []}\n'


async def test_an_embedded_picture_survives_an_edit_of_its_line(patcher, file):
    file.write_bytes(data := notebook(prose(f"![old](data:image/png;base64,{'A' * 300})")))
    assert "AAAA" not in (await patcher.edit("a.ipynb", "![old]", "![new]")).diff
    assert file.read_bytes() == data.replace(b"![old]", b"![new]")


PIECES = st.sampled_from(["a", " ", "\n", "\r\n", "# %%", "#>", "\\", '"', "\0", "\u2028", "é"])


@given(st.lists(st.lists(PIECES, max_size=6).map("".join), min_size=1, max_size=4), st.data())
def test_any_source_takes_a_new_first_line_and_keeps_the_rest(sources, data):
    cells = [code(source, printed(source)) for source in sources]
    text = lines_of(NAME, stored := notebook(*cells))
    assert text.spliced([]) == stored
    index = data.draw(st.integers(0, len(cells) - 1))
    at = text.lines.index(f"# %% [code] cell {index + 1}") + 1
    after = json.loads(text.spliced([Splice(at, at, ("new",))]))["cells"]
    source = "".join(after[index]["source"]).replace("\r", "")
    assert source == "\n".join(filter(None, ("new", sources[index].replace("\r", ""))))
    after[index]["source"] = cells[index]["source"]
    assert after == cells


async def test_masks_what_was_seen_and_undo_hold_in_a_session(client, places):
    (file := places.root / NAME).write_bytes(data := notebook(code(f'k = "{TOKEN}"'), TWO))
    await client.submit("/mode edits")
    write = call("Write", file_path="a.ipynb", content="# %%\ny\n")
    await client.send("go", write, call("Read", file_path="a.ipynb"), "ok")
    assert client.results[0].failed and TOKEN not in client.sent
    line = client.results[1].text.splitlines()[1].partition("\t")[2]
    edit = call("Edit", file_path="a.ipynb", old_string=line, new_string=f"{line} # key")
    await client.send("go", edit, "ok")
    assert file.read_bytes() == data.replace(f'{TOKEN}\\"'.encode(), f'{TOKEN}\\" # key'.encode())
    await client.send("go", write, "ok")
    assert file.read_bytes() == notebook(NEW)
    await client.submit("/undo")
    assert TOKEN in file.read_text()


async def test_two_notebooks_with_one_picture_both_keep_their_text(client, places):
    for name in "ab":
        (places.root / f"{name}.ipynb").write_bytes(notebook(code(f"{name}()", picture())))
    await client.send("see @a.ipynb @b.ipynb", "ok")
    assert "2\ta()" in client.sent and "2\tb()" in client.sent


async def test_a_mention_is_sent_once_and_a_change_is_told_in_cells(client, places):
    (file := places.root / NAME).write_bytes(notebook(ONE, TWO))
    (document := places.root / "b.docx").write_bytes(word("First"))
    await client.send("see @a.ipynb @b.docx", "ok")
    assert "3\tshow(x)" in client.sent and "1\tFirst" in client.sent
    await client.send("again @a.ipynb @b.docx", "ok")
    assert client.last_message.count("unchanged") == 2
    file.write_bytes(notebook(ONE | {"outputs": [printed("two\n")]}, TWO))
    document.write_bytes(word("Second"))
    await client.send("now", "ok")
    assert "-#> one\n+#> two" in client.sent and "b.docx has changed" in client.sent

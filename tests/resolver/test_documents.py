"""Notebooks, Office files, TIFF and BMP, as Read and Grep give them."""

import io
import random
import string
import struct
from xml.sax.saxutils import escape

import pytest
from PIL import Image

from mevedel_tui.masking.masker import FORMATS_ONLY
from mevedel_tui.resolver import office
from mevedel_tui.resolver.errors import BinaryError, MediaError
from mevedel_tui.resolver.media import load_media
from mevedel_tui.resolver.operations import Grep, Load, Read
from mevedel_tui.values.model import MediaLimits
from tests.support.documents import code, notebook, picture, printed, prose, shown, word

SEEING = MediaLimits("m", 100_000, images=True)
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture
def save(places):
    return lambda name, data: (places.root / name).write_bytes(data)


async def test_a_notebook_reads_as_cells_with_their_output(save, text):
    error = {"output_type": "error", "traceback": ["\x1b[31mKeyError\x1b[0m: 1"]}
    table = shown({"text/plain": "<Styler>", "text/html": "<b>wide</b>"})
    ran = code("# %% mine\nrun()", printed("1%\r100%\n"), table, error) | {"execution_count": 7}
    save("a.ipynb", notebook(prose("# Title"), ran))
    assert (await text(Load("a.ipynb"))).splitlines() == [
        *("# %% [markdown] cell 1", "# Title", "# %% [code] cell 2 (In [7])"),
        *("\\# %% mine", "run()", "#> 100%", "#> **wide**", "#> KeyError: 1"),
    ]


async def test_the_pictures_on_a_page_go_with_it(save, resolver):
    save("a.ipynb", notebook(*(code("plot()", picture((n, 0, 0))) for n in range(12))))
    whole = await resolver.fetch(Read("a.ipynb", media=SEEING))
    assert len(whole.uploads) == 10 and "those after it are left out" in whole.text
    assert len((await resolver.fetch(Read("a.ipynb", 31, media=SEEING))).uploads) == 2
    blind = await resolver.fetch(Read("a.ipynb", media=MediaLimits("m", images=False)))
    assert not blind.uploads and "m takes none" in blind.text
    assert not (await resolver.fetch(Load("a.ipynb"))).uploads


async def test_long_output_keeps_its_ends_and_says_so(save, text):
    save("a.ipynb", notebook(code("x", printed("".join(f"n{n}\n" for n in range(300))))))
    read = await text(Load("a.ipynb"))
    assert "#> n49\n#> [200 lines left out" in read and read.endswith("#> n299\n")


@pytest.mark.parametrize("data", [b"<<<<<<< HEAD\n{", b'{"cells": [1]}', b"[" * 1900])
async def test_a_broken_notebook_is_shown_as_it_is_stored(save, text, data):
    save("a.ipynb", data)
    read = await text(Read("a.ipynb"))
    assert data[:7].decode() in read and "not a valid notebook" in read


async def test_grep_numbers_a_notebook_as_read_does_and_passes_over_its_json(save, text):
    save("a.ipynb", notebook(code('x = 1\nsay("hi")', picture())))
    assert await text(Grep(r'^say\("hi')) == 'a.ipynb:3:say("hi")'
    assert "No matches" in await text(Grep("iVBOR|cell_type"))


async def test_a_word_file_is_read_searched_and_masked_as_markdown(save, text, resolver):
    save("a.DOCX", word("Café", f"key {TOKEN}"))
    page = await resolver.fetch(Read("a.DOCX"), masker=FORMATS_ONLY)
    assert page.text.startswith("1\tCafé\n2\t\n3\tkey ") and TOKEN not in page.text
    assert await text(Grep("Caf", "a.DOCX")) == "a.DOCX:1:Café"


def test_a_document_keeps_its_own_characters_so_that_a_secret_in_it_is_known():
    chance = random.Random(0)
    words = ["".join(chance.choices(string.punctuation + "a1", k=14)) for _ in range(500)]
    words += ["sk-a_-_b", "a&amp;b", "a&#35;b", "<b>c</b>"]
    cells = "".join(f"<tr><tc><p><r><t>{escape(each)}</t></r></p></tc></tr>" for each in words)
    table = f"</t></r></p><tbl>{cells}</tbl><p><r><t>"
    for data in (word(*map(escape, words)), word(table)):
        text = office.office_markdown(data, "a.docx")
        assert [each for each in words if each not in text] == []


async def test_a_damaged_document_is_refused_and_another_zip_stays_binary(save, text):
    save("a.docx", word("a")[:90])
    save("a.zip", word("a"))
    with pytest.raises(MediaError, match="damaged document"):
        await text(Read("a.docx"))
    with pytest.raises(BinaryError):
        await text(Read("a.zip"))


def test_a_document_that_unpacks_to_gigabytes_is_refused():
    data = bytearray(word("a"))
    struct.pack_into("<I", data, data.rindex(b"PK\x01\x02") + 24, 2**31)
    with pytest.raises(MediaError, match="too much"):
        office.office_markdown(bytes(data), "a.docx")


def test_a_conversion_that_takes_too_long_is_stopped(monkeypatch):
    monkeypatch.setattr(office, "MAX_OFFICE_SECONDS", 0)
    with pytest.raises(MediaError, match="too much"):
        office.office_markdown(word("a"), "a.docx")


@pytest.mark.parametrize(
    ("kind", "mode", "bright"),
    [("BMP", "L", 255), ("TIFF", "1", 1), ("TIFF", "I;16B", 4095), ("TIFF", "F", 0.5)],
)
def test_tiff_and_bmp_become_png_with_their_contrast(kind, mode, bright):
    image = Image.new(mode, (4, 4))
    image.putpixel((0, 0), bright)
    image.save(file := io.BytesIO(), kind)
    (sent,) = load_media(file.getvalue(), "scan", SEEING).uploads
    assert sent.media.mime == "image/png"
    assert Image.open(io.BytesIO(sent.data)).convert("L").getextrema() == (0, 255)


def test_a_damaged_tiff_prints_nothing_over_the_screen(capfd):
    Image.effect_noise((64, 64), 50).save(file := io.BytesIO(), "TIFF", compression="tiff_lzw")
    data = file.getvalue()
    with pytest.raises(MediaError, match="damaged"):
        load_media(data[:20] + b"\xff" * 99 + data[119:], "scan", SEEING)
    assert not capfd.readouterr().err

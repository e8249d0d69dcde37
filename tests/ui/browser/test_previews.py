"""What the preview shows, for good documents and bad."""

import io
import os
import random

import pytest
from PIL import Image

from mevedel_tui.ui.text.lines import cells
from mevedel_tui.ui.text.palette import palette_for
from tests.support.browsing import Visitor, visiting

PDF = (
    b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
    b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R"
    b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
    b"4 0 obj<</Length 41>>stream\nBT /F 24 Tf 72 700 Td (Chapter one) Tj ET\nendstream endobj\n"
    b"trailer<</Root 1 0 R>>\n%%EOF\n"
)


def flag():
    """Red over blue."""
    image = Image.new("RGB", (1, 2), "blue")
    image.putpixel((0, 0), (255, 0, 0))
    image.save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def styles_of(user, text):
    return [segment.style for line in user.lines for segment in line if text in segment.text]


async def test_code_is_highlighted(user):
    await user.go("src/deep/parser.py")
    [style] = styles_of(user, "return")
    assert style.color == palette_for("dark").syntax["Keyword"].color


async def test_markdown_is_rendered_until_lines_are_selected(user):
    await user.go("README.md")
    assert "Some bold words." in user.screen
    await user.press("v", "j", "j")
    assert "Some **bold** words." in user.screen
    await user.press("m")
    assert user.draft.text == "@file:README.md#L1-3 "


async def test_the_source_opens_where_the_rendered_text_was(user, write):
    parts = (f"## Part {n}\n\nwords\nand more\n\n```\ncode\n```\n\n" for n in range(50))
    write("long.md", "".join(parts))
    await user.go("long.md")
    await user.press("pagedown", "pagedown")
    heading = user.screen.partition("Part ")[2].split()[0]
    await user.press("p")
    assert abs(user.reader.cursor - (9 * int(heading) + 1)) < 9
    await user.go("181")
    await user.press("p")
    assert user.screen.partition("Part ")[2].split()[0] == "20"


async def test_an_image_is_drawn_in_half_blocks(user, write):
    write("flag.png", flag())
    await user.go("flag.png")
    colours = [style.color.triplet for style in styles_of(user, "▀")]
    assert (colours[0], colours[-1]) == ((255, 0, 0), (0, 0, 255))
    assert "1×2 image" in user.screen


async def test_without_colour_an_image_is_drawn_in_shades(user, write):
    write("flag.png", flag())
    plain = await Visitor(user.client, palette=palette_for("dark", True)).open("flag.png")
    assert "░" in plain.screen
    assert not any(each.style and each.style.color for line in plain.lines for each in line)


async def test_a_pdf_shows_its_text_which_has_no_range(user, write):
    write("paper.pdf", PDF)
    await user.go("paper.pdf")
    await user.press("G", "v", "m")
    assert "no line numbers" in user.message
    await user.press("y")
    assert user.front.copied == ["Chapter one"]


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        (b"\0\1\2", "Binary file"),
        (b"", "It is empty."),
        (b"\x89PNG\r\n\x1a\nbroken", "damaged image"),
        (b"x" * 10_000_000, "cut: it has over"),
        (b"x" * 5000 + b"\nnext", "cut: it has 5,000 characters"),
        ("caf\xe9 cr\xe8me br\xfbl\xe9e".encode("utf-16"), "café crème"),
        (b"\x1b[2J[b]bold[/b]", "␛[2J[b]bold[/b]"),
    ],
    ids=lambda value: repr(value)[:20],
)
async def test_an_odd_file_shows_what_it_is(user, write, content, shown):
    write("odd", content)
    await user.go("odd")
    assert shown in user.screen
    await user.press("j", "G", "v", "g", "pagedown")
    assert "odd" in user.screen


async def test_a_pipe_is_not_opened(user, root):
    os.mkfifo(root / "pipe")
    await user.go("pipe")
    assert "is a pipe" in user.screen


async def test_a_vanished_item_says_so(user, root):
    (root / "README.md").unlink()
    await user.press("G")
    assert "Not found" in user.screen
    await user.press("ctrl+r")
    assert "README.md" not in user.names


@pytest.mark.parametrize("width", [10, 4000])
async def test_any_line_of_a_large_file_can_be_reached(user, write, width):
    total = 3_000_000 // width
    write("big.log", "".join(f"<{n}> {'x' * width}\n" for n in range(1, total + 1)))
    await user.go(f"big.log:{total // 2}")
    assert f"<{total // 2}>" in user.screen
    assert len(user.reader.text.lines) < total
    await user.press("G")
    assert f"<{total}>" in user.screen
    assert f"line {total:,} of {total:,}" in user.screen
    await user.press("g")
    assert "<1>" in user.screen


async def test_scrolling_crosses_windows_without_a_gap(user, write):
    write("big.log", "".join(f"<{n}> {'x' * 20_000}\n" for n in range(1, 81)))
    await user.go("big.log")
    for number in range(2, 81):
        await user.press("j")
        assert f"<{number}>" in user.screen


async def test_what_the_model_may_not_read_is_not_shown(root, home, model, write, configure):
    configure('[permissions]\ndeny = ["Read(secrets/**)"]\n')
    write("secrets/key.txt", "hunter2")
    write(".env", "hunter2")
    (home / "diary").write_text("hunter2")
    (root / "link").symlink_to(home / "diary")
    refusals = {"secrets/key.txt": "Denied", ".env": "Needs permission", "link": "Needs permission"}
    async with visiting(root, model) as user:
        await user.open()
        await user.type("shunter")
        assert "Nothing matches" in user.screen
        await user.press("escape")
        for target, refusal in refusals.items():
            await user.go(target)
            assert refusal in user.screen
            assert "hunter2" not in user.screen


@pytest.mark.parametrize("size", [(40, 8), (80, 24), (200, 60)])
async def test_whatever_is_pressed_the_screen_is_whole_and_printable(user, write, size):
    write("a\x1b[2J\n[b]名前.md", "# 見出し\x07\n\n" + "語\t" * 900 + "\n\n|a|b|\n|-|-|\n|1|2|\n")
    write("0.md", "\n\n")
    write("flag.png", flag())
    keys = [*"jjjkklllhGgvJKpz?/s:[]<>~é", "enter", "tab", "escape", "pagedown", "pageup"]
    user.size = size
    await user.press("ctrl+r")
    for key in random.Random(size[0]).choices(keys, k=150):
        await user.press(key)
        assert len(user.lines) == size[1]
        assert all(cells(line) <= size[0] for line in user.lines)
        assert user.screen.replace("\n", "").isprintable()


async def test_code_below_a_long_docstring_is_not_coloured_as_text(user, write):
    write("long.py", '"""\n' + "words\n" * 20 + '"""\n' + "def f():\n    return 1\n" * 40)
    await user.go("long.py:80")
    keyword = palette_for("dark").syntax["Keyword"].color
    returns = [each for line in user.lines for each in line if "return" in each.text]
    assert returns and all(each.style.color == keyword for each in returns)

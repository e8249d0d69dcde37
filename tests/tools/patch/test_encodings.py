"""Files that are not plain UTF-8, as they are read, searched and patched."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.host.decoding import charset_of, decode
from mevedel_tui.resolver.operations import Grep, Load, Read
from mevedel_tui.settings.schema import ShellSettings
from mevedel_tui.tools.patch.errors import PatchError
from tests.support.patching import Patcher, add, delete, update
from tests.support.policies import Bench
from tests.support.workspace import expanded, make_workspace, sent_text

STRAY = "# Größe → naïve\n".encode() + b"# caf\xe9 \xff\nx = 1\n"
LEGACY = "# © Acme\nx = 1\n".encode("cp1252")


@pytest.fixture
def patcher(places):
    return Patcher(places)


@pytest.fixture
def fetch(patcher):
    return patcher.resolver.fetch


@given(st.text(st.characters(codec="utf-8")))
def test_valid_utf8_is_never_guessed_at(text):
    decoded = decode(f"x{text}".encode())
    assert (decoded.text, decoded.doubt) == (f"x{text}", "")


@pytest.mark.parametrize(("mark", "rule"), [(b"", "charset = utf-8"), (b"\xef\xbb\xbf", "")])
async def test_a_stated_encoding_holds_despite_stray_bytes(patcher, fetch, write, mark, rule):
    write(".editorconfig", f"[*]\n{rule}\n")
    path = write("f", mark + STRAY)
    page = await fetch(Read("f"))
    assert "Größe → naïve\n2\t# caf� �" in page.text
    assert "not valid utf-8" in page.text and "not valid utf-8" in page.summary
    assert (await fetch(Grep("Größe"))).text.startswith("f:1:# Größe → naïve")
    await patcher.apply(update("f", "x = 1", "x = 'é'"))
    with pytest.raises(PatchError, match="would lose"):
        await patcher.apply(update("f", "# caf� �", "## caf� �"))
    assert path.read_bytes() == mark + STRAY.replace(b"1", "'é'".encode())


def test_stray_bytes_make_a_guess_only_where_no_encoding_is_stated():
    assert decode(STRAY).guessed
    decoded = decode(b"caf\xe9 \x81", "cp1252")
    assert (decoded.text, decoded.guessed, decoded.damaged) == ("café �", False, True)


async def test_a_guess_is_named_to_the_model_and_the_user(patcher, fetch, write):
    write("f", LEGACY)
    patched = await patcher.apply(update("f", "x = 1", "x = 2"))
    for result in await fetch(Read("f")), await fetch(Grep("Acme")), patched:
        assert "is a guess" in result.text and "is a guess" in result.summary
    assert "is a guess" in (await fetch(Load("f"))).doubt


async def test_a_mention_names_the_guess_in_the_tray_a_notice_and_the_request(places, write):
    write("f", LEGACY)
    expansion = await expanded(make_workspace(places), "@file:f")
    for told in expansion.reports[0].note, *expansion.notices, sent_text(expansion):
        assert "is a guess: windows-1252" in told
    assert expansion.notices and "# © Acme" in sent_text(expansion)


async def test_a_command_prints_an_old_file_as_read_shows_it(places, write):
    write("old", "Привет, мир и все\n".encode("koi8-r"))
    write("stray", STRAY)
    bench = Bench(places, ShellSettings(sandbox=False))
    said = (await bench.bash("cat old")).text
    assert said == "Привет, мир и все\n[not UTF-8, and the encoding is a guess: koi8-r]"
    assert "Größe → naïve" in (await bench.bash("cat stray old")).text


async def test_no_new_letter_is_written_by_a_guess(patcher, fetch, write):
    path = write("f", LEGACY)
    comment = (await fetch(Load("f"))).text.split("\n")[0]
    for sections in [update("f", "x = 1", "é")], [delete("f"), add("f", comment, "é")]:
        with pytest.raises(PatchError, match=r"`é` is not written.*\.editorconfig"):
            await patcher.apply(*sections)
    await patcher.apply(update("f", comment, f"{comment} Ltd"))
    assert path.read_bytes() == LEGACY.replace(b"Acme", b"Acme Ltd")


@pytest.mark.parametrize("charset", ["latin1", "Windows-1252"])
async def test_editorconfig_settles_the_encoding(patcher, fetch, write, root, charset):
    write(".editorconfig", f"[*.txt]\ncharset = {charset}\n")
    write("d/old.txt", LEGACY)
    write("d/ascii.txt", "x\n")
    assert (await fetch(Read("d/old.txt"))).text == "1\t# © Acme\n2\tx = 1"
    assert (await fetch(Grep("©"))).text == "d/old.txt:1:# © Acme"
    await patcher.apply(
        update("d/old.txt", "x = 1", "é"), update("d/ascii.txt", "x", "é"), add("d/new.txt", "é")
    )
    assert {path.read_bytes()[-2:] for path in (root / "d").iterdir()} == {b"\xe9\n"}
    with pytest.raises(PatchError, match="has no `漢`"):
        await patcher.apply(update("d/old.txt", "é", "漢"))


@pytest.mark.parametrize(
    "content",
    ["[*]\ncharset = unset", "[*]\ncharset = hex", "[*]\ncharset = utf-16le", "?", b"\xff"],
)
def test_an_editorconfig_that_cannot_be_used_settles_nothing(write, root, content):
    write(".editorconfig", content)
    assert charset_of(root / "f") == ""


def test_an_editorconfig_that_is_no_file_is_not_opened(root):
    os.mkfifo(root / ".editorconfig")
    assert charset_of(root / "f") == ""

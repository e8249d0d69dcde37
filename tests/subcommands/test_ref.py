"""`mevedel ref`, and the saving and loading of references that it shares with the fronts."""

import pytest

from mevedel_tui.mentions import references as loading
from mevedel_tui.mentions.references import ReferenceGoneError, load_reference, save_reference
from mevedel_tui.resolver.errors import NotAllowedError, TooLargeError, UnavailableContentError
from mevedel_tui.storage.references import Reference, References
from mevedel_tui.subcommands.ref import run
from tests.support.command_line import mevedel
from tests.support.mcp_server import png
from tests.support.resolver import make_resolver

TEXT = "alpha\nbravo\ncharlie\ndelta\n"


@pytest.fixture
def ref(root, monkeypatch, capsys):
    monkeypatch.chdir(root)
    return lambda *words: (run(list(words)), *capsys.readouterr())


def test_the_command_from_a_subfolder(write):
    folder = write("src/a.py", TEXT).parent
    assert mevedel("ref", "add", "a.py#L2-3", "--tag", "x", cwd=folder) == (0, "1\n", "")
    assert mevedel("ref", "list", cwd=folder.parent) == (0, "1\tsrc/a.py#L2-3\tx\n", "")


def test_add_list_and_remove(ref, write):
    write("a b.py", TEXT)
    assert ref("list") == (0, "", "")
    ref("add", "a b.py#L2-L3", "--tag", "api", "--tag", "old", "--comment", "see\n\x1bthis")
    ref("add", "a b.py#L4")
    assert ref("add", "a b.py") == (0, "3\n", "")
    write("a b.py", "top\n" + TEXT)
    assert ref("list")[1] == "1\ta b.py#L3-4\tapi old\tsee ␛this\n2\ta b.py#L5\n3\ta b.py\n"
    assert ref("rm", "2") == (0, "", "")
    assert ref("list", "not", "api")[1] == "3\ta b.py\n"


def test_the_list_says_what_became_of_each(ref, write, configure):
    paths = [write(name, TEXT) for name in "abcd"]
    for name in "abcd":
        ref("add", f"{name}#L2")
    paths[0].write_text("alpha\ncharlie\n")
    paths[1].unlink()
    configure('[permissions]\ndeny = ["Read(c)"]')
    paths[3].write_bytes(b"\0\1\2" * 99)
    states = ["a (text is gone)", "b (file not found)", "c (permission denied)", "d (unreadable)"]
    assert [line.split("\t")[1] for line in ref("list")[1].splitlines()] == states


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["add", "missing.py"], "not found"),
        (["add", "a.py#L9"], "has 4 lines"),
        (["add", "a.py#L3-2"], "not a range"),
        (["add", "a.py#L0"], "not a range"),
        (["add", "a.py", "--tag", "not"], "cannot be a tag"),
        (["add", "."], "not a text file"),
        (["add", "a.png"], "not a text file"),
        (["add", ".env#L1"], "Permission denied"),
        (["add", "work://a.py"], "ordinary file"),
        (["rm", "1"], "no reference 1"),
        (["list", "a and"], "ends too soon"),
    ],
)
def test_bad_input_is_one_sentence_and_saves_nothing(ref, write, places, words, cause):
    for name, content in {"a.py": TEXT, ".env": "KEY=1\n", "a.png": png()}.items():
        write(name, content)
    status, output, error = ref(*words)
    assert (status, output, error.count("\n")) == (1, "", 1) and cause in error
    assert References(places).all() == ()


@pytest.fixture
def resolver(places):
    return make_resolver(places)


async def test_a_reference_is_loaded_where_its_text_is_now(resolver, places, write):
    write("a.py", TEXT)
    saved = await save_reference(resolver, References(places), "a.py#L2-3")
    write("a.py", ("filler\n" * 100_000 + TEXT).replace("\n", "\r\n").encode("utf-16"))
    loaded = await load_reference(resolver, saved)
    assert (loaded.first, loaded.last, loaded.text) == (100_002, 100_003, "bravo\ncharlie\n")
    write("a.py", "alpha\ndelta\n")
    with pytest.raises(ReferenceGoneError, match=r"reference 1 is gone from a\.py"):
        await load_reference(resolver, saved)


async def test_a_reference_has_its_files_permissions(resolver, places, write):
    path = write("../outside.txt", TEXT).resolve()
    saved = References(places).add(path, TEXT, (1, 1))
    with pytest.raises(NotAllowedError):
        await load_reference(resolver, saved)
    granted = resolver.permissions.with_grants([path])
    assert (await load_reference(resolver, saved, granted)).text == "alpha\n"


async def test_an_edit_between_finding_and_reading_is_noticed(resolver, places, write, monkeypatch):
    saved = References(places).add(write("a.py", TEXT), TEXT, (2, 2))

    def locate_then_edit(reference, text):
        write("a.py", "top\n" + TEXT)
        return reference.anchor.locate(text)

    monkeypatch.setattr(Reference, "locate", locate_then_edit)
    with pytest.raises(UnavailableContentError, match="changed while it was read"):
        await load_reference(resolver, saved)


async def test_a_range_is_not_sought_in_part_of_a_file(resolver, places, write, monkeypatch):
    saved = References(places).add(write("a.py", TEXT), TEXT, (1, 1))
    monkeypatch.setattr(loading, "MAX_SEARCHED_BYTES", 10)
    with pytest.raises(TooLargeError):
        await load_reference(resolver, saved)

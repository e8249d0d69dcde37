import codecs
import os
import re
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.resolver import errors
from mevedel_tui.resolver.content import Lines
from mevedel_tui.resolver.operations import Children, Glob, Grep, Load, Read
from mevedel_tui.resolver.reading import PAGE_CHARS

CLEAN = "Le café est déjà prêt.\nVoilà où était l'élève, à côté.\n"
SAVED = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
}


def suggested(message):
    """The Read that a page or an error suggests."""
    target, options = re.search(r'Read\(file_path="([^"]+)"(.*?)\)', message).groups()
    return Read(target, **{name: int(n) for name, n in re.findall(r"(\w+)=(\d+)", options)})


def numbers(count):
    return "".join(f"line {number}\n" for number in range(1, count + 1))


@pytest.fixture(params=["a.txt", "work://a.txt"])
def holding(request, put):
    """Paths and addresses must behave alike."""

    async def store(content):
        await put(request.param, content)
        return request.param

    return store


async def test_only_a_newline_ends_a_line(holding, text):
    assert await text(Read(await holding("a\u2028b\fc\n\nd"))) == "1\ta\u2028b\fc\n2\t\n3\td"


async def test_an_empty_file_says_so_at_any_offset(holding, text):
    target = await holding("")
    assert await text(Read(target)) == await text(Read(target, 5)) == f"{target} is empty."


@pytest.mark.parametrize("width", [1, 900])
async def test_following_the_pages_gives_every_line_once(holding, text, width):
    lines = [f"{n}{'x' * width}" for n in range(2500 if width == 1 else 200)]
    read, got = Read(await holding("\n".join(lines))), []
    while read:
        page = await text(read)
        got += re.findall(r"(?m)^\d+\t(.*)", page)
        read = suggested(page) if "There is more" in page else None
        assert len(page) <= PAGE_CHARS and page.count("\t") <= 2000
    assert got == lines


async def test_a_long_line_is_reached_by_its_continuations(holding, text):
    line = "".join(f"{n:é>7}" for n in range(1121)) + "!!"
    page, got = await text(Grep("^é", await holding(f"short\n{line}\nlast\n"))), ""
    got = page.split(":2:")[1].partition(" …")[0]
    while "line cut" in page:
        page = await text(suggested(page))
        got += page.split("\n")[0].removeprefix("2\t").partition(" …")[0]
    assert got == line


async def test_past_the_end_gives_the_count_and_the_last_page(holding, text):
    target = await holding(numbers(30))
    with pytest.raises(errors.PastEndError, match="has 30 lines") as error:
        await text(Read(target, 31, 2))
    assert await text(suggested(str(error.value))) == "29\tline 29\n30\tline 30"


async def test_past_the_end_of_a_line_gives_its_length(holding, text):
    with pytest.raises(errors.PastEndError, match="only 3 characters"):
        await text(Read(await holding("abc\n"), char_offset=3))


async def test_a_large_file_needs_a_range(holding, text):
    target = await holding(numbers(100_000))
    with pytest.raises(errors.TooLargeError) as error:
        await text(Read(target))
    assert (await text(suggested(str(error.value)))).startswith("1\tline 1\n")
    assert await text(Read(target, 100_000)) == "100000\tline 100000"


@pytest.mark.parametrize("repeats", [1, 12_000])
@pytest.mark.parametrize("style", SAVED)
async def test_files_as_people_save_them_read_like_clean_ones(write, text, style, repeats):
    write("a.txt", SAVED[style](CLEAN * repeats))
    assert await text(Load("a.txt", 1, 2)) == CLEAN
    assert await text(Load("a.txt", 2 * repeats - 1)) == CLEAN
    expected = "a.txt:2:Voilà où était l'élève, à côté."
    assert (await text(Grep("^Voilà.*\\.$", "a.txt"))).split("\n")[0] == expected
    assert (await text(Grep("Voil"))).split("\n")[0] == expected


async def test_one_huge_line_is_read_in_bounded_memory(write, text):
    write("a.txt", "x" + "語" * 7_000_000 + "END")
    await text(Read("a.txt", 1))
    tracemalloc.start()
    page = await text(Read("a.txt", char_offset=7_000_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert page == "1\t語END"
    assert peak < 8_000_000


@pytest.mark.parametrize("operation", [Read, Load, lambda target: Grep("a", target)])
async def test_what_is_not_text_is_refused_at_once(root, write, text, operation):
    write("a.bin", b"a\0b")
    os.mkfifo(root / "pipe")
    with pytest.raises(errors.BinaryError):
        await text(operation("a.bin"))
    with pytest.raises(errors.UnavailableContentError, match="pipe, socket or device"):
        await text(operation("pipe"))


@pytest.mark.parametrize("target", ["a\0b", "\ud800", "x" * 5000, "loop", "a.txt/b"], ids=range(5))
async def test_an_impossible_path_gets_a_sentence(root, write, text, target):
    write("a.txt")
    (root / "loop").symlink_to("loop")
    with pytest.raises(errors.ResolverError) as error:
        await text(Read(target))
    assert str(root).encode() not in str(error.value).encode()


async def test_odd_names_stay_on_one_printable_line(resolver, write, text):
    try:
        write("caf\udce9\n\x1b.txt", "hello\n")
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert await text(Glob("*")) == "caf\\xe9␊␛.txt"
    assert await text(Grep("hello")) == "caf\\xe9␊␛.txt:1:hello"
    (child,) = (await resolver.fetch(Children(""))).entries
    assert await text(Load(child.target)) == "hello\n"


@pytest.mark.parametrize("options", [{"offset": -1}, {"limit": 0}, {"pages": "1"}])
async def test_bad_options_are_refused(write, text, options):
    write("a.txt", "a")
    with pytest.raises(errors.InvalidSyntaxError):
        await text(Read("a.txt", **options))


async def test_only_a_whole_uncut_page_counts_as_shown(resolver, write):
    path = write("a.txt", "a\nb\n")
    write("long.txt", "x" * 2001)
    (shown,) = (await resolver.fetch(Read("a.txt"))).shown
    assert (shown.key, shown.digest) == (
        f"file:{path}",
        (await resolver.fetch(Load("a.txt"))).digest,
    )
    partial = [Read("a.txt", 2), Read("a.txt", limit=1), Read("long.txt")]
    assert [(await resolver.fetch(read)).shown for read in partial] == [(), (), ()]


async def test_load_gives_a_range_with_its_real_end(resolver, write):
    write("a.txt", numbers(5))
    loaded = await resolver.fetch(Load("a.txt", 4, 99))
    assert (loaded.first, loaded.last, loaded.total_lines, loaded.cut) == (4, 5, 5, "")
    assert loaded.numbered == "4\tline 4\n5\tline 5"
    with pytest.raises(errors.PastEndError):
        await resolver.fetch(Load("a.txt", 6))


async def test_load_says_where_it_cut(resolver, write):
    write("a.txt", numbers(5))
    write("wide.txt", "é" * 5000)
    lines = await resolver.fetch(Load("a.txt", max_bytes=20))
    assert (lines.text, lines.cut) == (numbers(2), "Cut after line 2 of 5.")
    wide = await resolver.fetch(Load("wide.txt", max_bytes=7))
    assert (wide.text, wide.cut) == ("ééé", "Cut after 3 characters of line 1.")
    assert (await resolver.fetch(Load("wide.txt"))).numbered == "1\t" + "é" * 5000


async def test_load_lists_a_folder_deeply_and_read_one_level(resolver, write, text):
    for number in range(1001):
        write(f"src/deep/{number:04}.py")
    write("src/a.py")
    loaded = await resolver.fetch(Load("src"))
    assert loaded.text.startswith("src/a.py\nsrc/deep/0000.py\n")
    assert (loaded.kind, loaded.last, bool(loaded.cut)) == ("listing", 1000, True)
    assert await text(Read("src")) == "src/deep/\nsrc/a.py"


async def test_children_chooses_before_it_cuts(resolver, write):
    for name in ("a", "B", "c1", "c2", "z/x"):
        write(name)
    listing = await resolver.fetch(Children("", 3))
    assert ([each.target for each in listing.entries], listing.partial) == (["z", "a", "B"], True)
    listing = await resolver.fetch(Children("", 2, "c"))
    assert ([each.name for each in listing.entries], listing.partial) == (["c1", "c2"], False)


@given(st.lists(st.text("ab\n", min_size=1)), st.integers(1, 9), st.integers(0, 4))
def test_lines_do_not_depend_on_where_chunks_end(chunks, number, start):
    expected = re.findall(r"[^\n]*\n|[^\n]+", "".join(chunks))
    lines = Lines(iter(chunks))
    lines.skip_to(number)
    assert (lines.passed, lines.at_end()) == (
        min(number - 1, len(expected)),
        number > len(expected),
    )
    for line in (each.rstrip("\n") for each in expected[number - 1 :]):
        assert lines.take(start, 3) == (line[start : start + 3], len(line))
    assert lines.at_end()

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.storage.anchors import MAX_ANCHOR_LINES, Anchor, RangeError

HEAD = "import os\n\n"
LOAD = "def load(path):\n    data = read(path)\n    check(data)\n    return data\n\n"
SAVE = "def save(target, data):\n    check(data)\n    write(target, data)\n    return data\n\n"
TAIL = "if __name__ == '__main__':\n    main()\n"
FILE = HEAD + LOAD + SAVE + TAIL
IN_LOAD, RETURN_OF_LOAD, RETURN_OF_SAVE = (3, 6), (6, 6), (11, 11)


@pytest.mark.parametrize(
    ("lines", "edited", "expected"),
    [
        (IN_LOAD, FILE, (3, 6)),
        ((2, 7), FILE, (2, 7)),
        ((13, 99), FILE, (13, 14)),
        (IN_LOAD, "# one\n# two\n" + FILE, (5, 8)),
        (IN_LOAD, HEAD + SAVE + LOAD + TAIL, (8, 11)),
        (IN_LOAD, "class A:\n" + FILE.replace("\n", "\n    "), (4, 7)),
        (IN_LOAD, FILE.replace("read(path)\n", "read(path)\n    log()\n\n"), (3, 8)),
        (IN_LOAD, FILE.replace("    data = read(path)\n", ""), (3, 5)),
        (IN_LOAD, FILE.replace("load(path)", "load(path, mode)"), (3, 6)),
        (IN_LOAD, FILE.replace("path", "file_path"), (3, 6)),
        (IN_LOAD, HEAD + SAVE + LOAD.replace("read(", "fetch(") + TAIL, (8, 11)),
        (IN_LOAD, HEAD + "def load(path):\n    x = 1\n    return data\n" + SAVE + TAIL, (3, 5)),
        (IN_LOAD, HEAD + SAVE + LOAD + TAIL + LOAD.replace("load", "copy"), (8, 11)),
        (IN_LOAD, FILE + LOAD, (3, 6)),
        (IN_LOAD, "# top\n" + FILE + LOAD, (4, 7)),
        ((4, 4), FILE.replace("read(path)", "read(path).strip()"), (4, 4)),
        (RETURN_OF_SAVE, "# top\n" + FILE, (12, 12)),
        (RETURN_OF_SAVE, HEAD + SAVE + LOAD + TAIL, (6, 6)),
        (RETURN_OF_SAVE, HEAD + SAVE + TAIL, (6, 6)),
        (RETURN_OF_LOAD, "# top\n" + HEAD + LOAD + TAIL, (7, 7)),
        (RETURN_OF_LOAD, FILE.replace("return data", "return data[0]", 1), (6, 6)),
        (RETURN_OF_LOAD, FILE.replace("check(data)", "verify()", 1), (6, 6)),
    ],
)
def test_a_range_follows_its_text(lines, edited, expected):
    assert Anchor.capture(FILE, *lines).locate(edited) == expected


@pytest.mark.parametrize(
    ("lines", "edited"),
    [
        (IN_LOAD, ""),
        (IN_LOAD, HEAD + SAVE + TAIL),
        (IN_LOAD, HEAD + "class Unrelated:\n    size = 3\n    kind = 4\n    x = 5\n" + SAVE + TAIL),
        (RETURN_OF_LOAD, HEAD + SAVE + TAIL),
        (RETURN_OF_SAVE, HEAD + LOAD + TAIL),
        (RETURN_OF_LOAD, FILE.replace("    return data\n", "", 1)),
        (RETURN_OF_LOAD, FILE.replace("    return data\n", "", 1).replace("save", "store")),
        ((4, 4), FILE.replace("data = read(path)", "raise NotImplementedError")),
    ],
)
def test_a_range_is_lost_rather_than_pointed_at_other_text(lines, edited):
    assert Anchor.capture(FILE, *lines).locate(edited) is None


def test_a_deleted_function_is_not_mistaken_for_its_near_twin():
    body = "".join(f"    step({n})\n" for n in range(400))
    first, second = f"def test_one():\n{body}", f"def test_two():\n{body}"
    assert Anchor.capture(first + second, 1, 401).locate(second) is None
    assert Anchor.capture(first + second, 402, 802).locate(first) is None


def test_a_line_moved_far_away_does_not_stretch_the_range():
    edited = FILE.replace("    data = read(path)\n", "") + "    data = read(path)\n"
    assert Anchor.capture(FILE, *IN_LOAD).locate(edited) == (3, 5)


def test_a_file_of_identical_lines_keeps_its_range_while_the_lines_above_stay():
    anchor = Anchor.capture("x\n" * 5_000, 2_000, 2_001)
    assert anchor.locate("x\n" * 5_000 + "y\n") == (2_000, 2_001)
    assert anchor.locate("y\n" + "x\n" * 4_000) is None


@pytest.mark.parametrize(
    ("text", "first", "last", "cause"),
    [
        (FILE, 0, 1, "not a range"),
        (FILE, 3, 2, "not a range"),
        (FILE, 15, 16, "has 14 lines"),
        ("", 1, 1, "has 0 lines"),
        (FILE, 2, 2, "lines of text"),
        ("x\n" * 20_000, 1, MAX_ANCHOR_LINES + 1, "10,000"),
    ],
    ids=range(6),
)
def test_a_bad_range_is_refused(text, first, last, cause):
    with pytest.raises(RangeError, match=cause):
        Anchor.capture(text, first, last)


@given(st.permutations(range(6)), st.sets(st.integers(0, 5)), st.integers(0, 5), st.integers(2, 3))
def test_a_repeated_line_stays_with_its_own_block(order, deleted, chosen, row):
    def text(blocks):
        return "".join(f"def f{n}():\n    prepare()\n    return None\n" for n in blocks)

    kept = [n for n in order if n not in deleted]
    found = Anchor.capture(text(range(6)), 3 * chosen + row, 3 * chosen + row).locate(text(kept))
    assert found == ((3 * kept.index(chosen) + row,) * 2 if chosen in kept else None)


LINES = st.lists(st.sampled_from(["a", "b", "", "aa b", " top", "x\u2028y", "c = 1", "c = 2"]))


@given(LINES, LINES, LINES, LINES)
def test_whatever_the_edit_a_found_range_lies_in_the_file(above, inside, below, edited):
    text = "\n".join([*above, "c = 3", *inside, *below])
    anchor = Anchor.capture(text, len(above) + 1, len(above) + 1 + len(inside))
    assert anchor.locate(text) == (anchor.first, anchor.last)
    found = anchor.locate("\n".join(edited))
    assert found is None or 1 <= found[0] <= found[1] <= len(edited)

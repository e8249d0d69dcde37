"""The format and the matching, on bytes in memory."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.tools.patch import line_search, syntax
from mevedel_tui.tools.patch.diffs import file_diff
from mevedel_tui.tools.patch.errors import PatchError
from mevedel_tui.tools.patch.matching import locate
from mevedel_tui.tools.patch.syntax import parse_patch
from mevedel_tui.tools.patch.text_file import TextFile

PLAIN = "*** Begin Patch\n*** Update File: a.py\n@@\n keep\n-old\n+new\n*** End Patch"
TWINS = """\
class A:
    def run(self):
        return 1
class B:
    def run(self):
        return 1
"""


def patched(data, body):
    [edit] = parse_patch(f"*** Begin Patch\n*** Update File: f\n{body}\n*** End Patch")
    text = TextFile.parse(data)
    matches = locate(edit.chunks, text.lines, "f")
    return text.spliced([splice for match in matches for splice in match.splices])


@pytest.mark.parametrize(
    "patch",
    [
        f"\n\n{PLAIN}\n\n",
        f"```diff\n{PLAIN}\n```",
        f"apply_patch <<'EOF'\n{PLAIN}\nEOF\n",
        PLAIN.replace("\n", "\r\n"),
        "\n".join(f"    {line}" for line in PLAIN.split("\n")),
        PLAIN.replace("*** ", "  *** ").replace("Patch", "Patch  "),
        PLAIN.replace("*** End", " *** End"),
        PLAIN.replace("Patch", "Patch ***"),
        PLAIN.replace("Update File: a.py", "update file:a.py "),
        PLAIN.replace("@@\n", ""),
        PLAIN.replace("@@\n", "--- a/a.py\n+++ b/a.py\n@@\n"),
        PLAIN.replace("*** Begin Patch\n", ""),
        PLAIN.replace(" keep", "keep"),
        PLAIN.replace("+new\n", "+new\n\n\n"),
        PLAIN.replace("+new\n", "+new\n@@\n unchanged\n"),
        PLAIN.replace("*** End", "+*** End"),
    ],
)
def test_spellings_with_one_meaning(patch):
    assert parse_patch(patch) == parse_patch(PLAIN)


def test_envelopes_in_a_row_are_one_patch():
    edits = parse_patch(f"{PLAIN}\n{PLAIN.replace('a.py', 'b.py')}")
    assert [edit.target for edit in edits] == ["a.py", "b.py"]


def test_a_marker_in_a_file_is_only_context():
    before = b"Example:\n*** Delete File: x\n*** End Patch\nold\n"
    body = " Example:\n *** Delete File: x\n *** End Patch\n-old\n+new"
    assert patched(before, body) == before.replace(b"old", b"new")


@pytest.mark.parametrize(
    ("patch", "message"),
    [
        ("@@\n-a\n+b", "not a patch"),
        (PLAIN.removesuffix("*** End Patch"), "cut off"),
        (f"{PLAIN}\n*** Delete File: b", "cut off"),
        ("*** Begin Patch\n*** End Patch", "names no file"),
        ("*** Begin Patch\n*** Add File:\n+x\n*** End Patch", "names no file"),
        ("*** Begin Patch\n-x\n*** End Patch", "before any file"),
        ("*** Begin Patch\n*** Add File: a\n+x\ny\n*** End Patch", "Begin each line with"),
        ("*** Begin Patch\n*** Delete File: a\n+x\n*** End Patch", "after deleting a"),
        ("*** Begin Patch\n*** Update File: a\n@@\n x\n*** End Patch", "changes nothing"),
        (PLAIN.replace("+new", "+new\n*** Rename File: b"), "Rename File"),
        pytest.param("x" * (syntax.MAX_PATCH_CHARACTERS + 1), "in parts", id="long"),
        pytest.param("*** Delete File: a\n" * 1001 + "*** End Patch", "in parts", id="wide"),
    ],
)
def test_a_bad_patch_says_how_to_retry(patch, message):
    with pytest.raises(PatchError, match=message):
        parse_patch(patch)


@pytest.mark.parametrize(
    ("before", "body", "after"),
    [
        ("a\n\nb\n", " a\n\n-b\n+c", "a\n\nc\n"),
        ("a\n", "-a\n+b\n ", "b\n"),
        ("", "+a", "a\n"),
        ("a\n", "-a", ""),
        ("a\nb", "@@\n+c", "a\nb\nc"),
        ("a\nb", " a\n-b", "a"),
        ("a\nb\n", "@@ a\n+x", "a\nx\nb\n"),
        ("a\nb\n", "@@ -0,0 +1 @@\n+x", "x\na\nb\n"),
        ("x\ny\nx\n", "-x\n+z\n*** End of File", "x\ny\nz\n"),
        ("x\ny\nx\n", "@@ -3,1 +3,1 @@\n-x\n+z", "x\ny\nz\n"),
        ("x\ny\nx\n", "@@\n-x\n+1\n@@\n-x\n+2", "1\ny\n2\n"),
        ("x\ny\nx\n", "@@\n-y\n+1\n@@\n-x\n+2", "x\n1\n2\n"),
        ("x\ny\nx\n", "@@\n y\n@@\n-x\n+2", "x\ny\n2\n"),
        ("a\nb\nc\n", "@@\n-c\n+3\n@@\n-a\n+1", "1\nb\n3\n"),
        ("a\nb\nc\n", "@@\n-a\n+1\n b\n@@\n b\n-c\n+3", "1\nb\n3\n"),
        ("a\nb\n", "@@ rename the thing\n-b\n+c", "a\nc\n"),
        ("def f():\n  x\n", "@@ def f():\n def f():\n-  x\n+  y", "def f():\n  y\n"),
        (
            TWINS,
            "@@ class A\n-        return 1\n+        pass",
            TWINS.replace("return 1", "pass", 1),
        ),
        (
            TWINS,
            "@@ class B:\n@@ def run\n-        return 1\n+        return 2",
            TWINS[:-2] + "2\n",
        ),
        ("x \nx\n", "-x\n+y", "x \ny\n"),
        ("keep  \nold\t\n", " keep\n-old\n+new", "keep  \nnew\n"),
        ("“it’s” — so\u00a0\nold\n", ' "it\'s" - so\n-old\n+new', "“it’s” — so\u00a0\nnew\n"),
        ("    if a:\n        b\n", " if a:\n-    b\n+    c", "    if a:\n        c\n"),
        ("f {\n\tb\n}\n", " f {\n-    b\n+    c\n+        d", "f {\n\tc\n\t\td\n}\n"),
        ("a\nb\n", "- b\n+ c", "a\nc\n"),
        ("    a\n    b\n", "    a\n+    x\n    b", "    a\n    x\n    b\n"),
        ("a\x0cb\u2028c\nd\n", " a\x0cb\u2028c\n-d\n+e", "a\x0cb\u2028c\ne\n"),
    ],
)
def test_hunks_land_where_they_were_meant_to(before, body, after):
    assert patched(before.encode(), body).decode() == after


@pytest.mark.parametrize(
    ("before", "body", "message"),
    [
        ("x\ny\nx\n", "-x\n+z", "ambiguous: it fits at lines 1, 3"),
        ("x\nx\nx\n", "@@\n-x\n+1\n@@\n-x\n+2", "ambiguous"),
        (TWINS, "@@ def run(self):\n-        return 1", "ambiguous"),
        (TWINS, "@@ def run(self):\n+        pass", "ambiguous"),
        ("def f():\n  x\n  x\n", "@@ def f():\n-  x", "ambiguous"),
        ("a\nb\n", "@@\n-a\n-b\n@@\n-b\n+c", "overlap"),
        ("a\nb\n", "@@ b\n-a", "line 1, which is not after"),
        ("a\nb\n", "-a\n*** End of File", "not at the end"),
        ("a\n", "@@ missing\n+b", "`missing`, which is not there"),
        ("a\n", "-zzzz", "no line is like it"),
        ("one\ntwo\nthree\n", " one\n-2\n three", "`2` at line 2.*\n1\tone\n2\ttwo\n3\tthree"),
        ("\n" * 50 + "total = price * 2\n", "-total = price * 3", "51\ttotal = price \\* 2"),
    ],
)
def test_a_hunk_with_no_one_place_is_refused(before, body, message):
    with pytest.raises(PatchError, match=message):
        patched(before.encode(), body)


ENCODINGS = [
    ("utf-8", b""),
    ("utf-8", b"\xef\xbb\xbf"),
    ("utf-16-le", b"\xff\xfe"),
    ("utf-16-be", b"\xfe\xff"),
    ("utf-32-le", b"\xff\xfe\0\0"),
]
LINES = st.lists(
    st.tuples(
        st.text("ab é漢\t\x0c\u2028\u010a", max_size=6), st.sampled_from(["\n", "\r\n", "\r"])
    ),
    min_size=1,
    max_size=12,
)


@given(LINES, st.sampled_from(ENCODINGS), st.booleans(), st.data())
def test_only_the_changed_lines_bytes_change(rows, stored, ended, data):
    encoding, bom = stored
    texts = [f"{n}:{text};" for n, (text, _) in enumerate(rows)]
    chosen = sorted(data.draw(st.sets(st.sampled_from(range(len(rows))), min_size=1)))

    def file(lines):
        whole = "".join(line + ending for line, (_, ending) in zip(lines, rows, strict=True))
        return bom + (whole if ended else whole.rstrip("\r\n")).encode(encoding)

    body = "\n".join(f"@@\n-{texts[n]}\n+new ü{n}" for n in chosen)
    expected = [f"new ü{n}" if n in chosen else text for n, text in enumerate(texts)]
    assert patched(file(texts), body) == file(expected)


@given(st.binary(max_size=60))
def test_any_bytes_are_kept_or_refused(data):
    text = TextFile.parse(data)
    assert text is None or text.spliced([]) == data


def test_a_legacy_encoding_is_kept():
    before = "Le café était très bon, déjà à midi.\r\nprix = 3 €\r\n".encode("cp1252")
    assert patched(before, "-prix = 3 €\n+prix = 4 €") == before.replace(b"3", b"4")


def test_hunks_that_fit_everywhere_are_given_up_on(monkeypatch):
    monkeypatch.setattr(line_search, "MAX_COMPARISONS", 10_000)
    with pytest.raises(PatchError, match="too long"):
        patched(b"x\n" * 1000, "@@\n-x\n" * 100)


@given(*[st.lists(st.sampled_from("abcdefghijkl"), max_size=30)] * 2)
def test_a_diff_leads_from_the_old_lines_to_the_new(old, new):
    before, after = ("".join(f"{line}\n" for line in lines).encode() for lines in (old, new))
    result = [*old]
    for hunk in file_diff("f", before, after).hunks:
        removed, added = ([x[1:] for x in hunk.lines if x[0] != sign] for sign in "+-")
        assert old[hunk.old_start - 1 :][: len(removed)] == removed
        result[hunk.new_start - 1 : hunk.new_start - 1 + len(removed)] = added
    assert result == new


FRAGMENTS = [
    *PLAIN.split("\n"),
    *(
        "*** Add File: b",
        "*** Delete File: b",
        "*** Move to: c",
        "*** End of File",
        " *** End Patch",
    ),
    *("@@ keep", "@@ old", "@@ -2,0 +1 @@", "@@ -99 +1 @@ x", "\\ No newline at end of file"),
    *("", " ", "  ", "\t", "-", "+", " old", "-keep", "--- a", "+++ b", "\ud800"),
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=10), st.booleans())
def test_no_patch_raises_anything_else(lines, framed):
    patch = "\n".join(["*** Update File: f", *lines, "*** End Patch"] if framed else lines)
    text = TextFile.parse(b"keep\nold\n\n  keep\n")
    try:
        for edit in parse_patch(patch):
            matches = locate(edit.chunks if edit.action == "update" else (), text.lines, "f")
            assert all(0 <= match.start <= match.end <= 4 for match in matches)
    except PatchError as error:
        assert str(error)

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.definitions.front_matter import FrontMatterError, parse_document


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("plain words", "plain words"),
        ("Use when: x", "Use when: x"),
        ("Fixes bug #12", "Fixes bug #12"),
        ('"quoted: \\"x\\"" # comment', 'quoted: "x"'),
        ("'it''s'", "it's"),
        ('"half" quoted', '"half" quoted'),
        (">-\n  folded\n\n  note: lines", "folded note: lines"),
        ("|\n  # literal\n  lines", "# literal lines"),
        ("\n  on the\n  next lines", "on the next lines"),
        (
            "runs on\nunindented, see\nhttps://example.com",
            "runs on unindented, see https://example.com",
        ),
        ("[file] [mode]", "[file] [mode]"),
        ("*starred* `code`", "*starred* `code`"),
        ("!!python/name:os.system x", "x"),
        ("no", "no"),
        ("&a " + "[" * 600, "&a " + "[" * 600),
    ],
    ids=lambda value: value[:12],
)
def test_a_value_is_read_as_its_author_meant_it(written, value):
    document = parse_document(
        f"\n---\n# note\nkey: {written}\nother:\n  key: {{\n---\n\nBody\n---\n"
    )
    assert (document.text("key"), document.body) == (value, "Body\n---")


def test_text_without_a_header_is_all_body():
    assert parse_document("# Title\n\n---\nkey: x\n---\n").text("key") == ""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n---\nkey: true\n", "line 2: the front matter never ends"),
        ("---\n\nwords\n---", "line 3: this is not a field"),
        ("---\na: b\nkey: maybe\n---", "line 3: `key` is 'maybe'"),
        ("---\nkey: " + "x" * 20_000 + "\n---", "line 2: `key` is over 16,000"),
    ],
    ids=range(4),
)
def test_a_fault_names_its_line(text, cause):
    with pytest.raises(FrontMatterError, match=cause):
        parse_document(text).flag("key", default=False)


@given(st.text("\n\t -:#>|'\"[]{}&*!\\U9k\0"))
def test_any_header_gives_one_line_or_a_fault(header):
    try:
        assert "\n" not in parse_document(f"---\nk:{header}\n---").text("k")
    except FrontMatterError as error:
        assert str(error).startswith("line ")

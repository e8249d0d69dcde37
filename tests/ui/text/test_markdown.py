import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.ui.text.lines import cells, plain
from mevedel_tui.ui.text.links import Link, links_in
from mevedel_tui.ui.text.markdown import block_lines, markdown_lines, warm
from mevedel_tui.ui.text.markdown_blocks import split_blocks
from mevedel_tui.ui.text.palette import palette_for

DARK, PLAIN = palette_for("dark"), palette_for("dark", no_color=True)
SNIPPETS = ["WORD", "WORD ", " ", "\n", "\n\n", "- ", "1. ", "  ", "    ", "\t", "> ", "# ", "**"]
SNIPPETS += [
    "\n```\n",
    "`",
    "|",
    "| a | b |\n|-|-|\n",
    "[",
    "]",
    "[a]: ",
    "<b>",
    "\\",
    "日本",
    "---",
]
SNIPPETS += ["\x1b[2J", "&#x202e;", "\r", "\ud800", "[x](a.py)", "![i](\x07)", "\u2028", "x" * 50]


def drawn(text, width=40, palette=PLAIN):
    return [plain(line).rstrip() for line in markdown_lines(text, width, palette)]


def style_of(word, text):
    lines = markdown_lines(text, 80, DARK)
    return [each.style for line in lines for each in line if word in each.text][-1]


@given(st.lists(st.sampled_from(SNIPPETS), max_size=40).map("".join), st.integers(10, 60))
def test_any_text_fits_is_printable_and_keeps_its_words(text, width):
    lines = markdown_lines(text, width, DARK)
    assert all(cells(line) <= width and plain(line).isprintable() for line in lines)
    assert "".join(map(plain, lines)).count("W") >= text.count("WORD")


def test_a_document():
    text = "# Title\nSome *words*\nthat flow.\n\n1. one\n2. two\n   - inner\n\n> quoted\n\n---"
    assert drawn(text, 20) == [
        "Title",
        "",
        "Some words that",
        "flow.",
        "",
        "1. one",
        "2. two",
        "   ◦ inner",
        "",
        "▎ quoted",
        "",
        "─" * 20,
    ]


def test_a_reply_keeps_its_line_breaks():
    (block,) = split_blocks("Name: a\nAge: 3")
    assert [plain(line) for line in block_lines(block, 40, DARK)] == ["Name: a", "Age: 3"]


def test_markup_of_other_kinds_stays_text():
    assert drawn("[bold]<b>x</b>[/] [@click=app.quit]") == ["[bold]<b>x</b>[/] [@click=app.quit]"]


def test_a_link_shows_where_it_leads():
    assert drawn("[docs](https://a.test/x) <https://b.test>", 60) == [
        "docs (https://a.test/x) https://b.test"
    ]


def test_a_table_aligns_and_keeps_bars_in_code_and_surplus_cells():
    assert drawn("| n | what |\n|--:|---|\n| 100 | `a|b` |\n| 2 | x | y |") == [
        "  n │ what",
        "────┼──────",
        "100 │ a|b",
        "  2 │ x | y",
    ]


def test_a_table_too_wide_for_columns_becomes_records():
    lines = drawn("| first | second | third |\n|-|-|-|\n| one | two | three |", 14)
    assert lines[1:] == ["first: one", "second: two", "third: three"]


def test_the_pieces_of_a_long_table_line_up_under_one_header():
    lines = drawn("| n | m |\n|-|-|\n" + "".join(f"| {n**3} | x |\n" for n in range(200)))
    assert len(lines) == 202
    assert {line.index("│") for line in lines[2:]} == {len("7880599 ")}


@pytest.mark.parametrize("lines", [50, 400])
def test_a_long_string_does_not_upset_the_colours_after_it(lines):
    warm()
    text = '```python\nx = """\n' + "class inside\n" * lines + '"""\nimport os\n```'
    assert style_of("inside", text).color == DARK.success.color
    assert style_of("import", text).color == DARK.accent.color


@pytest.mark.parametrize("text", [">" * 200 + " deep", "![" * 500 + "deep", "|a" * 99 + "|deep"])
def test_what_is_past_the_limits_shows_as_its_source(text):
    assert drawn(text, 2_000) == [text]


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("see src/a.py:12, or `b.rs:3:9`.", [Link("src/a.py", 12), Link("b.rs", 3)]),
        ("in work://shared/a-long-name.md.", [Link("work://shared/a-long-name.md")]),
        ("[here](src/a.py#L4-9) Makefile:2", [Link("src/a.py", 4), Link("Makefile", 2)]),
        ("12:30 example.com:80 https://a.test:8080/x [a](https://a.test)", []),
    ],
)
def test_links_survive_wrapping(text, links):
    assert links_in(markdown_lines(text, 12, DARK)) == links


def test_a_dunder_name_keeps_its_underscores():
    (line,) = markdown_lines("See pkg/__init__.py:3 and __name__.", 80, DARK)
    assert plain(line) == "See pkg/__init__.py:3 and __name__."
    assert "pkg/__init__.py:3" in [segment.text for segment in line]


@pytest.mark.parametrize(
    "text",
    [
        "2. compile\n5. package\n9) upload",
        "+ added",
        "24*60*60 and a*b*c and 2**10 + 3**4 and (a+b)*(c+d)*e",
        r"D:\proj\_build\.cache, \\server\share\_x_, src\_out and dir\*.py",
        r"\d+\.\d+ and \(x\) and \[a\]",
        "**/*.py and src/**/*.ts and **/build/** and *.js,*.css",
        "*_test.go or test_*, *.test.*, a/*/b/* and /* note */",
        'f(*args, **kwargs) and COUNT(*) or SUM(*) and "*" or "*"',
        "_private_.py and pkg/_a_/b and __init__.py",
        "List<T>, vector<std::string>, <xs:element>, a <br> tag and &lt; or &amp;",
        "handlers[name](event) in ~/a or ~/b, ~5 to ~10",
        "长*宽*高",
        "*ptr and char* x, void **out and char** argv, *n or size_t* n",
        "_private and trailing_ names, _id, class_",
    ],
)
def test_a_reply_reads_as_written(text):
    assert [line for line in drawn(text, 100) if line] == text.split("\n")


@pytest.mark.parametrize(
    ("text", "read", "stressed"),
    [
        ("まず**「設定」**を開く", "まず「設定」を開く", "「設定」"),
        ("**注意：**这是API**重点**", "注意：这是API重点", "重点"),
        ("**Note:**this", "Note:this", "Note:"),
        ("**a**/**b**, **.env** and **src/**", "a/b, .env and src/", "src/"),
        ("run **/help** (*really*)", "run /help (really)", "really"),
        ("***both*** and _this_.", "both and this.", "both"),
        ("**24*60*60**", "24*60*60", "24*60*60"),
        (r"\*not\* but **`code`**", "*not* but code", "code"),
    ],
)
def test_emphasis_that_is_meant_is_drawn(text, read, stressed):
    assert drawn(text, 100) == [read]
    assert style_of(stressed, text).bold or style_of(stressed, text).italic


def test_a_table_cell_can_break_its_line():
    assert drawn("| a |\n|-|\n| x<br>y |")[-2:] == ["x", "y"]


def test_a_task_list_has_boxes_and_other_brackets_stay():
    text = "- [ ] open\n  - [x] *done*\n- [y] other\n- [x](a.py)\n\n1. [X] first\n\n[x] no item"
    assert [line for line in drawn(text) if line] == [
        "☐ open",
        "  ☑ done",
        "• [y] other",
        "• x (a.py)",
        "1. ☑ first",
        "[x] no item",
    ]

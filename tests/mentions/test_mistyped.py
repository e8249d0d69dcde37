import pytest

from mevedel_tui.mentions.grammar import spans_of
from mevedel_tui.values.draft import Draft
from tests.support.workspace import expanded, make_workspace


@pytest.fixture(autouse=True)
def files(write):
    for name in ("src/click/parser.py", "app.py", "router.py", "pytest.ini", "types/user.ts"):
        write(name, "x\n")


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("@src/click/parsr.py", "src/click/parser.py"),
        ("@scr/click/parser.py", "src/click/parser.py"),
        ("@src/click/parser", "src/click/parser.py"),
        ("@parser.py", "src/click/parser.py"),
        ("@click/parser.py", "src/click/parser.py"),
        ("@app.yp", "app.py"),
        ("@file:ap.py", "app.py"),
    ],
)
async def test_a_mistyped_path_is_reported_with_the_nearest_file(workspace, word, meant):
    expansion = await expanded(workspace, f"Fix {word}, please")
    (report,), (notice,) = expansion.reports, expansion.notices
    assert report.state == "missing" and f"is {meant}." in report.note
    assert "is not attached" in notice and report.note in notice and not expansion.attached


@pytest.mark.parametrize("word", ["@missing.py", "@./nothing", "@./no/*.zz", "@ftp://a.test/b"])
async def test_with_nothing_near_it_is_still_reported_and_stays_prose(workspace, word):
    expansion = await expanded(workspace, f"See {word}")
    assert expansion.notices and expansion.text == f"See {word}" and not expansion.reminders


async def test_prose_stays_quiet(workspace):
    text = (
        "@app.route @router.put('/a') @pytest.fixture @pytest.mark.skip @property @alice "
        "@alice.smith @bob.bsky.social dev@notes.txt @types/node @angular/core @org/team "
        "@scope/pkg/dist/main.js `@gone.py`"
    )
    expansion = await expanded(workspace, text)
    assert not expansion.notices and not expansion.reports


async def test_a_file_that_may_not_be_read_is_never_suggested(places):
    workspace = make_workspace(places, deny=["Read(src/click/parser.py)"])
    assert "parser.py" not in (await expanded(workspace, "@src/click/parsr.py")).notices[0]


async def test_only_what_is_attached_is_coloured(workspace):
    text = "@app.py, @ap.py @file:gone.py @file:app.py#L9 @agent:nobody $nothing `@app.py`"
    attached = (await expanded(workspace, text)).attached
    assert spans_of(attached, Draft(text)) == [(0, len("@app.py"))]


async def test_the_user_is_told_of_invisible_characters_in_an_attachment(workspace, write):
    write("a.md", "vis\U000e0041\u200bible\n")
    expansion = await expanded(workspace, "@a.md")
    assert "a.md holds 2 invisible characters" in expansion.notices[0]
    assert "2 invisible characters" in expansion.reports[0].note

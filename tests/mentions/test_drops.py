import json
import os
import shlex
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mevedel_tui.mentions.drop_spellings import readings
from mevedel_tui.mentions.drops import DropError, dropped, keep_image
from mevedel_tui.mentions.grammar import UnspellableError, check
from tests.support.mcp_server import png
from tests.support.workspace import expanded

CASES = json.loads((Path(__file__).parents[1] / "cases" / "drops.json").read_text())
OF_THEIR_KIND = [
    {"name": name, "paste": paste, "files": files, "expect": files if converts else []}
    for name, paste, files, converts in [
        ("uri-list", "file://{DIR}/a%20b\r\nfile://{DIR}/c\r\n", ["a b", "c"], True),
        ("uri-one-slash", "file:{DIR}/a", ["a"], True),
        ("uri-own-host", f"file://{os.uname().nodename}{{DIR}}/a", ["a"], True),
        ("uris-quoted", "'file://{DIR}/a' 'file://{DIR}/%C3%A9'", ["a", "é"], True),
        ("dollar-quoted-bytes", "$'{DIR}/caf\\303\\251\\n\\x41'", ["café\nA"], True),
        ("folder-name-ends-in-space", "{DIR}/a /b {DIR}/c", ["a /b", "c"], True),
        ("gnome-files", "x-special/nautilus-clipboard\ncopy\nfile://{DIR}/a\n", ["a"], True),
        ("quoted-with-no-gap", "'{DIR}/a''{DIR}/b c'", ["a", "b c"], True),
        ("name-ends-in-space", "{DIR}/a\\  ", ["a "], True),
        ("tabs", "{DIR}/a\t{DIR}/b", ["a", "b"], True),
        ("brace", "{DIR}/a\\}b", ["a}b"], True),
        ("one-missing", "{DIR}/a {DIR}/gone", ["a"], False),
        ("two-lookalikes", "{DIR}/a b", ["a\u202fb", "a\u00a0b"], False),
        ("relative", "a", ["a"], False),
        ("slashes", "// /. /..", [], False),
        ("nul", "{DIR}/a\0", ["a"], False),
        ("blank", " \n ", [], False),
    ]
]


@pytest.fixture
def outside(tmp_path):
    folder = tmp_path.resolve() / "outside"
    folder.mkdir()
    return folder


@pytest.mark.parametrize("case", CASES + OF_THEIR_KIND, ids=lambda case: case["name"])
def test_spellings(case, outside, places):
    for name in case["files"]:
        (outside / name).parent.mkdir(exist_ok=True)
        (outside / name).write_text("x")
    drop = dropped(case["paste"].replace("{DIR}", str(outside)), places)
    expected = [outside / name for name in case["expect"]]
    assert (drop and list(drop.paths)) == (expected or None)
    if drop:
        check(drop.fragment)
        assert [Path(binding.target.path) for binding in drop.fragment.bindings] == expected


def test_a_windows_path_is_looked_for_where_wsl_mounts_it():
    assert "/mnt/c/My Files/a.txt" in readings('"C:\\My Files\\a.txt"')


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("ab '\"\\$#%{}(é", min_size=1, max_size=8))
def test_any_name_survives_any_faithful_quoting(tmp_path_factory, places, name):
    path = tmp_path_factory.mktemp("drop").resolve() / f"{name}x"
    path.touch()
    escaped = "".join(c if c.isalnum() or c == "/" else f"\\{c}" for c in str(path))
    for spelling in (str(path), shlex.quote(str(path)), escaped, f"file://{quote(str(path))}"):
        assert dropped(f"{spelling} ", places).paths == (path,)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from([*"/'\"\\$ \n%\0\ud800", "file://", "\\x", "\\777", "C:\\", "%ff"]))
)
def test_noise_is_no_drop_of_anything_that_is_not_there(places, pieces):
    drop = dropped("/no-such-folder" + "".join(pieces), places)
    assert drop is None


@pytest.mark.parametrize(
    "text", ["/a " * 80_000, "/" + " " * 250_000 + "x", "/x" * 5_000_000], ids="abc"
)
def test_huge_text_is_no_drop(places, text):
    assert dropped(text, places) is None


def test_a_name_that_is_not_utf8_gets_a_clear_answer(places, outside):
    try:
        (outside / "caf\udce9").touch()
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    with pytest.raises(UnspellableError):
        dropped(f"file://{outside}/caf%E9", places)


async def test_a_drop_is_readable_only_with_its_grant(workspace, places, outside):
    (outside / "a.txt").write_text("x")
    drop = dropped(f"{outside}/a.txt", places)
    assert (await expanded(workspace, drop.fragment)).text.endswith("permission denied]")
    assert (await expanded(workspace, drop.fragment, grants=drop.paths)).text.endswith("attached]")


async def test_a_temporary_image_outlives_its_original(workspace, places, outside, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(outside))
    (outside / "Shot 1.png").write_bytes(png())
    drop = dropped(f"'{outside}/Shot 1.png'", places)
    (outside / "Shot 1.png").unlink()
    assert drop.paths[0].is_relative_to(places.local / "state/media")
    assert drop.paths[0].name == "Shot 1.png"
    assert (await expanded(workspace, drop.fragment)).uploads


def test_other_files_are_not_copied(places, outside, write, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(outside))
    (outside / "denied.png").write_bytes(png())
    os.mkfifo(outside / "pipe.png")
    paths = (outside / "denied.png", outside / "pipe.png", write("own.png", png()))
    drop = dropped("\n".join(map(str, paths)), places, lambda path: "denied" in path)
    assert drop.paths == paths and not places.local.exists()


async def test_a_clipboard_image_is_kept_where_git_does_not_look(workspace, places):
    drop = keep_image(png(), places)
    assert drop.paths[0].read_bytes() == png() and keep_image(png(), places) == drop
    assert (places.local / "state/.gitignore").read_text() == "*\n"
    assert (await expanded(workspace, drop.fragment)).uploads


def test_an_image_is_not_written_through_a_link_or_when_it_is_none(places, outside):
    with pytest.raises(DropError, match="no known format"):
        keep_image(b"text", places)
    places.local.symlink_to(outside)
    with pytest.raises(DropError, match="out of the workspace"):
        keep_image(png(), places)
    assert not list(outside.iterdir())

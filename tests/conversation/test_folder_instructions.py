"""A folder's AGENTS.md arrives with the first file below it."""

import subprocess

import pytest

from testkit.scripting import call
from tests.support.client import running

READ = call("Read", file_path="pkg/deep/a.py", limit=1)


@pytest.fixture
async def client(root, model, write, configure):
    configure("[permissions]\nmode = 'edits'")
    write("AGENTS.md", "root_rule")
    write("pkg/AGENTS.md", "outer_rule")
    write("pkg/deep/CLAUDE.md", "inner_rule")
    write("pkg/deep/a.py", "a = 1\nb = 2\n")
    write("other/AGENTS.md", "other_rule")
    async with running(root, model) as started:
        yield started


@pytest.mark.parametrize(
    ("prompt", "steps"),
    [
        ("go", [READ]),
        ("go", [call("Write", file_path="pkg/deep/b.py", content="")]),
        ("@file:pkg/deep/a.py", []),
        ("@file:pkg/deep/a.py#L1-1", []),
    ],
)
async def test_they_come_once_and_outermost_first(client, prompt, steps):
    await client.send(prompt, *steps, "done")
    assert 0 < client.sent.find("outer_rule") < client.sent.find("inner_rule")
    await client.send("again", READ, "done")
    counts = [client.sent.count(f"{each}_rule") for each in ("root", "outer", "inner", "other")]
    assert counts == [1, 1, 1, 0]


async def test_one_that_is_itself_mentioned_is_only_data(client):
    await client.send("@file:other/AGENTS.md", "done")
    assert client.sent.count("other_rule") == 1 and "instructions from other" not in client.sent


async def test_a_changed_one_comes_again(client, write):
    await client.send("go", READ, "done")
    write("pkg/AGENTS.md", "newer_rule")
    await client.send("go", READ, "done")
    assert "newer_rule" in client.sent


@pytest.mark.parametrize("folder", ["node_modules/x", "out/x"])
async def test_a_dependency_or_an_ignored_folder_gives_no_orders(client, root, write, folder):
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    write(".gitignore", "out/\n")
    write(f"{folder}/AGENTS.md", "foreign_rule")
    await client.send("go", call("Read", file_path=str(write(f"{folder}/a.js", "a"))), "done")
    assert not client.results[0].failed and "foreign_rule" not in client.sent


async def test_a_link_cannot_bring_in_a_file_from_outside(client, root, home):
    (home / "private").write_text("private_text")
    (root / "pkg/AGENTS.md").unlink()
    (root / "pkg/AGENTS.md").symlink_to(home / "private")
    await client.send("go", READ, "done")
    assert "private_text" not in client.sent and "pkg/AGENTS.md was not loaded" in client.told

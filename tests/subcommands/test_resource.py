import pytest

from mevedel_tui.storage.artifacts import Artifacts
from mevedel_tui.storage.sessions import Sessions
from mevedel_tui.subcommands.resource import run
from mevedel_tui.values.entries import Notice


@pytest.fixture
def resource(root, monkeypatch, capsys):
    monkeypatch.chdir(root)
    return lambda *arguments: (run(list(arguments)), *capsys.readouterr())


def test_it_reads_and_searches_and_stores_nothing(resource, write, home):
    write("src/a.py", "one\n\x1b[2JTwo\n")
    assert resource("read", "src/a.py", "--offset", "2") == (0, "2\t␛[2JTwo\n", "")
    assert resource("glob", "*.py") == (0, "src/a.py\n", "")
    assert resource("grep", "two", "src", "-i", "--output-mode=count") == (0, "src/a.py:1\n", "")
    assert resource("read", "work://") == (0, "work:// is empty.\n", "")
    assert list(home.iterdir()) == []


@pytest.mark.parametrize("target", [".env", "../outside", "private.txt"])
def test_what_would_ask_is_denied(resource, write, target):
    write(".mevedel/config.toml", '[permissions]\ndeny = ["Read(private.txt)"]\n')
    write(target, "leak")
    status, output, error = resource("read", target)
    assert (status, output) == (1, "")
    assert error.startswith("Error: Permission denied")


def test_it_uses_the_latest_session_unless_told_another(resource, places):
    logs = [Sessions(places).create() for _ in range(2)]
    addresses = {}
    for log in logs:
        log.add("root", Notice("saved"))
        log.save()
        log.close()
        addresses[log.id] = Artifacts(log.folder / "artifacts").save("a", "a") + "\n"
    latest, older = Sessions(places).ids()
    assert resource("read", "artifact://")[1] == addresses[latest]
    assert resource("read", "artifact://", "--resume", older)[1] == addresses[older]
    assert resource("--resume", older, "read", "artifact://")[1] == addresses[older]
    assert resource("read", "artifact://", "--resume", "absent")[0] == 1


def test_a_skill_that_is_not_found_says_why(resource, write):
    write(".agents/skills/bad/SKILL.md", "No header.")
    status, _, error = resource("read", "skill://local-agents/bad")
    assert status == 1 and "`description` is missing" in error

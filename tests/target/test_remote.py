"""A real worker process behind a local pipe."""

import pytest

from mevedel_tui.target.remote.destination import RemoteDestination
from testkit.scripting import call, patch
from tests.support.client import running


@pytest.fixture
def there(root, tmp_path_factory):
    """The workspace, as a machine with another home has it."""
    return RemoteDestination.parse(str(root), f"env HOME={tmp_path_factory.mktemp('far')}")


async def test_a_turn_reads_changes_and_runs_there(there, home, root, model, write):
    write("a.txt", "one\n")
    async with running(home, model, remote=there, mode="full-auto", allow=("Bash",)) as client:
        added, shown = patch("*** Add File: b.txt", "+two"), call("Bash", command="cat b.txt")
        await client.send("see @a.txt", added, shown, "ok")
        assert "one" in client.sent and "two" in client.results[-1].text
        assert client.status.host and "is stored on" in client.told
    assert (root / "b.txt").read_text() == "two\n"
    assert not list(home.rglob("log.jsonl"))

"""A result speaks of the sandbox only if that was the cause, and installs find their caches."""

import os

import pytest

from mevedel_tui.host.places import Places
from tests.support.policies import Bench


@pytest.fixture
async def bench(root):
    made = Bench(Places.find(root))
    if not made.launcher.sandboxed():
        pytest.skip(made.launcher.unconfined_reason())
    yield made
    await made.shell.close()


async def test_a_command_that_succeeded_was_not_stopped(bench, write):
    write("suite", "echo test_permission denied ... ok")
    assert (await bench.bash("sh suite")).text == "test_permission denied ... ok"


async def test_a_local_server_that_was_never_started_is_not_the_sandboxs_doing(bench, write):
    write("suite", "echo connect ECONNREFUSED 127.0.0.1:9; exit 1")
    outcome = await bench.bash("sh suite")
    assert ("sandbox" not in outcome.text) == bench.launcher.shares_network


async def test_node_is_told_how_to_use_the_proxy(bench, write):
    write("suite", "echo TypeError: fetch failed; echo getaddrinfo EAI_AGAIN a.test; exit 1")
    outcome = await bench.bash("sh suite")
    assert ("NODE_USE_ENV_PROXY=1" in outcome.text) == bench.launcher.shares_network


@pytest.mark.parametrize("folder", [".cargo", "elsewhere"])
async def test_a_first_install_can_fill_its_cache(bench, root, home, write, monkeypatch, folder):
    write("bin/cargo", 'touch "$CARGO_HOME/git/a" "$CARGO_HOME/registry/a"').chmod(0o755)
    monkeypatch.setenv("PATH", f"{root}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("CARGO_HOME", str(home / folder))
    assert not (await bench.bash("cargo fetch")).failed and (home / folder / "git/a").exists()


async def test_a_missing_program_is_answered_with_the_projects_own_environment(bench, write):
    assert "own programs" not in (await bench.bash("no-such-runner")).text
    write(".venv/bin/activate", "")
    assert "are in .venv/bin" in (await bench.bash("no-such-runner")).text
    assert "own programs" not in (await bench.bash(". .venv/bin/activate; no-such-runner")).text

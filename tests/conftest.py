"""Every test gets a temporary home, an empty workspace, and none of the user's keys."""

import os
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import settings

from mevedel_tui.host.places import Places
from testkit.scripted_server import ScriptedServer

OF_THE_TERMINAL = ("NO_COLOR", "COLUMNS", "LINES", "DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME")
OF_PROVIDERS = ("ANTHROPIC_AUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "OLLAMA_HOST")

if os.environ.get("MEVEDEL_TEST_WIRE"):
    os.environ["PYTHONPATH"] = str(Path(__file__).parent / "support" / "wired")
    import_module("tests.support.wired.sitecustomize")

os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"  # never the user's own

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "in_process: it relies on the workspace being local")


def pytest_collection_modifyitems(items):
    if os.environ.get("MEVEDEL_TEST_REMOTE"):
        import_module("tests.support.remote").skip_what_needs_one_process(items)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home").resolve()
    for name in list(os.environ):
        ours = name.startswith(("XDG_", "MEVEDEL_", "CLAUDE_", "CODEX_")) and not name.startswith(
            "MEVEDEL_TEST_"
        )
        if ours or name.endswith("_API_KEY") or name in (*OF_THE_TERMINAL, *OF_PROVIDERS):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setattr("mevedel_tui.setups.locations.MANAGED_FOLDERS", {})
    return folder


@pytest.fixture
def root(tmp_path):
    folder = tmp_path.resolve() / "project"
    (folder / ".git").mkdir(parents=True)
    return folder


@pytest.fixture
def places(root, home):
    return Places.find(root)


@pytest.fixture
def write(root):
    """Create a file in the workspace, with its folders."""

    def create(name, content=""):
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return create


@pytest.fixture
def server():
    with ScriptedServer() as running:
        yield running


@pytest.fixture
def model(server, monkeypatch):
    """Point the environment at the scripted server."""
    from testkit.scripting import model_environment

    for name, value in model_environment(server).items():
        monkeypatch.setenv(name, value)
    return server


@pytest.fixture
def configure(places):
    """Write the user's config.toml."""

    def save(content):
        places.config.mkdir(parents=True, exist_ok=True)
        data = content.encode() if isinstance(content, str) else content
        (places.config / "config.toml").write_bytes(data)

    return save


@pytest.fixture
async def client(root, model):
    from tests.support.client import running

    async with running(root, model) as started:
        yield started


@pytest.fixture(scope="session")
def workers(tmp_path_factory):
    """An `XDG_DATA_HOME` for stand-in targets to share, so that a worker is uploaded only once."""
    return tmp_path_factory.mktemp("workers")


@pytest.fixture(autouse=bool(os.environ.get("MEVEDEL_TEST_REMOTE")))
def shared_worker(home, workers, monkeypatch):
    """A worker behind `--via env` is uploaded only once."""
    monkeypatch.setenv("XDG_DATA_HOME", str(workers))


@pytest.fixture
def packed(places, workers):
    """The client keeps the archives that it has packed in earlier tests."""
    places.user_state.mkdir(parents=True, exist_ok=True)
    (workers / "archives").mkdir(exist_ok=True)
    (places.user_state / "remote-archives").symlink_to(workers / "archives")

import asyncio
import sys
from importlib.util import find_spec

import pytest

from mevedel_tui.providers.errors import ProviderError
from mevedel_tui.providers.local import DEFAULT, LocalServer, planned_download

needs_extra = pytest.mark.skipif(not find_spec("xllamacpp"), reason="needs the `local` extra")
DAMAGED = b"GGUF" + bytes(100_000)


def ignore(*_):
    pass


@pytest.fixture
def hub(raw, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", raw.origin)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return raw


def offer(hub, data, size):
    headers = {"etag": '"abc"', "x-repo-commit": DEFAULT.revision, "content-length": size}
    hub.sends(data, headers=headers)


def test_only_the_default_is_ever_downloaded():
    assert planned_download("") == DEFAULT and DEFAULT.size > 10**9
    assert planned_download("mine.gguf") is None


async def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(ProviderError, match="scripts/run --local"):
        await LocalServer().start("", ignore)


@needs_extra
@pytest.mark.parametrize("name", ["missing.gguf", "notes.txt", "."])
async def test_what_is_not_a_model_is_refused(root, write, name):
    write("notes.txt", "text")
    with pytest.raises(ProviderError, match="is not a GGUF file"):
        await LocalServer().start(str(root / name), ignore)


@needs_extra
async def test_a_damaged_model_is_one_sentence_and_no_output(write, capfd):
    with pytest.raises(ProviderError, match=r"bad\.gguf could not be loaded"):
        await LocalServer().start(str(write("bad.gguf", DAMAGED)), ignore)
    assert capfd.readouterr() == ("", "")


@needs_extra
async def test_the_default_is_fetched_once_with_progress(hub):
    offer(hub, DAMAGED, len(DAMAGED))
    steps = []
    with pytest.raises(ProviderError, match="could not be loaded"):
        await LocalServer().start("", lambda *step: steps.append(step))
    assert steps[-1] == (len(DAMAGED), DEFAULT.size)
    assert hub.requests[-1].path.endswith(f"{DEFAULT.revision}/{DEFAULT.name}")
    assert planned_download("") is None


@needs_extra
async def test_a_failed_download_is_one_sentence(hub):
    hub.sends(b"", 404)
    with pytest.raises(ProviderError, match="could not be downloaded"):
        await LocalServer().start("", ignore)
    assert planned_download("") == DEFAULT


@needs_extra
async def test_a_cancelled_download_is_not_taken_for_the_model(hub, home):
    hub.stall = True
    offer(hub, DAMAGED, DEFAULT.size)
    begun = asyncio.Event()
    starting = asyncio.create_task(LocalServer().start("", lambda *_: begun.set()))
    await begun.wait()
    starting.cancel()
    await asyncio.wait([starting])
    assert planned_download("") == DEFAULT and list(home.rglob("*.partial"))

from hashlib import sha256

import pytest

from mevedel_tui.providers.errors import ProviderError
from mevedel_tui.providers.model_download import download

DATA = bytes(range(250)) * 4


@pytest.fixture
def fetch(raw, tmp_path):
    async def fetch():
        await download(f"{raw.origin}/m", tmp_path / "m.gguf", lambda done: None)
        return (tmp_path / "m.gguf").read_bytes()

    return fetch


def breaks_off(raw):
    raw.sends(DATA[:400], headers={"content-length": len(DATA)})


def sends_the_rest(raw):
    raw.sends(DATA[400:], 206, {"content-range": "bytes 400-999/1000"})


def redirects(raw):
    raw.sends(b"", 302, {"location": "/file", "x-linked-etag": f'"{sha256(DATA).hexdigest()}"'})


async def test_a_dropped_connection_goes_on_from_where_it_stopped(raw, fetch):
    for step in (breaks_off, redirects, sends_the_rest):
        step(raw)
    assert await fetch() == DATA and raw.requests[-1].headers["range"] == "bytes=400-"


@pytest.mark.parametrize(
    "answer",
    [
        sends_the_rest,
        lambda raw: raw.sends(DATA),
        lambda raw: (raw.sends(b"", 416, {"content-range": "bytes */9"}), raw.sends(DATA)),
    ],
)
async def test_a_later_run_ends_with_the_whole_file(raw, fetch, tmp_path, answer):
    breaks_off(raw)
    raw.sends(b"", 503)
    answer(raw)
    with pytest.raises(ProviderError, match="answered 503"):
        await fetch()
    assert not (tmp_path / "m.gguf").exists()
    assert await fetch() == DATA


async def test_a_file_with_another_digest_is_not_kept(raw, fetch, tmp_path):
    redirects(raw)
    raw.sends(DATA[::-1])
    with pytest.raises(ProviderError, match="damaged"):
        await fetch()
    assert not list(tmp_path.glob("*.gguf")) and not list(tmp_path.glob("*.partial"))

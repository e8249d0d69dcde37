"""OAuth against the SDK's authorization server, with a plain HTTP client for the browser."""

import asyncio
import socket

import httpx
import pytest

from mevedel_tui.host.places import user_state_folder
from mevedel_tui.mcp.hub import McpHub
from mevedel_tui.mcp.records import McpError
from mevedel_tui.settings.schema import McpServerSettings, OAuthSettings
from mevedel_tui.target.remote.destination import RemoteDestination
from tests.support.client import running
from tests.support.mcp_server import http_server, running_hub, stdio_settings


@pytest.fixture(scope="module")
def url():
    with http_server("oauth") as (url, _):
        yield url


@pytest.fixture(autouse=True)
def no_keyring(monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")


async def sign_in(hub):
    async with (
        httpx.AsyncClient(follow_redirects=True, trust_env=False) as browser,
        asyncio.TaskGroup() as visits,
    ):
        await hub.sign_in("s", lambda address: visits.create_task(browser.get(address)))


async def added(hub):
    return (await hub.call("s", "add", {"a": 1, "b": 2})).text


async def test_a_sign_in_is_asked_for_kept_refreshed_and_ended(places, url):
    settings, warnings = McpServerSettings(url=url), []
    async with running_hub(places, warnings, s=settings) as hub:
        assert "needs you to sign in. Use `/mcp login s`" in warnings[0]
        await sign_in(hub)
        assert await added(hub) == "3"
    async with running_hub(places, s=settings) as hub:
        await hub.call("s", "expire", {})
        assert await added(hub) == "3" and len(hub.tokens()) == 2
        await hub.sign_out("s")
        await hub.reconnect("s")
        assert hub.statuses()[0].detail == "needs you to sign in"


async def test_a_token_is_neither_stored_nor_echoed_in_the_clear(places, url):
    async with running_hub(places, s=McpServerSettings(url=url)) as hub:
        await sign_in(hub)
        assert (await hub.call("s", "header", {"name": "authorization"})).text == "Bearer ***"
        (token,) = hub.tokens()
    files = [path for path in user_state_folder().rglob("*") if path.is_file()]
    assert files and not any(token.encode() in path.read_bytes() for path in files)
    assert not any(path.stat().st_mode & 0o077 for path in files)


async def test_a_sign_in_that_has_run_out_says_how_to_renew_it(places, url):
    async with running_hub(places, s=McpServerSettings(url=url)) as hub:
        await sign_in(hub)
        await hub.call("s", "expire", {"for_good": True})
        with pytest.raises(McpError, match="/mcp login s"):
            await added(hub)
        await sign_in(hub)
        assert await added(hub) == "3"


async def test_a_client_that_was_registered_ahead(places, url):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    oauth = OAuthSettings(f"registered-{port}", "the-client-secret", callback_port=port)
    async with running_hub(places, s=McpServerSettings(url=url, oauth=oauth)) as hub:
        await sign_in(hub)
        await hub.call("s", "expire", {})
        assert await added(hub) == "3"


@pytest.mark.parametrize("declared", [True, False])
async def test_signing_in_over_sse(places, declared):
    with http_server("oauth", "sse") as (url, _):
        async with running_hub(places, s=McpServerSettings(url=url, sse=declared)) as hub:
            assert hub.statuses()[0].detail == "needs you to sign in"
            await sign_in(hub)
            assert await added(hub) == "3"


async def test_a_program_or_a_header_takes_no_sign_in(places, url):
    for settings in stdio_settings(), McpServerSettings(url=url, headers={"Authorization": "no"}):
        async with running_hub(places, s=settings) as hub:
            assert "sign in" not in hub.statuses()[0].detail
            with pytest.raises(McpError, match="takes no sign-in"):
                await hub.sign_in("s", pytest.fail)


@pytest.mark.parametrize("remote", [False, True])
async def test_the_gate_masks_a_token_wherever_it_turns_up(
    root, model, monkeypatch, workers, packed, remote
):
    there = RemoteDestination.parse(str(root), f"env XDG_DATA_HOME={workers}") if remote else None
    token, signed_in = "plain-words-of-a-sign-in-1", []
    monkeypatch.setattr(McpHub, "tokens", lambda hub: signed_in)
    async with running(root, model, remote=there) as client:
        signed_in.append(token)
        await client.send(f"I saw {token} there")
        assert "I saw" in client.sent and token not in client.sent

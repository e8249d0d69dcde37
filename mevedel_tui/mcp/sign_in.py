"""OAuth for one server, by the SDK's client. Only `sign_in` ever involves a browser.

The tokens are encrypted in a private folder, and the key to them is kept with the user's API keys.
A server that nobody has signed in to has no folder, so connecting to it never wakes the keyring.
"""

import asyncio
import secrets
import shutil
from collections.abc import Callable

import httpx2
from mcp.client.oauth import (
    Challenge,
    FileOAuthStore,
    OAuthApp,
    RegisteredClient,
    ServerSettings,
    UserAuth,
    authorize_in_browser,
)

from ..host.key_store import KeyStore
from ..host.places import user_state_folder
from ..host.store import make_private
from ..settings.schema import McpServerSettings
from ..values.digests import text_digest

SIGN_IN_SECONDS = 300

_KEY_NAME = "mcp-sign-ins"


class SignIn:
    def __init__(self, settings: McpServerSettings, client: Callable[[], httpx2.AsyncClient]):
        self._url, self._oauth, self._client = settings.url, settings.oauth, client
        self._folder = user_state_folder() / _KEY_NAME / text_digest(self._url)[:32]

    async def kept(self) -> UserAuth | None:
        """What sends and refreshes the tokens of an earlier sign-in, if there was one."""
        return await self._auth() if await asyncio.to_thread(self._folder.exists) else None

    async def sign_in(self, challenge: Challenge | None, show: Callable[[str], None]) -> None:
        """Give `show` the address for the user to open, and wait for the browser to come back."""

        async def open_url(address: str) -> None:
            show(address)

        auth = await self._auth(signing_in=True)
        await authorize_in_browser(auth, challenge, open_url=open_url, timeout=SIGN_IN_SECONDS)

    async def sign_out(self) -> None:
        """Revoke the tokens where the server allows it, and forget them in any case."""
        try:
            if auth := await self.kept():
                await auth.delete_tokens()
        finally:
            await asyncio.to_thread(shutil.rmtree, self._folder, ignore_errors=True)

    async def _auth(self, signing_in: bool = False) -> UserAuth:
        store = await asyncio.to_thread(self._store)
        auth, issuer = self._with(store, ""), ""
        if self._oauth.client_id:  # the SDK ties a client to its issuer, which settings leave out
            if signing_in:
                issuer = (await auth.discover()).authorization_server.issuer
            elif tokens := await auth.get_tokens():
                issuer = tokens.authorization_server.issuer
        return self._with(store, issuer) if issuer else auth

    def _store(self) -> FileOAuthStore:
        keys = KeyStore(user_state_folder())
        if not (key := keys.get(_KEY_NAME)):
            keys.set(_KEY_NAME, key := secrets.token_hex(32))
        make_private(self._folder)
        return FileOAuthStore(self._folder, encryption_key=key)

    def _with(self, store: FileOAuthStore, issuer: str) -> UserAuth:
        oauth, port = self._oauth, self._oauth.callback_port
        client = (
            RegisteredClient(
                issuer=issuer, client_id=oauth.client_id, client_secret=oauth.client_secret or None
            )
            if issuer
            else None
        )
        settings = ServerSettings(
            client=client,
            scopes=oauth.scopes or None,
            redirect_uri=f"http://localhost:{port}/callback" if port else None,
            allow_fixed_redirect_uri=bool(port),
        )
        app = OAuthApp(
            "mevedel",
            store=store,
            server_settings={self._url: settings},
            http_client_factory=self._client,
        )
        return app.auth(self._url, user_id="local")

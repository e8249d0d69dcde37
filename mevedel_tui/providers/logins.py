"""The servers that the user has logged in to. Start-up reads this list, and never the keys.

A key is filed under its server's full address, so no other server can be given it. All here blocks.
"""

from pathlib import Path

from msgspec import Struct

from ..host.key_store import KeyStore
from ..host.store import Store
from ..masking.extraction import own_key
from ..masking.secret import Secret
from ..values.model import Dialect, Endpoint


class Login(Struct, frozen=True):
    base_url: str
    api: Dialect = "chat"
    has_key: bool = False
    masks: tuple[Secret, ...] = ()  # the key's fingerprint, by which the gate finds it


class Logins:
    def __init__(self, user_state: Path) -> None:
        self._store = Store[dict[str, Login]](user_state / "logins.json", dict[str, Login], {})
        self._keys = KeyStore(user_state)

    def load(self) -> dict[str, Login]:
        """By the name of the provider."""
        return self._store.load()

    def key_of(self, base_url: str) -> str:
        return self._keys.get(_entry(base_url))

    def keep(self, server: Endpoint) -> str:
        """Replace the provider's login. Says where its key is, if it has one."""
        url, key = server.base_url, server.api_key
        where = self._keys.set(_entry(url), key) if key else ""
        login = Login(url, server.dialect, bool(key), tuple(s.fingerprint() for s in own_key(key)))
        self._put(server.name, login)
        return where

    def forget(self, name: str) -> None:
        self._put(name, None)

    def _put(self, name: str, login: Login | None) -> None:
        """The old key goes first, so that a keyring which is locked leaves no key unlisted."""

        def change(kept: dict[str, Login]) -> dict[str, Login]:
            after = {key: each for key, each in (kept | {name: login}).items() if each}
            in_use = {each.base_url for each in after.values() if each.has_key}
            if name in kept and kept[name].base_url not in in_use:
                self._keys.delete(_entry(kept[name].base_url))
            return after

        self._store.update(change)


def _entry(base_url: str) -> str:
    return f"model {base_url}"

"""Keys and tokens that the user has given, in the system's keyring or else a private file.

The file lists every name, so the keyring, which is slow to load and may prompt, is asked only for
what it holds. The file is in the state folder, which tools cannot read. Everything here blocks.
"""

from contextlib import suppress
from pathlib import Path

from .store import Store, StoreError

_SERVICE = "mevedel"
_ANY_FAULT = Exception  # each keyring raises its own kinds, such as those of D-Bus


class KeyStore:
    def __init__(self, user_state: Path) -> None:
        # None stands for a value that is in the keyring.
        self._file = Store[dict[str, str | None]](
            user_state / "keys.json", dict[str, str | None], {}
        )

    def get(self, name: str) -> str:
        """Empty if there is none."""
        if (value := self._file.load().get(name, "")) is not None:
            return value
        import keyring

        try:
            return keyring.get_password(_SERVICE, name) or ""
        except _ANY_FAULT as error:
            raise StoreError("The system's keyring is locked or out of reach.") from error

    def set(self, name: str, value: str) -> str:
        """Keep a value, and say where, in words for the user."""
        in_keyring = _put_in_keyring(name, value)
        self._file.update(lambda kept: kept | {name: None if in_keyring else value})
        return "the system's keyring" if in_keyring else str(self._file.path)

    def delete(self, name: str) -> None:
        if name not in (kept := self._file.load()):
            return
        if kept[name] is None and self.get(name):
            import keyring

            try:
                keyring.delete_password(_SERVICE, name)
            except _ANY_FAULT as error:
                raise StoreError("The system's keyring would not give up the key.") from error
        self._file.update(lambda kept: {key: kept[key] for key in kept if key != name})


def _put_in_keyring(name: str, value: str) -> bool:
    """Whether it is there now. A keyring that is turned off takes a value and keeps nothing."""
    import keyring

    with suppress(_ANY_FAULT):
        keyring.set_password(_SERVICE, name, value)
        return keyring.get_password(_SERVICE, name) == value
    return False

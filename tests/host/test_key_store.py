import keyring
import pytest
from keyring.backends import fail, null

from mevedel_tui.host.key_store import KeyStore
from mevedel_tui.host.store import StoreError


class MemoryKeyring(null.Keyring):
    def __init__(self):
        self.held = {}

    def get_password(self, service, name):
        return self.held.get(name)

    def set_password(self, service, name, value):
        self.held[name] = value

    def delete_password(self, service, name):
        del self.held[name]


@pytest.fixture(autouse=True)
def no_keyring_afterwards():
    yield
    keyring.set_keyring(null.Keyring())


def test_a_key_goes_to_the_keyring_and_not_the_disk(tmp_path):
    keyring.set_keyring(ring := MemoryKeyring())
    assert KeyStore(tmp_path).set("a", "dummy-value") == "the system's keyring"
    assert "dummy-value" not in (tmp_path / "keys.json").read_text()
    assert KeyStore(tmp_path).get("a") == "dummy-value"
    KeyStore(tmp_path).delete("a")
    assert not ring.held and KeyStore(tmp_path).get("a") == ""


@pytest.mark.parametrize("absent", [fail.Keyring, null.Keyring])
def test_without_a_keyring_it_goes_to_a_private_file(tmp_path, absent):
    keyring.set_keyring(absent())
    keys, file = KeyStore(tmp_path), tmp_path / "keys.json"
    assert keys.set("a", "dummy-value") == str(file) and file.stat().st_mode & 0o777 == 0o600
    assert keys.get("a") == "dummy-value"
    keys.delete("a")
    assert "dummy-value" not in file.read_text()


def test_a_keyring_out_of_reach_is_an_error_and_nothing_is_called_forgotten(tmp_path):
    keyring.set_keyring(MemoryKeyring())
    KeyStore(tmp_path).set("a", "dummy-value")
    keyring.set_keyring(fail.Keyring())
    for action in (KeyStore.get, KeyStore.delete):
        with pytest.raises(StoreError, match="keyring is locked"):
            action(KeyStore(tmp_path), "a")

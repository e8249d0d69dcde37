"""A secret, its place in a text, and the form of its mask."""

from msgspec import Struct

from ..values.digests import text_digest

MASK = r"\[masked:([\w.-]{1,40}):([0-9a-f]{4})\]"
MAX_KEY_CHARACTERS = 16_000  # of a private key block, with whatever precedes its lines


class SecretSpan(Struct, frozen=True):
    start: int
    end: int
    name: str  # empty for text that only looked like a secret


class Secret(Struct, frozen=True, order=True):
    name: str
    value: str
    lead: str = ""  # a value that could be an ordinary word is masked only after this
    digest: str = ""  # of a fingerprint, whose `value` is only the end of the secret
    length: int = 0

    def fingerprint(self) -> "Secret":
        """Enough to find it in a text, and too little to use it."""
        if self.digest:
            return self
        return Secret(self.name, self.value[-4:], "", text_digest(self.value), len(self.value))

"""Replaces each secret in a text by a mask, such as `[masked:API_KEY:3fa9]`.

Masking keeps every line in its place, and masking twice is the same as masking once. The four
digits are the mask's tag. They tell secrets apart, and are salted so that they confirm no guess.
"""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from ..values.digests import text_digest
from .secret import MASK, MAX_KEY_CHARACTERS, Secret, SecretSpan

EVERYTHING = "all"

_LONGEST_HELD = 256 * 1024  # of a line that waits for its end


class Masker(Struct, frozen=True):
    """What is known of the secrets, and what the user lets through. A plain value."""

    secrets: frozenset[Secret] = frozenset()
    salt: str = ""
    lifted: frozenset[str] = frozenset()  # the names and tags that the user has unmasked
    opened: str = ""  # the text of the files that the user lets the model read
    keys: frozenset[str] = frozenset()  # digests of the client's own, which `opened` never shows

    @property
    def strict(self) -> "Masker":
        """For what outlasts the session, and so its permissions: the journal and an export."""
        return replace(self, lifted=frozenset(), opened="")

    def opening(self, text: str) -> "Masker":
        """For one call, which the user has allowed to read the withheld files with this text."""
        return replace(self, opened=f"{self.opened}\n{text}") if text else self

    def mask(self, text: str, after: str = "") -> str:
        """The masked text. `after` came before it, and may hold the start of a private key."""
        context = _open_key(after) if after else ""
        whole, parts, done = context + text, [], len(context)
        for span in self.spans(whole):
            if span.start >= done:
                parts += [whole[done : span.start], self.mask_for(whole, span)]
                done = span.end
        return "".join([*parts, whole[done:]]) if parts else text

    def stream(self, chunks: Iterable[str]) -> Iterator[str]:
        """Mask a text that comes in pieces, wherever they were cut."""
        held = before = ""
        for chunk in chunks:
            text = held + chunk
            end = text.rfind("\n") + 1
            if len(text) - end > _LONGEST_HELD:
                end = max(map(text.rfind, " \"',")) + 1
                end = end if len(text) - end < MAX_KEY_CHARACTERS else len(text)
            if end:
                yield self.mask(text[:end], before)
            before, held = (before + text[:end])[-MAX_KEY_CHARACTERS:], text[end:]
        if held:
            yield self.mask(held, before)

    def spans(self, text: str) -> list[SecretSpan]:
        """What would be masked, in order."""
        if not text or EVERYTHING in self.lifted:
            return []
        from .search import find

        return [span for span in find(self.secrets, text) if not self._is_shown(text, span)]

    def mask_for(self, text: str, span: SecretSpan) -> str:
        return f"[masked:{span.name}:{self.tag(text[span.start : span.end])}]"

    def tag(self, value: str) -> str:
        return text_digest(self.salt + value)[:4]

    def _is_shown(self, text: str, span: SecretSpan) -> bool:
        value = text[span.start : span.end]
        if self.lifted and not self.lifted.isdisjoint((span.name, self.tag(value))):
            return True
        return value in self.opened and text_digest(value) not in self.keys


FORMATS_ONLY = Masker()


def masks_in(text: str) -> list[str]:
    """Each mask once, in order."""
    found = re.finditer(MASK, text) if "[masked:" in text else ()
    return list(dict.fromkeys(match[0] for match in found))


def _open_key(text: str) -> str:
    """The end of a text, from the start of a block that it has not closed."""
    start = text.rfind("-----BEGIN ", -MAX_KEY_CHARACTERS)
    return text[start:] if start >= 0 and text.find("-----END ", start) < 0 else ""

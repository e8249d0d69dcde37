"""The digest of a text, by which the program tells whether it has seen that text before."""

from hashlib import sha256


def text_digest(text: str) -> str:
    """SHA-256, in hex. Logs and references store these, so the method must not change."""
    return sha256(text.encode(errors="replace")).hexdigest()

"""Keeps the images and PDFs of a request within what every provider takes.

The oldest go first, and many at once, since each such drop costs the prompt cache.
"""

from collections.abc import Sequence

from ..target.base import Target
from ..target.log import BlobSizes
from ..values.entries import Carrier, Reply
from ..values.messages import Upload
from .context import Visible

MAX_REQUEST_MEDIA = 100
MAX_REQUEST_MEDIA_BYTES = 20_000_000  # as base64, with the text, under 32 MB
_LEAST_WEIGHT = MAX_REQUEST_MEDIA_BYTES // MAX_REQUEST_MEDIA  # so that one sum holds both limits


def carriers(entries: Sequence[Visible]) -> list[Carrier]:
    loaded = (entry for entry in entries if getattr(entry, "media", ()))  # quicker than isinstance
    return [entry for entry in loaded if isinstance(entry, Carrier)]


async def surplus(
    target: Target, entries: Sequence[Visible], uploads: Sequence[Upload] = ()
) -> list[Carrier]:
    """The entries that must go. One that the model has yet to see goes only as a last resort."""
    if not (loaded := carriers(entries)):
        return []
    weights = await _weights(target, loaded, uploads)
    if (total := sum(weights)) <= MAX_REQUEST_MEDIA_BYTES:
        return []
    last_reply = max((entry.id for entry in entries if isinstance(entry, Reply)), default=0)
    going = []
    for entry, weight in zip(loaded, weights, strict=True):
        answered = 0 < entry.id < last_reply
        if total <= MAX_REQUEST_MEDIA_BYTES // (2 if answered else 1):
            break
        going.append(entry)
        total -= weight
    return going


async def _weights(
    target: Target, entries: Sequence[Carrier], uploads: Sequence[Upload]
) -> list[int]:
    digests = frozenset(media.digest for entry in entries for media in entry.media)
    sizes = await target.call(BlobSizes(digests))
    sizes |= {upload.media.digest: len(upload.data) for upload in uploads}
    return [sum(max(sizes[m.digest], _LEAST_WEIGHT) for m in entry.media) for entry in entries]

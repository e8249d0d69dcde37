"""What loading an image or a PDF gives, and how it fails."""

from hashlib import sha256

from msgspec import Struct

from ..values.errors import MevedelError
from ..values.messages import Media, Upload


class MediaError(MevedelError):
    pass


class LoadedMedia(Struct, frozen=True):
    uploads: tuple[Upload, ...]
    text: str  # a note on the uploads, or a PDF's text. It ends with `cut`
    cut: str = ""  # a sentence on what was left out, and how to get it


def upload(data: bytes, mime: str, name: str, tokens: int) -> Upload:
    return Upload(Media(sha256(data).hexdigest(), mime, name, tokens), data)

"""The one way in which a patch or a restore fails."""

from ...values.errors import MevedelError


class PatchError(MevedelError):
    """No file has changed, unless the text says so."""

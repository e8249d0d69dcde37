"""Turns the masks in an edit back into the values that they stand for in the file being edited.

A value never leaves its file this way, and a mask never lands in one.
"""

import re
from collections import defaultdict

from ..values.errors import MevedelError
from .masker import Masker, masks_in
from .secret import MASK


class MaskError(MevedelError):
    def __init__(self, mask: str, why: str) -> None:
        super().__init__(
            f"{mask} stands for a secret that you are not shown, and {why}. Refer to the secret "
            "by its variable or file, or ask the user to /unmask it."
        )


class FileMasks:
    """The masks that the model sees when it reads this text."""

    def __init__(self, masker: Masker, text: str) -> None:
        self._masker = masker
        self._text = text
        self._masks = {text[s.start : s.end]: masker.mask_for(text, s) for s in masker.spans(text)}
        self._values = defaultdict[str, list[str]](list)
        for value in self._masks:
            self._values[masker.tag(value)].append(value)

    def restored(self, line: str) -> str:
        """The line with its masks turned back. One that stands for nothing here stays."""
        if "[masked:" not in line:
            return line
        return re.sub(MASK, lambda mask: self._value(mask[2]) or mask[0], line)

    def hidden(self, excerpt: str) -> str:
        """Mask lines of the file that have lost what marked them as secret, as a key's do."""
        for value in sorted(self._masks, key=len, reverse=True):
            excerpt = excerpt.replace(value, self._masks[value])
        return excerpt

    def check(self, edited: str) -> None:
        """Raises if the edited file would hold a new mask, or show what is masked now."""
        for mask in masks_in(edited):
            if mask not in self._text:
                raise MaskError(mask, "it cannot be written to this file in the secret's place")
        if kept := [value for value in self._masks if value in edited]:
            before, after = self._masker.mask(self._text), self._masker.mask(edited)
            for value in kept:
                if value in after and value not in before:
                    raise MaskError(self._masks[value], "this edit would uncover it")

    def _value(self, tag: str) -> str:
        values = self._values.get(tag, ())
        return values[0] if len(values) == 1 else ""

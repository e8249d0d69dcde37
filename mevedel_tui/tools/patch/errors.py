"""The one way in which a patch or a restore fails."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from ...values.errors import MevedelError

T = TypeVar("T")


class PatchError(MevedelError):
    """No file has changed, unless the text says so."""


def all_or_every_error(steps: Iterable[Callable[[], T]]) -> list[T]:
    """Each step's result, or one error with every failure, so that one retry can mend them all."""
    results, errors = [], []
    for step in steps:
        try:
            results.append(step())
        except PatchError as error:
            errors.append(str(error))
    if errors:
        raise PatchError("\n".join(dict.fromkeys(errors)))
    return results

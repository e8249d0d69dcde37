"""What a remote target last told completion, from which a menu is sketched without waiting."""

from collections.abc import Hashable
from typing import Any

from ..resolver.operations import Listing
from ..target.base import Call, Operation
from ..target.file_listing import LoadBeforeHash, ProbeFolder
from ..target.resources import ListChildren

MAX_ANSWERS = 32


class UnansweredError(LookupError):
    pass


class LastAnswers:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._answers: dict[Hashable, Any] = {}

    async def ask(self, operation: Operation[Any]) -> Any:
        answer, key = await self._call(operation), _subject(operation)
        self._answers.pop(key, None)
        self._answers[key] = answer
        if len(self._answers) > MAX_ANSWERS:
            del self._answers[next(iter(self._answers))]
        return answer

    async def recall(self, operation: Operation[Any]) -> Any:
        if (key := _subject(operation)) in self._answers:
            return self._answers[key]
        if isinstance(operation, ProbeFolder):  # the index knows most of what is in it
            return Listing(()), False
        raise UnansweredError


def _subject(operation: Operation[Any]) -> Hashable:
    """What it asks about, without the letters that the next key changes."""
    match operation:
        case ProbeFolder(children) | ListChildren(children):
            return type(operation), children.target
        case LoadBeforeHash(typed):
            return typed.rpartition("#")[0]
    return operation

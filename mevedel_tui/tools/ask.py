"""The Ask tool. The user is reached a layer above, so the tool is handed a way to ask."""

from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Annotated, Any

from msgspec import Meta

from ..values.errors import MevedelError
from ..values.messages import ToolSpec
from .arguments import Arguments, describe, parse
from .base import Caller, Effect, Outcome, Prepared, Run

MAX_OPTIONS = 9
MAX_QUESTION_CHARACTERS = 4_000  # also for an option

_Text = Annotated[str, Meta(pattern=r"\S", max_length=MAX_QUESTION_CHARACTERS)]


class _AskArguments(Arguments, frozen=True):
    question: _Text
    options: Annotated[tuple[_Text, ...], Meta(max_length=MAX_OPTIONS)] = ()


class AskTool:
    effect: Effect = "delegates"

    def __init__(self, ask: Callable[[str, tuple[str, ...]], Awaitable[str]]) -> None:
        self._ask = ask

    @cached_property
    def spec(self) -> ToolSpec:
        return describe(
            "Ask",
            "Ask the user to decide what you cannot find out. They pick an option or write freely.",
            _AskArguments,
        )

    async def prepare(self, arguments: dict[str, Any], caller: Caller) -> Prepared:
        given = parse(arguments, _AskArguments)

        async def execute(run: Run) -> Outcome:
            if not (answer := await self._ask(given.question, given.options)):
                raise MevedelError("The user gave no answer.")
            how = "chose" if answer in given.options else "answered in their own words"
            return Outcome(f"The user {how}: {answer}", answer)

        return Prepared(given.question, (), execute)

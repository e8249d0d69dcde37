"""The Ask tool. The user is reached a layer above, so the tool is handed a way to ask."""

from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Annotated, Any

from msgspec import Meta

from ..values.errors import MevedelError
from ..values.messages import ToolSpec
from .arguments import Arguments, describe, parse
from .base import Caller, Effect, Outcome, Prepared, Run

MAX_QUESTIONS = 9
MAX_OPTIONS = 9
MAX_QUESTION_CHARACTERS = 4_000  # also for an option

_Text = Annotated[str, Meta(pattern=r"\S", max_length=MAX_QUESTION_CHARACTERS)]


class _AskArguments(Arguments, frozen=True):
    question: _Text
    options: Annotated[tuple[_Text, ...], Meta(max_length=MAX_OPTIONS)] = ()


class _SeveralQuestions(Arguments, frozen=True):
    """A form that some models send. The questions are asked one after the other."""

    questions: Annotated[tuple[_AskArguments, ...], Meta(min_length=1, max_length=MAX_QUESTIONS)]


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
        if "questions" in arguments:
            questions = parse(arguments, _SeveralQuestions).questions
        else:
            questions = (parse(arguments, _AskArguments),)

        async def execute(run: Run) -> Outcome:
            answers: list[str] = []
            lines: list[str] = []
            for each in questions:
                lines += [each.question] if len(questions) > 1 else []
                if not (answer := await self._ask(each.question, each.options)):
                    raise MevedelError("\n".join([*lines, "The user gave no answer."]))
                how = "chose" if answer in each.options else "answered in their own words"
                answers.append(answer)
                lines.append(f"The user {how}: {answer}")
            return Outcome("\n".join(lines), "; ".join(answers))

        return Prepared(" ".join(each.question for each in questions), (), execute)

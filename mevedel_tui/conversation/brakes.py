"""What stops a turn that would not stop by itself: a limit on its steps, or going in circles.

A step makes progress if one of its calls, with its result, is new to the turn. Repeats are counted
since the last progress, so one rule finds a cycle of any length and in any order.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from ..tools.habits import tool_named
from ..values.entries import Reminder, ToolResult
from ..values.errors import MevedelError
from ..values.events import OutOfSteps
from ..values.messages import ToolCall
from ..values.text import counted
from .conversation import Conversation

WARN_AT_REPEAT = 3
STOP_AT_REPEAT = 6
PATIENCE = 20  # how many times longer a model may repeat itself while it waits

_VARIES_BY_ITSELF = re.compile(r"artifact://\S+|\b\d[\d.]{0,12} ?(?:m?s|seconds)\b")
_SLEEPS = re.compile(r"(?:\b|\\n)sleep [1-9]")
_WARNING = (
    "You have made the same {tool} call {times} times with the same result, and nothing new "
    "between. Try something else, or tell the user what blocks you. More repeats end the turn."
)


class Brakes:
    """Counts the steps and the repeats of one turn."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._steps = 0
        self._known: set[int] = set()
        self._times = Counter[int]()
        self._waits = self._warned = False

    def before_another_step(self) -> None:
        """Raises if the turn has reached a limit that the user set."""
        self._steps += 1
        if self._steps == self._conversation.state.max_steps:
            self._conversation.state.emit(OutOfSteps(conversation=self._conversation.name))
            raise MevedelError(
                f"The turn stops after {counted(self._steps, 'step')}, the limit that "
                "--max-steps sets. /retry goes on."
            )

    def check_repeats(self, calls: tuple[ToolCall, ...]) -> None:
        """Warn the model, or raise, if these calls and their results have come too often."""
        tools = dict(self._outcomes(calls))
        if not tools.keys() <= self._known:
            self.release()
        self._known.update(tools)
        self._times.update(tools.keys())
        self._waits = self._waits or any(map(self._is_waiting, calls))
        patience = PATIENCE if self._waits else 1
        times, tool = max(
            ((self._times[key], tool) for key, tool in tools.items()), default=(0, "")
        )
        if self._warned and times >= STOP_AT_REPEAT * patience:
            raise MevedelError(
                f"The model made the same {tool} call {times} times with the same result, so the "
                "turn stops here. Tell it what to try instead."
            )
        if not self._warned and times >= WARN_AT_REPEAT * patience:
            self._warned = True
            warning = Reminder("note", "repeated calls", _WARNING.format(tool=tool, times=times))
            self._conversation.inbox.notes.append(warning)

    def release(self) -> None:
        """Something new has happened, so repeats are counted afresh."""
        self._times.clear()
        self._waits = self._warned = False

    def _outcomes(self, calls: tuple[ToolCall, ...]) -> Iterator[tuple[int, str]]:
        """For each call, a hash of it and its result, and its tool."""
        arguments = {call.id: _normalised(call.arguments) for call in calls}
        for result in self._conversation.context.unanswered:
            if isinstance(result, ToolResult):
                text, call = _steady(result), arguments.get(result.call_id)
                yield hash((result.tool, call, text, result.media, result.changes)), result.tool

    def _is_waiting(self, call: ToolCall) -> bool:
        """Whether time may change its result: it sleeps, or asks after work that still goes on."""
        state, log = self._conversation.state, self._conversation.state.log
        if (tool := tool_named(call.name)) == "WaitAgent":
            agents = filter(None, map(log.agent_state, log.conversations()))
            return any(agent.state == "active" for agent in agents)
        if tool == "Job":
            return state.running_jobs > 0
        return tool == "Bash" and bool(_SLEEPS.search(call.arguments))


def _steady(result: ToolResult) -> str:
    """Its text, without the durations and addresses that differ from one run to the next."""
    return (
        result.text
        if result.tool == "Read" and result.views
        else _VARIES_BY_ITSELF.sub("", result.text)
    )


def _normalised(arguments: str) -> str:
    with suppress(ValueError, RecursionError):
        return json.dumps(json.loads(arguments, strict=False), sort_keys=True)
    return arguments

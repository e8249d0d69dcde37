"""What an agent is doing now, in a few words, for its row in the transcript and in `/agents`."""

from ..values import events
from ..values.entries import AgentState, ToolResult
from ..values.text import one_line

_LAST_WORDS = 60  # characters


class AgentProgress:
    """Hears one agent's events. `doing` is empty while the agent is not at work."""

    def __init__(self) -> None:
        self._state = ""
        self._words = ""  # the end of what is streaming
        self._running: dict[str, str] = {}  # by call id

    @property
    def doing(self) -> str:
        if self._running:
            return one_line(", ".join(self._running.values()))
        words = self._words if len(self._words) < _LAST_WORDS else f"…{self._words.lstrip()}"
        return one_line(f"{self._state}: {words}" if words.strip() else self._state)

    def note(self, event: events.Event) -> None:
        match event:
            case events.TextDelta(text):
                self._stream("writing", text)
            case events.ReasoningDelta(text):
                self._stream("thinking", text)
            case events.CallDelta(tool):
                self._become(f"writing a call of {tool}")
            case events.Retrying(reason):
                self._become(f"retrying: {reason}")
            case events.ToolStarted(call_id, tool, title):
                self._running[call_id] = f"{tool} {title[:200]}"
            case events.Logged(ToolResult(call_id=call_id, tool=tool, title=title)):
                self._running.pop(call_id, None)
                self._become(f"thinking, after {tool} {title[:200]}")
            case events.Logged(AgentState(state=state)):
                self._running.clear()
                self._become("thinking…" if state == "active" else "")
            case events.TurnStarted():
                self._become("thinking…")

    def _stream(self, state: str, text: str) -> None:
        before = self._words if state == self._state else ""
        self._state, self._words = state, (before + text)[-_LAST_WORDS:]

    def _become(self, state: str) -> None:
        self._state, self._words = state, ""

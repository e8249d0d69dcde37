"""What the model has in front of it, derived from a conversation's entries and nothing else.

No flag says that content was seen, so no failure, rewind, fork or compaction leaves one stale.
"""

from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ..values.entries import Carrier, Dropped, Entry, Prompt, Reminder, Reply, Segment, ToolResult
from ..values.messages import Usage
from ..values.text import estimate_tokens

Visible = Segment | Prompt | Reminder | Reply | ToolResult
_FRAMING_TOKENS = 5


class Context(Struct, frozen=True):
    entries: tuple[Visible, ...] = ()  # the current segment, with dropped content blanked
    seen: dict[str, str] = {}  # digests of the content that the model has answered
    told: dict[str, str] = {}  # the same, with what its next request will add
    dropped: frozenset[int] = frozenset()
    tokens: int = 0
    usage: Usage | None = None  # of the last reply

    @property
    def segment(self) -> Segment | None:
        return self.entries[0] if self.entries and isinstance(self.entries[0], Segment) else None

    @property
    def unanswered(self) -> tuple[Visible, ...]:
        """What follows the last reply."""
        start = len(self.entries)
        while start and not isinstance(self.entries[start - 1], Reply | Segment):
            start -= 1
        return self.entries[start:]

    @property
    def unanswered_prompts(self) -> list[Prompt]:
        return [entry for entry in self.unanswered if isinstance(entry, Prompt)]

    @property
    def history(self) -> tuple[Visible, ...]:
        """What precedes the unanswered prompts."""
        prompts = self.unanswered_prompts
        return tuple(entry for entry in self.entries if not prompts or entry.id < prompts[0].id)

    @property
    def has_reply(self) -> bool:
        return any(isinstance(entry, Reply) for entry in self.entries)


def context_of(branch: Sequence[Entry], tool_tokens: int = 0) -> Context:
    segment = _last_segment(branch)
    drops = [entry for entry in segment if isinstance(entry, Dropped)]
    dropped = frozenset(number for drop in drops for number in drop.entries)
    entries = tuple(
        blanked(entry) if entry.id in dropped else entry
        for entry in segment
        if isinstance(entry, Visible)
    )
    empty = Context(dropped=dropped, tokens=tool_tokens)
    return _extended(empty, entries, counted_after=drops[-1].id if drops else 0)


class Follower:
    """Keeps up with a growing branch, at a cost for the new entries only."""

    def __init__(self) -> None:
        self._context = Context()
        self._branch: Sequence[Entry] = ()
        self._length = self._tool_tokens = 0

    def context(self, branch: Sequence[Entry], tool_tokens: Callable[[], int]) -> Context:
        """The log appends to a branch in place, and makes a new list for any other change."""
        if branch is self._branch and len(branch) == self._length:
            return self._context
        fresh, tools = branch[self._length :], tool_tokens() if branch else 0
        continues = branch is self._branch and tools == self._tool_tokens
        if continues and not any(isinstance(entry, Segment | Dropped) for entry in fresh):
            self._context = _extended(self._context, [e for e in fresh if isinstance(e, Visible)])
        else:
            self._context = context_of(branch, tools)
        self._branch, self._length, self._tool_tokens = branch, len(branch), tools
        return self._context


def tokens_of(entry: Visible) -> int:
    match entry:
        case Segment():
            size = estimate_tokens(entry.system) + estimate_tokens(entry.summary)
        case Prompt():
            size = estimate_tokens(entry.text)
        case Reply(message=message):
            calls = sum(estimate_tokens(call.arguments) for call in message.calls)
            size = estimate_tokens(message.text) + calls
        case _:
            size = estimate_tokens(entry.text) + sum(media.tokens for media in entry.media)
    return size + _FRAMING_TOKENS


def is_update(entry: Visible) -> bool:
    """One that left the context would only be sent again."""
    return isinstance(entry, Reminder) and entry.kind == "update"


def label_of(entry: Carrier) -> str:
    return entry.label if isinstance(entry, Reminder) else f"{entry.tool} {entry.title}"


def blanked(entry: Visible) -> Visible:
    if not isinstance(entry, Carrier):
        return entry
    text = f"[{label_of(entry)}: removed from the context. Get it again if you need it.]"
    return replace(entry, text=text, media=(), shown=())


def looks_truncated(usage: Usage, estimate: int) -> bool:
    """Some servers drop the start of a long request silently, and count only what they kept."""
    return usage.input < estimate / 2


def _extended(context: Context, entries: Sequence[Visible], counted_after: int = 0) -> Context:
    seen, waiting, usage = dict(context.seen), dict(context.told), context.usage
    for entry in entries:
        if isinstance(entry, Reply):
            seen.update(waiting)
            waiting.clear()
            usage = entry.usage
        elif not isinstance(entry, Prompt):
            for shown in entry.announced if isinstance(entry, Segment) else entry.shown:
                waiting[shown.key] = shown.digest
    tokens = _tokens(entries, context.tokens, counted_after)
    whole = context.entries + tuple(entries)
    return Context(whole, seen, seen | waiting, context.dropped, tokens, usage)


def _tokens(entries: Sequence[Visible], total: int, counted_after: int) -> int:
    """The server's own count where it is still true, and an estimate of the rest."""
    for entry in entries:
        usage = entry.usage if isinstance(entry, Reply) and entry.id > counted_after else None
        if usage and not looks_truncated(usage, total):
            total = usage.input
        total += tokens_of(entry)
    return total


def _last_segment(branch: Sequence[Entry]) -> Sequence[Entry]:
    starts = (at for at in range(len(branch) - 1, -1, -1) if isinstance(branch[at], Segment))
    return branch[next(starts, 0) :]

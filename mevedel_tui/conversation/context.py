"""What the model has in front of it, derived from a conversation's entries and nothing else.

No flag says that content was seen, so no failure, rewind, fork or compaction leaves one stale.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import TypeGuard

from msgspec import Struct
from msgspec.structs import replace

from ..values.draft import Draft
from ..values.entries import (
    Carrier,
    Dropped,
    Entry,
    Folded,
    Mark,
    Pinned,
    Prompt,
    Reminder,
    Reply,
    Restored,
    Segment,
    SummaryEdited,
    ToolResult,
)
from ..values.estimator import ANY_MODEL, Estimator
from ..values.file_views import FileView
from ..values.log import Marks, is_dropped, marks_in
from ..values.messages import AssistantMessage, Usage
from ..values.text import inert, well_formed
from .folded_steps import (
    collapsed,
    emptied,
    is_folded,
    joined,
    steps_in,
    without_broken_signatures,
)
from .system_parts import without_parts

Visible = Segment | Prompt | Reminder | Reply | ToolResult

_FRAMING_TOKENS = 5
_HELD_BACK = "[Held back, since the user has dropped something that it may retell.]"
_MESSAGE_REMOVED = "[The user removed this message from the context.]"
_CALLS_REMOVED = "[The user removed this message from the context, with its calls' arguments.]"


class Context(Struct, frozen=True):
    entries: tuple[Visible, ...] = ()  # the current segment, with drops and folds applied
    outline: tuple[Visible, ...] = ()  # the same, with one reminder for each run of folded steps
    seen: dict[str, str] = {}  # digests of the content that the model has answered
    told: dict[str, str] = {}  # the same, with what its next request will add
    files: dict[str, FileView] = {}  # the lines that it holds of each file, by real path
    marks: Marks = {}  # of the whole session
    dropped: frozenset[int] = frozenset()
    pinned: frozenset[int] = frozenset()
    folded: frozenset[int] = frozenset()  # results
    tokens: int = 0
    usage: Usage | None = None  # of the last reply
    estimator: Estimator = ANY_MODEL  # of the tokens that the server has not counted

    def holding(self, entries: Sequence[Visible]) -> "Context":
        """This context with other entries, only for building a request. No count is renewed."""
        return replace(self, entries=tuple(entries), outline=tuple(_outlined(entries)))

    @property
    def segment(self) -> Segment | None:
        return self.entries[0] if self.entries and isinstance(self.entries[0], Segment) else None

    @property
    def unanswered(self) -> tuple[Visible, ...]:
        """The entries after the last reply, or after the summary if no reply has followed it."""
        start, kept = len(self.entries), self.segment.kept if self.segment else ()
        while (
            start
            and self.entries[start - 1].id not in kept
            and not isinstance(self.entries[start - 1], Reply | Segment)
        ):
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
    def last_reply(self) -> Reply | None:
        return next((each for each in reversed(self.entries) if isinstance(each, Reply)), None)

    @property
    def awaits_results(self) -> bool:
        """Whether a call of the last reply has no result yet."""
        results = sum(isinstance(entry, ToolResult) for entry in self.unanswered)
        return (last := self.last_reply) is not None and results < len(last.message.calls)

    @property
    def has_reply(self) -> bool:
        return self.last_reply is not None


def context_of(
    branch: Sequence[Entry],
    tool_tokens: int = 0,
    marks: Marks | None = None,
    estimator: Estimator = ANY_MODEL,
) -> Context:
    """The context at the end of a branch. `marks` are the whole log's, or else the branch's."""
    marks = marks_in(branch) if marks is None else marks
    dropped, pinned = _numbers(marks, Dropped), _numbers(marks, Pinned)
    segment = _last_segment(branch)
    folds = [entry for entry in segment if isinstance(entry, Folded)]
    entries, folded = _with_folds(list(_undropped(segment, marks)), folds, marks)
    empty = Context(marks=marks, dropped=dropped, pinned=pinned, folded=folded)
    empty = replace(empty, tokens=tool_tokens, estimator=estimator)
    changes = (change.id for change in (*marks.values(), *folds))
    return _extended(empty, entries, counted_after=max(changes, default=0))


def after_fold(context: Context, fold: Folded, tool_tokens: int) -> Context:
    """What `context_of` gives once `fold` follows, without folding the earlier steps again."""
    old, first = context.entries, min(fold.entries, default=0)
    steps = (at for at in range(len(old) - 1, 0, -1) if isinstance(old[at], Reply))
    start = next((at for at in steps if old[at].id < first), 0)
    entries, folded = _with_folds(list(old[start:]), [fold], context.marks, context.folded)
    empty = Context(marks=context.marks, dropped=context.dropped, pinned=context.pinned)
    empty = replace(empty, folded=folded, tokens=tool_tokens, estimator=context.estimator)
    return _extended(empty, [*old[:start], *entries], counted_after=fold.id)


class Follower:
    """Keeps up with a growing branch, at a cost for the new entries only."""

    def __init__(self) -> None:
        self._context = Context()
        self._branch: Sequence[Entry] = ()
        self._length = self._tool_tokens = 0

    def follows(self, branch: Sequence[Entry], marks: Marks) -> bool:
        """Whether they have only grown. The log makes a new list or dict for any other change."""
        return branch is self._branch and marks is self._context.marks

    def adopt(self, context: Context, branch: Sequence[Entry], length: int, tools: int) -> None:
        """Go on from the context of the first `length` entries, which was derived elsewhere."""
        self._context, self._branch = context, branch
        self._length, self._tool_tokens = length, tools

    def context(
        self,
        branch: Sequence[Entry],
        tool_tokens: Callable[[], int],
        marks: Marks,
        estimator: Callable[[], Estimator] = Estimator,
    ) -> Context:
        follows = self.follows(branch, marks)
        if follows and len(branch) == self._length:
            return self._context
        fresh, tools = branch[self._length :], tool_tokens() if branch else 0
        continues = follows and (tools == self._tool_tokens or any(map(_is_counted, fresh)))
        if follows and len(fresh) == 1 and isinstance(fresh[0], Folded):
            context = after_fold(self._context, fresh[0], tools)
        elif continues and not any(isinstance(entry, Segment | Folded) for entry in fresh):
            before = replace(self._context, estimator=estimator())
            context = _extended(before, list(_undropped(fresh, marks)))
        else:
            context = context_of(branch, tools, marks, estimator())
        self.adopt(context, branch, len(branch), tools)
        return context


def tokens_of(entry: Visible, estimator: Estimator = ANY_MODEL) -> int:
    count = estimator.count
    if isinstance(entry, Carrier):
        media = sum(each.tokens for each in entry.media) if entry.media else 0
        size = count(entry.text) + media
    elif isinstance(entry, Reply):
        size = count(entry.message.text) + sum([count(c.arguments) for c in entry.message.calls])
    elif isinstance(entry, Segment):
        size = count(entry.system) + count(entry.summary)
    else:
        size = count(entry.text)
    return size + _FRAMING_TOKENS


def is_update(entry: Visible) -> bool:
    """Whether this is an update. No summary keeps one, since it is sent again once it is gone."""
    return isinstance(entry, Reminder) and entry.kind == "update"


def label_of(entry: Carrier) -> str:
    return entry.label if isinstance(entry, Reminder) else f"{entry.tool} {entry.title}"


def blanked(entry: Visible) -> Visible:
    """What stands in for a dropped entry. It keeps its role and its calls, as dialects insist."""
    match entry:
        case Segment():
            return replace(entry, summary="")
        case Prompt():
            return replace(entry, draft=Draft(_MESSAGE_REMOVED), text=_MESSAGE_REMOVED)
        case Reply(message=message):
            calls = tuple(replace(call, arguments="{}") for call in message.calls)
            text = _CALLS_REMOVED if calls else _MESSAGE_REMOVED
            return replace(entry, message=AssistantMessage(text, calls=calls))
    text = f"[{label_of(entry)}: removed from the context. Get it again if you need it.]"
    return replace(emptied(entry, text), shown=entry.shown if is_update(entry) else ())


def as_typed(prompt: Prompt) -> Prompt:
    """The prompt without its placeholders, which would speak of attachments that are gone."""
    return replace(prompt, text=inert(well_formed(prompt.draft.unfolded().text)) or prompt.text)


def summary_of(segment: Segment, marks: Marks) -> str:
    edit = marks.get(segment.summary_key)
    return edit.text if isinstance(edit, SummaryEdited) else segment.summary


def may_retell_a_drop(segment: Segment, marks: Marks) -> bool:
    """Whether its summary was made of an entry that was dropped since, and not edited after."""
    written = marks.get(segment.summary_key, segment).id
    return any(is_dropped(number, marks) and marks[number].id > written for number in segment.kept)


def files_after(files: dict[str, FileView], entries: Iterable[Entry]) -> dict[str, FileView]:
    """What the model holds of each file once it has these entries too."""
    files = dict(files)
    for view in (view for each in entries if isinstance(each, Carrier) for view in each.views):
        joined = view.after(files.pop(view.path, None))
        if joined.lines or joined.whole:
            files[view.path] = joined
    return files


def _extended(context: Context, entries: Sequence[Visible], counted_after: int = 0) -> Context:
    seen, waiting, usage = dict(context.seen), dict(context.told), context.usage
    outline = tuple(_outlined(entries))
    for entry in outline:
        if isinstance(entry, Reply):
            seen.update(waiting)
            waiting.clear()
            usage = entry.usage
        elif not isinstance(entry, Prompt):
            for shown in entry.announced if isinstance(entry, Segment) else entry.shown:
                waiting[shown.key] = shown.digest
    return replace(
        context,
        entries=context.entries + tuple(entries),
        outline=context.outline + outline,
        seen=seen,
        told=seen | waiting,
        files=files_after(context.files, outline),
        tokens=_tokens(entries, context, counted_after),
        usage=usage,
    )


def _outlined(entries: Sequence[Visible]) -> Iterator[Visible]:
    """Join each run of folded steps, so that going through a long context stays quick."""
    for folded, run in groupby(entries, is_folded):
        if folded:
            yield joined([each for each in run if isinstance(each, Reminder)])
        else:
            yield from run


def _numbers(marks: Marks, kind: type[Mark]) -> frozenset[int]:
    return frozenset(
        key for key, mark in marks.items() if isinstance(key, int) and isinstance(mark, kind)
    )


def _undropped(entries: Iterable[Entry], marks: Marks) -> Iterator[Visible]:
    """The entries that the model sees. A dropped part leaves no trace, nor do its updates."""
    for entry in entries:
        if isinstance(entry, Segment):
            held_back = may_retell_a_drop(entry, marks)
            entry = replace(entry, summary=_HELD_BACK if held_back else summary_of(entry, marks))
            entry = without_parts(entry, lambda key: is_dropped(key, marks))
        elif not isinstance(entry, Visible) or _updates_a_dropped_part(entry, marks):
            continue
        yield blanked(entry) if entry.id in marks and is_dropped(entry.id, marks) else entry


def _with_folds(
    entries: list[Visible],
    folds: Sequence[Folded],
    marks: Marks,
    before: frozenset[int] = frozenset(),
) -> tuple[list[Visible], frozenset[int]]:
    """The entries once folded, and the ids of the results that no pin or restore has unfolded.

    `before` holds those of the results that `entries` has folded already.
    """
    if not folds:
        return entries, frozenset()
    ever = frozenset(number for fold in folds for number in fold.entries)
    undone = {number: mark for number, mark in _kept_results(entries, marks) if number in ever}
    folded = ever.difference(undone) | before
    told = {each for each in folded if each not in marks or not is_dropped(each, marks)}
    lines = list(collapsed(entries, folded, told))
    rewrites = [range(min(fold.entries, default=fold.id), fold.id) for fold in folds]
    rewrites += [range(number, mark.id) for number, mark in undone.items()]
    return [
        without_broken_signatures(e, rewrites) if type(e) is Reply else e for e in lines
    ], folded


def _kept_results(entries: Sequence[Visible], marks: Marks) -> Iterator[tuple[int, Mark]]:
    """The id of each result that is pinned or restored, itself or through its reply, and how."""
    for step in steps_in(entries) if marks else ():
        for result in step.results:
            if not any(found := (marks.get(result.id), marks.get(step.reply.id))):
                continue
            if mark := next((each for each in found if isinstance(each, Pinned | Restored)), None):
                yield result.id, mark


def _updates_a_dropped_part(entry: Visible, marks: Marks) -> bool:
    return isinstance(entry, Reminder) and any(is_dropped(s.key, marks) for s in entry.shown)


def _tokens(entries: Sequence[Visible], before: Context, counted_after: int) -> int:
    """The server's own count where it is still true, and an estimate of the rest."""
    total, estimator = 0, before.estimator
    for entry in reversed(entries):
        total += tokens_of(entry, estimator)
        if entry.id > counted_after and _is_counted(entry) and entry.usage:
            return entry.usage.input + total
    return before.tokens + total


def _is_counted(entry: Entry) -> TypeGuard[Reply]:
    """Whether it is a reply whose server's count of the request could be believed."""
    return isinstance(entry, Reply) and entry.estimator is not None


def _last_segment(branch: Sequence[Entry]) -> Sequence[Entry]:
    starts = (at for at in range(len(branch) - 1, -1, -1) if isinstance(branch[at], Segment))
    start = next(starts, 0)
    if not (branch and isinstance(segment := branch[start], Segment)):
        return branch
    return [segment, *_carried(segment, branch, start), *branch[start + 1 :]]


def _carried(segment: Segment, branch: Sequence[Entry], start: int) -> Iterator[Entry]:
    """The entries before `start` that crossed the compaction there."""
    for number in (*segment.kept, *segment.latest):
        at = bisect_left(branch, number, hi=start, key=lambda entry: entry.id)
        if (entry := branch[at]).id != number:
            continue
        if isinstance(entry, Prompt) and (number in segment.kept or "unchanged]" in entry.text):
            entry = as_typed(entry)
        elif isinstance(entry, Reply):  # it was counted and signed in another context
            entry = without_broken_signatures(entry, [range(number + 1)])
            entry = replace(entry, usage=None, estimator=None)
        yield entry

"""The working set: every item that the model holds, and the user's decisions on them.

A decision is one log entry, so it can be made during a turn, and holds from the next request on.
"""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from typing import TypeGuard
from weakref import WeakKeyDictionary

import msgspec
from msgspec.structs import replace

from ..conversation.context import (
    Context,
    Visible,
    files_after,
    label_of,
    may_retell_a_drop,
    tokens_of,
)
from ..conversation.conversation import Conversation
from ..conversation.gather import look_around
from ..conversation.secret_gate import masked_tool
from ..conversation.system_parts import STANDING, TOOL, SystemPart, kind_of, parts_of
from ..conversation.system_prompt import Instructions
from ..conversation.working_diffs import WORKING_DIFFS, differs
from ..target.expansion import Expand
from ..target.log import DeniedEntries
from ..values.draft import Draft, FileTarget
from ..values.entries import (
    Carrier,
    Dropped,
    Entry,
    Folded,
    ItemKey,
    Pinned,
    Prompt,
    Reminder,
    Reply,
    Restored,
    Segment,
    ToolResult,
)
from ..values.errors import MevedelError
from ..values.estimator import Estimator
from ..values.expansion import short_label
from ..values.file_views import FileView, LineRange
from ..values.log import Marks, is_dropped
from ..values.text import abridged, counted, first_few, one_line, without_markup
from ..values.working_set import ContextItem, ContextKind, ItemState, Verb, WorkingSet
from .conversations import Conversations
from .requests import SessionRequest

_LABEL_LENGTH = 200
_NAMED = 3
_NAME_LENGTH = 48
_DONE = {"pin": "Kept word for word", "drop": "No longer sent", "restore": "Sent as usual"}
_LOADED = "loaded for you"
_FOLDER = "instructions:"  # begins the key of a folder's own AGENTS.md
_MARKS: dict[Verb, type[Pinned | Dropped | Restored]] = {
    "pin": Pinned,
    "drop": Dropped,
    "restore": Restored,
}
_STATES: dict[type, ItemState] = {Pinned: "pinned", Dropped: "dropped"}
_REMINDERS: dict[str, tuple[ContextKind, str]] = {
    "attachment": ("attachments", "your mention"),
    "shell": ("attachments", "your command"),
    "input": ("attachments", "piped in"),
    "hook": ("notes", "a hook"),
}
_SOURCES = {"system": "built in", "skills": "skill list"}
# Each entry is described once, and counted again only when its server corrects the estimator.
_described: WeakKeyDictionary[Conversation, dict[int, tuple[Visible, Estimator, ContextItem]]]
_described = WeakKeyDictionary()


class ListWorkingSet(SessionRequest[WorkingSet], frozen=True):
    async def carry_out(self, live: Conversations) -> WorkingSet:
        conversation = live.open
        now = await _instructions(conversation)
        fixed = [item for item, _ in _fixed(conversation, now)]
        context, model = conversation.context, live.state.model
        described = _entry_items(conversation, context, now.changes)
        items = (*fixed, *await _diffs_checked(live.open, await asyncio.to_thread(list, described)))
        counted = context.tokens if context.segment else sum(item.sent for item in items)
        return WorkingSet(items, counted, model.window if model else 0)


class ReadItem(SessionRequest[str], frozen=True):
    """An item's content. That of a dropped one is what restoring it would bring back."""

    key: ItemKey

    async def carry_out(self, live: Conversations) -> str:
        if isinstance(self.key, int):
            context, logged = live.open.context, _content(live.state.log.entry(self.key))
            sent = next((_content(each) for each in context.entries if each.id == self.key), logged)
            if self.key in context.dropped:
                return logged
            if sent == logged or isinstance(live.state.log.entry(self.key), Segment):
                return sent
            return f"{sent}\n\n── The model has only the above. The whole was: ──\n\n{logged}"
        fixed = _fixed(live.open, await _instructions(live.open))
        return next((text for item, text in fixed if item.key == self.key), "")


class MarkItems(SessionRequest[None], frozen=True):
    verb: Verb
    items: tuple[ContextItem, ...]

    async def carry_out(self, live: Conversations) -> None:
        numbers = tuple(item.key for item in self.items if isinstance(item.key, int))
        parts = tuple(item.key for item in self.items if isinstance(item.key, str))
        denied = [] if self.verb == "drop" else await live.state.target.call(DeniedEntries(numbers))
        if denied:
            raise MevedelError("That came from a file that a deny rule covers, so it stays out.")
        was_held_back = _holds_summary_back(live.open)
        live.open.record(_MARKS[self.verb](numbers, parts))
        names = [f"“{abridged(item.label, _NAME_LENGTH)}”" for item in self.items]
        live.state.say(f"{_DONE[self.verb]}: {first_few(names, _NAMED, 'item')}.")
        await live.open.derived()
        if _holds_summary_back(live.open) and not was_held_back:
            live.state.warn("The summary may retell it, so it is held back. /summary edits it.")


class MarkLabelled(SessionRequest[tuple[ContextItem, ...]], frozen=True):
    """Act on the items whose label holds `text`, and answer with them."""

    verb: Verb
    text: str

    async def carry_out(self, live: Conversations) -> tuple[ContextItem, ...]:
        items = (await ListWorkingSet().carry_out(live)).items
        if not (named := list(filter(self._matcher(live.open), items))):
            raise MevedelError(
                f"No item in the context has {self.text!r} in its label. See /context."
            )
        pool = [item for item in named if item.allows("restore")] if self.verb == "restore" else []
        first = min(map(_precedence, pool or named))
        chosen = tuple(i for i in named if _precedence(i) == first and i.allows(self.verb))
        if not chosen:
            state = next(item.state for item in named if _precedence(item) == first)
            raise MevedelError(f"There is nothing to {self.verb}: {self.text!r} is {state}.")
        await MarkItems(self.verb, chosen).carry_out(live)
        return chosen

    def _matcher(self, conversation: Conversation) -> Callable[[ContextItem], bool]:
        """For a restore, `folded` names every fold, and `fold 57` the one with that entry."""
        folds = (entry for entry in conversation.branch if isinstance(entry, Folded))
        named = (fold for fold in folds if self.text in ("folded", f"fold {fold.id}"))
        if self.verb == "restore" and (keys := {key for fold in named for key in fold.entries}):
            return lambda item: item.key in keys and item.state == "folded"
        return lambda item: self.text in item.label


class RefreshItem(SessionRequest[None], frozen=True):
    """Put the lines of a file, as they are now, in place of the item that showed them."""

    item: ContextItem

    async def carry_out(self, live: Conversations) -> None:
        conversation, key = live.open, self.item.key
        entry = live.state.log.entry(key) if isinstance(key, int) else None
        view = _view_shown(entry)
        if not (view or _is_working_diff(self.item)) or not isinstance(key, int):
            raise MevedelError("Only a file's lines, @git:diff and @git:staged can be refreshed.")
        await conversation.state.gate.refresh([view.path] if view else [], search=True)
        fresh = await _attached(conversation, _mention(view) if view else Draft(self.item.label))
        was_pinned = key in conversation.context.pinned
        _, *added = conversation.record(Dropped((key,)), *fresh)
        if was_pinned:
            conversation.record(Pinned(tuple(each.id for each in added)))


class ListSeenLines(SessionRequest[dict[str, tuple[LineRange, ...]]], frozen=True):
    """The lines that the model holds, as each file is now, by real path."""

    async def carry_out(self, live: Conversations) -> dict[str, tuple[LineRange, ...]]:
        changes = (await _instructions(live.open)).changes
        untold = [replace(c, views=tuple(replace(v, lines=()) for v in c.views)) for c in changes]
        files = files_after(live.open.context.files, untold)
        return {path: view.lines for path, view in files.items()}


class NameLoaded(SessionRequest[str], frozen=True):
    """Name the instructions, memory and skills that go to the model with no mention."""

    async def carry_out(self, live: Conversations) -> str:
        items = [item for item, _ in _parts(live.open, await _instructions(live.open)) if item.sent]
        skills = sum(item.label.startswith("skills/") for item in items)
        names = [i.label for kind in ("instructions", "memory") for i in items if i.kind == kind]
        return ", ".join([*names, counted(skills, "skill")] if skills else names)


def _holds_summary_back(conversation: Conversation) -> bool:
    segment = conversation.context.segment
    return bool(segment and may_retell_a_drop(segment, conversation.state.log.marks))


async def _instructions(conversation: Conversation) -> Instructions:
    if conversation.state.settings.mcp and not conversation.state.attended:
        await conversation.state.ready()  # with no screen, a list is not drawn again when they are
    now = await look_around(conversation, await conversation.derived(), peek=True)
    return now.masked(await conversation.state.gate.refresh())


def _is_working_diff(item: ContextItem) -> bool:
    return item.kind == "attachments" and item.label in WORKING_DIFFS


async def _diffs_checked(conversation: Conversation, items: list[ContextItem]) -> list[ContextItem]:
    """Mark each attached diff that is no longer what its mention would give."""
    checked = []
    for item in items:
        is_held = _is_working_diff(item) and item.state != "dropped"
        entry = conversation.state.log.entry(int(item.key)) if is_held else None
        if isinstance(entry, Reminder) and entry.shown:
            seen = {each.key: each.digest for each in entry.shown}
            if await differs(conversation, item.label, seen):
                state = "stale" if item.state == "fresh" else item.state
                item = replace(item, state=state, outdated=True)
        checked.append(item)
    return checked


def _mention(view: FileView) -> Draft:
    token = "@file:refreshed"
    if not view.whole and view.lines:
        token += f"#L{view.lines[0][0]}-{view.lines[-1][1]}"
    return Draft.bound(token, FileTarget(view.path))


async def _attached(conversation: Conversation, draft: Draft) -> Sequence[Reminder]:
    model = conversation.model
    room = max(model.window - conversation.context.tokens, 0)
    expand = Expand(draft, model.media, {}, room, False, frozenset(), conversation.estimator)
    expansion = await conversation.state.target.call(expand)
    if not expansion.attached:
        raise MevedelError(" ".join(expansion.notices))
    return expansion.reminders


def _precedence(item: ContextItem) -> int:
    """Which of the items that match a text are meant: those with the lowest number.

    `/drop a.txt` means the file, and not the message that names it.
    """
    return {"system": 1, "tools": 1, "messages": 2}.get(item.kind, 0)


def _fixed(conversation: Conversation, now: Instructions) -> Iterator[tuple[ContextItem, str]]:
    """What every request holds, with its content."""
    marks, masker = conversation.state.log.marks, conversation.state.gate.masker
    for name, tool in conversation.toolbox.offered.items():
        spec = masked_tool(tool.spec, masker)
        source = "MCP server" if tool in conversation.state.mcp_tools else "built in"
        state = _state(TOOL + name, marks, "fresh")
        size = conversation.context.estimator.count(msgspec.json.encode(spec).decode())
        schema = msgspec.json.format(msgspec.json.encode(spec.parameters)).decode()
        item = ContextItem(TOOL + name, "tools", f"tool {name}", source, size, state)
        yield item, f"{spec.description}\n\n{schema}"
    yield from _parts(conversation, now)
    yield from _folder_instructions(conversation)


def _parts(conversation: Conversation, now: Instructions) -> Iterator[tuple[ContextItem, str]]:
    marks = conversation.state.log.marks
    for part, is_stale in _system_parts(conversation, now):
        kind, size = kind_of(part.label), conversation.context.estimator.count(part.text)
        state = _state(part.key, marks, "stale" if is_stale else "fresh")
        source = _SOURCES.get(kind, _LOADED)
        yield ContextItem(part.key, kind, part.label, source, size, state), part.text


def _folder_instructions(conversation: Conversation) -> Iterator[tuple[ContextItem, str]]:
    """The instructions of subfolders that the model holds, with their content.

    They go by their key and not their entry, so that one stays dropped when its file changes.
    """
    marks, held = conversation.state.log.marks, conversation.context.told
    sent = (entry for entry in conversation.branch if _carries(entry, _FOLDER))
    for key, entry in {entry.shown[0].key: entry for entry in sent}.items():
        if key in held or is_dropped(key, marks):
            size = conversation.context.estimator.count(entry.text)
            state = _state(key, marks, "fresh")
            yield ContextItem(key, "instructions", entry.label, _LOADED, size, state), entry.text


def _state(key: ItemKey, marks: Marks, unmarked: ItemState) -> ItemState:
    return _STATES.get(type(marks.get(key)), unmarked)


def _system_parts(
    conversation: Conversation, now: Instructions
) -> Iterator[tuple[SystemPart, bool]]:
    """Each part with the updates to it that the model holds, and whether another one is due."""
    context = conversation.context
    held = {p.key: [p.text] for p in parts_of(context.segment)} if context.segment else {}
    for entry in (each for each in context.entries if _carries(each, STANDING)):
        held.setdefault(entry.shown[0].key, []).append(entry.text)
    current = {part.key: part for part in (*now.parts, *now.dropped)}
    for key in held | current:
        part = current.get(key)
        text = "\n\n".join(held.get(key) or [current[key].text])
        is_stale = key in held and context.told.get(key) != (part.shown.digest if part else "")
        yield SystemPart(key.removeprefix(STANDING), text), is_stale


def _carries(entry: Entry, *prefixes: str) -> TypeGuard[Reminder]:
    """Whether it is a reminder with the text of a part whose key begins so."""
    return type(entry) is Reminder and any(each.key.startswith(prefixes) for each in entry.shown)


def _entry_items(
    conversation: Conversation, context: Context, changes: Sequence[Reminder]
) -> Iterator[ContextItem]:
    """An item for each entry. It changes nothing of the session, so it may run in a thread."""
    log = conversation.state.log
    entries = [e for e in context.entries if not _carries(e, STANDING, _FOLDER)]
    carriers = (entry for entry in (*entries, *changes) if isinstance(entry, Carrier))
    newest = {view.path: view.digest for entry in carriers for view in entry.views}
    known = _described.setdefault(conversation, {})
    for entry in entries:
        described, estimator, item = known.get(entry.id, (None, None, None))
        if item is None or described is not entry:
            item = _item(entry, log.entry(entry.id), context)
        elif estimator != context.estimator:
            item = replace(item, tokens=_size(entry, log.entry(entry.id), context))
        known[entry.id] = entry, context.estimator, item
        state = _state(entry.id, context.marks, item.state)
        view = _view_shown(entry)
        is_stale = bool(view and view.digest != newest[view.path])
        if state != item.state or is_stale:
            state = "stale" if state == "fresh" and is_stale else state
            item = replace(item, state=state, outdated=is_stale)
        if item.label:
            yield item


def _item(sent: Visible, entry: Entry, context: Context) -> ContextItem:
    """Describe an entry. It is as it was logged, and `sent` is what a drop or a fold left of it."""
    assert isinstance(entry, Visible)
    tokens = _size(sent, entry, context)
    kind: ContextKind = "messages"
    match entry:
        case Segment():
            label = "summary" if entry.summary else ""
            return ContextItem(entry.id, kind, label, "compaction", tokens)
        case Prompt():
            label, source = entry.draft.text, "you"
        case Reply(message=message):
            calls = ", ".join(call.name for call in message.calls)
            said = without_markup(message.text[:_LABEL_LENGTH]).strip()
            label, source = said or f"calls {calls or 'nothing'}", "the model"
        case ToolResult():
            kind, source = "results", entry.summary or "a call"
            label = label_of(replace(entry, title=short_label(entry.title)))
        case Reminder():
            kind, source = _REMINDERS.get(entry.kind, ("notes", "mevedel"))
            label = short_label(entry.label)
    label = one_line(label[:_LABEL_LENGTH]).strip() or "(empty)"
    is_folded = entry.id in context.folded or type(sent) is not type(entry)
    state: ItemState = "folded" if is_folded else "fresh"
    file = view.path if (view := _view_shown(entry)) else ""
    return ContextItem(entry.id, kind, label, source, tokens, state, file=file)


def _size(sent: Visible, entry: Entry, context: Context) -> int:
    """The tokens of an entry as it is sent or, if it is dropped, as it would be."""
    assert isinstance(entry, Visible)
    if isinstance(entry, Segment):
        return context.estimator.count(_content(sent) or entry.summary)
    return tokens_of(entry if entry.id in context.dropped else sent, context.estimator)


def _view_shown(entry: object) -> FileView | None:
    """The view of the file whose lines an entry shows, as a mention or a Read does."""
    if (isinstance(entry, ToolResult) and entry.changes) or not isinstance(entry, Carrier):
        return None
    return next((view for view in entry.views if not view.base), None)


def _content(entry: object) -> str:
    match entry:
        case Segment():
            return entry.summary
        case Prompt():
            return entry.text
        case Reply(message=message):
            calls = (f"{call.name} {call.arguments}" for call in message.calls)
            return "\n\n".join(filter(None, (message.text, *calls)))
        case Reminder() | ToolResult():
            return "\n\n".join([entry.text, *(f"[{m.mime}: {m.name}]" for m in entry.media)])
    return ""

"""The one path to a request: `gather` does the I/O and `request_for` has it built.

Sending, the preview, the tray and `--dry-run` all come this way. Nothing here writes to the log.
"""

import asyncio
from collections.abc import Mapping, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from ..masking.masker import Masker, masks_in
from ..providers.errors import ContextOverflowError
from ..target.base import Target
from ..target.briefing import ReadBriefing
from ..target.drafts import BindDraft
from ..target.expansion import Expand
from ..target.log import ReadBlobs
from ..values.draft import Draft
from ..values.entries import Carrier, Prompt, Reminder
from ..values.estimator import Estimator
from ..values.expansion import Expansion
from ..values.invisible import invisible_notice
from ..values.log import is_dropped
from ..values.messages import Upload
from ..values.model import Model
from ..values.submission import Submission
from ..values.text import inert, well_formed
from . import wording
from .built_request import BuiltRequest, build_request
from .context import Context, Visible, blanked, tokens_of
from .conversation import Conversation
from .folder_instructions import folder_instructions
from .media import carriers, surplus
from .secret_gate import masked, masks_note
from .system_parts import SystemPart
from .system_prompt import Instructions, instructions_for
from .working_diffs import diff_updates

_MANY_TOKENS = 50_000  # of attachments, which take too long to mask and count on the event loop


class Gathered(Struct, frozen=True):
    """What is to join a context before its next request."""

    entries: tuple[Visible, ...]
    expansion: Expansion
    problems: tuple[str, ...]  # with the system prompt
    tokens: int  # of the whole request


class _News(Struct, frozen=True):
    """What the model is told besides the message, masked."""

    before: Sequence[Visible]
    changes: Sequence[Reminder]  # to files that it has seen
    after: Sequence[Visible]

    def around(self, message: Sequence[Visible]) -> tuple[Visible, ...]:
        return (*self.before, *self.changes, *message, *self.after)

    def without_changes_to(self, expansion: Expansion) -> tuple["_News", list[Reminder]]:
        """Less the changes to files that the message attaches whole, and those changes."""
        anew = {view.path for each in expansion.reminders for view in each.views if view.whole}
        needless = [change for change in self.changes if change.views[0].path in anew]
        needed = [change for change in self.changes if change.views[0].path not in anew]
        return replace(self, changes=needed), needless


def usable_window(model: Model) -> int:
    """The window, less room for the reply."""
    return model.window - min(model.window // 5, 32_000)


async def gather(
    conversation: Conversation,
    context: Context,
    submission: Submission | None,
    *,
    peek: bool = False,
    summary: str = "",
) -> Gathered:
    """The news and the message. An empty context also gets a segment that has `summary`."""
    gathered = await _news_and_message(conversation, context, submission, peek, summary)
    state, fresh = conversation.state, (*context.unanswered, *gathered.entries)
    found, problems = await folder_instructions(state, fresh, context.told)
    wanted = (entry for entry in found if not is_dropped(entry.shown[0].key, state.log.marks))
    found = [masked(entry, state.gate.masker) for entry in wanted]
    return replace(
        gathered,
        entries=(*gathered.entries, *found),
        problems=(*gathered.problems, *problems),
        tokens=gathered.tokens + _tokens(conversation, found),
    )


async def _news_and_message(
    conversation: Conversation,
    context: Context,
    submission: Submission | None,
    peek: bool,
    summary: str,
) -> Gathered:
    now, expansion, draft, diffs = await _fetched(conversation, context, submission, peek)
    news = _news(conversation, context, submission, now, summary, _unattached(diffs, expansion))
    used = context.tokens if context.entries else conversation.tool_tokens
    used += _tokens(conversation, news.around(()))
    if submission is None:
        return Gathered(news.around(()), Expansion(""), now.problems, used)
    masker = conversation.state.gate.masker
    wanted = sum(report.tokens for report in expansion.reports)
    if wanted and wanted > _room(conversation, draft, used):  # it took room that the news need
        expansion = await _expanded(conversation, context, submission, used, peek)
    message, size = await _message(conversation, draft, expansion, masker, wanted > _MANY_TOKENS)
    expansion = _with_mask_notes(expansion, [*message, *news.after])
    expansion = _with_invisible_notices(expansion, submission)
    news, needless = news.without_changes_to(expansion)
    used += size - _tokens(conversation, needless)
    return Gathered(news.around(message), expansion, now.problems, used)


async def _fetched(
    conversation: Conversation, context: Context, submission: Submission | None, peek: bool
) -> tuple[Instructions, Expansion, Draft, Sequence[Reminder]]:
    """In one trip: the instructions, the mentions, the bound draft and the outdated diffs."""
    gate, least = conversation.state.gate, context.tokens if context.entries else 0
    brings_text = bool(submission and submission.extras) and not gate.searched
    _, now, expansion, draft, diffs = await asyncio.gather(
        gate.refresh(search=peek or brings_text),
        look_around(conversation, context, peek),
        _expanded(conversation, context, submission, least, peek),
        _bound(conversation, submission),
        diff_updates(conversation, context.told if submission else {}),
    )
    return now.masked(gate.masker), expansion, draft, diffs


def _news(
    conversation: Conversation,
    context: Context,
    submission: Submission | None,
    now: Instructions,
    summary: str,
    diffs: Sequence[Reminder],
) -> _News:
    masker, brief = conversation.state.gate.masker, conversation.brief
    segment = [] if context.segment else [masked(now.segment(summary), masker)]
    notes = conversation.inbox.notes
    notes[:] = [masked(note, masker) for note in notes]  # in place, as a send may hold the list
    after: list[Visible] = [*now.updates(context.told)] if context.segment else []
    after += brief.news(context.told) if brief.news and (context.segment or not summary) else ()
    after += (*diffs, *(submission.extras if submission else ()))
    changes = [masked(change, masker) for change in now.changes]
    return _News([*segment, *notes], changes, [masked(entry, masker) for entry in after])


def _unattached(updates: Sequence[Reminder], expansion: Expansion) -> list[Reminder]:
    """The updates that the message does not make needless, by attaching the same anew."""
    attached = {shown.key for each in expansion.reminders for shown in each.shown}
    return [update for update in updates if update.shown[0].key not in attached]


async def _message(
    conversation: Conversation, draft: Draft, expansion: Expansion, masker: Masker, is_large: bool
) -> tuple[list[Visible], int]:
    """The prompt and its attachments as they are sent, and their tokens."""
    prompt = Prompt(draft, expansion.text, expansion.attached)
    weigh = partial(_weighed, [prompt, *expansion.reminders], masker, conversation.estimator)
    return await asyncio.to_thread(weigh) if is_large else weigh()


def _with_invisible_notices(expansion: Expansion, submission: Submission) -> Expansion:
    hidden = (invisible_notice(f"The {each.label}", each.text) for each in submission.extras)
    return replace(expansion, notices=(*expansion.notices, *filter(None, hidden)))


async def look_around(conversation: Conversation, context: Context, peek: bool) -> Instructions:
    """The standing instructions as they are now, and what has changed under `context`."""
    query = ReadBriefing(bool(conversation.brief.own_tools), tuple(context.files.values()), peek)
    own, boundary = _own_parts(conversation), conversation.boundary
    now = await instructions_for(conversation.state, own, boundary, query)
    conversation.may_escalate = now.escalation and not conversation.brief.read_only
    return now


async def request_for(
    conversation: Conversation, context: Context, uploads: Sequence[Upload] = ()
) -> BuiltRequest:
    """The request for a context. `uploads` are a preview's media, which are not stored."""
    target, entries = conversation.state.target, context.entries
    going = set(map(id, await surplus(target, context.outline, uploads)))  # a send has dropped them
    if going:
        entries = tuple(blanked(entry) if id(entry) in going else entry for entry in entries)
    loaded = [entry for entry in carriers(context.outline) if id(entry) not in going]
    blobs = await _blobs(target, loaded, uploads)
    key = f"{conversation.state.log.id}/{conversation.name}"
    model, specs = conversation.model, conversation.toolbox.masked(conversation.state.gate.masker)
    return await asyncio.to_thread(
        build_request, model, entries, specs, blobs, key, conversation.last_request
    )


async def _bound(conversation: Conversation, submission: Submission | None) -> Draft:
    if submission and not submission.bound:
        return await conversation.state.target.call(BindDraft(submission.draft))
    return submission.draft if submission else Draft()


def _with_mask_notes(expansion: Expansion, entries: Sequence[Visible]) -> Expansion:
    """Tell the user of the masks in a message, in the tray and at send."""
    texts = {getattr(entry, "label", ""): getattr(entry, "text", "") for entry in entries}
    if not (masks := masks_in("\n".join(texts.values()))):
        return expansion
    reports = tuple(
        replace(report, note=f"{report.note}, {note}".lstrip(", "))
        if (note := masks_note(texts.get(report.label, "")))
        else report
        for report in expansion.reports
    )
    listed = ", ".join(masks[:3]) + (" and more" if len(masks) > 3 else "")
    hidden, them = ("a secret", "it") if len(masks) == 1 else ("secrets", "them")
    notice = f"The model gets {listed} in place of {hidden}. /unmask shows {them}."
    return replace(expansion, reports=reports, notices=(*expansion.notices, notice))


def _own_parts(conversation: Conversation) -> tuple[SystemPart, ...]:
    plan = wording.PLAN if conversation.boundary == "plan" else ""
    return SystemPart("your task", conversation.brief.instructions), SystemPart("Plan mode", plan)


async def _expanded(
    conversation: Conversation,
    context: Context,
    submission: Submission | None,
    used: int,
    peek: bool,
) -> Expansion:
    """Expand the mentions. It searches for secrets only if a file is attached, and only once."""
    if submission is None:
        return Expansion("")
    draft, model = submission.draft, conversation.model
    size = conversation.estimator.count(draft.unfolded().text)
    _require_fit(conversation, size + _tokens(conversation, submission.extras))
    if conversation.brief.literal:
        return Expansion(inert(well_formed(draft.text)))
    room, search = max(usable_window(model) - used - size, 0), not conversation.state.gate.searched
    expand = Expand(
        draft,
        model.media,
        context.seen,
        room,
        peek,
        submission.grants,
        conversation.estimator,
        search,
        submission.bound,
    )
    return await conversation.state.target.call(expand)


def _room(conversation: Conversation, draft: Draft, used: int) -> int:
    size = conversation.estimator.count(draft.unfolded().text)
    return usable_window(conversation.model) - used - size


def _weighed(
    entries: Sequence[Visible], masker: Masker, estimator: Estimator
) -> tuple[list[Visible], int]:
    """The entries as they are sent, and their tokens."""
    sent = [masked(entry, masker) for entry in entries]
    return sent, sum(tokens_of(entry, estimator) for entry in sent)


def _tokens(conversation: Conversation, entries: Sequence[Visible]) -> int:
    estimator = conversation.estimator
    return sum(tokens_of(entry, estimator) for entry in entries)


def _require_fit(conversation: Conversation, tokens: int) -> None:
    """Refuse a message, but only one that is plainly too large, since estimates are rough."""
    window = conversation.model.window
    if tokens > max(window - conversation.tool_tokens, window // 2):
        raise ContextOverflowError(
            f"The message holds about {tokens:,} tokens, too many for the model's window of "
            f"{window:,}. Save its long part in a file, which the model can search."
        )


async def _blobs(
    target: Target, entries: Sequence[Carrier], uploads: Sequence[Upload]
) -> Mapping[str, bytes]:
    """The bytes of the entries' media. One that is gone is left out, and the body says so."""
    blobs = {upload.media.digest: upload.data for upload in uploads}
    wanted = {media.digest for entry in entries for media in entry.media}
    if stored := frozenset(wanted - blobs.keys()):
        blobs |= await target.call(ReadBlobs(stored))
    return blobs

"""A remote session's drafts. Mentions of the user's own things are bound and loaded here.

A file that is dropped from this machine is copied aside, under the name that it will have in the
workspace, and crosses the link only when its message is sent. The target gets a draft without its
secrets, and cannot bind a mention to anything of the user's.
"""

import asyncio
import os
import shutil
from pathlib import Path

from msgspec.structs import replace

from ...masking.drafts import masked_draft
from ...masking.masker import Masker
from ...mentions.binding import mentions_of
from ...mentions.drops import Drop, drop_of, keep_image, keep_local, local_copies, may_be_drop
from ...mentions.grammar import scan, without_broken_bindings
from ...mentions.tokens import Token
from ...tools.skill import has_other_files
from ...values.draft import Binding, Draft, FileTarget, McpTarget, SkillTarget
from ...values.expansion import Expansion
from ..base import Blocking, Operation, Target
from ..definitions import ListSkills
from ..drafts import BindDraft, ReadDrop
from ..expansion import Expand
from ..secrets import CollectSecrets
from ..workspace import Workspace
from .personal import Personal


class KeepLocalFile(Blocking[None], frozen=True):
    repeatable = True
    name: str
    data: bytes

    def work(self, workspace: Workspace) -> None:
        keep_local(self.data, self.name, workspace.places)


class KeepBlobs(Operation[None], frozen=True):
    repeatable = True
    blobs: tuple[bytes, ...]

    async def run(self, workspace: Workspace) -> None:
        for data in self.blobs:
            await asyncio.to_thread(workspace.log.put_blob, data)


class RoutedDrafts:
    def __init__(self, remote: Target, personal: Personal) -> None:
        self.masker = Masker()  # of all that the target may not be sent
        self._remote, self._personal = remote, personal

    async def read_drop(self, text: str) -> Drop | None:
        """Read a paste as files of this machine or, if they are not here, of the target."""
        if not may_be_drop(text):
            return None
        own = self._personal.workspace
        await own.secrets.collect((), search=False)
        withheld, mask = own.permissions.withheld, own.secrets.masker.mask
        copies = await asyncio.to_thread(local_copies, text, own.places, withheld, mask)
        if copies:
            return self._as_there(copies)
        return await self._remote.call(ReadDrop(text))

    async def keep_image(self, data: bytes) -> Drop:
        drop = await asyncio.to_thread(keep_image, data, self._personal.places)
        return self._as_there(list(drop.paths))

    async def bind(self, draft: Draft) -> Draft:
        if all(choices[0].target for choices in scan(draft)):
            return draft
        own, theirs = await asyncio.gather(
            self._own_tokens(draft), self._remote.call(BindDraft(self._blanked(draft)))
        )
        bindings = {each.start: each for each in theirs.bindings if not self._is_own(each)}
        for token in own:
            if token.target:
                text = draft.text[token.start : token.end]
                bindings[token.start] = Binding(token.start, text, token.target)
        bindings |= {each.start: each for each in draft.bindings}
        ordered = (bindings[start] for start in sorted(bindings))
        sound = (each for each in ordered if draft.text.startswith(each.token, each.start))
        return without_broken_bindings(replace(draft, bindings=tuple(sound)))

    async def expand(self, query: Expand) -> Expansion:
        """Load the user's own mentions here and the rest there, where ours are placeholders."""
        draft, own = query.draft, Expansion("")
        unsent = await asyncio.to_thread(self._unsent, draft)
        if not query.peek:
            await asyncio.gather(*map(self._send, set(unsent.values())))
            unsent = {}
        here = _rebound(draft, unsent)
        if tokens := await self._own_tokens(here, frozenset(unsent)):
            only = frozenset(token.start for token in tokens)
            own = await self._personal.target.call(replace(query, draft=here, only=only))
            own = replace(own, reminders=tuple(replace(r, views=()) for r in own.reminders))
            own = replace(own, notices=(*own.notices, *self._left_behind(tokens)))
            for token, text in reversed([*zip(tokens, own.placeholders, strict=False)]):
                draft = draft.replace(token.start, token.end, Draft.pasted(text))
        if own.uploads and not query.peek:
            await self._remote.call(KeepBlobs(tuple(upload.data for upload in own.uploads)))
        if not self.masker.salt and masked_draft(draft, self.masker) != draft:
            await self._remote.call(CollectSecrets())  # a mask's tag depends on the workspace
        room = max(query.room - sum(report.tokens for report in own.reports), 0)
        rest = replace(query, draft=masked_draft(draft, self.masker), room=room)
        return _joined(own, await self._remote.call(rest))

    def _left_behind(self, tokens: list[Token]) -> list[str]:
        """What the user is told of their skills' scripts."""
        sources = {each.target.source for each in tokens if isinstance(each.target, SkillTarget)}
        return [
            f"The scripts of ${skill.name} are not on {self._personal.remote.host}. "
            "The model can read and copy them."
            for skill in self._personal.skills
            if str(skill.source) in sources and has_other_files(skill)
        ]

    async def _own_tokens(self, draft: Draft, files: frozenset[int] = frozenset()) -> list[Token]:
        """The mentions to load here. `files` has the starts of those whose copies are unsent."""
        personal = self._personal
        if not files and {"skill", "mcp", "agent"}.isdisjoint(each[0].kind for each in scan(draft)):
            return []
        tokens = await asyncio.to_thread(self._tokens_here, draft)
        if personal.project_skills is None and any(each.kind == "skill" for each in tokens):
            personal.all_skills((await self._remote.call(ListSkills()))[0])
        bound = {each.start for each in draft.bindings}
        return [t for t in tokens if t.start in files or self._names_own(t, t.start in bound)]

    def _tokens_here(self, draft: Draft) -> list[Token]:
        self._personal.workspace.skills.all()
        return mentions_of(draft, self._personal.workspace)

    def _names_own(self, token: Token, bound: bool) -> bool:
        """Whether a mention is of the user's own skill, server or role.

        Its text must agree with its binding, which may have come back from the target's log.
        """
        personal = self._personal
        match token.target:
            case SkillTarget(source):
                named = (
                    s for s in personal.skills if token.name in (s.plain_name, s.qualified_name)
                )
                is_own = any(str(skill.source) == source for skill in named)
                return is_own and (bound or personal.has_skill(token.name))
            case McpTarget(server, uri):
                return server in personal.workspace.mcp.names() and token.name == f"{server}:{uri}"
        role = personal.workspace.roles.named(token.name) if token.kind == "agent" else None
        return role is not None and not role.bundled

    def _is_own(self, binding: Binding) -> bool:
        match binding.target:
            case SkillTarget(source):
                return any(str(skill.source) == source for skill in self._personal.skills)
            case McpTarget(server):
                return server in self._personal.workspace.mcp.names()
        return self._copy_of(binding) is not None

    def _blanked(self, draft: Draft) -> Draft:
        """The draft without its secrets and folded pastes, and with each mention in place."""
        text = draft.text
        for span in self.masker.spans(text):
            text = text[: span.start] + "x" * (span.end - span.start) + text[span.end :]
        pastes = tuple(replace(each, folded=each.folded and "x") for each in draft.pastes)
        return without_broken_bindings(replace(draft, text=text, pastes=pastes))

    def _as_there(self, copies: list[Path]) -> Drop:
        remote, root = self._personal.remote, self._personal.places.root
        return drop_of([remote.root / copy.relative_to(root) for copy in copies], remote)

    def _unsent(self, draft: Draft) -> dict[int, Path]:
        """Blocking. The copies that wait here, by where their mentions start."""
        return {each.start: copy for each in draft.bindings if (copy := self._copy_of(each))}

    def _copy_of(self, binding: Binding) -> Path | None:
        if not isinstance(binding.target, FileTarget):
            return None
        path, there = Path(os.path.normpath(binding.target.path)), self._personal.remote
        if path.parent.parent != there.local_copies:
            return None
        copy = self._personal.places.local_copies / path.parent.name / path.name
        return copy if copy.is_file() else None

    async def _send(self, copy: Path) -> None:
        await self._remote.call(KeepLocalFile(copy.name, await asyncio.to_thread(copy.read_bytes)))
        copy.unlink(missing_ok=True)
        if not any(copy.parent.iterdir()):
            shutil.rmtree(copy.parent, ignore_errors=True)


def _rebound(draft: Draft, files: dict[int, Path]) -> Draft:
    bindings = (
        replace(each, target=FileTarget(str(files[each.start]))) if each.start in files else each
        for each in draft.bindings
    )
    return replace(draft, bindings=tuple(bindings))


def _joined(own: Expansion, theirs: Expansion) -> Expansion:
    """Both expansions as one. Dropped files come last, so that sending keeps their order."""
    reminders = (*theirs.reminders, *own.reminders)
    return Expansion(
        theirs.text,
        tuple(sorted(reminders, key=lambda each: ".mevedel/state/local/" in each.label)),
        (*theirs.uploads, *own.uploads),
        (*theirs.reports, *own.reports),
        tuple(dict.fromkeys((*theirs.notices, *own.notices))),
        (*theirs.attached, *own.attached),
    )

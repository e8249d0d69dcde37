"""Loads what each kind of mention names, as it is now, and only through its stored locator.

A target that is gone is rejected. Nothing of the same name ever stands in for it.
"""

import asyncio
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..masking.masker import Masker
from ..permissions.policy import Permissions
from ..resolver.addresses import is_address, spell
from ..resolver.errors import MissingSelectionError, NotAllowedError
from ..resolver.operations import Load, Loaded
from ..storage.references import Reference
from ..storage.tag_query import QueryError
from ..tools.skill import Contribution, prepare_skill
from ..values.digests import text_digest
from ..values.draft import FileTarget, GlobTarget, McpTarget, ReferenceTarget, SkillTarget
from ..values.errors import MevedelError
from ..values.model import MediaLimits
from ..values.text import counted
from .changes import load_changes
from .globs import load_glob
from .grammar import FAMILIES, UnspellableError, visible_name
from .mistyped import Mistyped
from .pages import load_page
from .references import ReferenceGoneError, load_reference
from .results import (
    TASK_DATA,
    Deferred,
    MentionContent,
    MentionOutcome,
    MentionRejection,
    Subject,
    rejection,
)
from .sources import MentionSources
from .symbols import SymbolLoader
from .tokens import Token, range_suffix


class Loader(Struct, frozen=True):
    sources: MentionSources
    media: MediaLimits
    permissions: Permissions
    peek: bool
    mistyped: Mistyped
    masker: Masker | None

    async def load(self, token: Token, arguments: str | None = None) -> list[MentionOutcome]:
        """One outcome, or one for each match of a query. `arguments` invoke a skill."""
        subject, resolver = _as_written(token), self.sources.resolver
        try:
            match token.kind:
                case "file" | "path" if isinstance(token.target, GlobTarget):
                    return [await load_glob(token, self.sources, self.permissions, self._file)]
                case "file" | "path":
                    return [await self._file(token)]
                case "symbol":
                    symbols = SymbolLoader(self.sources, self.permissions, self.masker)
                    return [await symbols.load(token)]
                case "ref":
                    return [await self._numbered(token)]
                case "query":
                    return await self._matches(subject, token.name)
                case "mcp":
                    return [await self._resource(token)]
                case "agent":
                    return [self._agent(subject)]
                case "skill":
                    return [await self._skill(token, arguments)]
                case "git":
                    return [await load_changes(token, resolver, self.permissions, self.masker)]
                case "page":
                    hosts = self.sources.hosts
                    return [await load_page(token.name, hosts, self.media, self.masker, self.peek)]
        except MevedelError as error:
            return [rejection(subject, error)]

    async def _file(self, token: Token) -> MentionContent | MentionRejection:
        if not isinstance(token.target, FileTarget):
            return _invalid(_as_written(token), _why_no_file(token.name))
        path, lines = token.target.path, token.lines
        shown = self.sources.places.shown(Path(path))
        subject = Subject("file", shown + range_suffix(lines))
        if lines and not 1 <= lines[0] <= lines[1]:
            reason = "A range starts at line 1 or later, and does not end before it starts."
            return MentionRejection(subject, "invalid range", "invalid", reason)
        first, last = lines or (None, None)
        try:
            load = Load(path, first, last, media=self.media)
            loaded = await self.sources.resolver.fetch(load, self.permissions, self.masker)
        except MissingSelectionError:
            reason = await asyncio.to_thread(self.mistyped.reason, token.name)
            return MentionRejection(
                subject, "not found", "missing", reason + _quoting_hint(token.name)
            )
        except MevedelError as error:
            return rejection(subject, error, path)
        content = replace(_file_content(path, shown, lines, loaded), path=path)
        is_copy = Path(path).parent.parent == self.sources.places.local_copies
        return _labelled_local(content) if is_copy else content

    async def _numbered(self, token: Token) -> MentionOutcome:
        subject, references = _as_written(token), self.sources.references
        if not token.name.isdecimal():
            return _invalid(subject, "Write @ref:NUMBER, or a query as @ref:{TAG and TAG}.")
        if not isinstance(token.target, ReferenceTarget):
            await asyncio.to_thread(references.all)  # raises if the store is the cause
            return MentionRejection(subject, "not found", "missing", "There is no such reference.")
        if reference := await asyncio.to_thread(references.by_uuid, token.target.uuid):
            return await self._reference(reference)
        return MentionRejection(
            subject, "unavailable", "missing", "That reference has been deleted."
        )

    async def _matches(self, subject: Subject, query: str) -> list[MentionOutcome]:
        try:
            references = await asyncio.to_thread(self.sources.references.matching, query)
        except QueryError as error:
            return [_invalid(subject, str(error))]
        if not references:
            return [
                MentionRejection(
                    subject, "no matches", "missing", "No reference matches the query."
                )
            ]
        return [await self._reference(reference) for reference in references]

    async def _reference(self, reference: Reference) -> MentionOutcome:
        subject, resolver = Subject("ref", str(reference.number)), self.sources.resolver
        store = None if self.peek else self.sources.references
        try:
            loaded = await load_reference(
                resolver, reference, self.permissions, media=self.media, follow_in=store
            )
        except ReferenceGoneError as error:
            return MentionRejection(subject, "text is gone", "missing", str(error))
        except MevedelError as error:
            return rejection(subject, error, reference.path)
        return replace(_reference_content(subject, reference, loaded), path=reference.path)

    async def _resource(self, token: Token) -> MentionOutcome:
        if not isinstance(target := token.target, McpTarget):
            return _invalid(_as_written(token), "Write a resource as @mcp:SERVER:URI.")
        subject = Subject("mcp", f"{target.server}:{target.uri}")
        address = spell("mcp", target.server, target.uri)
        if target.server not in self.sources.mcp.names():
            return MentionRejection(
                subject, "unavailable", "missing", "No such MCP server is configured."
            )
        load = Load(address, media=self.media)
        if self.peek:
            await self._require_allowed(load)
            return Deferred(subject)
        loaded = await self.sources.resolver.fetch(load, self.permissions, self.masker)
        return _attachment(subject, f"mcp:{address}", f"the MCP resource {address}", loaded)

    async def _require_allowed(self, load: Load) -> None:
        attempt = await self.sources.resolver.prepare(load)
        if (decision := self.permissions.decide_all(attempt.accesses)).verdict != "allow":
            raise NotAllowedError(attempt.shown, decision)

    def _agent(self, subject: Subject) -> MentionOutcome:
        """What a mention of an agent comes to. Binding has just refreshed the roles."""
        roles = self.sources.roles
        if not (role := roles.named(subject.name)):
            known = ", ".join(each.name for each in roles.held)
            return MentionRejection(
                subject, "not found", "missing", f"The agent roles are: {known}."
            )
        request = (
            f'The user asks you to delegate this: call Agent(task_name="{role.name}", '
            f'role="{role.name}", message=...) with a message that stands on its own. '
            "If that task name is taken, choose another."
        )
        return MentionContent(
            subject, f"agent:{role.name}", "", request, "", "delegate", role.description
        )

    async def _skill(self, token: Token, arguments: str | None) -> MentionOutcome:
        assert isinstance(token.target, SkillTarget)  # an unknown `$name` is no mention
        subject, skills = _as_written(token), self.sources.skills
        await asyncio.to_thread(skills.all)
        skill = skills.by_source(token.target.source)
        if not skill or not skill.user_invocable:
            return MentionRejection(
                subject, "unavailable", "missing", "That skill is no longer on offer."
            )
        own, *others = await prepare_skill(self.sources.resolver, skills, skill, arguments)
        required = tuple(_skill_content(each, invoked=False) for each in others)
        return _skill_content(own, arguments is not None, required)


def _as_written(token: Token) -> Subject:
    name = f"{{{token.name}}}" if token.kind == "query" else token.name
    return Subject(FAMILIES[token.kind], name)


def _invalid(subject: Subject, reason: str) -> MentionRejection:
    return MentionRejection(subject, "invalid", "invalid", reason)


def _quoting_hint(name: str) -> str:
    is_shell_quoted = name.startswith(("'", '"')) or name.endswith("\\")
    hint = " Put a name with spaces in braces: @file:{road map.md}."
    return hint * is_shell_quoted


def _why_no_file(name: str) -> str:
    if is_address(name):
        return "That is an address, not a file. Write it without @file: for the model to read."
    return str(UnspellableError(name))


def _file_content(
    path: str, shown: str, lines: tuple[int, int] | None, loaded: Loaded
) -> MentionContent:
    """A loaded file as an attachment.

    Only a whole text file has the key that lets a Read be skipped.
    """
    name = visible_name(shown)
    if loaded.kind == "listing":
        subject = Subject("file", shown.rstrip("/") + "/")
        return _attachment(subject, f"file:{path}/", f"a listing of the folder {name}", loaded)
    if lines is None:
        key = f"file:{path}" if loaded.kind == "text" else f"file:{path}#media"
        return _attachment(Subject("file", shown), key, f"the file {name}", loaded)
    subject = Subject("file", shown + range_suffix((lines[0], max(loaded.last, lines[0]))))
    key = f"file:{path}#L{lines[0]}-{lines[1]}"
    return _attachment(subject, key, f"{_lines(loaded)} of the file {name}", loaded)


def _labelled_local(content: MentionContent) -> MentionContent:
    heading = f"{content.heading} It is a copy of a local file, from the user's own machine."
    return replace(content, heading=heading, note="; ".join(filter(None, ("local", content.note))))


def _reference_content(subject: Subject, reference: Reference, loaded: Loaded) -> MentionContent:
    """A loaded reference as an attachment.

    Its place, tags and comment are part of what the model is shown, so of the digest too.
    """
    what = f"reference {reference.number}: {_lines(loaded)} of the file {loaded.shown}"
    what += f", tagged {', '.join(reference.tags)}" if reference.tags else ""
    what += f', with the comment "{reference.comment}"' if reference.comment else ""
    place = loaded.shown + range_suffix((loaded.first, loaded.last) if reference.anchor else None)
    digest = text_digest(what + loaded.digest)
    return _attachment(subject, f"ref:{reference.uuid}", what, loaded, digest, place)


def _attachment(
    subject: Subject, key: str, what: str, loaded: Loaded, digest: str = "", note: str = ""
) -> MentionContent:
    # Media go again each time, but a notebook's text stands for its pictures.
    repeated = loaded.uploads and not (loaded.kind == "text" and key.startswith("file:"))
    return MentionContent(
        subject,
        key,
        digest="" if repeated else digest or loaded.digest,
        heading=f"The user attached {what}. {TASK_DATA}",
        body=loaded.numbered or "(empty)",
        note="; ".join(filter(None, (note or _size(loaded), loaded.doubt))),
        cut=loaded.cut,
        doubt=loaded.doubt,
        uploads=loaded.uploads,
        first_line=loaded.first if loaded.kind == "text" else 0,
    )


def _skill_content(
    part: Contribution, invoked: bool, required: tuple[MentionContent, ...] = ()
) -> MentionContent:
    """A skill as an attachment.

    An invocation is an order, so it is given again even in the same words.
    """
    skill = part.skill
    return MentionContent(
        Subject("skill", skill.name),
        f"skill:{skill.source}" + ("#invoked" if invoked else ""),
        digest="" if invoked else text_digest(part.text),
        heading=(
            "The user invoked this skill. Follow its instructions now."
            if invoked
            else "This skill is attached to the request. Apply its instructions where they fit."
        ),
        body=part.text,
        status="invoked" if invoked else "attached",
        note="invoked" if invoked else skill.description,
        required=required,
    )


def _lines(loaded: Loaded) -> str:
    return f"lines {loaded.first}-{loaded.last}" if loaded.last else "all"


def _size(loaded: Loaded) -> str:
    count = loaded.last - loaded.first + 1
    if loaded.kind == "media":
        return ""
    return counted(count, "line") if loaded.kind == "text" else counted(count, "entry", "entries")

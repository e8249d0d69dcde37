"""Binds a mention to a definition, and loads that as it is now.

A binding is a file and a whole name in it. So it follows the definition as the file changes, and
a definition of that name in another file or class never stands in for it.
"""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..masking.masker import Masker
from ..permissions.policy import Permissions
from ..resolver.budget import Budget, within_budget
from ..resolver.errors import TooLargeError
from ..resolver.formatting import numbered
from ..resolver.languages import has_outline
from ..resolver.operations import Load
from ..resolver.outline import MAX_OUTLINED_BYTES, OutlineSection, outline
from ..resolver.symbols import (
    Definition,
    FoundDefinitions,
    SymbolSearch,
    definitions_in,
    dotted,
    meant,
)
from ..values.digests import text_digest
from ..values.draft import Draft, FileTarget, SymbolTarget
from ..values.errors import MevedelError
from ..values.file_views import joined_ranges, spelt_ranges
from ..values.text import nearest, well_formed
from .grammar import visible_name
from .results import TASK_DATA, MentionContent, MentionOutcome, MentionRejection, Subject, rejection
from .sources import MentionSources
from .symbol_tokens import narrowings
from .tokens import Token, likeliest

MAX_TYPED_SYMBOLS = 50  # each costs a search of the workspace

_NAMED_CANDIDATES = 8
_READINGS = 3


class TooManySymbolsError(MevedelError):
    def __init__(self) -> None:
        super().__init__(
            f"A prompt can hold {MAX_TYPED_SYMBOLS} typed @symbol: names. Pick the others from "
            "the menu, or write them as @PATH#NAME."
        )


class SymbolBinder:
    """Blocking. It searches once for each name, so use one for a single draft."""

    def __init__(self, draft: Draft, sources: MentionSources) -> None:
        self._draft = draft
        self._sources = sources
        self._searched: dict[str, FoundDefinitions] = {}
        self._typed: set[str] = set()

    def named(self, choices: list[Token]) -> Token:
        """`@symbol:NAME`, bound if exactly one definition has that name."""
        self._typed.add(likeliest(choices).name)
        if len(self._typed) > MAX_TYPED_SYMBOLS:
            raise TooManySymbolsError
        for token in choices[-_READINGS:]:
            if token.name not in self._searched:
                self._searched[token.name] = self._search().named(token.name)
            if (answer := self._searched[token.name]).found:
                is_sure = len(answer.found) == 1 and not answer.partial
                return _bound(token, answer.found[0]) if is_sure else token
        return likeliest(choices)

    def narrowed(self, file: Token) -> Token:
        """A file's token, or with `#NAME` after it, the token of that definition."""
        target = file.target
        if not (isinstance(target, FileTarget) and has_outline(target.path)):
            return file
        if not (choices := narrowings(self._draft, file)):
            return file
        defined = self._search().in_file(target.path)
        if defined == [] and "." not in likeliest(choices).name:
            return file  # it defines nothing, so what follows it is prose
        defined = defined or []
        token = next((each for each in choices if meant(each.name, defined)), likeliest(choices))
        if len(found := meant(token.name, defined)) == 1:
            return _bound(token, found[0])
        return replace(token, target=SymbolTarget(target.path, well_formed(dotted(token.name))))

    def _search(self) -> SymbolSearch:
        return SymbolSearch(self._sources.places.root, self._sources.resolver.permissions, Budget())


class SymbolLoader(Struct, frozen=True):
    sources: MentionSources
    permissions: Permissions
    masker: Masker | None

    async def load(self, token: Token) -> MentionOutcome:
        if not isinstance(target := token.target, SymbolTarget):
            return await self._unbound(token.name)
        subject = Subject("symbol", target.name)
        try:
            load = Load(target.path, max_bytes=MAX_OUTLINED_BYTES)
            loaded = await self.sources.resolver.fetch(load, self.permissions, self.masker)
            if loaded.cut:
                raise TooLargeError(f"{loaded.shown} is too large to outline. Mention its lines.")
            sections = await asyncio.to_thread(outline, target.path, loaded.text)
        except MevedelError as error:
            return rejection(subject, error, target.path)
        if own := [each for each in sections if each.name == target.name]:
            return replace(self._content(target, own, loaded.text), doubt=loaded.doubt)
        return self._absent(subject, target, definitions_in(target.path, sections))

    def _content(
        self, target: SymbolTarget, sections: list[OutlineSection], text: str
    ) -> MentionContent:
        """Its digest leaves out the line numbers, so a definition that only moved is unchanged."""
        ranges = joined_ranges((each.first, each.last) for each in sections)
        lines, kind = text.split("\n"), sections[0].kind
        parts = {first: lines[first - 1 : last] for first, last in ranges}
        shown, where = self._shown(target.path), spelt_ranges(ranges)
        what = f"the {kind} {visible_name(target.name)}: lines {where} of the file {shown}"
        return MentionContent(
            Subject("symbol", target.name),
            f"symbol:{target.path}#{target.name}",
            text_digest("\n".join(line for part in parts.values() for line in part)),
            f"The user attached {what}. {TASK_DATA}",
            "\n".join(numbered(part, first) for first, part in parts.items()),
            note=f"{kind}, {shown}:{where}",
            first_line=ranges[0][0],
            path=target.path,
        )

    def _absent(
        self, subject: Subject, target: SymbolTarget, defined: list[Definition]
    ) -> MentionRejection:
        if len(found := meant(target.name, defined)) > 1:
            return self._ambiguous(subject, found)
        like = found[0].name if found else nearest(target.name, [each.name for each in defined])
        reason = f"{self._shown(target.path)} has no definition of that name."
        hint = f" The nearest there is {visible_name(like)}." if like else ""
        return MentionRejection(subject, "not found", "missing", reason + hint)

    async def _unbound(self, name: str) -> MentionRejection:
        root, subject = self.sources.places.root, Subject("symbol", name)
        answer = await within_budget(
            lambda budget: SymbolSearch(root, self.permissions, budget).named(name)
        )
        if len(answer.found) > 1:
            return self._ambiguous(subject, answer.found)
        reason = (
            "Too many files may define that name. Name its file, as in @PATH#NAME."
            if answer.partial
            else "No source file that may be read defines that name."
        )
        return MentionRejection(subject, "not found", "missing", reason)

    def _ambiguous(self, subject: Subject, found: Sequence[Definition]) -> MentionRejection:
        named = [f"@{self._shown(each.path)}#{each.name}" for each in found[:_NAMED_CANDIDATES]]
        more = " and more" if len(found) > len(named) else ""
        reason = f"It could be {', '.join(named)}{more}. Mention one of them."
        return MentionRejection(subject, "ambiguous", "ambiguous", reason)

    def _shown(self, path: str) -> str:
        return visible_name(self.sources.places.shown(Path(path)))


def _bound(token: Token, definition: Definition) -> Token:
    return replace(token, target=SymbolTarget(definition.path, definition.name))

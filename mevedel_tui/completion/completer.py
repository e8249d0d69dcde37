"""Hands the token at the cursor to its source. Completing never changes anything but caches."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import cast

from ..host.places import Places
from ..target.base import Call
from ..values.draft import Draft, FileTarget, SymbolTarget
from ..values.errors import MevedelError
from ..values.text import one_line
from .addresses import complete_address
from .commands import CommandHint, complete_command
from .cursor import scheme_at, typed_at
from .files import FileSource, Search
from .index import FileIndex
from .last_answers import LastAnswers, UnansweredError
from .named import complete_agent, complete_mcp, complete_query, complete_reference, complete_skill
from .revisions import complete_revision
from .source import Completion, CompletionSource
from .symbols import SymbolSource


class Completer:
    def __init__(
        self, call: Call, places: Places, commands: Callable[[], Sequence[CommandHint]]
    ) -> None:
        self.index = FileIndex(call, places)
        self._symbols = SymbolSource(call, places)
        self._sketching: dict[str, CompletionSource] = {}
        if places.host:
            last = LastAnswers(call)
            call, recall = cast(Call, last.ask), cast(Call, last.recall)
            self._sketching = _sources(recall, places, commands, self.index.glance)
        self._sources = _sources(call, places, commands, self.index.search)
        self._sources["@symbol:"] = self._symbols

    def applies(self, draft: Draft, cursor: int) -> bool:
        """Whether the menu should open by itself here."""
        return typed_at(draft, cursor) is not None

    async def complete(self, draft: Draft, cursor: int) -> Completion | None:
        """The menu for the cursor's place.

        When asked where it does not apply, it still completes the start of a scheme.
        """
        typed = typed_at(draft, cursor) or scheme_at(draft, cursor)
        if typed is None:
            return None
        try:
            return await self._sources[typed.prefix](typed)
        except MevedelError as error:
            return Completion(typed.start, typed.end, (), exact=True, note=one_line(str(error)))

    async def search_symbols(
        self, draft: Draft, cursor: int, found: Completion | None
    ) -> AsyncIterator[Completion | None]:
        """The menus that follow the one `found`, as definitions turn up."""
        if typed := typed_at(draft, cursor):
            async for fuller in self._symbols.search(typed, found):
                yield fuller

    def with_symbols(
        self, draft: Draft, cursor: int, found: Completion | None
    ) -> Completion | None:
        """The menu with those definitions that are known so far."""
        typed = typed_at(draft, cursor)
        return self._symbols.beside(typed, found) if typed else found

    async def sketch(self, draft: Draft, cursor: int) -> Completion | None:
        """The menu as far as it is known here, for while a remote target is being asked."""
        if self._sketching and (typed := typed_at(draft, cursor)) and typed.prefix != "@symbol:":
            with suppress(UnansweredError, MevedelError):
                return await self._sketching[typed.prefix](typed)
        return None

    async def prepare_sketches(self) -> None:
        prefixes = ("$", "@agent:", "@ref:", "@mcp:") if self._sketching else ()
        await asyncio.gather(*(self.complete(Draft(each), len(each)) for each in prefixes))

    def used(self, draft: Draft) -> None:
        """Rank a sent draft's files first from now on."""
        for binding in draft.bindings:
            if isinstance(binding.target, FileTarget | SymbolTarget):
                self.index.used(binding.target.path)


def _sources(
    call: Call, places: Places, commands: Callable[[], Sequence[CommandHint]], search: Search
) -> dict[str, CompletionSource]:
    files = FileSource(call, places, search)
    return {
        "@": files,
        "@file:": files,
        "@ref:": partial(complete_reference, call, places),
        "@ref:{": partial(complete_query, call),
        "@agent:": partial(complete_agent, call),
        "@mcp:": partial(complete_mcp, call),
        "@git:": partial(complete_revision, call),
        "$": partial(complete_skill, call),
        "/": partial(complete_command, call, commands),
        "": partial(complete_address, call),
    }

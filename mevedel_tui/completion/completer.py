"""Hands the token at the cursor to its source. Completing never changes anything but caches."""

from collections.abc import Callable, Sequence
from functools import partial

from ..host.places import Places
from ..target.base import Call
from ..values.draft import Draft, FileTarget
from ..values.errors import MevedelError
from ..values.text import one_line
from .addresses import complete_address
from .commands import CommandHint, complete_command
from .cursor import scheme_at, typed_at
from .files import FileSource
from .index import FileIndex
from .named import complete_agent, complete_mcp, complete_query, complete_reference, complete_skill
from .source import Completion, CompletionSource


class Completer:
    def __init__(
        self, call: Call, places: Places, commands: Callable[[], Sequence[CommandHint]]
    ) -> None:
        self.index = FileIndex(call, places)
        files = FileSource(call, places, self.index)
        self._sources: dict[str, CompletionSource] = {
            "@": files,
            "@file:": files,
            "@ref:": partial(complete_reference, call, places),
            "@ref:{": partial(complete_query, call),
            "@agent:": partial(complete_agent, call),
            "@mcp:": partial(complete_mcp, call),
            "$": partial(complete_skill, call),
            "/": partial(complete_command, commands),
            "": partial(complete_address, call),
        }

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

    def used(self, draft: Draft) -> None:
        """Rank a sent draft's files first from now on."""
        for binding in draft.bindings:
            if isinstance(binding.target, FileTarget):
                self.index.used(binding.target.path)

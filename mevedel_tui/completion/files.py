"""Completes `@` and `@file:`: kinds, folder by folder, fuzzy matches, and sections after `#`.

A typed folder outside the allowed roots gets no candidates, and the disk is not asked about it.
"""

import asyncio
import os
import re
from functools import lru_cache
from pathlib import Path

from ..mentions.grammar import file_mention, is_path_like, path_mention
from ..mentions.world import World
from ..resolver.errors import ResolverError
from ..resolver.operations import Child, Children, Load
from ..values.draft import Draft
from ..values.text import holds_letters, well_formed
from .index import FileIndex, Match
from .matching import Option, matching, menu
from .outline import Section, outline
from .source import MAX_CANDIDATES, Completion, Typed

MAX_FOLDER_ENTRIES = 1000

_KINDS = {
    "file:": "a file or a folder",
    "ref:": "a saved reference",
    "agent:": "delegate to an agent",
    "mcp:": "a resource of an MCP server",
}
_RANGE = re.compile(r"L[0-9]")


class FileSource:
    def __init__(self, world: World, index: FileIndex) -> None:
        self._places = world.places
        self._resolver = world.resolver
        self._index = index

    async def __call__(self, typed: Typed) -> Completion | None:
        file, _, section = typed.query.rpartition("#")
        if file != "" and await asyncio.to_thread(self._has_sections, file, typed.query):
            return await self._sections(typed, file, section)
        folder = typed.query[: typed.query.rfind("/") + 1]
        if not self._is_allowed(self._places.unprobed(folder)):
            return None
        options, note = await self._files(typed, folder)
        options = [*_kinds(typed), *options][:MAX_CANDIDATES]
        exact = not options or await self._is_exact(typed)
        return menu(typed, options, typed.query, exact, note)

    async def _files(self, typed: Typed, folder: str) -> tuple[list[Option], str]:
        name = typed.query.removeprefix(folder)
        walks = folder or not name or typed.prefix == "@file:"
        children, note = await self._children(folder, name) if walks else ([], "")
        options = [self._child_option(child) for child in children]
        place = self._places.unprobed(folder)
        if (folder and not name and children) or not place.is_relative_to(self._places.root):
            return matching(options, name), note
        found = await self._index.search(
            self._fuzzy_query(typed.query, folder, place),
            MAX_CANDIDATES,
            also=[self._from_root(place, child) for child in children if name],
        )
        matches = [_match_option(match) for match in found.matches]
        labels = {option.label for option in matches}
        listed = [option for option in options if not name and option.label not in labels]
        return [*matches, *listed], note or found.note

    def _fuzzy_query(self, query: str, folder: str, place: Path) -> str:
        """The index knows paths from the root, and nothing of `..`, `~` or `/`."""
        if not folder.startswith(("./", "~/", "/")) and "../" not in folder:
            return query
        inside = place.relative_to(self._places.root).parts
        return "/".join([*inside, query.removeprefix(folder)])

    async def _children(self, folder: str, name: str) -> tuple[list[Child], str]:
        """Ignored files are among these: a typed folder is the way to reach them."""
        limit = MAX_FOLDER_ENTRIES if name else MAX_CANDIDATES
        target = str(self._places.unprobed(folder))
        try:
            listing = await self._resolver.fetch(Children(target, limit, name))
        except ResolverError:  # a folder that is only meant fuzzily, or one that is withheld
            return [], ""
        entries = [each for each in listing.entries if well_formed(each.target) == each.target]
        return entries, "This folder holds more. Type on to narrow it." if listing.partial else ""

    def _child_option(self, child: Child) -> Option:
        shown = child.target + "/" * child.folder
        path = os.path.normpath(os.path.join(self._places.cwd, child.target))
        return _match_option(Match(path, shown, "folder" if child.folder else child.note))

    def _from_root(self, place: Path, child: Child) -> str:
        path = os.path.join(place, child.name) + "/" * child.folder
        return path.removeprefix(os.path.join(self._places.root, ""))

    async def _sections(self, typed: Typed, file: str, query: str) -> Completion | None:
        if _RANGE.match(query):
            return None
        path = self._places.unprobed(file)
        loaded = await self._resolver.fetch(Load(str(path)))
        sections = await asyncio.to_thread(_outline, path.name, loaded.text)
        options = await asyncio.to_thread(self._section_options, path, sections, query)
        note = loaded.cut if sections else "No function, class or heading was found. Type #L1-20."
        return menu(typed, options, query, note=note)

    def _section_options(self, path: Path, sections: list[Section], query: str) -> list[Option]:
        holds = holds_letters(query)
        options = [
            Option(
                each.name,
                f"{each.kind}, lines {each.first}-{each.last}",
                file_mention(path, self._places, (each.first, each.last)),
            )
            for each in sections
            if holds(each.name)
        ]
        return matching(options, query)

    async def _is_exact(self, typed: Typed) -> bool:
        """Whether sending the token as it is would attach something."""
        meant = [name for name in typed.names if typed.prefix == "@file:" or is_path_like(name)]
        return bool(meant) and await asyncio.to_thread(any, map(self._exists, meant))

    def _exists(self, name: str) -> bool:
        path = self._places.unprobed(name)
        return self._is_allowed(path) and os.path.lexists(path)

    def _has_sections(self, name: str, query: str) -> bool:
        """Not where the `#` is part of another file's name."""
        path = self._places.unprobed(name)
        return self._is_allowed(path) and os.path.isfile(path) and not self._exists(query)

    def _is_allowed(self, path: Path) -> bool:
        """In the workspace, or where a rule allows reading. Purely lexical."""
        allowed = self._resolver.permissions.files.allow.read
        return path.is_relative_to(self._places.root) or bool(allowed.matching(str(path)))


_outline = lru_cache(maxsize=1)(outline)  # each key after `#` asks about the same text


def _kinds(typed: Typed) -> list[Option]:
    return [
        Option(f"@{kind}", about, Draft(f"@{kind}"), final=False)
        for kind, about in _KINDS.items()
        if typed.prefix == "@" and kind.startswith(typed.query)
    ]


def _match_option(match: Match) -> Option:
    mention = path_mention(match.shown, match.path)
    return Option(match.shown, match.note, mention, final=not match.shown.endswith("/"))

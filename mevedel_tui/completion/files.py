"""Completes `@` and `@file:`: kinds, folder by folder, fuzzy matches, and sections after `#`."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from ..host.places import Places
from ..mentions.grammar import file_mention, is_path_like, path_mention
from ..mentions.symbol_tokens import spell_in_file
from ..resolver.operations import Child, Children, Listing, Loaded
from ..resolver.outline import OutlineSection, outline
from ..resolver.symbols import definitions_in, meant
from ..target.base import Call
from ..target.file_listing import LoadBeforeHash, ProbeFolder
from ..values.draft import Draft, SymbolTarget
from ..values.text import holds_letters, well_formed
from .index import FileMatch, FileMatches
from .matching import MenuOption, matching, menu
from .source import MAX_CANDIDATES, Completion, TypedToken

MAX_FOLDER_ENTRIES = 1000

_KINDS = {
    "file:": "a file or a folder",
    "symbol:": "a function, class or constant, by its name",
    "ref:": "a saved reference",
    "agent:": "delegate to an agent",
    "mcp:": "a resource of an MCP server",
    "git:": "uncommitted changes, a commit or a range",
    "https://": "a page, fetched when you send",
}
_RANGE = re.compile(r"L[0-9]")

Search = Callable[[str, int, Sequence[str]], Awaitable[FileMatches]]


class FileSource:
    def __init__(self, call: Call, places: Places, search: Search) -> None:
        self._call = call
        self._places = places
        self._search = search

    async def __call__(self, typed: TypedToken) -> Completion | None:
        if "://" in typed.query:
            return None
        file, _, section = typed.query.rpartition("#")
        if file and (loaded := await self._call(LoadBeforeHash(typed.query))):
            return await self._sections(typed, self._places.unprobed(file), loaded, section)
        folder = typed.query[: typed.query.rfind("/") + 1]
        if not (probed := await self._probe(typed, folder)):
            return None
        listing, is_exact = probed
        options, note = await self._files(typed, folder, listing)
        options = [*_kinds(typed), *options][:MAX_CANDIDATES]
        return menu(typed, options, typed.query, is_exact or not options, note)

    async def _probe(self, typed: TypedToken, folder: str) -> tuple[Listing, bool] | None:
        """The typed folder's entries, and whether the token as it is would attach something.

        Ignored files are among the entries: a typed folder is the way to reach them.
        """
        name, is_explicit = typed.query.removeprefix(folder), typed.prefix == "@file:"
        walks = bool(folder) or not name or is_explicit
        names = tuple(each for each in typed.names if is_explicit or is_path_like(each))
        if not (walks or names):
            return Listing(()), False
        limit = MAX_FOLDER_ENTRIES if name else MAX_CANDIDATES
        children = Children(str(self._places.unprobed(folder)), limit, name)
        return await self._call(ProbeFolder(children, walks, names))

    async def _files(
        self, typed: TypedToken, folder: str, listing: Listing
    ) -> tuple[list[MenuOption], str]:
        name = typed.query.removeprefix(folder)
        children = [each for each in listing.entries if well_formed(each.target) == each.target]
        note = "This folder holds more. Type on to narrow it." if listing.partial else ""
        options = [self._child_option(child) for child in children]
        place = self._places.unprobed(folder)
        if (folder and not name and children) or not place.is_relative_to(self._places.root):
            return matching(options, name), note
        found = await self._search(
            self._fuzzy_query(typed.query, folder, place),
            MAX_CANDIDATES,
            [self._from_root(place, child) for child in children if name],
        )
        matches = [_match_option(match) for match in found.matches]
        labels = {option.label for option in matches}
        listed = [option for option in options if not name and option.label not in labels]
        return [*matches, *listed], note or found.note

    def _fuzzy_query(self, query: str, folder: str, place: Path) -> str:
        """What to search the index for.

        The index knows paths from the root, and nothing of `..`, `~` or `/`.
        """
        if not folder.startswith(("./", "~/", "/")) and "../" not in folder:
            return query
        inside = place.relative_to(self._places.root).parts
        return "/".join([*inside, query.removeprefix(folder)])

    def _child_option(self, child: Child) -> MenuOption:
        shown = child.target + ("/" if child.folder else "")
        path = os.path.normpath(os.path.join(self._places.cwd, child.target))
        return _match_option(FileMatch(path, shown, "folder" if child.folder else child.note))

    def _from_root(self, place: Path, child: Child) -> str:
        path = os.path.join(place, child.name) + ("/" if child.folder else "")
        return path.removeprefix(os.path.join(self._places.root, ""))

    async def _sections(
        self, typed: TypedToken, path: Path, loaded: Loaded, query: str
    ) -> Completion | None:
        if _RANGE.match(query):
            return None
        sections = await asyncio.to_thread(outline, path.name, loaded.text)
        options = await asyncio.to_thread(self._section_options, path, sections, query)
        note = loaded.cut if sections else "No function, class or heading was found. Type #L1-20."
        is_exact = len(meant(query, definitions_in(str(path), sections))) == 1
        return menu(typed, options, query, is_exact, note)

    def _section_options(
        self, path: Path, sections: list[OutlineSection], query: str
    ) -> list[MenuOption]:
        holds, file = holds_letters(query), file_mention(path, self._places).text
        options = [
            MenuOption(
                each.name,
                f"{each.kind}, lines {each.first}-{each.last}",
                Draft.bound(spell_in_file(file, each.name), SymbolTarget(str(path), each.name)),
            )
            for each in sections
            if holds(each.name)
        ]
        return matching(options, query)


def _kinds(typed: TypedToken) -> list[MenuOption]:
    return [
        MenuOption(f"@{kind}", about, Draft(f"@{kind}"), final=False)
        for kind, about in _KINDS.items()
        if typed.prefix == "@" and kind.startswith(typed.query)
    ]


def _match_option(match: FileMatch) -> MenuOption:
    mention = path_mention(match.shown, match.path)
    return MenuOption(match.shown, match.note, mention, final=not match.shown.endswith("/"))

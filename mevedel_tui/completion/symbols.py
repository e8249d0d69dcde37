"""Completes `@symbol:`, and adds definitions to the files that `@` offers.

The menu never waits for the search. Until it answers, the last one's finds are narrowed, so the
rows do not come and go with each key. If that leaves none, the first file's finds come ahead.
"""

import re
from collections.abc import AsyncIterator
from pathlib import Path

from msgspec.structs import replace

from ..host.places import Places
from ..mentions.grammar import visible_name
from ..mentions.symbol_tokens import PREFIX
from ..mentions.tokens import spell
from ..resolver.symbols import Definition, FoundDefinitions, dotted, holds, meant
from ..target.base import Call
from ..target.symbols import FindDefinitions, FindFirstDefinitions
from ..values.draft import Draft, FileTarget, SymbolTarget
from .matching import MenuOption, menu
from .source import MAX_CANDIDATES, Candidate, Completion, TypedToken

_BESIDE_FILES = 10
_LIKELY_FILES = 3
_NAME = re.compile(r"(?=.{3})[^\W\d]\w*(?:(?:\.|::)\w*)*")  # shorter ones are in every file
_PARTIAL = "There are more definitions. Type on to narrow them."


class SymbolSource:
    def __init__(self, call: Call, places: Places) -> None:
        self._call = call
        self._places = places
        self._query = ""
        self._last = FoundDefinitions()

    async def __call__(self, typed: TypedToken) -> Completion | None:
        """The definitions that are known already. `search` gives the menus that follow."""
        if not typed.query:
            return menu(typed, [], "", note="Type the name of a function, class or constant.")
        return self._alone(typed, pending=True)

    async def search(
        self, typed: TypedToken, files: Completion | None
    ) -> AsyncIterator[Completion | None]:
        """The menu anew each time that more is found, if the token could be a name."""
        query, is_alone = typed.query, typed.prefix == PREFIX
        if not (query and (is_alone or _could_be_name(typed, files))):
            return
        if not (has_more := bool(self._options(query))):
            self._last = await self._call(FindFirstDefinitions(query, _likely(files, query)))
            self._query, has_more = query, self._last.partial
            if self._last.found:
                yield self._alone(typed, pending=True) if is_alone else self.beside(typed, files)
        if has_more:
            self._last = await self._call(FindDefinitions(query, MAX_CANDIDATES))
            self._query = query
        yield self._alone(typed, pending=False) if is_alone else self.beside(typed, files)

    def beside(self, typed: TypedToken, files: Completion | None) -> Completion | None:
        """The files and the known definitions, those nearest to what was typed first."""
        options = self._options(typed.query) if _could_be_name(typed, files) else []
        if not (found := menu(typed, options[:_BESIDE_FILES], typed.query)):
            return files
        rows = [*(files.candidates if files else ()), *found.candidates]
        rows.sort(key=lambda row: _distance(row, typed.query))
        return replace(
            found, candidates=tuple(rows[:MAX_CANDIDATES]), note=files.note if files else ""
        )

    def _alone(self, typed: TypedToken, pending: bool) -> Completion | None:
        options = self._options(typed.query)
        is_exact = any(len(meant(name, self._last.found)) == 1 for name in typed.names)
        note = "Searching…" if pending else _PARTIAL if self._last.partial else ""
        found = menu(typed, options, typed.query, is_exact, note)
        return found and replace(found, pending=pending)

    def _options(self, query: str) -> list[MenuOption]:
        wanted = dotted(query).lower()
        known = self._last.found if query.startswith(self._query) else ()
        found = [each for each in known if holds(each.name, wanted)]
        return [self._option(each) for each in sorted(found, key=lambda d: _reasons(d, query))]

    def _option(self, each: Definition) -> MenuOption:
        token = spell(PREFIX, visible_name(each.name))
        note = f"{each.kind}, {self._places.shown(Path(each.path))}:{each.line}"
        return MenuOption(each.name, note, Draft.bound(token, SymbolTarget(each.path, each.name)))


def _could_be_name(typed: TypedToken, files: Completion | None) -> bool:
    names_a_file = files and files.candidates and files.exact
    return typed.prefix == "@" and not names_a_file and bool(_NAME.fullmatch(typed.query))


def _likely(files: Completion | None, query: str) -> tuple[str, ...]:
    """A definition is often in a file that is named after it."""
    rows = files.candidates[:_LIKELY_FILES] if files else ()
    targets = (binding.target for row in rows for binding in row.insert.bindings)
    paths = (target.path for target in targets if isinstance(target, FileTarget))
    return tuple(path for path in paths if _letters(query) in _letters(Path(path).stem))


def _letters(name: str) -> str:
    return re.sub(r"[-_]", "", name.lower())


def _reasons(each: Definition, query: str) -> tuple[bool, bool, bool, bool, int, str]:
    """Lowest first."""
    name, wanted = f".{each.name}", f".{dotted(query)}"
    return (
        not name.endswith(wanted),
        not name.lower().endswith(wanted.lower()),
        wanted.lower() not in name.lower(),
        each.kind == "variable",
        len(name),
        each.path,
    )


def _distance(row: Candidate, query: str) -> int:
    """A file leads a definition that is as near, and a definition leads a fuzzy match."""
    is_symbol = any(isinstance(each.target, SymbolTarget) for each in row.insert.bindings)
    label, wanted = row.label.lower(), query.lower()
    if is_symbol:
        return 1 if f".{row.label}".endswith(f".{query}") else 3
    name = label.rstrip("/").rpartition("/")[2].lstrip("@")
    return 0 if name.partition(".")[0].rstrip(":") == wanted else 2 if wanted in name else 4

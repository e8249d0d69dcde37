"""Reading instructions: the user's own, the project's, their imports, and rule files.

A project's files and every import come in through the resolver, so a link or an `@path` cannot
pull in a secret.
"""

import asyncio
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from ..definitions.rule_files import RuleFile, rule_files
from ..resolver.budget import Budget
from ..resolver.content import start_of
from ..resolver.core import Resolver
from ..resolver.errors import ResolverError
from ..resolver.operations import Load
from ..setups.instructions import (
    MAX_INSTRUCTION_FILES,
    imports_of,
    instructions_in,
    listed_instructions,
    only_imports,
    personal_instructions,
)
from ..setups.locations import client_folders, project_levels

MAX_INSTRUCTION_BYTES = 128 * 1024
MAX_IMPORT_DEPTH = 5


class InstructionFile(Struct, frozen=True):
    path: Path
    personal: bool = False
    text: str | None = None  # where it has been read already
    replaced: bool = False  # another file in its folder takes its place


class InstructionReader:
    """Collects texts by their files' names. No file and no text comes twice."""

    def __init__(self, resolver: Resolver, known: Iterable[Path] = ()) -> None:
        self.texts: dict[str, str] = {}
        self.problems: list[str] = []
        self.notes: list[str] = []  # on what is left out by design
        self._resolver, self._places = resolver, resolver.places
        self._known = set(known)
        self._imported = 0

    async def read(self, files: Iterable[InstructionFile]) -> None:
        for file in files:
            await self._add(file, 0)

    async def _add(self, file: InstructionFile, depth: int) -> None:
        name = self._places.shown(file.path)
        if file.path in self._known:
            return
        self._known.add(file.path)
        try:
            text = await self._text(file, name) if file.text is None else file.text
        except (ResolverError, OSError) as error:
            (self.notes if depth else self.problems).append(f"{name} was not loaded. {error}")
            return
        if not text or (text in self.texts.values() and not self._is_scoped(file)):
            return
        if file.replaced:
            self._known.remove(file.path)
            self.notes.append(f"{name} is not used, as AGENTS.override.md does not import it.")
            return
        imports = await self._imports(text, file.path)
        if not only_imports(text, imports):
            self.texts[name] = text
        for path in imports:
            self._imported += 1
            if depth == MAX_IMPORT_DEPTH or self._imported > MAX_INSTRUCTION_FILES:
                self.notes.append(f"{name}: its imports are too deep or too many to load all.")
                break
            await self._add(InstructionFile(path, file.personal), depth + 1)

    def _is_scoped(self, file: InstructionFile) -> bool:
        """Whether a file is for one folder alone, so that words said before still count there."""
        above = self._places.cwd.is_relative_to(file.path.parent)
        return file.path.name == "AGENTS.md" and not (above or file.personal)

    async def _imports(self, text: str, path: Path) -> list[Path]:
        found = imports_of(text, path, self._places)
        return await asyncio.to_thread(list, found) if "@" in text else []

    async def _text(self, file: InstructionFile, name: str) -> str:
        path, permissions = file.path, self._resolver.permissions
        if file.personal and path.is_relative_to(self._places.config) and path.suffix == ".md":
            # Not through the resolver, since no tool may read that folder.
            text = await asyncio.to_thread(start_of, str(path), MAX_INSTRUCTION_BYTES, Budget())
            if len(text) > MAX_INSTRUCTION_BYTES:
                self.problems.append(f"{name}: only its first 128 KiB are loaded.")
            return text[:MAX_INSTRUCTION_BYTES].strip()
        if file.personal:
            real = await asyncio.to_thread(os.path.realpath, path)
            permissions = permissions.with_grants([path, Path(real)])
        load = Load(str(path), max_bytes=MAX_INSTRUCTION_BYTES)
        loaded = await self._resolver.fetch(load, permissions)
        self.problems += (f"{name}: {each}" for each in (loaded.cut, loaded.doubt) if each)
        return f"{loaded.text.strip()}\n{loaded.cut}".strip() if loaded.kind == "text" else ""


class StandingInstructions:
    """The files that every request carries, and the rule files that wait for their moment."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._places = resolver, resolver.places
        self.rules: list[RuleFile] = []  # as of the last `files`
        self.paths: list[Path] = []
        self._problems: list[str] = []
        self._rule_files = rule_files(
            self._places, resolver.permissions.readable, lambda: client_folders(self._places)
        )

    def files(self) -> list[InstructionFile]:
        """The user's own, and then the project's from the root down. Blocking."""
        self.rules, self._problems = self._rule_files.scan()
        found = [InstructionFile(path, True) for path in personal_instructions(self._places)]
        for folder in reversed(project_levels(self._places)):
            found += folder_files(folder)
        found += (each for each in self._listed if isinstance(each, InstructionFile))
        found += (as_file(rule) for rule in self.rules if rule.patterns == ())
        self.paths = [file.path for file in found]
        return sorted(found, key=lambda file: not file.personal)

    async def read(self, files: list[InstructionFile]) -> InstructionReader:
        reader = InstructionReader(self._resolver)
        await reader.read(files)
        away = self._places.side == "user"  # from the files, so that no pattern is ever tried
        if offered := [r for r in self.rules if r.patterns is None or (r.patterns and away)]:
            rows = map(self._row, offered)
            reader.texts["your rule files" if away else "rule files"] = "\n".join(
                ["Read one when it fits the task.", *rows]
            )
        reader.problems += self._problems
        missing = (each for each in self._listed if isinstance(each, str))
        reader.notes += (
            f"opencode's instructions name {each}, which is no file." for each in missing
        )
        return reader

    def _row(self, rule: RuleFile) -> str:
        about = rule.description or ", ".join(rule.patterns or ())
        return f"- {self._places.shown(rule.path)}: {about}"

    @cached_property
    def _listed(self) -> list[InstructionFile | str]:
        """The files that opencode's settings name. Found once, as a pattern may search far."""
        return [
            InstructionFile(each, personal) if isinstance(each, Path) else each
            for personal in (True, False)
            for each in listed_instructions(self._places, personal)
        ]


def folder_files(folder: Path) -> Iterator[InstructionFile]:
    used, replaced = instructions_in(folder)
    yield from map(InstructionFile, used)
    yield from (InstructionFile(path, replaced=True) for path in replaced)


def as_file(rule: RuleFile) -> InstructionFile:
    return InstructionFile(rule.path, rule.personal, rule.text)

"""The instructions that some files bring with them, which the system prompt does not hold."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..definitions.rule_files import RuleFile, rule_files
from ..definitions.skills import skills_in
from ..host.git import ask_git, split_names
from ..host.places import Places
from ..permissions.rules import RuleError, Rules, quote_path
from ..setups.locations import package_folders, project_folders, unused_in_package
from .base import Lookup
from .instructions import InstructionFile, InstructionReader, as_file, folder_files
from .workspace import Workspace

_PACKAGES = frozenset((".git", "node_modules", "site-packages", "vendor"))


class ReadFolderInstructions(Lookup[tuple[dict[str, str], list[str]]], frozen=True):
    """Answers with each text by its file's name, outermost first, and with any problems."""

    files: tuple[str, ...]

    async def run(self, workspace: Workspace) -> tuple[dict[str, str], list[str]]:
        reader = InstructionReader(workspace.resolver, workspace.instructions.paths)
        await reader.read(await asyncio.to_thread(list, self._sources(workspace, reader.problems)))
        return reader.texts, [*reader.problems, *reader.notes]

    def _sources(self, workspace: Workspace, problems: list[str]) -> Iterator[InstructionFile]:
        places = workspace.places
        rules = [rule for rule in workspace.instructions.rules if rule.patterns]
        for folder in self._folders(places):
            yield from folder_files(folder)
            yield from _package(workspace, folder, rules, problems)
        yield from (as_file(rule) for rule in rules if _applies(rule, self.files, places))

    def _folders(self, places: Places) -> list[Path]:
        """The folders above the files that have instructions of their own.

        Dependencies and ignored folders are left out, as they are someone else's work.
        """
        above = {folder for name in self.files for folder in Path(name).parents}
        found = [
            str(folder)
            for folder in sorted(above)
            if folder.is_relative_to(places.root)
            and not places.cwd.is_relative_to(folder)  # those are in the system prompt
            and _PACKAGES.isdisjoint(folder.relative_to(places.root).parts)
            and (any(folder_files(folder)) or package_folders(folder))
        ]
        names, question = os.fsencode("\0".join(found)), ("check-ignore", "-z", "--stdin")
        ignored = split_names(ask_git(places.root, question, names)) if found else []
        return [Path(name) for name in found if name not in ignored]


def _package(
    workspace: Workspace, folder: Path, rules: list[RuleFile], problems: list[str]
) -> Iterator[InstructionFile]:
    """A list of a package's skills. Its rule files join `rules`, and the rest is named."""
    places, readable = workspace.places, workspace.permissions.readable
    theirs = project_folders(places, [folder])
    found, faults = rule_files(places, readable, lambda: theirs).scan()
    skills, more = skills_in(places, readable, folder, theirs)
    rules += found
    problems += (*faults, *more)
    if unused := unused_in_package(theirs):
        names = ", ".join(map(places.shown, unused))
        problems.append(f"Not used unless you start in {places.shown(folder)}: {names}.")
    if rows := [
        f"- {places.shown(s.source)}: {s.description}" for s in skills if s.model_invocable
    ]:
        text = "\n".join(["Skills (when one fits the task, Read it and follow it):", *rows])
        yield InstructionFile(folder / "skills", text=text)


def _applies(rule: RuleFile, files: tuple[str, ...], places: Places) -> bool:
    """Whether a rule covers any of the files. As in .gitignore, a bare name matches anywhere."""
    base = quote_path(str(rule.base))
    for pattern in () if rule.patterns is None else rule.patterns or ("*",):
        with suppress(RuleError):
            glob = f"{base}/{'' if '/' in pattern.rstrip('/') else '**/'}{pattern}"
            if Rules([f"Read({glob})"], places, restricts=False).read.first(files):
                return True
    return False

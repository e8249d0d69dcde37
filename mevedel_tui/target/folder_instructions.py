"""The instruction files of the folders above some files, which the system prompt does not hold."""

import asyncio
import os
from collections.abc import Iterator
from pathlib import Path

from ..host.git import ask_git, split_names
from ..host.places import Places
from .base import Operation
from .messages import instruction_files_in, read_instructions
from .workspace import Workspace

_PACKAGES = frozenset((".git", "node_modules", "site-packages", "vendor"))


class ReadFolderInstructions(Operation[tuple[dict[str, str], list[str]]], frozen=True):
    """Answers with each text by its file's name, outermost first, and with any problems."""

    folders: tuple[str, ...]

    async def run(self, workspace: Workspace) -> tuple[dict[str, str], list[str]]:
        files = await asyncio.to_thread(lambda: list(self._files(workspace.places)))
        return await read_instructions(workspace, files)

    def _files(self, places: Places) -> Iterator[Path]:
        """A dependency or an ignored folder is someone else's work, and gives no orders."""
        found = {
            name: files
            for name in self.folders
            if _PACKAGES.isdisjoint(Path(name).relative_to(places.root).parts)
            and (files := instruction_files_in(Path(name)))
        }
        names, question = os.fsencode("\0".join(found)), ("check-ignore", "-z", "--stdin")
        ignored = split_names(ask_git(places.root, question, names)) if found else []
        return (file for name in found if name not in ignored for file in found[name])

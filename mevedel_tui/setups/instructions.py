"""Which files hold instructions, and which others they import with `@path`."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ..host.places import Places
from .locations import personal_folders, settings_paths

MAX_INSTRUCTION_FILES = 100

_MAIN = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")  # the first takes the place of the others
_FURTHER = (".claude/CLAUDE.md", ".github/copilot-instructions.md", ".cursorrules")
_PRIVATE = ("AGENTS.local.md", "CLAUDE.local.md")
_PERSONAL = {"claude": ("CLAUDE.md",), "codex": _MAIN[:2], "opencode": ("AGENTS.md",)}
_CODE = re.compile(r"(?ms)^[ \t]*(`{3,}+|~{3,}+).*?(?:^[ \t]*\1|\Z)|(`++)[^\n]{0,500}?\2")
_IMPORT = re.compile(r"(?<![^\s(*])@((?:\\ |[^\s`*,;#()\[\]<>\"\0]){1,255})")


def personal_instructions(places: Places) -> list[Path]:
    """The user's own, for every workspace."""
    theirs = (_present(each.path, _PERSONAL[each.client])[:1] for each in personal_folders(places))
    ours = _present(places.config, ("AGENTS.md",)) if places.serves("global") else []
    return [*(path for first in theirs for path in first), *ours]


def instructions_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """A folder's files, and those that an override takes the place of."""
    main = _present(folder, _MAIN)
    used = main[:1] if main and main[0].name == _MAIN[0] else main
    return [*used, *_present(folder, (*_FURTHER, *_PRIVATE))], main[len(used) :]


def listed_instructions(places: Places, personal: bool) -> Iterator[Path | str]:
    """The files that opencode's settings list. An entry that names no file comes as its text."""
    for folder, path in settings_paths(places, personal):
        if folder.client == "opencode":
            base = folder.path.parent if folder.path.name == ".opencode" else folder.path
            for entry in _listed(path):
                found = _matches(entry, base) or _matches(entry, places.root)
                yield from found if found else (entry,)


def imports_of(text: str, file: Path, places: Places) -> Iterator[Path]:
    """A word such as `@alice` is an import only if there is such a file."""
    words = _IMPORT.findall(_CODE.sub(" ", text)) if "@" in text else []
    for word in dict.fromkeys(each.replace("\\ ", " ").rstrip(".:!?") for each in words):
        bases = (file.parent, Path(os.path.realpath(file)).parent, places.root)
        paths = [places.absolute(word if word[:1] == "~" else f"{base / word}") for base in bases]
        if found := next(filter(os.path.isfile, paths), None):
            yield found
        elif word.endswith(".md"):
            yield paths[0]  # so that its absence is reported


def only_imports(text: str, imports: list[Path]) -> bool:
    """Whether the text says nothing but the files that it was found to import."""
    return len(imports) == len(words := text.split()) and all(word[0] == "@" for word in words)


def _present(folder: Path, names: tuple[str, ...]) -> list[Path]:
    return [folder / name for name in names if os.path.lexists(f"{folder}/{name}")]


def _listed(path: Path) -> list[str]:
    from .settings import UNREADABLE, read_document

    with suppress(*UNREADABLE):  # which its translation reports
        return [str(each) for each in read_document(path).get("instructions", ())]
    return []


def _matches(pattern: str, base: Path) -> list[Path]:
    from glob import iglob

    names = iglob(os.path.expanduser(pattern), root_dir=base, recursive=pattern[:1] not in "/~")
    return sorted(base / name for name in islice(names, MAX_INSTRUCTION_FILES))

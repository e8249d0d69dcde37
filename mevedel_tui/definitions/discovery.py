"""Finds the Markdown files that define skills and roles, and reads each only when it has changed.

A repository's file loads only if it really lies in the workspace and may be read without asking,
so its symlinks cannot pull in a secret. The user's own files load wherever their links lead.
"""

import os
import re
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Generic, TypeVar

from msgspec import Struct

from ..host.decoding import Decoded, read_decoded
from ..host.places import Places
from ..setups.locations import SKILL_FILE, DefinitionFolder
from ..values.errors import MevedelError
from ..values.text import counted, one_line, well_formed
from .front_matter import MarkdownFile, parse_document, parse_toml_document

MAX_DEFINITION_BYTES = 512 * 1024
MAX_NAME_LENGTH = 64
MAX_GROUP_DEPTH = 4
MAX_GROUPS = 500  # below one folder of definitions
BUNDLED = Path(__file__).parent.with_name("bundled")
NAME = r"\w+(?:[.-]+\w+)*"

_CLOCK_TICK_NS = 20_000_000  # a file this fresh can change again and keep its time stamps

T = TypeVar("T")


class DefinitionFile(Struct, frozen=True):
    folder: DefinitionFolder
    path: Path
    source: Path  # with symlinks followed
    document: MarkdownFile
    doubt: str = ""  # why its text may be misread

    @property
    def origin(self) -> str:
        return self.folder.origin

    @property
    def client(self) -> str:
        return self.origin.partition("-")[2]

    @property
    def parts(self) -> list[str]:
        """The groups that it lies in, and then the name of its file or folder."""
        return (
            str(self.path.relative_to(self.folder.path)).removesuffix(self.folder.suffix).split("/")
        )

    def notes(self, known: str) -> list[str]:
        """A note on each of its fields that is not among these, and on a doubtful encoding."""
        unused = [
            f"`{key}` is not used" for key in self.document.fields if key not in known.split()
        ]
        return unused + [f"the text may be misread ({self.doubt})"] * bool(self.doubt)

    @property
    def name(self) -> str:
        """The declared name. Where that is a title, such as `PDF Tools`, the name on disk."""
        for name in (self.document.word("name"), self.parts[-1]):
            if len(name) <= MAX_NAME_LENGTH and re.fullmatch(NAME, name):
                return name
        advice = f"Use up to {MAX_NAME_LENGTH} letters, digits and hyphens."
        raise self.document.fault("name", f"is not usable. {advice}")


class _Candidate(Struct, frozen=True):
    folder: DefinitionFolder
    path: str
    regular: bool
    size: int
    version: tuple[int, ...]  # differs once the file, or what a link leads to, has changed


class _Loaded(Struct, Generic[T], frozen=True):
    source: Path
    guarded: tuple[Path, ...]  # what must stay readable, whatever the rules become
    value: T | None = None
    problem: str = ""


class Definitions(Generic[T]):
    """What `build` makes of each `FOLDER/GROUPS/STEM + suffix`, nearest origin first."""

    def __init__(
        self,
        places: Places,
        readable: Callable[[Path], bool],
        folders: Callable[[], Iterable[DefinitionFolder]],
        build: Callable[[DefinitionFile], T],
    ) -> None:
        self._places, self._readable, self._folders, self._build = places, readable, folders, build
        self._cache: dict[_Candidate, _Loaded[T]] = {}

    def scan(self) -> tuple[list[T], list[str]]:
        """The definitions, and a sentence on each file that could not be one. Blocking."""
        problems: list[str] = []
        cache: dict[_Candidate, _Loaded[T]] = {}
        values: dict[Path, T] = {}
        for candidate in self._candidates(problems):
            loaded = self._cache.get(candidate)
            if not loaded or not all(map(self._readable, loaded.guarded)):
                loaded = self._load(candidate)
            if loaded.value is not None:
                values.setdefault(loaded.source, loaded.value)
            else:
                problems.append(self._problem(candidate.path, loaded.problem))
            if loaded.problem != _FORBIDDEN:
                cache[candidate] = loaded
        self._cache = cache
        return list(values.values()), problems

    def _candidates(self, problems: list[str]) -> Iterator[_Candidate]:
        # In the home folder the workspace's origins are the user's own.
        served = (each for each in self._folders() if self._places.serves(each.origin))
        for folder in {(str(each.path), each.suffix): each for each in served}.values():
            groups = [(str(folder.path), 0)]
            for done, (group, depth) in enumerate(groups):
                if done == MAX_GROUPS:
                    problems.append(self._problem(group, "there are too many folders before it."))
                    break
                for entry in self._entries(group, problems):
                    if candidate := self._examined(folder, entry, problems):
                        yield candidate
                    elif depth < MAX_GROUP_DEPTH and os.path.isdir(entry.path):
                        groups.append((entry.path, depth + 1))

    def _examined(
        self, folder: DefinitionFolder, entry: os.DirEntry[str], problems: list[str]
    ) -> _Candidate | None:
        try:
            if folder.suffix == SKILL_FILE or entry.name.endswith(folder.suffix):
                return self._candidate(folder, entry)
        except (FileNotFoundError, NotADirectoryError):
            if entry.is_symlink() and not os.path.exists(entry.path):
                problems.append(self._problem(entry.path, "its link is broken. Repair it."))
        except OSError as error:
            problems.append(self._problem(entry.path, _unreadable(error)))
        return None

    def _entries(self, folder: str, problems: list[str]) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as entries:
                wanted = [e for e in entries if e.name[0] != "." and e.name != "node_modules"]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            problems.append(self._problem(folder, _unreadable(error)))
            return []
        return sorted(wanted, key=lambda entry: entry.name)

    def _candidate(self, folder: DefinitionFolder, entry: os.DirEntry[str]) -> _Candidate:
        path = entry.path + SKILL_FILE if folder.suffix == SKILL_FILE else entry.path
        status, now = os.stat(path), time.time_ns()
        fresh = abs(now - status.st_ctime_ns) < _CLOCK_TICK_NS
        link = entry.stat(follow_symlinks=False).st_ctime_ns if entry.is_symlink() else 0
        version = (link, status.st_ino, status.st_mtime_ns, now if fresh else status.st_ctime_ns)
        return _Candidate(folder, path, stat.S_ISREG(status.st_mode), status.st_size, version)

    def _load(self, candidate: _Candidate) -> _Loaded[T]:
        named, source = Path(candidate.path), Path(os.path.realpath(candidate.path))
        guarded = tuple({named, source}) if candidate.folder.origin.startswith("local") else ()
        try:
            self._admit(candidate, source, guarded)
            found = _read(candidate.folder, named, source)
            return _Loaded(source, guarded, self._build(found))
        except MevedelError as error:
            return _Loaded(source, guarded, problem=str(error))
        except OSError as error:
            return _Loaded(source, guarded, problem=_unreadable(error))

    def _admit(self, candidate: _Candidate, source: Path, guarded: tuple[Path, ...]) -> None:
        if guarded and not source.is_relative_to(self._places.root):
            raise MevedelError("it links outside the workspace. Link it from your home instead.")
        if not all(map(self._readable, guarded)):
            raise MevedelError(_FORBIDDEN)
        if not candidate.regular:
            raise MevedelError("it is not an ordinary file. Replace it with one.")
        if candidate.size > MAX_DEFINITION_BYTES:
            raise MevedelError(f"it is over {MAX_DEFINITION_BYTES // 1024} KiB. Split it up.")
        if well_formed(str(source)) != str(source):
            raise MevedelError("its path is not UTF-8. Rename it.")

    def _problem(self, path: str, cause: str) -> str:
        return one_line(f"Skipped {self._places.shown(Path(path))}: {cause}")


def _read(folder: DefinitionFolder, named: Path, source: Path) -> DefinitionFile:
    bundled = folder.origin == "bundled"  # ours, so known to be UTF-8
    text = Decoded(source.read_text("utf-8"), "utf-8") if bundled else read_decoded(source)
    if folder.suffix == ".toml":
        document = parse_toml_document(text.plain, body="developer_instructions")
    else:
        document = parse_document(text.plain)
    return DefinitionFile(folder, named, source, document, text.doubt)


def summarized(noun: str, notes: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    """One sentence for each note, given with the names of the definitions that it is about."""
    names: dict[str, list[str]] = {}
    for name, note in notes:
        names.setdefault(note, []).append(name)
    return tuple(
        f"In {counted(len(of), noun)} ({', '.join(of[:3])}{', …' * (len(of) > 3)}), {note}."
        for note, of in names.items()
    )


_FORBIDDEN = "it may not be read without asking. Check where it links, and your Read rules."


def _unreadable(error: OSError) -> str:
    return f"it cannot be read ({error.strerror}). Repair or remove it."

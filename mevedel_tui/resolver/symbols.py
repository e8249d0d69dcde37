"""Finds definitions by name in the whole workspace, with no index. Blocking.

Ripgrep finds the lines that look as if they defined the name, and only their files are outlined.
No file is opened here, or named in an answer, unless the model may read it.
"""

import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from msgspec import Struct

from ..host.places import under_dotfiles
from ..permissions.policy import Permissions
from ..values.text import well_formed
from . import ripgrep
from .budget import Budget
from .content import start_of
from .errors import ResolverError, TooLargeError
from .languages import SUFFIXES, is_markdown, language_of
from .outline import MAX_NAME, MAX_OUTLINED_BYTES, OutlineSection, anchor, outline

MAX_SEARCHED_FILES = 200  # outlined for one name

_MENU_SHARE = 0.1  # of a budget
_MENU_LINES = 2000
_MENU_FILES = 4  # outlined however long it takes, so that namesakes are seen
_MENU_SECONDS = 0.03  # of outlining, after which a menu that has rows waits for no more
_UNSEARCHED = (*ripgrep.VERSION_CONTROL, "node_modules", "site-packages", "*.min.js")
_OPTIONS = (
    *("--no-require-git", f"--max-filesize={MAX_OUTLINED_BYTES}"),
    *(f"--type-add=source:*{suffix}" for suffix in SUFFIXES),
    *(f"--glob=!{name}" for name in _UNSEARCHED),
    *("--type=source", "--no-unicode", "--crlf", "--only-matching", "--replace=$1 $2"),
    "--line-buffered",
)

# Ripgrep's patterns for a line that may define NAME. The first is enough for a language whose
# functions begin with a keyword. Both err on the side of a match, since the outline decides.
_LETTER = r"[\w$\x80-\xff]"
_KEYWORDS = """class struct union enum trait interface type typealias module mod object protocol
    actor def fn func fun function macro_rules const let var static mut"""
_AFTER_KEYWORD = (
    rf"^(?:\t| {{4}}|\xef\xbb\xbf||.*?\b(?:{'|'.join(_KEYWORDS.split())})!?[ \t]+&?"
    r"(?:\([^()]*\) |<.*> )?(?:[\w<>?, ]+(?:\.|::))*)(NAME)(?:[^\w.]|$)"
)
# A declaration or the start of a statement. A call that ends on its line is told apart.
_ANYWHERE = (
    r"(?:^[ \t]*(?:[@\[(].*[)\]] )?(?:[^=(/\n]*[^\w$=(/\n])?|typedef .*\W|(?:function|class)[ *]+"
    r"|\) )(NAME)['\"?]?(?:<.*>)?[ \t]*"
    r"(?:\((?:[^;]*$|.*(?:\{|=>|[\w>\]] \w|\)[ ]?:)|\)(?:;| [=a-z]))|[:={;\[)<]|$|[ \t][^ \t])"
)


class Definition(Struct, frozen=True):
    """All that one file defines under one name, such as a function with its overloads."""

    path: str
    name: str
    kind: str
    line: int


class FoundDefinitions(Struct, frozen=True):
    found: tuple[Definition, ...] = ()
    partial: bool = False


def dotted(name: str) -> str:
    """`Shop::sell` and `Shop#sell` are `Shop.sell`."""
    return name.replace("::", ".").replace("#", ".")


def meant(name: str, definitions: Iterable[Definition]) -> list[Definition]:
    """Those that a typed name could mean. A whole name beats the end of a longer one."""
    code, heading = f".{dotted(name)}", f".{anchor(name)}"
    ending = [
        each
        for each in definitions
        if f".{each.name}".endswith(heading if is_markdown(each.path) else code)
    ]
    whole = [each for each in ending if each.name == code[1:]]
    return [each for each in whole if each.kind != "variable"] or whole or ending


def definitions_in(path: str, sections: Iterable[OutlineSection]) -> list[Definition]:
    found: dict[str, Definition] = {}
    for each in sections:
        found.setdefault(each.name, Definition(path, each.name, each.kind, each.line))
    return list(found.values())


class SymbolSearch:
    def __init__(self, root: Path, permissions: Permissions, budget: Budget) -> None:
        self._root = root
        self._permissions = permissions
        self._budget = budget

    def named(self, name: str) -> FoundDefinitions:
        """Every definition that the name could mean."""
        *owners, last = dotted(name).split(".")
        paths = sorted({path for path, _ in self._lines(_literal(_stem(last)), share=1)})
        files = self._defined(paths, owners)
        found = [each for file in islice(files, MAX_SEARCHED_FILES) for each in file]
        is_partial = self._budget.spent() or next(files, None) is not None
        return FoundDefinitions(tuple(meant(name, found)), is_partial)

    def first(self, query: str, likely: Sequence[str]) -> FoundDefinitions:
        """What `like` would find in one file, as soon as there is one. `likely` files go first."""
        wanted, (owners, word) = dotted(query).lower(), _owners_and_word(query)
        arriving = (path for path, _ in self._lines(_holding(word)))
        for file in self._defined(chain(filter(language_of, likely), arriving), [*owners, word]):
            if found := tuple(each for each in file if holds(each.name, wanted)):
                return FoundDefinitions(found, partial=True)
            if self._budget.spent(_MENU_SHARE):
                break
        return FoundDefinitions(partial=self._budget.spent(_MENU_SHARE))

    def like(self, query: str, limit: int) -> FoundDefinitions:
        """The first definitions whose name holds the query, from the likeliest files."""
        wanted, (owners, word) = dotted(query).lower(), _owners_and_word(query)
        paths, is_partial = self._likeliest(word)
        found: list[Definition] = []
        deadline = time.thread_time() + _MENU_SECONDS
        for count, file in enumerate(self._defined(paths, owners), 1):
            found += (each for each in file if holds(each.name, wanted))
            is_late = found and count >= _MENU_FILES and time.thread_time() > deadline
            if is_late or len(found) >= limit or self._budget.spent(_MENU_SHARE):
                return FoundDefinitions(tuple(found), is_partial or count < len(paths))
        return FoundDefinitions(tuple(found), is_partial)

    def in_file(self, path: str) -> list[Definition] | None:
        """None if it cannot be read, or may not be."""
        return next(self._defined([path], ()), None)

    def _likeliest(self, word: str) -> tuple[list[str], bool]:
        """The files to outline, those with the nearest name first, and whether there are more."""
        lines = list(islice(self._lines(_holding(word)), _MENU_LINES))
        if is_cut := len(lines) == _MENU_LINES:  # the very name must not be among those left out
            lines += islice(self._lines(f"(?i:{_literal(word)})"), _MENU_LINES)
        lines.sort(key=lambda line: (not line[1].startswith(word), len(line[1]), line[0]))
        paths = list(dict.fromkeys(path for path, _ in lines))
        return paths, is_cut or self._budget.spent(_MENU_SHARE)

    def _lines(self, name: str, share: float = _MENU_SHARE) -> Iterator[tuple[str, str]]:
        """The path and the name of each line that may define what the pattern `name` matches."""
        if not name:
            return
        shapes = (f"--regexp={each.replace('NAME', name)}" for each in (_AFTER_KEYWORD, _ANYWHERE))
        ignores = ["--no-ignore-parent"] if under_dotfiles(self._root) else []
        # The home's hidden folders hold toolchains, and the worktrees' copies of projects.
        at_home = self._permissions.files.places.home.is_relative_to(self._root)
        hidden = "--glob=!.*/" if at_home else "--hidden"
        search, rest = [*_OPTIONS, hidden, *ignores, *shapes, "./"], b""
        for chunk in ripgrep.output(search, self._root, self._budget, share):
            lines, _, rest = (rest + chunk).rpartition(b"\n")
            for path, keyworded, other in re.findall(
                r"\./([^\0]+)\0(\S*) (\S*)", os.fsdecode(lines)
            ):
                if keyworded or not ((language := language_of(path)) and language.keyworded):
                    yield f"{self._root}/{path}", keyworded or other

    def _defined(self, paths: Iterable[str], owners: Sequence[str]) -> Iterator[list[Definition]]:
        """The definitions of each file that may be read, and that names all the `owners`."""
        tried: set[str] = set()
        for path in (each for each in paths if each not in tried):
            tried.add(path)
            if self._budget.spent():
                return
            if well_formed(path) == path and self._permissions.readable(Path(path)):
                with suppress(ResolverError, OSError):
                    text = self._text(path)
                    if all(owner.lower() in text.lower() for owner in owners):
                        yield definitions_in(path, outline(path, text))

    def _text(self, path: str) -> str:
        if not os.path.isfile(path):  # opening a pipe would wait for ever
            return ""
        if os.path.getsize(path) > MAX_OUTLINED_BYTES:
            raise TooLargeError(f"{path} is too large to outline.")
        return start_of(path, MAX_OUTLINED_BYTES, self._budget)


def holds(name: str, query: str) -> bool:
    """Whether a lower-case query reaches the name's last part: `shop` is not `Shop.sell`."""
    parts = name.lower().split(".")
    return query in ".".join(parts[-1 - query.count(".") :])


def _owners_and_word(query: str) -> tuple[list[str], str]:
    """The parts before its last dot, and the word to search for."""
    *owners, last = dotted(query).split(".")
    return owners, _stem(last or "".join(owners[-1:]))


def _holding(word: str) -> str:
    return word and f"{_LETTER}*?(?i:{_literal(word)}){_LETTER}*"


def _literal(word: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in word.encode())


def _stem(name: str) -> str:
    """What ripgrep looks for: `open` for Ruby's `open?`, and `operator` for `operator==`."""
    word = re.search(r"[\w$]+", name[:MAX_NAME])
    return word[0] if word else ""

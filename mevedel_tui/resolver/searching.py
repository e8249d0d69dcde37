"""Glob, Grep and Find. Results are paged after they are named and filtered, never before."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import TypeVar

from msgspec.structs import replace

from ..host.places import Places
from ..masking.masker import Masker
from ..values.text import counted, well_formed
from . import line_search
from .addresses import is_address
from .budget import Budget
from .content import opened
from .errors import InvalidSyntaxError, UnsupportedOperationError
from .formatting import MAX_ENTRIES, cut_line, name, require_range, take, with_notes
from .globs import GlobPattern
from .line_search import Pattern
from .nodes import Document, Folder, Node, PendingContent
from .operations import Child, Find, Glob, Grep, Hit, Listing, Matches, Page
from .walking import Walk

T = TypeVar("T")
_Search = TypeVar("_Search", bound=Glob | Grep)

GLOB_PAGE = 100
GREP_PAGE = 250
MAX_CONTEXT = 1000
MAX_PATTERN_CHARS = 10_000

_NAMED_PATHS = 3
_WITHHELD = "Secret and denied files are left out."
_UNSEARCHED = "Secret, denied and ignored files are left out; an ignored folder works as `path`."


class _Scope:
    """The documents that one search covers."""

    def __init__(
        self, node: Node, glob: str, budget: Budget, pattern: Pattern | None = None
    ) -> None:
        self.node = node
        self.budget = budget
        self._glob = GlobPattern(glob)
        self._pattern = pattern
        self.walk = Walk(node, self._glob, budget, pattern) if isinstance(node, Folder) else None

    def documents(self) -> Iterable[Document]:
        node, pattern = self.node, self._pattern
        if isinstance(node, PendingContent):
            raise UnsupportedOperationError(f"{node.shown} cannot be searched. Use Read.")
        if self.walk:
            if pattern:  # alone, since the walk adds to it or may never show it to ripgrep
                line_search.validate(pattern, self.budget)
            return self.walk.documents()
        assert isinstance(node, Document)
        if pattern:  # a named file that cannot be searched is an error, not an absence of hits
            with opened(node, self.budget) as content:
                content.require_text()
        return [node] if pattern or self._glob.matches(node.shown.rpartition("/")[2]) else []


def rooted(search: _Search, places: Places) -> _Search:
    """The search with its pattern's leading folder as its target.

    Models write `/a/b/*.py` or `work://shared/*.md` for a folder and a glob in it.
    """
    field = "pattern" if isinstance(search, Glob) else "glob"
    glob: str = getattr(search, field)
    if not (is_address(glob) or glob.startswith(("/", "~/", "../"))):
        return search
    if not glob.startswith((search.target, f"{places.absolute(search.target)}/")):
        return search
    folder = re.split(r"[*?[{]", glob, maxsplit=1)[0].rpartition("/")[0] + "/"
    return replace(search, target=folder, **{field: glob[len(folder) - 1 :]})


def check(search: Glob | Grep | Find) -> None:
    """Refuse bad options before any permission is asked."""
    pattern = search.pattern
    if "\0" in pattern or pattern != well_formed(pattern):
        raise InvalidSyntaxError("Invalid pattern: it holds NUL or a broken character.")
    require_range("pattern length", len(pattern), 0, MAX_PATTERN_CHARS)
    if not isinstance(search, Find):
        require_range("head_limit", search.head_limit, 0)
        require_range("offset", search.offset, 0)
        GlobPattern(pattern if isinstance(search, Glob) else search.glob)
    if isinstance(search, Grep):
        require_range("context", search.context, 0, MAX_CONTEXT)


def glob(search: Glob, node: Node, budget: Budget) -> Page:
    scope = _Scope(node, search.pattern, budget)
    return _page(scope.documents(), lambda page: (name(each.shown) for each in page), search, scope)


def matches(search: Matches, node: Node, budget: Budget) -> Listing:
    found, more = take(_Scope(node, search.pattern, budget).documents(), search.limit)
    files = tuple(Child(each.shown.rpartition("/")[2], each.shown) for each in found)
    withheld = sorted(node.withheld) if isinstance(node, Folder) else []
    return Listing(files, more or bool(budget.gaps), tuple(map(well_formed, withheld)))


def grep(search: Grep, node: Node, budget: Budget, masker: Masker | None = None) -> Page:
    pattern = Pattern(search.pattern, search.ignore_case, search.multiline)
    scope = _Scope(node, search.glob, budget, pattern)
    found = scope.documents()
    if search.output_mode == "content":
        hits = line_search.lines(found, pattern, budget, search.context, search.side)
        return _page(hits, partial(_hit_rows, search.by_file, masker), search, scope)
    exact = search.output_mode == "count"
    counts = line_search.counts(found, pattern, budget, exact)
    rows = (name(target) + (f":{count}" if exact else "") for target, count in counts)
    return _page(rows, iter, search, scope)


def find(search: Find, node: Node, budget: Budget, deliver: Callable[[list[Hit]], None]) -> str:
    pattern = (Pattern.literal if search.literal else Pattern)(search.pattern, search.ignore_case)
    scope = _Scope(node, "", budget, pattern)
    groups = scope.walk.arrivals() if scope.walk else iter([scope.documents()])
    room = search.limit
    for group in groups:
        for _, hits in groupby(line_search.lines(group, pattern, budget), lambda hit: hit.target):
            batch, more = take(hits, room)
            if batch:
                deliver([_preview(hit) for hit in batch])
            if more:
                return f"Only the first {counted(search.limit, 'hit')} are shown."
            room -= len(batch)
    return budget.gaps


def _preview(hit: Hit) -> Hit:
    return Hit(hit.target, hit.line, hit.text[: line_search.PREVIEW_CHARS], hit.matched)


def _hit_rows(by_file: bool, masker: Masker | None, hits: list[Hit]) -> Iterable[str]:
    if masker:  # before a long line is cut
        hits = [replace(hit, text=masker.mask(hit.text)) for hit in hits]
    return _rows_by_file(hits) if by_file else map(_named_row, hits)


def _rows_by_file(hits: list[Hit]) -> Iterator[str]:
    """A file is named once: before its only line, or on a line of its own above several."""
    for target, group in groupby(hits, lambda hit: hit.target):
        found = list(group)
        if len(found) == 1 and found[0].matched:
            yield _named_row(found[0])
        else:
            yield from (f"{name(target)}:", *map(_row, found))


def _named_row(hit: Hit) -> str:
    return f"{name(hit.target)}{':' if hit.matched else '-'}{_row(hit)}"


def _row(hit: Hit) -> str:
    mark, preview = ":" if hit.matched else "-", _preview(hit).text
    tail = cut_line(hit.target, hit.line, len(preview)) if preview != hit.text else ""
    return f"{hit.line}{mark}{preview}{tail}"


def _page(
    entries: Iterable[T],
    rows: Callable[[list[T]], Iterable[str]],
    search: Glob | Grep,
    scope: _Scope,
) -> Page:
    limit = _limit(search)
    page, more = take(entries, limit, search.offset)
    summary = counted(len(page), *_noun(search)) + (", and more" if more else "")
    onward = f"There are more. Continue with offset={search.offset + limit}." if more else ""
    body = "\n".join(rows(page)) or _nothing(search, scope)
    doubts = _doubts(hit for hit in page if isinstance(hit, Hit))
    return Page(with_notes(body, *doubts, onward, scope.budget.gaps), "; ".join([summary, *doubts]))


def _doubts(hits: Iterable[Hit]) -> list[str]:
    """One note for each doubt, with the files that it concerns."""
    files: dict[str, list[str]] = {}
    for target, doubt in dict.fromkeys((hit.target, hit.doubt) for hit in hits if hit.doubt):
        files.setdefault(doubt, []).append(target)
    return [f"{_some(names)}: {doubt}" for doubt, names in files.items()]


def _some(paths: list[str]) -> str:
    return ", ".join(map(name, paths[:_NAMED_PATHS])) + (", …" if len(paths) > _NAMED_PATHS else "")


def _limit(search: Glob | Grep) -> int:
    if search.head_limit is None:
        return GLOB_PAGE if isinstance(search, Glob) else GREP_PAGE
    return min(search.head_limit or MAX_ENTRIES, MAX_ENTRIES)  # models write 0 for "no limit"


def _noun(search: Glob | Grep) -> tuple[str, str]:
    if isinstance(search, Glob) or search.output_mode != "content":
        return "file", "files"
    return ("line", "lines") if search.context else ("match", "matches")


def _nothing(search: Glob | Grep, scope: _Scope) -> str:
    """Why a search may have missed, so that the caller does not conclude too much."""
    what, glob = ("files", search.pattern) if isinstance(search, Glob) else ("matches", search.glob)
    if search.offset:
        return f"No {what} from offset {search.offset} on. Use a smaller offset."
    if not scope.walk or is_address(scope.node.shown):
        return f"No {what} found in {name(scope.node.shown)}"
    causes = (_unfollowed(scope.walk.unfollowed), _cause(glob, scope.walk, scope.node.shown))
    return " ".join(filter(None, (f"No {what} found.", *causes)))


def _unfollowed(links: list[str]) -> str:
    named = _some(links)
    return named and f"Links out of the workspace are not followed: {named}. One works as `path`."


def _cause(glob: str, walk: Walk, folder: str) -> str:
    """Why nothing matched.

    Only names are looked at again, and never those of files that are kept from sight.
    """
    if not glob or walk.matched_a_name():
        return _UNSEARCHED
    ignored, certain = walk.first_ignored()
    if ignored:
        such = name(ignored.shown)
        return (
            f"Only ignored files match the glob, such as {such}. It or its folder works as `path`."
        )
    start = f" A glob matches files, not folders, by their path from {name(folder)}/."
    cause = f"No name matches the glob. {_WITHHELD}" if certain else _UNSEARCHED
    return cause + start if "/" in glob else cause

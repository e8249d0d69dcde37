"""Glob, Grep and Find. Results are paged after they are named and filtered, never before."""

import re
from collections.abc import Callable, Iterable
from itertools import groupby

from msgspec.structs import replace

from ..values.text import counted, well_formed
from . import matching, walking
from .addresses import is_address
from .budget import Budget
from .content import opened
from .errors import InvalidSyntaxError, UnsupportedOperationError
from .formatting import MAX_ENTRIES, cut_line, name, require_range, take, with_notes
from .globs import GlobPattern
from .nodes import Document, Folder, Node, Status
from .operations import Find, Glob, Grep, Hit, Page

GLOB_PAGE = 100
GREP_PAGE = 250
MAX_CONTEXT = 1000
MAX_PATTERN_CHARS = 10_000

_UNSEARCHED = "Ignored, secret and denied files are left out."


def rooted(search: Glob) -> Glob:
    """Models write `/a/b/*.py` or `work://shared/*.md` for a folder and a pattern in it."""
    pattern = search.pattern
    elsewhere = is_address(pattern) or pattern.startswith(("/", "~/", "../"))
    if not elsewhere or not pattern.startswith(search.target):
        return search
    folder = re.split(r"[*?[{]", pattern, maxsplit=1)[0].rpartition("/")[0] + "/"
    return replace(search, pattern=pattern[len(folder) - 1 :], target=folder)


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
    found = _documents(node, GlobPattern(search.pattern), budget)
    rows = (name(document.shown) for document in found)
    return _page(rows, search, GLOB_PAGE, ("file", "files"), node, budget)


def grep(search: Grep, node: Node, budget: Budget) -> Page:
    pattern = matching.pattern_arguments(
        search.pattern, ignore_case=search.ignore_case, multiline=search.multiline
    )
    found = _documents(node, GlobPattern(search.glob), budget, pattern)
    if search.output_mode == "content":
        rows = map(_row, matching.lines(found, pattern, budget, search.context))
        noun = ("line", "lines") if search.context else ("match", "matches")
        return _page(rows, search, GREP_PAGE, noun, node, budget)
    exact = search.output_mode == "count"
    counts = matching.counts(found, pattern, budget, exact)
    totals = (f"{name(shown)}:{count}" if exact else name(shown) for shown, count in counts)
    return _page(totals, search, GREP_PAGE, ("file", "files"), node, budget)


def find(search: Find, node: Node, budget: Budget, deliver: Callable[[list[Hit]], None]) -> str:
    pattern = matching.pattern_arguments(
        search.pattern, ignore_case=search.ignore_case, literal=search.literal
    )
    if isinstance(node, Folder):
        groups: Iterable[Iterable[Document]] = walking.arrivals(node, budget, pattern)
    else:
        groups = [_documents(node, GlobPattern(), budget, pattern)]
    room = search.limit
    for group in groups:
        for _, hits in groupby(matching.lines(group, pattern, budget), lambda hit: hit.target):
            batch, more = take(hits, room)
            if batch:
                deliver([_preview(hit) for hit in batch])
            if more:
                return f"Only the first {counted(search.limit, 'hit')} are shown."
            room -= len(batch)
    return budget.gaps


def _documents(
    node: Node, glob: GlobPattern, budget: Budget, pattern: list[str] | None = None
) -> Iterable[Document]:
    if isinstance(node, Status):
        raise UnsupportedOperationError(f"{node.shown} cannot be searched. Use Read.")
    if isinstance(node, Folder):
        if pattern and not node.on_disk:  # ripgrep might never get to see the pattern
            matching.validate(pattern, budget)
        return walking.documents(node, glob, budget, pattern or ())
    if pattern:  # a file that is named and cannot be searched is an error, not an absence of hits
        with opened(node, budget) as content:
            content.require_text()
    return [node] if pattern or glob.matches(node.shown.rpartition("/")[2]) else []


def _preview(hit: Hit) -> Hit:
    return Hit(hit.target, hit.line, hit.text[: matching.PREVIEW_CHARS], hit.matched)


def _row(hit: Hit) -> str:
    mark, preview = ":" if hit.matched else "-", _preview(hit).text
    tail = cut_line(hit.target, hit.line, len(preview)) if preview != hit.text else ""
    return f"{name(hit.target)}{mark}{hit.line}{mark}{preview}{tail}"


def _page(
    rows: Iterable[str],
    search: Glob | Grep,
    default: int,
    noun: tuple[str, str],
    node: Node,
    budget: Budget,
) -> Page:
    # Models write 0 for "no limit".
    limit = min(
        default if search.head_limit is None else search.head_limit or MAX_ENTRIES, MAX_ENTRIES
    )
    page, more = take(rows, limit, search.offset)
    summary = counted(len(page), *noun) + (", and more" if more else "")
    onward = f"There are more. Continue with offset={search.offset + limit}." if more else ""
    body = "\n".join(page) or _nothing(search, node)
    return Page(with_notes(body, onward, budget.gaps), summary)


def _nothing(search: Glob | Grep, node: Node) -> str:
    what = "No files" if isinstance(search, Glob) else "No matches"
    if search.offset:
        return f"{what} from offset {search.offset} on. Use a smaller offset."
    if isinstance(node, Folder) and not is_address(node.shown):
        return f"{what} found. {_UNSEARCHED}"
    return f"{what} found in {name(node.shown)}"

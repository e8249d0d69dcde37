"""Load: a target whole, for attachments and previews. `Loaded.cut` owns up to any cut."""

from hashlib import sha256

from msgspec.structs import replace

from ..values.digests import text_digest
from ..values.text import counted
from . import listing
from .budget import Budget
from .content import Content, Lines, opened
from .errors import InvalidSyntaxError
from .formatting import name, numbered, past_end, require_range, take, with_notes
from .media import load_media, load_parts
from .nodes import Folder, Node, PendingContent
from .operations import Load, Loaded

LISTING_ENTRIES = 1000


def check(load: Load) -> None:
    require_range("first line", load.first, 1)
    require_range("last line", load.last, load.first or 1)


def whole(load: Load, node: Node, budget: Budget) -> Loaded:
    shown = name(node.shown)
    if isinstance(node, PendingContent):
        return Loaded("text", shown, node.text, node.text, text_digest(node.text), 1, 1, 1)
    if isinstance(node, Folder):
        _refuse_range(load, shown)
        return _listing(node, shown, budget)
    with opened(node, budget) as content:
        loaded = (_media if content.is_media else _text)(load, shown, content)
    if content.converted:
        extras = content.extras(loaded.text, load.media)
        body = with_notes(loaded.numbered, extras.text)
        return replace(loaded, numbered=body, uploads=extras.uploads)
    if not node.parts:
        return loaded
    media = load_parts(node.parts, shown, load.media)
    return replace(loaded, numbered=f"{loaded.numbered}\n\n{media.text}", uploads=media.uploads)


def _refuse_range(load: Load, shown: str) -> None:
    if load.first or load.last:
        raise InvalidSyntaxError(f"{shown} has no lines. Leave out the range.")


def _media(load: Load, shown: str, content: Content) -> Loaded:
    _refuse_range(load, shown)
    data = content.media()
    loaded = load_media(data, shown, load.media)
    text, stamp = loaded.text, sha256(data).hexdigest()
    return Loaded("media", shown, text, text, stamp, cut=loaded.cut, uploads=loaded.uploads)


def _listing(folder: Folder, shown: str, budget: Budget) -> Loaded:
    rows, more = take(listing.rows(folder, budget, deep=True), LISTING_ENTRIES)
    text = "".join(f"{row}\n" for row in rows)
    cut = f"Only the first {LISTING_ENTRIES:,} entries are listed." if more else budget.gaps
    total = None if cut else len(rows)
    return Loaded(
        "listing", shown, text, text.rstrip("\n"), text_digest(text), 1, len(rows), total, cut
    )


def _text(load: Load, shown: str, content: Content) -> Loaded:
    first, lines = load.first or 1, Lines(content.chunks())
    lines.skip_to(first)
    if lines.at_end() and first > 1:
        raise past_end(shown, first, lines.passed)
    rest = lines.rest(load.max_bytes)
    total = first - 1 + len(_split(rest)) if lines.at_end() else None
    wanted = _leading_lines(rest, load.last - first + 1) if load.last else rest
    text = _within(wanted, load.max_bytes)
    rows = _split(text)
    last = first + len(rows) - 1
    cut = _cut(text, last, total) if text != wanted else ""
    body, doubt = numbered(rows, first), content.doubt
    return Loaded(
        "text", shown, text, body, text_digest(text), first, last, total, cut, doubt=doubt
    )


def _split(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _leading_lines(text: str, count: int) -> str:
    parts = text.split("\n", count)
    return text[: len(text) - len(parts[-1])] if len(parts) > count else text


def _within(text: str, size: int) -> str:
    """As many whole lines as fit in `size` bytes, or else the start of the first."""
    data = text.encode(errors="replace")
    if len(data) <= size:
        return text
    return data[: data.rfind(b"\n", 0, size) + 1 or size].decode(errors="ignore")


def _cut(text: str, last: int, total: int | None) -> str:
    if not text.endswith("\n"):
        return f"Cut after {counted(len(text), 'character')} of line {max(last, 1):,}."
    return f"Cut after line {last:,}" + (f" of {total:,}." if total else ", with more to follow.")

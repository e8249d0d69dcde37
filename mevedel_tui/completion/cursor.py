"""Which token the cursor is in. Lexical, and bounded by the length of a token."""

import re

from ..mentions.literals import is_quoted, literal_stretches
from ..mentions.tokens import MAX_TOKEN_LENGTH, SIGIL, prefix_at, readings, unescaped
from ..values.address_families import SCHEMES
from ..values.draft import Draft
from .source import TypedToken

_QUERY = re.compile(r"\{(?P<braced>(?:[^\\}]|\\.)*+)(?:\}(?P<after>[^\s`]*))?|(?P<bare>[^\s`]*)")
_REST_OF_BRACES = re.compile(r"[^{}@\n]{0,256}\}")
_REST_OF_PATH = re.compile(r"[\w-]{0,256}(?:[./][\w-]+)+", re.ASCII)
_ADDRESS = re.compile(rf"(?<![\w/.:@$-])(?:(?:{'|'.join(SCHEMES)})?:(?://[^\s`]*|/?))\Z")
_WORD = re.compile(r"(?<![\w/.:@$-])[a-z]{1,8}\Z")
_COMMAND = re.compile(r"/([^\s/]*(?: [^\n]*)?)")


def typed_at(draft: Draft, cursor: int) -> TypedToken | None:
    """A mention or an address counts even among a command's arguments."""
    floor = max(cursor - MAX_TOKEN_LENGTH, 0)
    line = draft.text.rfind("\n", floor, cursor) + 1 or floor
    return _mention(draft, line, cursor) or _address(draft, line, cursor) or _command(draft, cursor)


def scheme_at(draft: Draft, cursor: int) -> TypedToken | None:
    """A word that could begin a scheme. Most are prose, so the menu does not open by itself."""
    word = _WORD.search(draft.text, max(cursor - 8, 0), cursor)
    if word and any(scheme.startswith(word[0]) for scheme in SCHEMES):
        return TypedToken(word.start(), cursor, "", word[0])
    return None


def _mention(draft: Draft, line: int, cursor: int) -> TypedToken | None:
    text = draft.text
    for start in [sigil.start() for sigil in SIGIL.finditer(text, line, cursor)][-2:]:
        # Of the last two the first wins, as in `@file:routes/a.$id`.
        prefix = prefix_at(text[start:cursor], 0)
        query = prefix and _QUERY.fullmatch(text, start + prefix[1], cursor)
        if query and not _holds_mention(query) and not _is_literal(draft, start):
            return _typed(draft, start, query)
    return None


def _holds_mention(query: re.Match[str]) -> bool:
    """Whether a later token has begun, as in `@a.py,@b` or `@a.py,$re`."""
    tail = query["bare"] or query["after"] or ""
    return any(
        sigil[0] != "$" or tail[: sigil.start()][-1:] not in (".", "-", "_", "(")
        for sigil in SIGIL.finditer(tail)
    )


def _typed(draft: Draft, start: int, query: re.Match[str]) -> TypedToken:
    text, cursor = draft.text, query.end()
    binding = next((each for each in draft.bindings if each.start == start), None)
    is_open = query["braced"] is not None and query["after"] is None
    rest = (_REST_OF_BRACES if is_open else _REST_OF_PATH).match(text, cursor)
    end = max(binding.end if binding else 0, rest.end() if rest else cursor)
    goes_on = any(map(str.isalnum, query["after"] or ""))
    names = () if goes_on else tuple(token.name for token in readings(text, start, end))
    typed = query["bare"] or unescaped(query["braced"] or "") + (query["after"] or "")
    prefix = text[start : query.start()]
    if prefix == "@ref:" and query["bare"] is None:
        prefix = "@ref:{"
    return TypedToken(start, end, prefix, typed, names, bound=bool(binding and binding.end == end))


def _is_literal(draft: Draft, start: int) -> bool:
    text = draft.text
    if text[start] == "$" and (text.startswith("!") or is_quoted(text, start)):
        return True
    return _is_pasted(draft, start) or start in literal_stretches(draft, start, start)


def _address(draft: Draft, line: int, cursor: int) -> TypedToken | None:
    address = _ADDRESS.search(draft.text, line, cursor)
    if not address or address[0] in (":", ":/") or _is_pasted(draft, cursor - 1):
        return None
    return TypedToken(address.start(), cursor, "", address[0])


def _command(draft: Draft, cursor: int) -> TypedToken | None:
    command = _COMMAND.fullmatch(draft.text, 0, cursor) if cursor <= MAX_TOKEN_LENGTH else None
    return TypedToken(0, cursor, "/", command[1]) if command and not _is_pasted(draft, 0) else None


def _is_pasted(draft: Draft, position: int) -> bool:
    return any(paste.start <= position < paste.end for paste in draft.pastes)

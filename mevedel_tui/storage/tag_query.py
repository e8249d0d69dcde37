"""Tag queries: `api and not (draft or id:3)`. `not` binds tightest, then `and`, then `or`.

A query either parses whole or raises QueryError with the column at fault. Case does not matter.
"""

import re
from collections.abc import Callable, Collection

from ..values.errors import MevedelError

MAX_QUERY_LENGTH = 4_000
MAX_QUERY_DEPTH = 32

# Is given the terms that hold for one reference: its tags, case-folded, and `id:N`.
TagQuery = Callable[[Collection[str]], bool]

_OPERATORS = ("and", "or", "not")
_TOKEN = re.compile(r"[()]|[^\s()]+")
_TAG = re.compile(r"[^\s(){},\\]+")
_ID = re.compile(r"id:0*([0-9]+)")


class QueryError(MevedelError):
    pass


def is_tag(word: str) -> bool:
    """Whether a query can name this word as a tag."""
    reserved = word.casefold() in _OPERATORS or word.casefold().startswith("id:")
    return not reserved and word.isprintable() and _TAG.fullmatch(word) is not None


def terms_of(number: int, tags: Collection[str]) -> set[str]:
    return {f"id:{number}", *(tag.casefold() for tag in tags)}


def parse_query(text: str) -> TagQuery:
    if len(text) > MAX_QUERY_LENGTH:
        raise QueryError(f"The tag query is over {MAX_QUERY_LENGTH:,} characters. Shorten it.")
    if not text.strip():
        raise QueryError("The tag query is empty. Name a tag, as in `api and not draft`.")
    return _Parser(text).whole()


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = _TOKEN.finditer(text)
        self._token = next(self._tokens, None)

    def whole(self) -> TagQuery:
        query = self._alternatives(depth=0)
        if self._token:
            raise self._expected("`and` or `or`")
        return query

    def _alternatives(self, depth: int) -> TagQuery:
        parts = [self._conjunction(depth)]
        while self._take("or"):
            parts.append(self._conjunction(depth))
        return lambda terms: any(part(terms) for part in parts)

    def _conjunction(self, depth: int) -> TagQuery:
        parts = [self._operand(depth)]
        while self._take("and"):
            parts.append(self._operand(depth))
        return lambda terms: all(part(terms) for part in parts)

    def _operand(self, depth: int) -> TagQuery:
        if depth > MAX_QUERY_DEPTH:
            raise QueryError(f"The tag query nests over {MAX_QUERY_DEPTH} deep. Flatten it.")
        if self._take("not"):
            negated = self._operand(depth + 1)
            return lambda terms: not negated(terms)
        if self._take("("):
            inner = self._alternatives(depth + 1)
            if not self._take(")"):
                raise self._expected("`and`, `or` or `)`")
            return inner
        return self._term()

    def _term(self) -> TagQuery:
        word = self._word
        number = _ID.fullmatch(word)
        if not number and not is_tag(word):
            raise self._expected("a number after `id:`" if word.startswith("id:") else "a tag")
        self._take(word)
        term = f"id:{number[1]}" if number else word
        return lambda terms: term in terms

    @property
    def _word(self) -> str:
        return self._token[0].casefold() if self._token else ""

    def _take(self, word: str) -> bool:
        found = self._word == word
        if found:
            self._token = next(self._tokens, None)
        return found

    def _expected(self, what: str) -> QueryError:
        if not self._token:
            return QueryError(f"The tag query ends too soon. Add {what}.")
        place = f"{self._token[0]!r} at column {self._token.start() + 1}"
        return QueryError(f"The tag query has {place}, where it needs {what}.")

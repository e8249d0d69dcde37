"""Finds the known secrets and the well-known formats in one pass, however many there are."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial

from ahocorasick_rs import AhoCorasick, Implementation

from ..values.digests import text_digest
from .credential_formats import Finder, finders, in_urls, starts_word
from .heuristics import is_random, is_words
from .secret import MASK, Secret, SecretSpan

_PIECE = 6  # any 11 characters of a value hold one of its pieces
_SHORTEST_PART = 12
_LONG = 200  # judging a longer run again from each cue in it would take quadratic time


def find(secrets: frozenset[Secret], text: str) -> list[SecretSpan]:
    """The secrets in a text, in order and outside any mask. Those that overlap count as one."""
    if not text.isascii():  # a lone surrogate becomes `?`, so that every index holds
        text = text.encode(errors="replace").decode()
    found = [*_search(secrets).spans(text), *in_urls(text)]
    if found and "[masked:" in text:
        taken = {at for mask in re.finditer(MASK, text) for at in range(*mask.span())}
        found = [span for span in found if taken.isdisjoint((span.start, span.end - 1))]
    return _merged(found)


class _Search:
    def __init__(self, secrets: Iterable[Secret]) -> None:
        by_cue = defaultdict[str, list[Finder]](list)
        for cue, finder in (*finders(), *(f for each in sorted(secrets) for f in _finders(each))):
            by_cue[cue].append(finder)
        self._finders = list(by_cue.values())
        table = Implementation.DFA if len(by_cue) < 2_000 else None  # fastest, but large
        self._cues = AhoCorasick(list(by_cue), implementation=table)

    def spans(self, text: str) -> Iterator[SecretSpan]:
        cleared: dict[int, int] = {}  # how far each cue has been looked past
        for cue, at, _ in self._cues.find_matches_as_indexes(text, overlapping=True):
            for finder in self._finders[cue] if at >= cleared.get(cue, 0) else ():
                for span in finder(text, at):
                    if span.start == at and span.end - at > _LONG:
                        cleared[cue] = span.end
                    if span.name:
                        yield span


_search = lru_cache(maxsize=2)(_Search)


def _finders(secret: Secret) -> Iterator[tuple[str, Finder]]:
    if secret.digest:
        yield secret.value, partial(_fingerprinted, secret)
        return
    yield secret.lead + secret.value, partial(_whole, secret)
    # Keys of one kind begin alike, and so does a certificate.
    if is_random(secret.value) and secret.name not in ("private-key", "jwt"):
        for offset in range(0, len(secret.value) - _PIECE + 1, _PIECE):
            yield secret.value[offset : offset + _PIECE], partial(_part, secret, offset)


def _whole(secret: Secret, text: str, at: int) -> Iterator[SecretSpan]:
    """The whole secret at this place, unless it is short and only part of a longer word."""
    start = at + len(secret.lead)
    end = start + len(secret.value)
    alone = starts_word(text, start) and not re.match(r"\w", text[end : end + 1], re.ASCII)
    if alone or len(secret.value) >= _SHORTEST_PART:
        yield SecretSpan(start, end, secret.name)


def _fingerprinted(secret: Secret, text: str, at: int) -> Iterator[SecretSpan]:
    """The secret that ends with the characters at this place, if its digest agrees."""
    end = at + len(secret.value)
    start = max(end - secret.length, 0)
    if text_digest(text[start:end]) == secret.digest:
        yield from _whole(Secret(secret.name, text[start:end]), text, start)


def _part(secret: Secret, offset: int, text: str, at: int) -> Iterator[SecretSpan]:
    """What is left of a token that a limit, a page or a command has cut in two."""
    value = secret.value
    if at >= offset and text.startswith(value, at - offset):
        return
    back = _agreeing(value[:offset][::-1], text[max(at - offset, 0) : at][::-1])
    on = _agreeing(value[offset:], text[at : at + len(value)])
    part = text[at - back : at + on]
    spelt = is_words(part) and not is_random(part)
    if len(part) >= _SHORTEST_PART and re.search(r"[^\W_]{10}", part) and not spelt:
        yield SecretSpan(at - back, at + on, secret.name)


def _agreeing(one: str, other: str) -> int:
    """The length of their common start."""
    differing = (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))


def _merged(spans: list[SecretSpan]) -> list[SecretSpan]:
    """Join the spans that overlap. A variable's name says more than a format's, so it wins."""
    merged: list[SecretSpan] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end, span.name.islower())):
        if merged and span.start < merged[-1].end:
            merged[-1] = SecretSpan(
                merged[-1].start, max(span.end, merged[-1].end), merged[-1].name
            )
        else:
            merged.append(span)
    return merged

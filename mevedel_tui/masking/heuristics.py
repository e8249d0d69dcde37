"""Whether a string looks like a secret, and not like a word, a name, a path or an example."""

import re

_EXAMPLE = (
    r"(?i)example|placeholder|redacted|change.?(me|this|it)|replace.?(me|this|with)"
    r"|(?<![a-z])your|x{5}|0{8}|\*{3}|\.{3}|…"
)
_TEMPLATE = r"\$[{(]|^\$[A-Za-z_]+$|\{\w*\}|\{\{|^<.*>$|^\[.*\]$|%\(|^%\w+%?$|\[masked:"
_STOCK = (
    r"(?i)pass|pwd|secret|token|key|test|user|admin|guest|foo|bar|oauth|postgres|sql|redis|mongo"
    r"|develop|production|staging|local|default|false|none|required|optional|abled"
)
_WORDS = r"(?:[A-Z]?[a-z]++|[A-Z]++|[-_. ])++"
_WORD = r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])"


def is_example(value: str) -> bool:
    """Whether it stands where a secret would, as `your-key-here` and `${TOKEN}` do."""
    return bool(re.search(_EXAMPLE, value) or re.search(_TEMPLATE, value))


def is_words(value: str) -> bool:
    """Whether it could be prose or an identifier: letters, and what joins them."""
    return re.fullmatch(_WORDS, value) is not None


def is_stock(value: str) -> bool:
    """Whether it is a password that every manual uses, such as `postgres`."""
    return is_words(value) and re.search(_STOCK, value) is not None and not is_random(value)


def is_random(value: str, shortest: int = 12) -> bool:
    """Whether it holds a run of letters and digits, this long, that no person would spell."""
    runs = re.findall(f"[A-Za-z0-9]{{{shortest},}}", value)
    return any(_is_jumbled(run) for run in runs)


def is_hash(value: str) -> bool:
    """Whether it could be a digest or a UUID. Only a name can tell those from a secret."""
    return re.fullmatch(r"(?i)[0-9a-f-]+|(sha\d+|h1)[-:=].*", value) is not None


def _is_jumbled(run: str) -> bool:
    """Whether the kinds of character keep changing, as in a token and not in a name."""
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", run)
    in_words = sum(map(len, re.findall(_WORD, run)))
    numbers = sum(piece.isdigit() for piece in pieces)
    return numbers >= 3 or (len(pieces) * 3.5 >= len(run) and in_words < 0.7 * len(run))

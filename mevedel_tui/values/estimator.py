"""Token counts without a tokenizer, which would cost a download and much of a second.

A text's bytes are sorted into classes, and tokens are a weighted sum of the classes and of the
places where one meets another. The weights are a least-squares fit to real tokenizers.
"""

import math
import string
from bisect import bisect_right
from collections.abc import Iterable
from operator import mul
from typing import Literal, get_args

from msgspec import Struct

# OpenAI's puts three digits in a token, and Mistral's one. SmolLM2's is also poor at CJK, so it
# stands for every model whose tokenizer is not known.
Tokenizer = Literal["o200k", "tekken", "smollm"]
TOKENIZERS: tuple[Tokenizer, ...] = get_args(Tokenizer)
Weight = tuple[float, ...]  # of a text: its tokens by each of them

_CLASSES = {  # past ASCII, by the first byte of a character
    "a": string.ascii_lowercase.encode(),
    "A": string.ascii_uppercase.encode(),
    "0": string.digits.encode(),
    ".": string.punctuation.encode(),
    " ": b" \t",
    "\n": b"\n",
    "é": bytes(range(0xC2, 0xCD)),
    "я": bytes(range(0xCD, 0xE0)),  # Greek to Arabic
    "क": b"\xe0\xe1",
    "→": b"\x00\x1b\xe2\xef\xf0",
    "の": b"\xe3",
    "字": bytes(range(0xE4, 0xEA)),
    "한": bytes(range(0xEA, 0xEE)),
}
_WEIGHTS = {  # tokens for each time that these classes occur in a row, by tokenizer
    "a": (0.115, 0.115, 0.105),
    "A": (0.41, 0.45, 0.67),
    "0": (0.22, 0.95, 0.93),
    ".": (0.14, 0.21, 0.14),
    "\n": (1.11, 1.25, 1.22),
    "é": (1.27, 1.57, 4.48),
    "я": (0.34, 0.36, 0.97),
    "क": (0.37, 0.45, 1.32),
    "→": (0.79, 1.07, 1.43),
    "の": (0.73, 0.66, 1.7),
    "字": (0.79, 0.96, 1.76),
    "한": (0.7, 0.66, 2.71),
    " a": (0.49, 0.52, 0.61),
    " 0": (1.67, 1.75, 1.34),
    " .": (0.97, 0.82, 0.82),
    ".a": (0.17, 0.36, 0.81),
    "a.": (0.84, 0.64, 0.64),
    "0.": (1.76, 1.06, 0.99),
    "0a": (1.91, 1.31, 1.11),
    "A0": (4.39, 4.19, 3.17),
    " " * 4: (0.04, 0.03, 0.03),
    "a" * 20: (2.7, 2.7, 2.9),  # not fitted: no word is so long, so it gets four letters a token
}
_CODES = {name: code for code, name in enumerate(_CLASSES, 1)}
_CODE_OF = {byte: _CODES[name] for name, members in _CLASSES.items() for byte in members}
_TABLE = bytes(_CODE_OF.get(byte, 0) for byte in range(256))
_PATTERNS = [bytes(map(_CODES.__getitem__, pattern)) for pattern in _WEIGHTS]
_COLUMNS = list(zip(*_WEIGHTS.values(), strict=True))
_COLUMN_OF = {name: column for column, name in enumerate(TOKENIZERS)}

_SAMPLES, _SAMPLE_SIZE = 64, 256  # of a longer text, only so many characters are looked at
_LEAST_EVIDENCE = 500  # tokens; in less, the chat template's own would mislead
_TELLING = math.log(1.25)
_BELIEVED = (0.5, 3.0)  # of a server's count, as a multiple of ours
_REMEMBERED = 2**16  # texts
_weights: dict[int, Weight] = {}  # by the hash of the text, which is thus not kept alive


class Estimator(Struct, frozen=True):
    """How one model counts, as far as its name and its server's reports have shown."""

    tokenizer: Tokenizer = "smollm"
    scale: float = 1.0

    def count(self, text: str) -> int:
        return (self._tokens(_weights.get(hash(text)) or weigh(text)) or 1) if text else 0

    def start_of(self, text: str, tokens: int) -> str:
        """As much of its start as `tokens` allow."""
        ends = range(1, len(text) + 1)
        return text[: bisect_right(ends, tokens, key=lambda end: self.count(text[:end]))]

    def corrected(self, weight: Weight, reported: int, exact: bool = True) -> "Estimator | None":
        """Given a server's count of a text. None if no tokenizer could have counted so.

        The tokenizer is changed only for one that explains the count far better. A count that is
        not `exact` covers more than the text, such as images, so it can only lower estimates.
        """
        scales = {name: reported / max(weight[at], 1) for name, at in _COLUMN_OF.items()}
        errors = {name: abs(math.log(scale)) for name, scale in scales.items()}
        best = min(errors, key=errors.__getitem__)
        tokenizer = best if errors[self.tokenizer] - errors[best] > _TELLING else self.tokenizer
        least, most = _BELIEVED
        if scales[tokenizer] < least:
            return None
        ours = self._tokens(weight)
        if ours < _LEAST_EVIDENCE or scales[tokenizer] > most or (reported > ours and not exact):
            return self
        return Estimator(tokenizer, round(scales[tokenizer], 2))

    def _tokens(self, weight: Weight) -> int:
        return math.ceil(weight[_COLUMN_OF[self.tokenizer]] * self.scale)


ANY_MODEL = Estimator()


def weigh(text: str) -> Weight:
    """Remembered, since each pin, drop or fold has the whole context counted again."""
    if (weight := _weights.get(key := hash(text))) is None:
        if len(_weights) >= _REMEMBERED:
            _weights.clear()
        found = _occurrences(text)
        weight = _weights[key] = tuple([sum(map(mul, found, column)) for column in _COLUMNS])
    return weight


def total(weights: Iterable[Weight]) -> Weight:
    return tuple(map(sum, zip(weigh(""), *weights, strict=True)))


def _occurrences(text: str) -> list[float]:
    sample, step = text, len(text) / _SAMPLES
    if step > _SAMPLE_SIZE:
        starts = (int(number * step + (step - _SAMPLE_SIZE) / 2) for number in range(_SAMPLES))
        sample = "".join(text[start : start + _SAMPLE_SIZE] for start in starts)
    classes = sample.encode(errors="replace").translate(_TABLE)
    times = len(text) / (len(sample) or 1)
    return [classes.count(pattern) * times for pattern in _PATTERNS]

"""Programs that run another program, so that the inner one is what gets judged."""

import os
import re
from collections.abc import Iterator, Sequence

from .shell_words import UNKNOWN, Word

Words = Sequence[Word]

# Each with the options that it may have and still change nothing about what runs.
_TRANSPARENT = {
    "time": r"(-p )?",
    "command": r"",
    "builtin": r"",
    "exec": r"",
    "env": r"",
    "nohup": r"",
    "nice": r"(-n -?\d+ )?",
    "stdbuf": r"(-[ioe]\w+ )+",
    "timeout": r"((-k|-s) \w+ |--foreground |--preserve-status )*[\d.]+[smhd]? ",
}
_HARMLESS_VARIABLE = (
    r"(CI|TERM|TZ|LANG|LC_[A-Z]+|NO_COLOR|FORCE_COLOR|COLUMNS|RUST_BACKTRACE|RUST_LOG|NODE_ENV"
    r"|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE|PYTHONHASHSEED)=[\w.,-]*|(GIT_)?PAGER=(cat)?"
)
_XARGS_OPTIONS = r"(-[0rtx]+ |--(null|no-run-if-empty) |-[nLPId] ?\S+ )*"
SHELLS = frozenset("sh bash dash zsh ksh".split())
RUNNERS = frozenset(
    """sudo doas su xargs find fd watch setsid flock ionice chroot strace busybox parallel coproc
    script npx bunx uvx uv pipx poetry pdm pipenv hatch bundle pnpm yarn npm conda""".split()
).union(_TRANSPARENT)
MAX_LEADING_WORDS = 40  # how far into a runner's arguments its program is looked for


def is_assignment(word: Word) -> bool:
    return re.match(r"\w+\+?=", word.text) is not None


def unwrapped(words: Words) -> Words:
    """Without the leading `timeout 5`, `env` or `CI=1` that make no difference to a decision."""
    for _ in range(MAX_LEADING_WORDS):
        skipped = _wrapper_length(words)
        if not skipped or skipped == len(words) or words[skipped].text.startswith("-"):
            break
        words = words[skipped:]
    return words


def _wrapper_length(words: Words) -> int:
    if not words or re.fullmatch(_HARMLESS_VARIABLE, words[0].text):
        return len(words[:1])
    if (options := _TRANSPARENT.get(words[0].text)) is None:
        return 0
    return _options_end(words, options)


def _options_end(words: Words, options: str) -> int:
    """The index of the first word after the program and its options, or 0 if they do not match."""
    spelt = "".join(f"{word.text.replace(' ', '…')} " for word in words[1:MAX_LEADING_WORDS])
    match = re.match(options, spelt)
    return 1 + match[0].count(" ") if match else 0


def candidates(words: Words) -> Iterator[Words]:
    """Each run of words that may be a program and its arguments: generous, for deny rules."""
    start = next((index for index, word in enumerate(words) if not is_assignment(word)), len(words))
    if words := words[start:]:
        runs = os.path.basename(words[0].text) in RUNNERS
        for index in range(min(len(words), MAX_LEADING_WORDS) if runs else 1):
            yield words[index:]


def delegated(words: Words) -> list[Words]:
    """The commands that `xargs` or `find -exec` amounts to. Any other stands for itself."""
    texts = [word.text for word in words]
    if texts[0] == "xargs":
        return [[*words[_options_end(words, _XARGS_OPTIONS) :], UNKNOWN]]
    if texts[0] == "find" and "-exec" in texts[:MAX_LEADING_WORDS]:
        start = texts.index("-exec")
        end = next((at for at in range(start, len(texts)) if texts[at] in (";", "+")), start)
        if end > start + 1:
            return [words[start + 1 : end], [*words[:start], *words[end + 1 :]]]
    return [words]


def inline_script(words: Words) -> Word | None:
    """The text that `bash -c TEXT`, `trap TEXT` or `eval TEXT` would run."""
    program, arguments = os.path.basename(words[0].text), words[1:]
    if program == "eval":
        known = all(word.known for word in arguments)
        return Word(" ".join(word.text for word in arguments), known)
    if program == "trap" and arguments:
        return arguments[0]
    if program in SHELLS:
        for index, option in enumerate(arguments):
            if re.fullmatch(r"-[a-z]*c[a-z]*", option.text):
                return next((word for word in arguments[index:] if word.text[:1] != "-"), None)
    return None

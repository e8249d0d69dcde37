"""Globs as `.gitignore` and ripgrep spell them, matched against the paths that a caller sees.

Ripgrep's own `--glob` would override ignore files and every other filter, so it is never given
a caller's glob. Matching here is in linear time for each name, whatever the pattern.
"""

import fnmatch
import re
from collections.abc import Callable

from ..values.text import composed
from .errors import InvalidSyntaxError

MAX_GLOB_CHARS = 1000
MAX_ALTERNATIVES = 256

_BRACES = re.compile(r"(?<!\\)\{([^{}]*)\}")
_GROUP = re.compile(r"@?\(([^()|]*\|[^()]*)\)")  # `*.@(ts|tsx)`
_PLAIN_NAME = re.compile(r"[\w.*-]+", re.ASCII)  # not `?`, which is one byte to ripgrep

_Step = Callable[[str], object] | None  # tests one name; None is `**`


class GlobPattern:
    """A glob, to match paths against.

    With no `/` it matches a name at any depth. A leading `!` inverts it. Empty matches all.
    """

    def __init__(self, pattern: str = "") -> None:
        self._negated = pattern.startswith("!")
        spelt = _expanded(composed(pattern).removeprefix("!") or "*")
        self._choices = [_parts(each) for whole in spelt for each in _listed(whole)]
        self._steps = [[_step(part) for part in parts] for parts in self._choices]

    def matches(self, relative: str) -> bool:
        names = _names(relative)
        if not self._negated:
            return any(len(names) in _reach(steps, names) for steps in self._steps)
        return not any(_reach(steps, names) for steps in self._steps)  # a folder takes its files

    def may_hold(self, folder: str) -> bool:
        """Whether a file below this folder could match."""
        if self._negated:
            return self.matches(folder)
        names = _names(folder)
        starts = (steps[:end] for steps in self._steps for end in range(1, len(steps)))
        return any(len(names) in _reach(start, names) for start in starts)

    def narrowing(self) -> list[str]:
        """Arguments that spare ripgrep the files whose names cannot match."""
        names = {parts[-1] for parts in self._choices}
        if self._negated or not all(_PLAIN_NAME.fullmatch(each) and each != "*" for each in names):
            return []
        return [*(f"--type-add=wanted:{each}" for each in names), "--type=wanted"]


def _names(relative: str) -> list[str]:
    return composed(relative).split("/")


def _expanded(pattern: str) -> list[str]:
    if len(pattern) > MAX_GLOB_CHARS:
        raise InvalidSyntaxError(f"Invalid glob: it is over {MAX_GLOB_CHARS:,} characters long.")
    braced = _GROUP.sub(lambda group: f"{{{group[1].replace('|', ',')}}}", pattern)
    done, pending = list[str](), [braced]
    while pending:
        if match := _BRACES.search(each := pending.pop()):
            before, after = each[: match.start()], each[match.end() :]
            pending.extend(before + choice + after for choice in match[1].split(","))
        elif re.search(r"(?<!\\)\{", each):
            raise InvalidSyntaxError(f"Invalid glob {pattern}: close its {{, or write \\{{.")
        else:
            done.append(each)
        if len(done) + len(pending) > MAX_ALTERNATIVES:
            raise InvalidSyntaxError(f"Invalid glob {pattern}: use fewer {{a,b}} alternatives.")
    return done


def _listed(pattern: str) -> set[str]:
    """The globs in a pattern.

    Models write `*.py,*.md` for two globs, though a name may hold a comma too.
    """
    return {pattern, *filter(None, re.split(r", *| +(?=\*)", pattern))}


def _parts(pattern: str) -> list[str]:
    pattern = re.sub(r"/\*\*(?=[^/*])", "/**/*", pattern)  # `src/**.py`
    parts = [part for part in pattern.split("/") if part not in ("", ".")] or ["**"]
    if "/" not in pattern.rstrip("/"):
        parts.insert(0, "**")
    if pattern.endswith("/"):
        parts.append("**")
    return [*parts, "*"] if parts[-1] == "**" else parts


def _step(part: str) -> _Step:
    if part == "**":
        return None
    escaped = re.sub(r"\\([*?[])|\\(.)", lambda match: match[2] or f"[{match[1]}]", part)
    # Web frameworks name folders `[id]`, and models copy such a path as it is.
    return re.compile(
        rf"{re.escape(part)}\Z|{fnmatch.translate(escaped.replace('[^', '[!'))}"
    ).match


def _reach(steps: list[_Step], names: list[str]) -> list[int]:
    """Each count of leading names that the steps can match."""
    reached = [0]
    for step in steps:
        if step is None:
            reached = list(range(reached[0], len(names) + 1))
        elif not (reached := [at + 1 for at in reached if at < len(names) and step(names[at])]):
            break
    return reached

"""The rule to offer for a command: wide enough for its next use, and no wider."""

import os
import re
from collections.abc import Sequence

from .rules import quote_command
from .wrappers import RUNNERS, SHELLS

MAX_RULE_CHARACTERS = 400

# These take their task from the words that follow, so a rule keeps that many of them.
_SUBCOMMANDS = {
    **dict.fromkeys("git cargo go make just npm pnpm yarn bun deno pip pip3 uv poetry".split(), 1),
    **dict.fromkeys("npx bunx uvx pipx pdm hatch bundle dotnet mvn gradle gradlew mix".split(), 1),
    **dict.fromkeys("brew apt apt-get conda rake swift terraform helm systemctl".split(), 1),
    **dict.fromkeys("gh docker podman kubectl aws gcloud az".split(), 2),
}
_RUNS_ANOTHER = frozenset("run run-script exec x dlx tool".split())
# With other arguments these do something else entirely, or cannot be undone.
_EXACT = frozenset(
    """rm rmdir mv cp ln dd chmod chown kill pkill killall truncate shred tee sed awk gawk curl
    wget ssh scp rsync nc eval source . trap tar unzip rg grep sort tree diff cat""".split()
).union(SHELLS, RUNNERS - _SUBCOMMANDS.keys())
_EXACT_GIT = frozenset("push reset clean checkout restore rebase config rm branch".split())
_INTERPRETER = r"(python|pypy|node|ruby|perl|php|lua|Rscript|tsx)[\d.]*"


def suggested_pattern(words: Sequence[str]) -> str:
    kept = _stem(words)
    return quote_command(" ".join(words[:kept] if kept else words)) + (" *" if kept else "")


def offered(tool: str, pattern: str) -> tuple[str, ...]:
    """The rule for a pattern, or none for a command too long to be run twice."""
    return (f"{tool}({pattern})",) if len(pattern) <= MAX_RULE_CHARACTERS else ()


def _stem(words: Sequence[str]) -> int:
    """How many leading words name the task, or 0 if only the whole command does."""
    program = os.path.basename(words[0]) if words else ""
    if not program or program in _EXACT or "=" in words[0]:
        return 0
    if re.fullmatch(_INTERPRETER, program):
        if list(words[1:2]) == ["-m"]:
            return _extended(2, words)
        return 2 if _names(words[1:2]) else 0
    count = 1 + _SUBCOMMANDS.get(program, 0)
    if count > 1 and not (len(words) >= count and _names(words[1:count])):
        return 0
    if program == "git" and words[1] in _EXACT_GIT:
        return 0
    runs = count > 1 and words[count - 1] in _RUNS_ANOTHER
    return _extended(count, words) if runs else count


def _extended(count: int, words: Sequence[str]) -> int:
    inner = _stem(words[count : count + 8]) if _names(words[count : count + 1]) else 0
    return count + inner if inner else 0


def _names(words: Sequence[str]) -> bool:
    return bool(words) and all(re.fullmatch(r"[\w./@][\w./@:+-]*", word) for word in words)

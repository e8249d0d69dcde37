"""The placeholders in a skill or a command. All are filled in one pass, so arguments stay text."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Literal

from ..values.errors import MevedelError

MAX_INSTRUCTION_LENGTH = 1024 * 1024  # of one skill, with its arguments in it

# What `$1` means: nothing, the second argument or the first.
Numbering = Literal["none", "from 0", "from 1"]

_PLACEHOLDER = re.compile(
    r"\$\{(?P<variable>CLAUDE_\w+)\}|(?P<escape>(?<!\\)\\)?\$"
    r"(?:ARGUMENTS\[(?P<index>\d{1,3})\]|(?P<number>\d)(?![.,]?\d)|(?P<name>[A-Za-z_]\w*))"
)
_INLINE_COMMAND = re.compile(r"(?m)(?:^|\s)!`[^`\n]+`|^```!")


def numbering_of(client: str, body: str, is_command: bool, hinted: bool) -> Numbering:
    """Claude Code now counts from 0, but its older commands, which have no `$0`, count from 1."""
    if is_command and (client != "claude" or not re.search(r"\$0|\$ARGUMENTS\[", body)):
        return "from 1"
    return "from 0" if client == "claude" or hinted else "none"


def has_inline_commands(body: str) -> bool:
    return bool(_INLINE_COMMAND.search(body))


def filled(
    body: str, given: str, numbering: Numbering, names: Sequence[str], variables: Mapping[str, str]
) -> str:
    """Arguments that no placeholder takes are added at the end."""
    words, taken = _words(given), set[int]()
    assigned = dict(word.split("=", 1) for word in words if re.match(r"[A-Z][A-Z_\d]*=", word))
    length = len(body)

    def argument(match: re.Match[str]) -> tuple[str, Sequence[int]] | None:
        if (name := match["name"]) == "ARGUMENTS":
            return given, range(len(words))
        if name in assigned and numbering == "from 1":
            return assigned[name], [words.index(f"{name}={assigned[name]}")]
        if name in names:
            return "".join(words[(at := names.index(name)) : at + 1]), [at]
        if name or (match["number"] and numbering == "none"):
            return None
        at = int(match["index"] or int(match["number"]) - (numbering == "from 1"))
        return (words[at], [at]) if 0 <= at < len(words) else (match[0].lstrip("\\"), [])

    def value(match: re.Match[str]) -> str:
        nonlocal length
        if match["variable"]:
            return variables.get(match["variable"], match[0])
        if not (found := argument(match)):
            return match[0]
        if match["escape"]:
            return match[0][1:]
        if (length := length + len(found[0])) > MAX_INSTRUCTION_LENGTH:
            raise MevedelError(
                "Those arguments make the skill too long. Put them in a file instead."
            )
        taken.update(found[1])
        return found[0]

    text = _PLACEHOLDER.sub(value, body)
    return text if taken.issuperset(range(len(words))) else f"{text}\n\nArguments: {given}"


def _words(given: str) -> list[str]:
    try:
        return shlex.split(given)
    except ValueError:  # prose, with an apostrophe
        return given.split()

"""`/ref`, which takes a mention wherever `mevedel ref` takes a path."""

import shlex
from argparse import ArgumentParser
from typing import NoReturn

from ..mentions.grammar import scan
from ..mentions.tokens import range_suffix
from ..session.session import Session
from ..values.draft import Draft, FileTarget, SymbolTarget
from ..values.errors import MevedelError
from ..values.submission import Submission
from .base import Command, Front, fixed
from .reference_verbs import VERBS, with_verbs

_USAGE = "add PATH[#LA-B] [--tag T] [--comment TEXT], list [QUERY], tag N T…, or rm N"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise MevedelError(f"/ref: {message}. Use {_USAGE}.")

    def print_help(self, file: object = None) -> NoReturn:
        raise MevedelError(f"Use /ref {_USAGE}.")


async def _ref(session: Session, front: Front, argument: Submission) -> None:
    parser = with_verbs(_Parser("/ref"))
    try:
        words = shlex.split(_with_paths(argument.draft)) or ["list"]
    except ValueError as error:
        parser.error(str(error).lower())
    words = words if words[0] in (*VERBS, "-h", "--help") else ["add", *words]
    given = parser.parse_args(words)
    lines = await given.verb(given, session.target.call)
    if words[0] == "add":
        session.say(f"Saved. Attach it with @ref:{lines[0]}")
    else:
        nothing = "No reference matches." if words[0] == "list" else "Done."
        session.say("\n".join(lines) or nothing)


def _with_paths(draft: Draft) -> str:
    """The argument as text. Each file mention becomes the exact path that it is bound to."""
    lines = {token.start: token.lines for token, *_ in scan(draft)}
    for binding in reversed(draft.bindings):
        if isinstance(binding.target, FileTarget):
            path = shlex.quote(binding.target.path + range_suffix(lines[binding.start]))
        elif isinstance(binding.target, SymbolTarget):
            path = shlex.quote(f"{binding.target.path}#{binding.target.name}")
        else:
            continue
        draft = draft.replace(binding.start, binding.end, Draft(path))
    return draft.unfolded().text


COMMANDS = (
    Command("ref", "[add|list|tag|rm …]", "Keep tagged ranges of files", _ref, fixed(VERBS)),
)

"""`mevedel ref`: references from a shell. A file that would need the user's approval is refused."""

from argparse import ArgumentParser

from ..commands.reference_verbs import with_verbs
from ..launch import Options
from .standalone import answer


def run(arguments: list[str]) -> int:
    summary = "Keep tagged ranges of files, to attach as @ref:N or @ref:{query}."
    given = with_verbs(ArgumentParser("mevedel ref", description=summary)).parse_args(arguments)
    return answer(lambda call: given.verb(given, call), Options())

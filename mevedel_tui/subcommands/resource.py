"""`mevedel resource`: Read, Glob and Grep from a shell. What would ask the user is denied."""

import argparse
import re
from functools import partial
from typing import get_args

from ..launch import Options
from ..resolver.operations import Glob, Grep, OutputMode, Read
from ..target.base import Call
from ..target.resources import FetchPage
from .standalone import answer

_OF_A_SESSION = re.compile(r"(?i)(?:work|artifact|agent|history)://")


def run(arguments: list[str]) -> int:
    options = vars(_parser().parse_args(arguments))
    resume, trust = options.pop("resume", None), options.pop("trust", False)
    query = options.pop("kind")(**options)
    if not resume:  # a long log is slow to read, and a damaged one should not matter to a file
        resume = "" if _OF_A_SESSION.search(" ".join(arguments)) else None
    return answer(partial(_page, query), Options(resume, trust=trust))


async def _page(query: Read | Glob | Grep, call: Call) -> list[str]:
    return [await call(FetchPage(query))]


def _parser() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    common.add_argument("--resume", metavar="ID", help="use this session, not the latest")
    common.add_argument("--trust", action="store_true", help="trust the workspace's settings")
    parser = argparse.ArgumentParser(
        "mevedel resource", description="Read and search as the model does.", parents=[common]
    )
    commands = parser.add_subparsers(required=True, metavar="{read,glob,grep}")

    def command(name: str, kind: type, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(
            name, help=summary, parents=[common], argument_default=argparse.SUPPRESS
        )
        added.set_defaults(kind=kind)
        return added

    _read_options(command("read", Read, "print a file, a folder or an address"))
    _search_options(command("glob", Glob, "list the files that match a glob"))
    _grep_options(command("grep", Grep, "search contents with a regular expression"))
    return parser


def _read_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="ADDRESS")
    parser.add_argument("--offset", type=int, metavar="N", help="the first line, from 1")
    parser.add_argument("--limit", type=int, metavar="N", help="the number of lines")
    parser.add_argument("--char-offset", type=int, metavar="N", help="continue a cut line")
    parser.add_argument("--pages", help="PDF pages, such as 3-7")


def _search_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pattern", metavar="PATTERN")
    parser.add_argument("target", metavar="ADDRESS", nargs="?", default="")
    parser.add_argument("--head-limit", type=int, metavar="N", help="entries on the page")
    parser.add_argument("--offset", type=int, metavar="N", help="entries to skip")


def _grep_options(parser: argparse.ArgumentParser) -> None:
    _search_options(parser)
    parser.add_argument("-g", "--glob", help="search only these files")
    parser.add_argument("--output-mode", choices=get_args(OutputMode))
    parser.add_argument("-C", "--context", type=int, metavar="N", help="lines around a match")
    parser.add_argument("-i", "--ignore-case", action="store_true")
    parser.add_argument("-U", "--multiline", action="store_true")

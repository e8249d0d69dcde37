"""`mevedel resource`: Read, Glob and Grep from a shell. What would ask the user is denied."""

import argparse
import asyncio
import sys
from functools import cache
from pathlib import Path
from typing import get_args

from ..permissions.policy import Permissions
from ..resolver.addresses import Address, parse
from ..resolver.core import Resolver
from ..resolver.operations import Glob, Grep, OutputMode, Read
from ..values.errors import MevedelError
from ..values.text import printable
from ..workspace.log import SessionLog
from ..workspace.mcp.hub import McpHub
from ..workspace.places import Places
from ..workspace.sessions import Sessions
from ..workspace.settings import load_settings
from ..workspace.skills import SkillCatalog


def run(arguments: list[str]) -> int:
    options = vars(_parser().parse_args(arguments))
    resume, trust, kind = (options.pop(name, None) for name in ("resume", "trust", "kind"))
    try:
        text = asyncio.run(_answer(kind(**options), resume, bool(trust)))
    except MevedelError as error:
        _warn(f"Error: {error}")
        return 1
    print(printable(text))
    return 0


async def _answer(operation: Read | Glob | Grep, resume: str | None, trust: bool) -> str:
    places = Places.find(Path.cwd())
    settings, sessions = load_settings(places, trust=trust).settings, Sessions(places)
    chosen = [sessions.find(resume)] if resume else []

    @cache  # most targets need no session, so it is read only on demand
    def session() -> SessionLog:
        ids = chosen or sessions.ids()
        return sessions.read(ids[0]) if ids else sessions.create()

    permissions = Permissions(places, settings.permissions)
    skills = SkillCatalog(places, permissions.readable)
    hub = McpHub(places, settings.mcp, lambda: None, _warn)
    try:
        await _start_named_server(operation.target, hub)
        resolver = Resolver(places, permissions, session, sessions, skills, hub)
        return (await resolver.fetch(operation)).text
    finally:
        await hub.close()


async def _start_named_server(target: str, hub: McpHub) -> None:
    match parse(target):
        case Address("mcp", (server, *_)) if server in hub.names():
            await hub.reconnect(server)


def _warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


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

"""`mevedel ref`: references from a shell. A file that would need the user's approval is refused."""

import argparse
import asyncio
import sys
from pathlib import Path

from ..mentions.references import describe_reference, save_reference
from ..permissions.policy import Permissions
from ..resolver.core import Resolver
from ..values.errors import MevedelError
from ..values.text import one_line, printable
from ..workspace.mcp.hub import McpHub
from ..workspace.places import Places
from ..workspace.references import References
from ..workspace.sessions import Sessions
from ..workspace.settings import load_settings
from ..workspace.skills import SkillCatalog


def run(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        asyncio.run(options.action(Places.find(Path.cwd()), options))
    except MevedelError as error:
        print(printable(f"Error: {error}"), file=sys.stderr)
        return 1
    return 0


async def _add(places: Places, options: argparse.Namespace) -> None:
    resolver, references = _resolver(places), References(places)
    saved = await save_reference(resolver, references, options.target, options.tag, options.comment)
    print(saved.number)


async def _list(places: Places, options: argparse.Namespace) -> None:
    resolver, references = _resolver(places), References(places)
    query = " ".join(options.query)
    for each in references.matching(query) if query else references.all():
        place = await describe_reference(resolver, each)
        columns = (str(each.number), place, " ".join(each.tags), each.comment)
        print("\t".join(map(one_line, columns)).rstrip())


async def _remove(places: Places, options: argparse.Namespace) -> None:
    References(places).remove(options.number)


def _resolver(places: Places) -> Resolver:
    """References are parts of ordinary files, so no session is opened and no server started."""
    permissions = Permissions(places, load_settings(places, trust=False).settings.permissions)
    sessions, skills = Sessions(places), SkillCatalog(places, permissions.readable)
    hub = McpHub(places, {}, lambda: None, lambda _: None)
    return Resolver(places, permissions, sessions.create, sessions, skills, hub)


def _parser() -> argparse.ArgumentParser:
    summary = "Keep tagged ranges of files, to attach as @ref:N or @ref:{query}."
    parser = argparse.ArgumentParser("mevedel ref", description=summary)
    commands = parser.add_subparsers(required=True, metavar="{add,list,rm}")

    add = commands.add_parser("add", help="save a reference and print its number")
    add.add_argument("target", metavar="PATH[#LA-B]")
    add.add_argument("--tag", action="append", default=[], metavar="T", help="may be repeated")
    add.add_argument("--comment", default="", metavar="TEXT", help="a note for the model")
    add.set_defaults(action=_add)

    listing = commands.add_parser("list", help="show where each reference is now")
    listing.add_argument("query", nargs="*", metavar="QUERY", help="such as: api and not draft")
    listing.set_defaults(action=_list)

    remove = commands.add_parser("rm", help="remove a reference")
    remove.add_argument("number", type=int, metavar="N")
    remove.set_defaults(action=_remove)
    return parser

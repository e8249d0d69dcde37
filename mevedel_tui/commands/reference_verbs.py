"""`add`, `list`, `tag` and `rm`, spelt alike in `/ref` and in `mevedel ref`. Each returns lines."""

from argparse import ArgumentParser, Namespace

from ..target.base import Call
from ..target.references import DescribeReferences, RemoveReference, RetagReference, SaveReference
from ..values.text import one_line

VERBS = {
    "add": "save a reference, and give its number",
    "list": "show where each reference is now",
    "tag": "replace a reference's tags",
    "rm": "remove a reference",
}


def with_verbs(parser: ArgumentParser) -> ArgumentParser:
    commands = parser.add_subparsers(required=True, metavar=f"{{{','.join(VERBS)}}}")
    add, listing, tag, remove = (commands.add_parser(name, help=VERBS[name]) for name in VERBS)
    add.add_argument("target", metavar="PATH[#LA-B]")
    add.add_argument("--tag", action="append", default=[], metavar="T", help="may be repeated")
    add.add_argument("--comment", default="", metavar="TEXT", help="a note for the model")
    add.set_defaults(verb=_add)
    listing.add_argument("query", nargs="*", metavar="QUERY", help="such as: api and not draft")
    listing.set_defaults(verb=_list)
    tag.add_argument("number", type=int, metavar="N")
    tag.add_argument("tags", nargs="*", metavar="T")
    tag.set_defaults(verb=_tag)
    remove.add_argument("number", type=int, metavar="N")
    remove.set_defaults(verb=_remove)
    return parser


async def _add(given: Namespace, call: Call) -> list[str]:
    saved = await call(SaveReference(given.target, tuple(given.tag), given.comment))
    return [str(saved.number)]


async def _list(given: Namespace, call: Call) -> list[str]:
    found = await call(DescribeReferences(" ".join(given.query)))
    rows = ((str(each.number), where, " ".join(each.tags), each.comment) for each, where in found)
    return ["\t".join(map(one_line, row)).rstrip() for row in rows]


async def _tag(given: Namespace, call: Call) -> list[str]:
    await call(RetagReference(given.number, tuple(given.tags)))
    return []


async def _remove(given: Namespace, call: Call) -> list[str]:
    await call(RemoveReference(given.number))
    return []

"""`add`, `list`, `tag` and `rm`, spelt alike in `/ref` and in `mevedel ref`. Each returns lines."""

import asyncio
from argparse import ArgumentParser, Namespace

from ..mentions.references import describe_reference, save_reference
from ..resolver.core import Resolver
from ..storage.references import References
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


async def _add(given: Namespace, resolver: Resolver, references: References) -> list[str]:
    saved = await save_reference(resolver, references, given.target, given.tag, given.comment)
    return [str(saved.number)]


async def _list(given: Namespace, resolver: Resolver, references: References) -> list[str]:
    query = " ".join(given.query)
    found = await asyncio.to_thread(
        lambda: references.matching(query) if query else references.all()
    )
    rows = [
        (
            str(each.number),
            await describe_reference(resolver, each),
            " ".join(each.tags),
            each.comment,
        )
        for each in found
    ]
    return ["\t".join(map(one_line, row)).rstrip() for row in rows]


async def _tag(given: Namespace, resolver: Resolver, references: References) -> list[str]:
    await asyncio.to_thread(references.retag, given.number, given.tags)
    return []


async def _remove(given: Namespace, resolver: Resolver, references: References) -> list[str]:
    await asyncio.to_thread(references.remove, given.number)
    return []

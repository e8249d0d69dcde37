"""Completes resource addresses: schemes, then one level at a time. It inserts plain text."""

from urllib.parse import unquote

from ..resolver.addresses import spell
from ..resolver.errors import ResolverError
from ..resolver.operations import Child, Children
from ..target.base import Call
from ..target.resources import ListChildren
from ..values.address_families import SCHEMES
from ..values.draft import Draft
from .matching import MenuOption, matching, menu
from .source import Completion, TypedToken

MAX_CHILDREN = 1000


async def complete_address(call: Call, typed: TypedToken) -> Completion | None:
    scheme, separator, path = typed.query.partition("://")
    if not (scheme and separator):
        return _schemes(typed)
    folder, _, name = path.rpartition("/")
    name = unquote(name)
    children = Children(f"{scheme}://{folder}", MAX_CHILDREN, name)
    try:
        listing = await call(ListChildren(children))
    except ResolverError:  # half an address, or one that the model is yet to create
        return None
    options = matching([_option(child) for child in listing.entries], name)
    exact = not name or any(child.target == typed.query for child in listing.entries)
    note = f"Only {MAX_CHILDREN:,} entries were read. Type more." if listing.partial else ""
    return menu(typed, options, name, exact, note)


def _schemes(typed: TypedToken) -> Completion | None:
    """The menu of schemes. `work:` may well be prose, so Enter sends it as it is."""
    word = typed.query.rstrip(":/")
    options = [
        MenuOption(spell(scheme), text.menu, Draft(spell(scheme)), final=False)
        for scheme, text in SCHEMES.items()
        if scheme.startswith(word)
    ]
    return menu(typed, options, word, exact=True)


def _option(child: Child) -> MenuOption:
    slash = "/" if child.folder else ""
    return MenuOption(child.name + slash, child.note, Draft(child.target + slash), not child.folder)

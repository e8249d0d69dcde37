"""The `MEMORY.md` of each memory root, whose start the model is given unasked."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct

from ..host.file_status import is_there
from ..host.places import Places
from .addresses import spell
from .core import Resolver
from .errors import ResolverError
from .families.memory import distinct_roots
from .operations import Load

INDEX = "MEMORY.md"
INDEX_LINES = 200
INDEX_BYTES = 64 * 1024


class Index(Struct, frozen=True):
    address: str
    text: str
    cut: str  # where the text stops short of the file, if it does


async def memory_indexes(resolver: Resolver, roots: Iterable[str]) -> list[Index]:
    """The start of each of their indexes that can be read with no question."""
    indexes = []
    for origin in roots:
        address = spell("memory", origin, INDEX)
        with suppress(ResolverError):
            loaded = await resolver.fetch(Load(address, 1, INDEX_LINES, INDEX_BYTES))
            more = f"Cut after line {loaded.last}." if loaded.last != loaded.total_lines else ""
            indexes.append(Index(address, loaded.text, loaded.cut or more))
    return [index for index in indexes if index.text.strip()]


def indexed_roots(places: Places) -> list[str]:
    """The roots that have an index. Most have none, and every request asks. Blocking."""
    folders, roots = places.origins, distinct_roots(places)
    return [each for each in roots if is_there(f"{folders[each]}/memory/{INDEX}")]

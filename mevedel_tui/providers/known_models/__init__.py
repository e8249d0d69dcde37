"""The catalogue of models: their windows, output limits, efforts, media and prices.

`scripts/renew_models.py` makes `models.tsv` from the public data that LICENSE credits. A line is
`HOST NAME`, a tab, and a `ListedModel` as JSON. A look-up searches the bytes and parses one line,
so it costs start-up nothing.
"""

import re
from functools import cache
from pathlib import Path

import msgspec

from ..listing import ListedModel

TABLE = Path(__file__).with_name("models.tsv")
ANY_HOST = "*"  # such a line has a price only if the weights are closed, so that a vendor runs it

_DECORATION = re.compile(
    r"^(.*/|([a-z-]+\.)?anthropic\.)"  # the maker, as gateways and Bedrock give it
    r"|((?<=\d)-v\d:\d|:latest|@\w+)$"  # the version at Bedrock, Ollama or Vertex
)
_DATE = re.compile(r"-20\d\d-?\d\d-?\d\d$")


def known_model(host: str, name: str) -> ListedModel:
    """The model as this host offers it, else as its maker does. An unknown one has no facts."""
    untagged = _DATE.sub("", name.partition(":")[0])
    anywhere = (f"{ANY_HOST} {plain_name(each)}" for each in (name, untagged))
    for key in (f"{host} {name}", *anywhere):
        _, found, rest = _table().partition(f"\n{key}\t".encode(errors="replace"))
        if found:
            return msgspec.json.decode(rest[: rest.index(b"\n")], type=ListedModel)
    return ListedModel(name)


def plain_name(name: str) -> str:
    """One spelling for all hosts: `claude-opus-4-5` for `anthropic/claude-opus-4.5`."""
    return re.sub("[.:]", "-", _DECORATION.sub("", name.lower()))


@cache
def _table() -> bytes:
    return TABLE.read_bytes()

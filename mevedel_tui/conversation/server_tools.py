"""Which of the MCP servers' tools a request defines. If all would crowd it, the model loads them.

What is loaded is derived from the log, so the preview, a resumed session and a rewind all agree.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from ..tools.arguments import Arguments, describe, parse
from ..tools.base import Caller, Declaration, Effect, Outcome, Prepared, Run
from ..values.entries import Entry, Shown, ToolResult
from ..values.errors import MevedelError
from ..values.estimator import ANY_MODEL
from ..values.messages import ToolSpec
from ..values.text import counted, one_line

WINDOW_SHARE = 10  # definitions may take one part in this many of the window, in all
MAX_DEFINED = 100  # with our own, that stays under the 128 that OpenAI takes
MAX_FOUND = 5  # by one search

LOAD_TOOLS = "LoadTools"
_LOADED = "loaded:"  # begins the key by which a result says that it loaded a tool
_SUMMARY_LENGTH = 80
_INDEX_SHARE = 3  # of the definitions' part
_INTRODUCTION = (
    "Load tools of MCP servers, which you can then call. Give exact names, or words to search "
    "their names and descriptions for. There are:"
)


class _LoadArguments(Arguments, frozen=True):
    query: Annotated[str, Meta(max_length=4_000)]


class ServerTools:
    """All that the servers offer now, each weighed once."""

    def __init__(self, tools: Iterable[Declaration] = ()) -> None:
        self.by_name = {tool.spec.name: tool for tool in tools}
        self._sizes: dict[str, int] = {}
        self._loaders: dict[tuple[tuple[str, ...], int], LoadTools] = {}

    def __contains__(self, tool: Declaration) -> bool:
        return tool.spec.name in self.by_name

    def size(self, name: str) -> int:
        if name not in self._sizes:
            spec = msgspec.json.encode(self.by_name[name].spec)
            self._sizes[name] = ANY_MODEL.count(spec.decode())
        return self._sizes[name]

    def loader(self, names: tuple[str, ...], window: int) -> "LoadTools | None":
        """The tool that holds the index of these. None if all their definitions fit."""
        room = window // WINDOW_SHARE
        if len(names) <= MAX_DEFINED and sum(map(self.size, names)) <= room:
            return None
        if (names, room) not in self._loaders:
            self._loaders[names, room] = LoadTools(self, names, room)
        return self._loaders[names, room]


class LoadTools:
    effect: Effect = "reads"

    def __init__(self, tools: ServerTools, names: Sequence[str], room: int) -> None:
        self._size = tools.size
        self._specs = {name: tools.by_name[name].spec for name in names}
        most = room // _INDEX_SHARE
        indexes = list(_indexes(list(self._specs.values())))
        index = next((each for each in indexes if ANY_MODEL.count(each) <= most), indexes[-1])
        self._room = room - ANY_MODEL.count(index)
        self.spec = describe(LOAD_TOOLS, f"{_INTRODUCTION}\n{index}", _LoadArguments)

    def loaded(self, branch: Sequence[Entry]) -> set[str]:
        """The tools that were last loaded or called, as many as there is room for."""
        results = [each for each in reversed(branch) if isinstance(each, ToolResult)]
        used = (name for result in results for name in _tools_of(result) if name in self._specs)
        return set(self._fitting(dict.fromkeys(used)))

    async def prepare(self, arguments: dict[str, Any], caller: Caller) -> Prepared:
        query = parse(arguments, _LoadArguments).query

        async def execute(run: Run) -> Outcome:
            words = re.findall(r"[\w-]+", query)
            wanted = self._named(words) or self._found(words)[:MAX_FOUND]
            if not (names := list(self._fitting(wanted))):
                raise MevedelError("No tool matches. Try other words, or a server's name.")
            lines = [f"You can now call: {', '.join(names)}."]
            if rest := [name for name in (*wanted, *self._found(words)) if name not in names]:
                lines.append(f"Not loaded: {', '.join([*dict.fromkeys(rest)][: 4 * MAX_FOUND])}.")
            shown = tuple(Shown(_LOADED + name, "") for name in names)
            return Outcome("\n".join(lines), counted(len(names), "tool"), shown=shown)

        return Prepared(query, (), execute)

    def _fitting(self, names: Iterable[str]) -> Iterator[str]:
        """As many as there is room for. The first always is, or it could never be called."""
        used = 0
        for count, name in enumerate(names):
            used += self._size(name)
            if count == MAX_DEFINED or (count and used > self._room):
                return
            yield name

    def _named(self, words: Sequence[str]) -> list[str]:
        """The tools that the words name, if each of them names one."""
        named = [[n for n in self._specs if word in (n, _split(n)[1])] for word in words]
        return [*dict.fromkeys(name for each in named for name in each)] if all(named) else []

    def _found(self, words: Sequence[str]) -> list[str]:
        if self._named(words):
            return []
        terms = [word.lower() for word in words]

        def reasons(name: str) -> tuple[int, int]:
            about = self._specs[name].description.lower()
            return sum(t in name.lower() for t in terms), sum(t in about for t in terms)

        return sorted((n for n in self._specs if any(reasons(n))), key=reasons, reverse=True)


def refused_tool(message: str, sent: Sequence[str]) -> str | None:
    """The tool whose definition a provider's error is about, by its name or its place.

    Empty if it is about some definition, and does not say which. None if it is about none.
    """
    if not re.search(r"(?i)schema|\btools[.[]|function_declarations", message):
        return None
    if re.search(r"(?i)tool[ _](call|use)|\b(messages|input)[.[]\d", message):
        return None
    if named := [str(word) for word in re.findall(r"[\w-]+", message) if word in sent]:
        return next((name for name in named if name.startswith("mcp__")), named[0])
    places = re.findall(r"(?:\btools|function_declarations)[.[](\d+)", message)
    return sent[int(places[-1])] if places and int(places[-1]) < len(sent) else ""


def _tools_of(result: ToolResult) -> Iterable[str]:
    if result.tool == LOAD_TOOLS:
        return [each.key.removeprefix(_LOADED) for each in result.shown]
    return (result.tool,)


def _indexes(specs: Sequence[ToolSpec]) -> Iterator[str]:
    """The ways to list these tools, from the fullest to the shortest."""
    yield "\n".join(f"{s.name}: {one_line(s.description[:_SUMMARY_LENGTH])}" for s in specs)
    parts = (_split(spec.name) for spec in specs)
    servers = {key: [n for _, n in group] for key, group in groupby(parts, lambda p: p[0])}
    yield "\n".join(f"{prefix}NAME: {', '.join(names)}" for prefix, names in servers.items())
    yield "\n".join(f"{prefix}*: {counted(len(n), 'tool')}" for prefix, n in servers.items())


def _split(name: str) -> tuple[str, str]:
    """`mcp__SERVER__` and the rest."""
    end = name.find("__", len("mcp__")) + 2
    return name[:end], name[end:]

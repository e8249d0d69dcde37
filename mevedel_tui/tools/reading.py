"""Read, Glob and Grep: the resolver's three reading operations, as the model calls them."""

from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import asdict, astuple

from ..resolver.core import Resolver
from ..resolver.operations import Glob, Grep, OutputMode, Page, Query, Read, Side
from .arguments import Arguments, describe, parse
from .base import Caller, Effect, Outcome, Prepared, Run


class ReadArguments(Arguments, frozen=True):
    file_path: str
    offset: Annotated[int, Meta(description="First line, from 1")] | None = None
    limit: Annotated[int, Meta(description="Number of lines")] | None = None
    char_offset: Annotated[int, Meta(description="Continues a cut line")] = 0
    pages: Annotated[str | int, Meta(description="PDF pages, e.g. 3-7")] = ""


class GlobArguments(Arguments, frozen=True):
    pattern: Annotated[str, Meta(description="e.g. src/**/*.{ts,tsx}; without /, any depth")]
    path: Annotated[str, Meta(description="Folder or address; default: working folder")] = ""
    head_limit: int | None = None
    offset: Annotated[int, Meta(description="Entries to skip")] = 0


class GrepArguments(Arguments, frozen=True):
    pattern: str
    path: Annotated[str, Meta(description="File, folder or address; default: working folder")] = ""
    glob: Annotated[str, Meta(description="Only these files, e.g. *.py")] = ""
    output_mode: OutputMode = "content"
    context: Annotated[int, Meta(description="Lines around a match")] = 0
    ignore_case: bool = False
    multiline: bool = False
    head_limit: int | None = None
    offset: Annotated[int, Meta(description="Entries to skip")] = 0


class _SidedGrepArguments(GrepArguments, frozen=True):
    side: Side = "both"  # what `-A` and `-B` come to. The model is not told of it


class _ReadingTool:
    effect: Effect = "reads"

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver

    async def _prepared(self, operation: Query[Page], pattern: str = "") -> Prepared:
        attempt = await self._resolver.prepare(operation)

        async def execute(run: Run) -> Outcome:
            page = await self._resolver.execute(attempt, run.masker)
            return Outcome(page.text, page.summary, uploads=page.uploads, shown=page.shown)

        place = "" if pattern and attempt.shown == "." else attempt.shown
        return Prepared(" in ".join(filter(None, (pattern, place))), attempt.accesses, execute)


class ReadTool(_ReadingTool):
    spec = describe(
        "Read",
        "Read a file, image, PDF, folder or address. Lines are numbered, up to 2,000 a page.",
        ReadArguments,
    )

    async def prepare(self, arguments: dict[str, Any], caller: Caller) -> Prepared:
        target, offset, limit, char_offset, pages = astuple(parse(arguments, ReadArguments))
        read = Read(target, offset, limit, char_offset, str(pages), caller.media, caller.seen)
        return await self._prepared(read)


class GlobTool(_ReadingTool):
    spec = describe(
        "Glob",
        "List files that match a glob, sorted, 100 a page. Skips git-ignored files.",
        GlobArguments,
    )

    async def prepare(self, arguments: dict[str, Any], caller: Caller) -> Prepared:
        given = parse(arguments, GlobArguments)
        glob = Glob(given.pattern, given.path, given.head_limit, given.offset)
        return await self._prepared(glob, given.pattern)


class GrepTool(_ReadingTool):
    spec = describe(
        "Grep",
        "Search contents with a ripgrep regex. Gives paths with line:text, 250 a page. "
        "Skips git-ignored files.",
        GrepArguments,
    )

    async def prepare(self, arguments: dict[str, Any], caller: Caller) -> Prepared:
        given = parse(arguments, _SidedGrepArguments if "side" in arguments else GrepArguments)
        named = asdict(given)
        grep = Grep(target=named.pop("path"), by_file=True, **named)
        return await self._prepared(grep, given.pattern)

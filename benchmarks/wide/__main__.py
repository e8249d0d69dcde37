"""Times the installed `mevedel` on large inputs, and prints Markdown tables."""

import argparse
import gc
import random
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

from testkit.scripted_server import ScriptedServer

from . import conversations, features, limits, remote, workspaces
from .driving import Bench
from .figures import Figure, progress, table


def _named(*cases):
    return {case.__name__: case for case in cases}


# Each part is printed as a table of its own.
PARTS = {
    "Features": {
        each.play.__name__: partial(features.measure, each) for each in features.SCENARIOS
    },
    "Keys and steps": _named(*conversations.CASES),
    "Workspaces": _named(workspaces.repository, workspaces.home, workspaces.grep, workspaces.log),
    "A remote workspace": _named(remote.remote),
    "Past the limits": _named(limits.limits),
}
CASES = {name: case for part in PARTS.values() for name, case in part.items()}


def main() -> int:
    options = _options()
    sys.setswitchinterval(0.0005)  # so that the pty's reader is not kept waiting for the GIL
    gc.disable()  # nor for the collector, which runs between cases
    options.scratch.mkdir(parents=True, exist_ok=True)
    figures, failures = defaultdict(list), []
    for _, name in product(range(options.runs), options.only):
        try:
            for figure in _measure(name, options.scratch.resolve(), options.seed):
                figures[name].append(figure)
                print(progress(figure), file=sys.stderr)
        except (OSError, EOFError) as error:
            failures.append(f"- FAILED {name}: {error}".partition("\n")[0])
            print(f"{name} failed: {error}", file=sys.stderr)
    for title, part in PARTS.items():
        if measured := [figure for name in part for figure in figures[name]]:
            print(f"### {title}\n\n{table(measured)}\n")
    print(*failures, sep="\n")
    return 1 if failures else 0


def _measure(name: str, scratch: Path, seed: int) -> Iterator[Figure]:
    gc.collect()
    with tempfile.TemporaryDirectory(dir=scratch) as folder, ScriptedServer() as server:
        yield from CASES[name](Bench(Path(folder), scratch, seed, server), random.Random(seed))


def _options() -> argparse.Namespace:
    def names(text: str) -> list[str]:
        if unknown := set(text.split(",")) - set(CASES):
            raise argparse.ArgumentTypeError(f"no such case: {', '.join(sorted(unknown))}")
        return text.split(",")

    parser = argparse.ArgumentParser("python -m benchmarks.wide", description=__doc__)
    add, scratch = parser.add_argument, Path(tempfile.gettempdir(), "peerbench")
    add("--only", type=names, default=list(CASES), help=",".join(CASES))
    add("--runs", type=int, default=3)
    add("--scratch", type=Path, default=scratch, help="keeps the large inputs, about 2 GB")
    add("--seed", type=int, default=1)
    return parser.parse_args()


if __name__ == "__main__":
    sys.exit(main())

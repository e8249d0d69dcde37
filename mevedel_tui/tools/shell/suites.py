"""Telling a run of tests, whose verdict is what matters, from a command run for its output."""

import re

_WRAPPER = r"""\w+=\S*|env|time|timeout\ \S+|sh|bash|npx|bunx
    |\S*python[\d.]*(\ -[A-Za-z])*|(uv|poetry|pdm|hatch|pipenv)\ run|(bundle|pnpm)\ exec"""
_RUNNER = r"""py\.?test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|bats|node\ --test
    |(run[-_]?)?tests?(\.sh|\.py)|(?<=/)tests?|cargo\ nextest\ run|make\ check
    |(npm|pnpm|yarn|bun|deno|go|cargo|make|just|mvnw?|gradlew?|dotnet|mix|swift|rake|manage\.py)
    (\ run)?\ test(:\S+)?"""
_TEST_RUN = rf"(?x)(({_WRAPPER})\ )*(\S*/)?({_RUNNER})(\ .*)?"
_PREPARATION = r"(cd|source|\.|export) .*"
_ASKS_FOR_OUTPUT = (
    r" (-[qvx]*s[qvx]*|-h|--help|--co|--collect-only|--fixtures|--markers|--durations|--cov\S*"
    r"|--?list\S*|--no-?capture|--capture|--show-output|-r[aA-Z]*[AP]|-bench|-cover|--?json)(\W|$)"
)


def only_runs_tests(command: str) -> bool:
    """Whether a command does nothing but run tests. Not if it is piped, or asks for more output."""
    parts = (" ".join(part.split()) for part in re.split(r"&&|[;\n]", command))
    runs = [part for part in parts if part and not re.fullmatch(_PREPARATION, part)]
    chosen = "|" in command or re.search(_ASKS_FOR_OUTPUT, command.replace("discover -s", ""))
    return bool(runs) and not chosen and all(re.fullmatch(_TEST_RUN, run) for run in runs)

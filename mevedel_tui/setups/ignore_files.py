"""`.cursorignore` and its like: the paths, written as in `.gitignore`, that a model may not read.

A deny rule also hides its paths from commands, which those files do not. So the folders that a
build needs, which are listed only to keep them out of searches, are left readable.
"""

from .translation import Translation

_BUILT_OR_INSTALLED = """
    node_modules vendor .venv venv __pycache__ dist build target out bin obj coverage .next .nuxt
    .cache .gradle .yarn .git *.pyc *.lock package-lock.json pnpm-lock.yaml go.sum
""".split()


def translate_ignored(text: str, into: Translation) -> None:
    patterns = [line for line in map(str.strip, text.splitlines()) if line and line[0] != "#"]
    excepted = any(pattern[0] == "!" for pattern in patterns)
    for pattern in patterns:
        name = pattern.removeprefix("**/").removesuffix("/**").removesuffix("/*").strip("/")
        if pattern[0] == "!" or name in _BUILT_OR_INSTALLED:
            into.unused.append(pattern)
        else:
            effect = "ask" if excepted and not name.strip("*") else "deny"  # or nothing is left
            into.rule(effect, "Read", _path(pattern))


def _path(pattern: str) -> str:
    """There `/a` starts at the root, and braces are ordinary characters."""
    path = f".{pattern}" if pattern[0] == "/" else "**" if pattern == "*" else pattern
    return path.replace("{", r"\{")

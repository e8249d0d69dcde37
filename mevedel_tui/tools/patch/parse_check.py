"""Says when an edit has broken the syntax of Python, JSON, TOML, YAML or shell. Blocking.

A file that did not parse before is left alone, since it may be in a dialect that we do not know.
"""

import os
import re
import shutil
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ...host.decoding import as_text
from .overlay import PendingChange

MAX_CHECKED_BYTES = 512 * 1024

_SOURCE = "<edited>"
_PARSED_HERE_CHARS = 100_000  # of Python, which takes up to 20 ms
_PARSER = """
import _ast, gc, os, sys
gc.disable()
try:
    tree = compile(sys.stdin.read(), "<edited>", "exec", _ast.PyCF_ONLY_AST)
except SyntaxError as error:
    print(f"line {error.lineno or 1}: {error.msg}", end="", flush=True)
os._exit(0)  # without freeing the tree
"""
_WITH_COMMENTS = r"(/[tj]sconfig[^/]*|/\.vscode/[^/]*|devcontainer|/\.eslintrc)\.json$"
_TEMPLATE = r"(?<![$\"'])\{\{[- ]|\{%"

_Check = Callable[[str], str]  # the fault and its line, or nothing

warnings.filterwarnings("ignore", module=_SOURCE)  # or they would be printed over the screen


def syntax_faults(changes: Iterable[PendingChange]) -> Iterator[str]:
    for change in changes:
        before, after, place = change.before, change.after, change.place
        if after is None or len(after.data) > MAX_CHECKED_BYTES or (after.origin and not before):
            continue
        if not (check := _check_for(place.path, after.data)):
            continue
        text = as_text(after.data)
        if not (fault := _fault(check, text)):
            continue
        if before and before.data.strip():
            if not _fault(check, as_text(before.data)):
                yield f"Warning: {place.shown} no longer parses: {fault}."
        elif not (check is _yaml and re.search(_TEMPLATE, text)):
            yield f"Warning: {place.shown} does not parse: {fault}."


def _check_for(path: Path, data: bytes) -> _Check | None:
    if shebang := re.match(rb"#!.*?[/ ](python|bash|sh|zsh|fish)[\d.]*\s", data):
        return {b"python": _python, b"bash": _shell, b"sh": _shell}.get(shebang[1])
    return None if re.search(_WITH_COMMENTS, str(path)) else _CHECKS.get(path.suffix.lower())


def _fault(check: _Check, text: str) -> str:
    try:
        return check(text)[:200]
    except (RecursionError, MemoryError, ValueError, OSError, subprocess.SubprocessError):
        return ""  # beyond the parser, which says nothing of the text


def _python(text: str) -> str:
    fault = _parsed_apart(text) if len(text) > _PARSED_HERE_CHARS else _parsed_here(text)
    return fault and f"{fault} (as Python {sys.version_info.major}.{sys.version_info.minor})"


def _parsed_here(text: str) -> str:
    import ast

    try:
        ast.parse(text, _SOURCE)
    except SyntaxError as error:
        return f"line {error.lineno or 1}: {error.msg}"
    return ""


def _parsed_apart(text: str) -> str:
    """In a child, since the parser keeps the GIL throughout, and its tree can take 100 MB."""
    words = (sys.executable, "-I", "-S", "-X", "utf8", "-c", _PARSER)
    done = subprocess.run(words, input=text.encode(), capture_output=True, cwd="/", timeout=5)
    return done.stdout.decode(errors="replace")


def _json(text: str) -> str:
    import json

    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        return f"line {error.lineno}: {error.msg}"
    return ""


def _toml(text: str) -> str:
    import tomllib

    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        return str(error)
    return ""


def _yaml(text: str) -> str:
    """Only its events are read, so a custom tag is no fault and no alias is expanded."""
    import yaml

    try:
        for _ in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            pass
    except yaml.MarkedYAMLError as error:
        return f"line {error.problem_mark.line + 1 if error.problem_mark else 1}: {error.problem}"
    except yaml.YAMLError:
        return "it holds a control character"
    return ""


def _shell(text: str) -> str:
    """`-n` runs nothing. This bash is unconfined, so it is the system's, with no environment."""
    if not (bash := shutil.which("bash", path=os.defpath)):
        return ""
    words = (bash, "--norc", "-n", "-O", "extglob")
    done = subprocess.run(words, input=text.encode(), capture_output=True, env={}, timeout=5)
    fault = re.search(r"line \d+: (?!warning).*", done.stderr.decode(errors="replace"))
    return fault[0] if done.returncode and fault else ""


_CHECKS: dict[str, _Check] = {
    **dict.fromkeys((".py", ".pyi"), _python),
    **dict.fromkeys((".json", ".ipynb"), _json),
    **dict.fromkeys((".yaml", ".yml"), _yaml),
    **dict.fromkeys((".sh", ".bash"), _shell),
    ".toml": _toml,
}

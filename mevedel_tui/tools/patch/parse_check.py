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
    import ast

    try:
        ast.parse(text, _SOURCE)
    except SyntaxError as error:
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        return f"line {error.lineno or 1}: {error.msg} (as Python {version})"
    return ""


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

"""Tells the model what the sandbox kept from a command, and how the user can open it. Blocking."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ...permissions.protected import enclosing
from ...values.text import first_few
from .confinement import Confinement
from .stand_ins import MARKER

_MOST_NAMED = 3
_MOST_CHECKED = 200
_MISSED = (
    r"(?i)no such file|not found|not exist|cannot (find|open|access)|can't (open|cd)|ENOENT"
    r"|permission denied|not permitted|EACCES"
)
_PATH = r"""(?<=['"‘`])[~./][^'"’`\n]*|[^\s'"‘’`:;,=()<>|&\[\]]+"""


def sandbox_notes(
    confinement: Confinement, command: str, output: str, failed: bool, attended: bool
) -> list[str]:
    notes = [observer(command) for observer in confinement.observers]
    advice = " Name it plainly in a command to ask the user." if attended else ""
    if uncovered := confinement.uncovered():
        names = _listed(confinement, uncovered)
        notes.append(
            f"{names} was replaced, which ends a command that it is hidden from. Rerun it."
        )
    if MARKER in output:
        notes.append(f"A folder that holds {MARKER} is not shown as it is.{advice}")
    complaints = [line for line in output.split("\n") if re.search(_MISSED, line)]
    if failed or complaints:
        text = "\n".join([*complaints, command, output[-2_000:] if failed else ""])
        notes += [
            _refusal(confinement, path, advice)
            for path in islice(_kept_back(confinement, text), _MOST_NAMED)
        ]
    return [note for note in notes if note]


def placeholders_note(confinement: Confinement, paths: list[str]) -> str:
    if not (paths := [each for each in paths if confinement.layers.get(each) == "hidden"]):
        return ""
    names = _listed(confinement, paths)
    return (
        f"The sandbox hides {names}: what was read, or copied, is a placeholder. If the real one "
        f"is needed, ask the user for the rule {confinement.files.opening_rule(paths[0])}."
    )


def changes_note(command: str, changed: list[str]) -> str:
    if not changed or not re.search(r"\bgit\b", command):
        return ""
    return f"Also modified, but hidden from git by the sandbox: {first_few(changed, _MOST_NAMED)}."


def _listed(confinement: Confinement, paths: list[str]) -> str:
    return first_few([confinement.files.places.shown(Path(each)) for each in paths], _MOST_NAMED)


def _kept_back(confinement: Confinement, text: str) -> Iterator[str]:
    """The paths in a text that are there, though the command could not see them."""
    places, told = confinement.files.places, set[str]()
    words = dict.fromkeys(re.findall(_PATH, text.replace("$HOME/", "~/").replace("\0", " ")))
    for word in islice((each for each in words if "/" in each or "." in each), _MOST_CHECKED):
        path = confinement.files.scratch.real(str(places.absolute(word)))
        if confinement.exposure(path) == "hidden":
            path = path if path in confinement.layers else enclosing(path, confinement.layers)
        elif confinement.exposure(path) in ("read", "write") or not _is_closed(confinement, path):
            continue
        if path not in told:
            told.add(path)
            yield path


def _is_closed(confinement: Confinement, path: str) -> bool:
    provided = path == "/" or f"{path}/".startswith(("/dev/", "/proc/"))
    return not provided and os.path.exists(path) and not confinement.files.scratch.contains(path)


def _refusal(confinement: Confinement, path: str, advice: str) -> str:
    files, shown = confinement.files, confinement.files.places.shown(Path(path))
    if files.ruled_out(path):
        return f"The sandbox hides {shown}, as a Read rule of the user's says."
    why = "may hold secrets" if files.secret(path) else "is outside the workspace"
    return (
        f"The sandbox hides {shown}, which {why}.{advice} "
        f"The user can allow {files.opening_rule(path)}."
    )

"""`@git:`: the uncommitted changes, the index, a commit or a range, as a diff.

A revision is bound to its commits, so only hashes reach the commands that show it. Withheld files
are left out of every diff, and named.
"""

import asyncio
import re
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..host.git import ask_git, run_git, split_names
from ..masking.masker import Masker
from ..permissions.output_labels import OutputLabels
from ..permissions.policy import Permissions
from ..permissions.withholding import Withholder
from ..resolver.core import Resolver
from ..resolver.errors import InvalidSyntaxError, NotAllowedError, UnavailableBackendError
from ..resolver.operations import MAX_WHOLE_BYTES, Load
from ..values.draft import GitTarget
from ..values.errors import MevedelError
from ..values.text import counted
from .grammar import visible_name
from .results import TASK_DATA, MentionContent, MentionRejection, Subject, text_attachment
from .tokens import Token

MAX_NEW_FILES = 1000
MAX_LISTED_COMMITS = 200

UNCOMMITTED = {"diff": "the uncommitted changes, with new files", "staged": "the staged changes"}

_HASH = "[0-9a-f]{40,64}"
_COMMITS = re.compile(rf"{_HASH}(\.\.{_HASH})?")
# Whatever the settings say, since withheld files are known by the headings.
_PATCH = ("--patch", "--no-color", "--find-renames", "--src-prefix=a/", "--dst-prefix=b/")
_NOTHING = {"diff": "Nothing is uncommitted.", "staged": "Nothing is staged."}
_SPELLINGS = "Write @git:diff, @git:staged, @git:REVISION or @git:A..B."


class _Diff(Struct, frozen=True):
    text: str
    left_out: tuple[str, ...] = ()
    cut: str = ""


def with_revision(token: Token, root: Path) -> Token:
    """Bound, unless git knows no such commit. Blocking."""
    if token.name in UNCOMMITTED:
        return replace(token, target=GitTarget(token.name))
    commits = [_commit(root, end or "HEAD") for end in re.split(r"\.\.\.?", token.name, maxsplit=1)]
    return replace(token, target=GitTarget("..".join(commits))) if all(commits) else token


async def load_changes(
    token: Token, resolver: Resolver, permissions: Permissions, masker: Masker | None
) -> MentionContent | MentionRejection:
    subject, root = Subject("git", token.name), resolver.places.root
    if not await asyncio.to_thread((root / ".git").exists):
        raise UnavailableBackendError("The workspace is not a git repository.")
    if not isinstance(token.target, GitTarget):
        reason = f"Git knows no such commit. {_SPELLINGS}"
        return MentionRejection(subject, "not found", "missing", reason)
    revision = token.target.revision
    diff = await asyncio.to_thread(_tracked, root, revision, permissions)
    if revision == "diff":
        diff = await _with_new_files(diff, resolver, permissions)
    if not diff.text:
        reason = _NOTHING.get(revision, "That changes no file.")
        return MentionRejection(subject, "no changes", "missing", reason)
    commits = "" if revision in UNCOMMITTED else "..".join(c[:7] for c in revision.split(".."))
    what = UNCOMMITTED.get(revision) or f"the commit{'s' * ('..' in commits)} {commits}"
    heading = f"The user attached {what}, as a diff from the repository's root. {TASK_DATA}"
    content = await asyncio.to_thread(
        text_attachment, subject, f"git:{revision}", heading, diff.text, masker
    )
    note = "; ".join(filter(None, (commits, _summary(content.body), _left_out(diff))))
    return replace(content, note=note, cut=content.cut or diff.cut, omitted=_left_out(diff))


def _commit(root: Path, name: str) -> str:
    if name.startswith("-"):
        return ""
    said = ask_git(root, ["rev-parse", "--verify", "--quiet", f"{name}^{{commit}}"])
    return found[0] if (found := re.fullmatch(_HASH, said.decode(errors="replace").strip())) else ""


def _tracked(root: Path, revision: str, permissions: Permissions) -> _Diff:
    most, command = 8 * MAX_WHOLE_BYTES, [*_command(root, revision), "--"]
    diff = run_git(root, command, settings=["core.quotePath=false"], most=most + 1)
    data = b"\n".join(filter(None, (_subjects(root, revision), diff)))
    whole_lines = data if len(data) <= most else data[: data.rfind(b"\n", 0, most) + 1]
    withholder = Withholder(permissions.files, OutputLabels())
    text = withholder.kept(whole_lines.decode(errors="replace"))
    cut = "The diff is too long, so its end is left out." * (len(data) > most)
    return _Diff(text, tuple(withholder.left_out), cut)


def _command(root: Path, revision: str) -> list[str]:
    if revision == "staged":
        return ["diff", *_PATCH, "--cached"]
    if revision == "diff":
        return ["diff", *_PATCH, _commit(root, "HEAD") or _empty_tree(root)]
    if not _COMMITS.fullmatch(revision):
        raise InvalidSyntaxError(_SPELLINGS)
    if ".." not in revision:
        return ["show", *_PATCH, "--format=medium", "--root", "-m", "--first-parent", revision]
    return ["diff", *_PATCH, revision.replace("..", "...")]  # what those commits did


def _subjects(root: Path, revision: str) -> bytes:
    """A line for each commit of a range."""
    if ".." not in revision:
        return b""
    log = ["log", "--format=%h %s", f"--max-count={MAX_LISTED_COMMITS + 1}", revision, "--"]
    lines = run_git(root, log).splitlines(keepends=True)
    if len(lines) > MAX_LISTED_COMMITS:
        note = b"[Only the newest %d commits are listed. The diff covers all.]\n"
        lines[MAX_LISTED_COMMITS:] = [note % MAX_LISTED_COMMITS]
    return b"".join(lines)


def _empty_tree(root: Path) -> str:
    return run_git(root, ["hash-object", "-t", "tree", "--stdin"]).decode().strip()


async def _with_new_files(diff: _Diff, resolver: Resolver, permissions: Permissions) -> _Diff:
    """They are read through the resolver, since git would show them only by writing its index."""
    root, listing = resolver.places.root, ["ls-files", "-z", "--others", "--exclude-standard"]
    names = split_names(await asyncio.to_thread(run_git, root, listing))
    text, left_out = diff.text, list(diff.left_out)
    for count, name in enumerate(names):
        if count == MAX_NEW_FILES or len(text) > MAX_WHOLE_BYTES:
            rest = f"It lacks {counted(len(names) - count, 'new file')}."
            return _Diff(text, tuple(left_out), diff.cut or rest)
        shown = visible_name(name)
        try:
            lines = await _added_lines(root / name, resolver, permissions)
            text += f"diff --git a/{shown} b/{shown}\nnew file\n{lines}"
        except NotAllowedError:
            text += f"[left out: {shown}]\n"
            left_out.append(name)
    return _Diff(text, tuple(left_out), diff.cut)


async def _added_lines(path: Path, resolver: Resolver, permissions: Permissions) -> str:
    try:
        loaded = await resolver.fetch(Load(str(path)), permissions)
    except NotAllowedError:
        raise
    except MevedelError:
        loaded = None
    if not loaded or loaded.kind != "text":
        return "It cannot be shown as text.\n"
    lines = re.findall(r"(.*)\n|(.+)", loaded.text)
    added = "".join(f"+{ended or last}\n" for ended, last in lines)
    return f"@@ -0,0 +1,{len(lines)} @@\n{added}" + (loaded.cut and f"[{loaded.cut}]\n")


def _summary(diff: str) -> str:
    return counted(len(re.findall(r"(?m)^diff --git ", diff)), "file")


def _left_out(diff: _Diff) -> str:
    names = ", ".join(map(visible_name, diff.left_out[:5]))
    return names and f"left out as withheld: {names}" + ", …" * (len(diff.left_out) > 5)

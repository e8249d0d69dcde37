"""Lets a confined command work in git, without letting it touch the repository. Blocking.

Git needs its whole folder writable, and whoever can write there can delete the history, or plant
a setting that the user's git then runs. So the command gets a copy of the small files, which
borrows the real objects read-only. When it has ended, what is plainly data is checked and written
back, all of it or none.
"""

import hashlib
import os
import re
import shutil
import stat
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from ...host.git import GitError, index_entries, run_git, split_names
from ...permissions.git_arguments import HistoryEffect
from ...values.errors import MevedelError, described

STATE_FOLDERS = "refs|logs|rebase-merge|rebase-apply|sequencer|rr-cache"

_SHARED = re.compile(r"(refs|logs/refs|rr-cache)(/.*)?|logs|packed-refs|shallow")
_OF_A_WORKTREE = re.compile(
    rf"({STATE_FOLDERS})(/.*)?|index|sharedindex\.\w+"
    r"|[A-Z_]*HEAD|[A-Z_]+MSG|(MERGE|BISECT)_[A-Z_]+|AUTO_MERGE"
)
_BORROWED = "mevedel"  # in the copy, where the real stores are seen
_STORES = ("objects", "lfs")
_ALTERNATES = "objects/info/alternates"
_UNREMARKABLE = (*_STORES, _BORROWED, "info", "gc.pid", "gc.log")
_HASH = re.compile(rb"\b(?!0{40})[0-9a-f]{40}(?:[0-9a-f]{24})?\b")
_PRECIOUS = ("refs/heads/", "refs/tags/", "refs/notes/")
_STASHES = "logs/refs/stash"
# What a later `git rebase --continue` would run.
REBASE_EXEC = rb"(?m)^\s*(x|exec)\s"
_RUNS = {"todo": REBASE_EXEC, "strategy": rb"/", "opts": rb"/"}
# Git refuses to work in a repository where one of these is anything else.
_SHAPES = {
    "HEAD": rb"(ref: refs/\S+|[0-9a-f]{40,64})\n?\Z",
    "index": rb"DIRC",
    "packed-refs": rb"(#.*\n)?([0-9a-f]{40,64} \S+\n(\^[0-9a-f]{40,64}\n)?)*+\Z",
}
# What git adds to its settings when a branch begins to follow another.
_UPSTREAM_LINE = re.compile(rb'\[branch ".+"\]|\t(remote|merge|rebase) = .+')
_CHUNK_BYTES = 1 << 20

Files = dict[str, bytes]  # by their paths in the git folder


class NotKeptError(MevedelError):
    """None of a command's changes to git were kept. The message completes "because ..."."""


class GitTransaction:
    """One repository, for one command. `worktrees` are the git folders of those that it may use."""

    def __init__(self, real: Path, worktrees: Collection[Path], parent: Path) -> None:
        self.real = real
        self.mounts: dict[str, str] = {}  # the read-only parts of the copy, and their sources
        self._own = [f"{each.relative_to(real)}/".removeprefix("./") for each in worktrees]
        self._temporary = TemporaryDirectory(prefix="git-", dir=parent, ignore_cleanup_errors=True)
        self.copy = Path(self._temporary.name)
        self._before: Files = {}
        self._folders: set[str] = set()
        self._statuses: dict[str, os.stat_result] = {}  # of the copy's entries, as they were made
        self._locks: set[Path] = set()
        self._trusting = ""  # the index that takes hidden files for unchanged

    def begin(self, most_files: int | None) -> bool:
        """Make the copy. False if it would have that many files, or the layout is unusual."""
        entries = list(islice(self._entries(self.real), most_files))
        if len(entries) == most_files:
            return False
        for name, entry in entries:
            if name == "reftable":
                return False
            if entry.is_symlink():
                if self._is_state(name) or name in (*_STORES, "config"):
                    return False
                (self.copy / name).symlink_to(os.readlink(entry))
            elif entry.is_file():
                self._take(name, entry)
            elif entry.is_dir() and name != _BORROWED:
                self._show_folder(name)
        (self.copy / "objects/info").mkdir(parents=True)
        (self.copy / "objects/pack").mkdir()
        (self.copy / _ALTERNATES).write_text(f"../{_BORROWED}/objects\n")
        for name in (*self._before, *self._folders, _ALTERNATES):
            self._statuses[name] = os.lstat(f"{self.copy}/{name}")
        return "HEAD" in self._before

    @property
    def size(self) -> int:
        return len(self._before) + len(self._folders)

    def holds(self, path: str) -> bool:
        return path.removeprefix(f"{self.real}/") in self._before

    def use_index(self, real: Path, trusting: Path) -> None:
        """Begin from a copy of an index in which the sandbox's hidden files count as unchanged."""
        self._trusting = str(real.relative_to(self.real))
        shutil.copy2(trusting, self.copy / self._trusting)

    def exclude(self, names: Collection[str]) -> None:
        """Keep `git add -A` and `git stash -u` from taking a stand-in for a hidden file."""
        patterns = (re.sub(r"[\\*?\[ ]", r"\\\g<0>", name).replace("\n", "?") for name in names)
        name, lines = "info/exclude", "".join(f"\n/{each}" for each in patterns)
        if names and not (self.copy / "info").is_symlink() and not (self.copy / name).is_symlink():
            self._before[name] = self._before.get(name, b"") + os.fsencode(lines)
            (self.copy / "info").mkdir(exist_ok=True)
            (self.copy / name).write_bytes(self._before[name])

    def lend_objects(self) -> None:
        """Make the borrowed objects' path a real one, since a local clone goes on using it."""
        with suppress(OSError):
            (self.real / _BORROWED).mkdir()
            (self.real / _BORROWED / "objects").symlink_to("../objects")

    def finish(self, effect: HistoryEffect) -> list[str]:
        """Write back what the command did. Returns the changed files that are never kept."""
        try:
            return self._finish(effect)
        except (OSError, GitError, zlib.error) as error:
            raise NotKeptError(f"they could not be written: {described(error)}") from error
        finally:
            self.discard()

    def discard(self) -> None:
        self._temporary.cleanup()

    def _entries(self, top: Path, folder: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Each entry of the part that is copied, a folder before what is in it."""
        for entry in list(os.scandir(top / folder)):
            if not (name := folder + entry.name).endswith(".lock"):
                yield name, entry
                if entry.is_dir(follow_symlinks=False) and self._is_copied(name):
                    yield from self._entries(top, f"{name}/")

    def _is_copied(self, folder: str) -> bool:
        on_the_way = any(own.startswith(f"{folder}/") for own in self._own)
        return on_the_way or folder == "info" or self._is_state(folder)

    def _is_state(self, name: str) -> bool:
        """Whether a path in the git folder is plain data, such as a ref, and so is written back."""
        own = (name.removeprefix(each) for each in self._own if name.startswith(each))
        return bool(_SHARED.fullmatch(name)) or any(map(_OF_A_WORKTREE.fullmatch, own))

    def _take(self, name: str, entry: os.DirEntry[str]) -> None:
        """Copy a file with its time, since git compares the index's time with the files'."""
        with open(entry, "rb", buffering=0) as source, open(f"{self.copy}/{name}", "wb") as copy:
            status, self._before[name] = os.fstat(source.fileno()), source.read()
            copy.write(self._before[name])
            copy.flush()
            os.chmod(copy.fileno(), stat.S_IMODE(status.st_mode))
            os.utime(copy.fileno(), ns=(status.st_atime_ns, status.st_mtime_ns))

    def _show_folder(self, name: str) -> None:
        if self._is_copied(name):
            (self.copy / name).mkdir()
            self._folders.add(name)
        else:
            at = self.real / _BORROWED if name in _STORES else self.real
            self.mounts[str(at / name)] = str(self.real / name)

    def _finish(self, effect: HistoryEffect) -> list[str]:
        after, folders, links = self._read_copy()
        names = {*self._before, *after}
        changed = sorted(name for name in names if self._before.get(name) != after.get(name))
        headless = any(f"{own}HEAD" not in after for own in self._own)
        if headless or any(_is_malformed(name, after[name]) for name in changed if name in after):
            raise NotKeptError("it wrecked the repository")
        kept = [
            name
            for name in changed
            if self._is_state(name) or self._only_sets_upstreams(name, after)
        ]
        self._import_objects()
        if kept:
            self._check(kept, after, effect)
            self._write_back(kept, after)
        for folder in sorted(filter(self._is_state, self._folders - folders), reverse=True):
            with suppress(OSError):  # an empty `rebase-merge` would mean a rebase in progress
                if folder.count("/") > 1 or not folder.startswith("refs"):
                    (self.real / folder).rmdir()
        made = (each for each in sorted(folders | links) if not os.path.lexists(self.real / each))
        others = (name for name in (*changed, *made) if not self._is_state(name))
        undone = (name for name in others if name not in (*kept, *_UNREMARKABLE))
        return list(dict.fromkeys([*undone, *filter(self._was_touched, self._statuses)]))

    def _was_touched(self, name: str) -> bool:
        """Whether it had a `chmod` or, for the list of borrowed objects, any write.

        A file that git has written anew may have another mode too, but then also another time.
        """
        try:
            then, now = self._statuses[name], os.lstat(f"{self.copy}/{name}")
        except OSError:
            return name == _ALTERNATES
        is_rewritten = (now.st_mtime_ns, now.st_size) != (then.st_mtime_ns, then.st_size)
        is_folder = stat.S_ISDIR(now.st_mode)
        if is_folder != (name in self._folders) or (is_rewritten and not is_folder):
            return name == _ALTERNATES
        return now.st_mode != then.st_mode

    def _read_copy(self) -> tuple[Files, set[str], set[str]]:
        """The copy's regular files, its folders, and its links, none of which is followed."""
        files, folders, links = Files(), set(), set()
        for name, entry in self._entries(self.copy):
            if entry.is_file(follow_symlinks=False):
                files[name] = Path(entry.path).read_bytes()
            elif entry.is_dir(follow_symlinks=False):
                folders.add(name)
            else:
                links.add(name)
        if self._trusting in files:
            files[self._trusting] = self._untrusting(self._trusting)
        return files, folders, links

    def _untrusting(self, name: str) -> bytes:
        """The copy's index, with only those files taken for unchanged that were before."""
        if self._listing(self.copy / name, "-s") == self._listing(self.real / name, "-s"):
            return self._before[name]
        now, then = (self._listing(top / name, "-v") for top in (self.copy, self.real))
        ours = "".join(f"{each[2:]}\0" for each in now - then if each[0].islower())
        clear = ["update-index", "--no-assume-unchanged", "-z", "--stdin"]
        self._git(clear, os.fsencode(ours), GIT_INDEX_FILE=str(self.copy / name))
        return (self.copy / name).read_bytes()

    def _listing(self, index: Path, option: str) -> set[str]:
        return set(split_names(self._git(["ls-files", "-z", option], GIT_INDEX_FILE=str(index))))

    def _only_sets_upstreams(self, name: str, after: Files) -> bool:
        """Whether this is `config`, and nothing in it has changed but the upstreams of branches."""
        if name != "config" or name not in after or name not in self._before:
            return False
        added = {*after[name].splitlines()} - {*self._before[name].splitlines()}
        if not all(map(_UPSTREAM_LINE.fullmatch, added)):
            return False
        listing = ["config", "-z", "--list", "--no-includes", "--file", "-"]
        old, new = (split_names(self._git(listing, each[name])) for each in (self._before, after))
        remotes = [re.escape(m[1]) for each in old if (m := re.match(r"remote\.(.+)\.url\n", each))]
        tracking = rf"branch\..+\.(merge\n.*|rebase\n\w+|remote\n({'|'.join([r'[.]', *remotes])}))"
        own = {each for each in old if each.startswith("branch.")}  # may go with their branch

        def others(settings: list[str]) -> list[str]:
            return [s for s in settings if s not in own and not re.fullmatch(tracking, s)]

        return old != new and others(old) == others(new)

    def _import_objects(self) -> None:
        """Add the new objects. Their names are worked out anew, so none can pose as another."""
        for file in _files_below(self.copy, "objects"):
            name = str(file.relative_to(self.copy))
            if re.fullmatch(r"objects/[0-9a-f]{2}/[0-9a-f]{38}([0-9a-f]{24})?", name):
                if _loose_name(file) == file.parent.name + file.name:
                    self._add(name)
            elif re.fullmatch(r"objects/pack/pack-[0-9a-f]+\.pack", name) and self._add(name):
                promised = ["--promisor"] if file.with_suffix(".promisor").exists() else []
                self._git(["index-pack", *promised, str(self.real / name)])
        for file in _files_below(self.copy, "lfs/objects"):
            self._add(str(file.relative_to(self.copy)))

    def _add(self, name: str) -> bool:
        if (target := self.real / name).exists():
            return False
        target.parent.mkdir(parents=True, exist_ok=True)
        staged = target.with_name(f"tmp_obj_{self.copy.name}")
        shutil.copyfile(self.copy / name, staged)
        staged.chmod(0o444)
        staged.replace(target)
        return True

    def _check(self, kept: list[str], after: Files, effect: HistoryEffect) -> None:
        """Refuse changes that name a program, point to a missing object, or lose a commit."""
        for name in kept:
            runs = _RUNS.get(re.split("[-/]", name)[-1]) if not _SHARED.fullmatch(name) else None
            if runs and re.search(runs, after.get(name, b"")):
                raise NotKeptError("git would later run a program that they name")
        old, new = _tips(self._before), _tips(after)
        heads = [after[f"{own}HEAD"] for own in self._own]
        if added := {*new.values(), *_HASH.findall(b" ".join(heads))} - {*old.values()}:
            known = b"".join(b"^%s\n" % each for each in old.values())
            self._git(["rev-list", "--objects", "--quiet", "--stdin"], _lines(added) + known)
        if effect != "discards":
            self._require_no_loss(kept, after, effect == "rewrites")

    def _require_no_loss(self, kept: list[str], after: Files, rewrites: bool) -> None:
        """Each commit must still be on a ref or, after a rewrite, in a reflog."""
        if "shallow" in kept and "shallow" not in self._before:
            raise NotKeptError("they would cut the history short")
        old, new = _tips(self._before), _tips(after)
        had = {tip for name, tip in old.items() if name.startswith(_PRECIOUS)}
        stashes = _logged(self._before, [_STASHES]) - _logged(after, [_STASHES])
        had |= stashes if len(stashes) > rewrites else set()  # `git stash pop` takes one
        logs = [name for name in kept if re.search(r"(^|/)logs/", name) and name != _STASHES]
        cut = [n for n in logs if n in after and not after[n].startswith(self._before.get(n, b""))]
        gone = [name for name in logs if name not in after and name.partition("logs/")[2] in new]
        had |= _logged(self._before, [*cut, *gone, *{*logs} & {"logs/HEAD"} - {*after}])
        held = {*new.values(), *_logged(after, [_STASHES, *(logs if rewrites else cut)])}
        if doubtful := had - held:
            asked = _lines(doubtful) + b"".join(b"^%s\n" % each for each in held)
            walk = ["rev-list", "-1", "--abbrev-commit", "--ignore-missing", "--stdin"]
            if lost := self._git(walk, asked).decode().strip():
                raise NotKeptError(
                    f"they would drop the commit {lost}. If that is meant, give the git command "
                    "plainly, not in a script"
                )

    def _write_back(self, names: list[str], after: Files) -> None:
        """Change the real files under git's own locks, unless another git has changed one."""
        try:
            for name in (each for each in names if not self._is_in_the_way(each)):
                self._lock(name)
                if not self._is_as_it_was(name):
                    raise NotKeptError(f"something else changed git's {name} meanwhile")
            for name in sorted(names, key=lambda each: (each in after, each.endswith("HEAD"))):
                self._put(name, name in after)
        finally:
            for lock in self._locks:
                lock.unlink(missing_ok=True)

    def _is_in_the_way(self, name: str) -> bool:
        """Whether one of this path's folders was a file, as the branch `a` is for `a/b`."""
        return any(str(folder) in self._before for folder in Path(name).parents)

    def _lock(self, name: str) -> None:
        lock = self.real / f"{name}.lock"
        lock.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.touch(exist_ok=False)
        except FileExistsError:
            raise NotKeptError(f"another git holds {name}.lock") from None
        self._locks.add(lock)

    def _is_as_it_was(self, name: str) -> bool:
        file, before = self.real / name, self._before.get(name)
        if (file.read_bytes() if file.is_file() else None) == before:
            return True
        if file.name != "index" or before is None:
            return False
        return index_entries(self.real, before) == index_entries(self.real, file.read_bytes())

    def _put(self, name: str, present: bool) -> None:
        target, lock = self.real / name, self.real / f"{name}.lock"
        if not present:
            target.unlink(missing_ok=True)
            lock.unlink(missing_ok=True)
            self._locks.discard(lock)
            return
        if target.is_dir():  # left empty by the branches that were below this name
            for folder, _, _ in os.walk(target, topdown=False):
                os.rmdir(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self.copy / name, lock)
        status = (self.copy / name).stat()
        lock.chmod(stat.S_IMODE(status.st_mode) & 0o664 | 0o600)
        os.utime(lock, ns=(status.st_atime_ns, status.st_mtime_ns))
        lock.replace(target)
        self._locks.discard(lock)

    def _git(self, arguments: list[str], stdin: bytes = b"", **env: str) -> bytes:
        """Run git on the real repository. Never on the copy, whose settings the command wrote."""
        env |= {"GIT_DIR": str(self.real), "GIT_NO_REPLACE_OBJECTS": "1"}
        return run_git(self.real, arguments, stdin=stdin, env=env, timeout=None)


def _is_malformed(name: str, content: bytes) -> bool:
    shape = _SHAPES.get(re.sub(r"^worktrees/[^/]+/", "", name))
    return shape is not None and not re.match(shape, content)


def _tips(files: Files) -> dict[str, bytes]:
    """What each ref points to."""
    packed = re.findall(rb"(?m)^([0-9a-f]{40,64}) (.+)", files.get("packed-refs", b""))
    tips = {os.fsdecode(name): tip for tip, name in packed}
    tips |= {name: tip.strip() for name, tip in files.items() if name.startswith("refs/")}
    return {name: tip for name, tip in tips.items() if _HASH.fullmatch(tip)}


def _logged(files: Files, logs: Collection[str]) -> set[bytes]:
    """The commits that these reflogs name."""
    lines = (line for name in logs for line in files.get(name, b"").split(b"\n"))
    return {tip for line in lines for tip in line.split(b" ")[:2] if _HASH.fullmatch(tip)}


def _lines(hashes: Collection[bytes]) -> bytes:
    return b"".join(each + b"\n" for each in hashes)


def _files_below(top: Path, folder: str) -> Iterator[Path]:
    """The regular files below a folder. None if a link leads to that folder."""
    if (start := top / folder).resolve() == top.resolve() / folder:
        paths = (Path(at, name) for at, _, names in os.walk(start) for name in names)
        yield from (path for path in paths if stat.S_ISREG(path.lstat().st_mode))


def _loose_name(file: Path) -> str:
    """The name that git would give a loose object with this content."""
    digest = hashlib.new("sha1" if len(file.name) == 38 else "sha256")
    inflater = zlib.decompressobj()
    with file.open("rb") as packed:
        while chunk := inflater.unconsumed_tail or packed.read(_CHUNK_BYTES):
            digest.update(inflater.decompress(chunk, _CHUNK_BYTES))
    digest.update(inflater.flush())
    return digest.hexdigest()

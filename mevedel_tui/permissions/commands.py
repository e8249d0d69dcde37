"""The decision on one command line: every part of it, and every path in it, must pass."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from ..values.access import Boundary, CommandAccess, Decision, FileAccess, Mode
from ..values.text import first_few
from .data_loss import Losses
from .decisions import ALLOW, asked_by, denied_by, out_of_bounds, strictest
from .files import FilePolicy
from .git_arguments import HistoryEffect, git_usage, split_options
from .git_effects import GitCommand
from .made_files import MadeFiles
from .output_labels import labels_of
from .programs import ProgramUse, asks_version, takes_any_text, usage
from .protected import is_within
from .rules import Rule, RuleKind, quote_command
from .shell_syntax import Redirect, SimpleCommand, parsed
from .shell_words import expanded
from .suggestions import offered, suggested_pattern
from .temporary_files import TemporaryFiles
from .toolchains import python_environment
from .withholding import copies_in_history
from .wrappers import Words, candidates, delegated

_DEVICES = frozenset(f"/dev/{name}" for name in "null zero urandom stdin stdout stderr".split())
_LONGEST_PATH = 4096
_MAY_CHANGE = "may change something"  # one reason, which then names all the programs that have it
_NAMED_PROGRAMS = 5
_FETCHES = re.compile(
    r"(curl|wget|xh|https?|git (clone|fetch|pull|push|ls-remote)|(uv )?pip3? install|npm install) "
)
_BARE_URL = r"(localhost|[\w-]+(\.[\w-]+)+)(:\d+)?([/?]|$)"
_SWITCHES = {  # the usual options that take no next word as their value
    "curl": "-[46fiIkLNOsSv]+|--(compressed|fail|head|include|location|show-error|silent|verbose)",
    "wget": "-[46cNqSv]+(O-)?|-nv|-O-|-|--(continue|no-verbose|quiet|spider)",
}


class Situation(Struct, frozen=True):
    mode: Mode
    boundary: Boundary
    sandboxed: bool
    consented: bool  # to unconfined commands in full-auto
    made: MadeFiles


class Judgement:
    def __init__(
        self, access: CommandAccess, files: FilePolicy, scratch: TemporaryFiles, now: Situation
    ) -> None:
        self.opened: set[str] = set()  # the real paths that it may read once it is authorized
        self.absent: set[str] = set()  # the real paths that it names, and so may make
        self.written: set[str] = set()  # the real paths that it plainly writes
        self.asks_to_write: set[str] = set()  # those of them that need approval
        self.history: HistoryEffect | None = (
            None  # if it plainly changes a repository of the user's
        )
        self.obstacle = ""  # why it cannot work in the sandbox
        self._initialised: set[str] = set()  # the folders in which it runs `git init`
        self._why = access.why
        self._command, self._escalate = access.command.strip(), access.escalate
        self._files, self._scratch, self._now = files, scratch, now
        self._confined = now.sandboxed and not access.escalate
        self._has_effect = False
        self.folder = files.places.command_folder()
        self._script = parsed(access.command, str(self.folder), str(files.places.home))
        self._losses = Losses(files.places, now.made)
        self._own_secrets = {
            path
            for path in filter(files.secret, now.made.paths)
            if os.path.isfile(path) and not files.ruled_out(path) and now.made.holds(path)
        }
        self._doubted: list[str] = []  # the programs that it asks about, as they may change things
        self.decision = strictest(map(self._with_programs, list(self._decisions())))
        if any(map(files.withheld, self.opened)):  # what it makes could be a copy of that
            self.absent.clear()
        self.opened |= self._own_secrets

    @property
    def read_only(self) -> bool:
        """Whether it is known to change nothing. The sandbox then holds it to that."""
        return not self._has_effect

    @property
    def urls(self) -> list[str]:
        """The URLs that it plainly fetches, and not those that it only prints or stores."""
        runs = (_program(part.words) for part in self._script.parts)
        return [url for run in runs if _FETCHES.match(_spellings(run)[1]) for url in _urls(run)]

    def _with_programs(self, decision: Decision) -> Decision:
        if decision.reason != _MAY_CHANGE:
            return decision
        *others, last = dict.fromkeys(self._doubted)
        if len(others) >= _NAMED_PROGRAMS:
            programs = first_few([*others, last], _NAMED_PROGRAMS, "program")
        else:
            programs = " and ".join(filter(None, (", ".join(others), last)))
        return replace(decision, reason=f"it runs {programs}, which {_MAY_CHANGE}")

    def _decisions(self) -> Iterator[Decision]:
        if self._escalate and self._now.boundary != "open":
            yield out_of_bounds(self._now.boundary, "never runs a command with `escalate`")
        yield self._restricted([self._command])
        for part in self._script.parts:
            yield from self._part(part)
        for redirect in self._script.redirects:
            yield from self._redirect(redirect)
        unguarded_loop = self._script.loops and (self._has_effect or not self._confined)
        if self._script.opaque or self._script.stateful or unguarded_loop:
            yield self._unsure()
        if copied := self._rewritten_copy():
            doubt = f"it rewrites git's output, from which {copied} could then not be left out"
            yield self._effect(doubt, quote_command(self._command))
        if self._escalate and not self._has_effect:  # read-only, but escalation needs its own rule
            yield self._effect("", quote_command(self._command))

    def _rewritten_copy(self) -> str:
        """A withheld file in git's history, if an otherwise read-only line could disguise it."""
        if self._has_effect or "git" not in self._command:
            return ""
        rewritten = labels_of(self._command, self._files.places).rewritten
        return next(iter(copies_in_history(self._files).values()), "") if rewritten else ""

    def _part(self, part: SimpleCommand) -> Iterator[Decision]:
        yield self._restricted([text for run in candidates(part.words) for text in _spellings(run)])
        yield self._evasive(part.words)
        for folder in part.folders:
            yield from self._run_in(folder, part.words)
        for run in map(_texts, candidates(part.words)):
            is_git = os.path.basename(run[0]) == "git" and not git_usage(run[1:]).read_only
            if is_git and self._now.boundary == "open" and all(map(os.path.isdir, part.folders)):
                yield from (self._git(run[1:], folder) for folder in part.folders)

    def _git(self, arguments: Sequence[str], start: str) -> Decision:
        """The decision on what git does to the user's history. A scratch repository is free."""
        options, words = split_options(arguments)
        folder = Path(start, *(to for option, to in pairwise(options) if option == "-C")).resolve()
        top = next((at for at in (folder, *folder.parents) if os.path.lexists(at / ".git")), None)
        if words[:1] == ["init"] and folder != top:
            self._initialised.add(str(folder))
        theirs = folder.is_dir() and str(folder) not in self._initialised and top is not None
        if words[:1] != ["clone"] and (not theirs or self._is_scratch(f"{top}/.git")):
            return ALLOW
        command = GitCommand(words, top or folder, self._files.places)
        self.obstacle = self.obstacle or command.obstacle()
        if not command.changes_repository:
            return ALLOW
        effect = command.effect
        self.history = max(effect, self.history or effect, key=get_args(HistoryEffect).index)
        loss = f"`git {words[0][:60]}` may discard commits for good" if effect == "discards" else ""
        return self._insist(loss) if loss else ALLOW

    def _is_scratch(self, marker: str) -> bool:
        """Whether a `.git` is one that the model's commands made, and not the workspace's own."""
        own = marker in self._files.protected.guarded_places
        return not own and (self._scratch.holds(marker) or self._now.made.holds(marker))

    def _run_in(self, start: str, spelt: Words) -> Iterator[Decision]:
        words = [each for word in spelt for each in expanded(word, start)]
        used = _usage(words)
        folder = os.path.realpath(os.path.join(start, used.folder)) if used.folder else start
        yield from self._paths(used, folder)
        yield self._reach(used, folder)
        yield self._location(_texts(_program(words)), start)
        if not self._harmless(words, folder):
            asked = self._effect(
                _MAY_CHANGE, suggested_pattern(_texts(spelt)), self._allowed(spelt)
            )
            if asked.reason == _MAY_CHANGE:
                self._doubted.append(f"`{_program(spelt)[0].text[:60]}`")
            yield asked
            for run in candidates(words):
                yield self._loss(self._losses.by_command(_texts(run), start))
            if _program(words)[0].text == "rm" and any(self._holds_repository(used.writes, folder)):
                self.obstacle = "a git repository cannot be removed there"

    def _holds_repository(self, names: Sequence[str], folder: str) -> Iterator[bool]:
        tops = [os.path.normpath(os.path.join(folder, name)) for name in names]
        if tops := list(filter(os.path.isdir, tops)):
            for marker in self._files.survey.below(str(self._files.places.root)).repositories:
                yield any(is_within(marker, top) for top in tops) and not self._is_scratch(marker)

    def _loss(self, lost: str) -> Decision:
        if not lost or self._now.boundary != "open":
            return ALLOW
        return self._insist(f"it would wipe {lost}, which `/undo` could not bring back")

    def _location(self, texts: Sequence[str], folder: str) -> Decision:
        """The decision on a program in a closed folder. A Python environment is just opened."""
        word = texts[-1] if texts[0] in ("source", ".") else texts[0]
        path = str(self._files.places.absolute(os.path.join(folder, word)))
        if not self._confined or "/" not in word or not os.path.isfile(path):
            return ALLOW
        if self._files.readable(path):
            return ALLOW
        if parts := python_environment(path, self._files.places):
            self.opened.update(each for each in parts if not self._files.withheld(each))
            return ALLOW
        return self._path(word, folder, write=False)

    def _harmless(self, words: Words, folder: str) -> bool:
        """Whether it only reads. In a sandbox the program must be known; elsewhere, every word."""
        program, *arguments = _texts(words)
        if self._confined:
            version = program.replace("-", "").isalnum() and asks_version(arguments)
            return version or all(_usage(each).read_only for each in delegated(words))
        used = _usage(words)
        known = all(word.known for word in words) or takes_any_text(program)
        # A folder can pose as a repository, whose settings then name programs for git to run.
        posing = program == "git" and os.path.exists(f"{folder}/HEAD")
        folders = program == "diff" and any(os.path.isdir(Path(folder, p)) for p in used.reads)
        return used.read_only and known and not posing and not folders

    def _effect(self, reason: str, pattern: str, allowed: bool = False) -> Decision:
        """The decision on something that may change things."""
        now, self._has_effect = self._now, True
        if now.boundary != "open":
            limit = "runs only known read-only commands, with no sandbox"
            return ALLOW if self._confined else out_of_bounds(now.boundary, limit)
        if allowed or self._named_exactly() or self._all_allowed():
            return ALLOW
        if self._escalate:
            cause = f"it cannot work in the sandbox ({self._why}), so " if self._why else ""
            return self._ask(f"{cause}it would run unconfined, with the network", pattern)
        if now.mode != "full-auto":
            return self._ask(reason, pattern)
        if now.sandboxed or now.consented:
            return ALLOW
        reason = "there is no sandbox here, so this and later commands can reach all your files"
        return replace(self._ask(reason, pattern), unconfined=True)

    def _unsure(self) -> Decision:
        reason = "it has shell syntax whose effect is not clear beforehand"
        effect = self._effect(reason, quote_command(self._command))
        unchecked = self._script.opaque and self._restrictions()
        return strictest([effect, self._insist(reason)]) if unchecked else effect

    def _evasive(self, words: Words) -> Decision:
        """Ask where a word that is not known yet could complete a denied command."""
        for run in candidates(words):
            if (at := next((i for i, w in enumerate(run) if not w.known or w.pattern), 0)) > 0:
                starts = tuple(f"{text} " for text in _spellings(run[:at]))
                for rule in self._restrictions():
                    if rule.pattern.startswith(starts):
                        return self._insist(f"it could turn out to match the rule {rule.text}")
        return ALLOW

    def _redirect(self, redirect: Redirect) -> Iterator[Decision]:
        target, whole = redirect.target, quote_command(self._command)
        if not target.known or target.text.startswith(("/dev/tcp/", "/dev/udp/")):
            yield self._effect("it redirects to a place that is not known", whole)
        elif target.text not in _DEVICES:
            for folder in redirect.folders:
                for word in expanded(target, folder):
                    yield self._path(word.text, folder, redirect.write)
                    if redirect.write and not redirect.appends:
                        yield self._loss(self._losses.of_files([word.text], folder))
            if redirect.write or target.pattern:
                yield self._effect(f"it redirects to {target.text}", whole)

    def _paths(self, used: ProgramUse, folder: str) -> Iterator[Decision]:
        if folder != str(self.folder):
            yield self._path(".", folder, write=False)
        yield from (self._path(word, folder, write=False) for word in used.reads)
        yield from (self._path(word, folder, write=True) for word in used.writes)
        for word in used.copies:  # in `REVISION:PATH`, a path starts at the root
            for start in {folder, str(self._files.places.root)}:
                yield self._path(word, start, write=False, in_history=True)
        for word in used.mentions:
            path = os.path.join(folder, word)
            pathlike = "/" in word and " " not in word and "://" not in word
            if os.path.lexists(path) or (pathlike and self._forbidding(os.path.normpath(path))):
                yield self._path(word, folder, write=False)
            elif "\0" not in word:
                self.absent.add(os.path.normpath(path))

    def _forbidding(self, path: str) -> bool:
        """Whether a word is judged although no such file exists, so as not to reveal that."""
        return self._files.ruled_out(path) or self._files.protected.secret_place(path)

    def _path(self, word: str, folder: str, write: bool, in_history: bool = False) -> Decision:
        if word in _DEVICES or len(word) > _LONGEST_PATH or "\0" in word:
            return ALLOW
        joined = os.path.join(folder, word)
        path, real = self._files.places.absolute(joined), Path(os.path.realpath(joined))
        if self._confined and os.path.lexists(real) and self._scratch.holds(joined):
            real = Path(self._scratch.real(joined))  # not where an earlier session's link leads
        if not os.path.lexists(real):
            self.absent.add(str(real))
        if write:
            self.written.add(str(real))
        free = all(self._files.unrestricted(str(each), write) for each in (path, real))
        if free and self._scratch.holds(str(real)):
            return ALLOW
        cached = any(is_within(str(real), each) for each in self._files.map.caches if write)
        if free and cached and self._confined and self._now.boundary == "open":
            return ALLOW
        if not in_history and self._secret_in_name_only(path, real):
            return ALLOW
        above, git, _ = f"{real}/".partition("/.git/")
        scratch = git and self._files.in_workspace(above) and self._is_scratch(f"{above}/.git")
        if scratch and self._confined and not self._files.withheld(str(real)):
            return ALLOW
        # The command as a whole is what gets reviewed, so a write inside the workspace is free.
        access = FileAccess(write, path, real, self._files.places.shown(path))
        decision = self._files.file(access, "edits", self._now.boundary)
        if decision.verdict != "deny" and not write:
            self.opened.add(str(real))
        if decision.verdict != "ask":
            return decision
        if write:
            self.asks_to_write.add(str(real))
        return Decision("ask", decision.reason, decision.rules)

    def _secret_in_name_only(self, path: Path, real: Path) -> bool:
        """Whether no secret can be at a path that is named like one: it is new, or ours."""
        files, name = self._files, str(path)
        ordinary = path == real and path.is_relative_to(files.places.root) and files.secret(name)
        if not ordinary or not self._confined or files.protected.secret_place(name):
            return False
        ruled = files.ruled_out(name) or any(
            r.write.matching(name) for r in (files.deny, files.ask)
        )
        theirs = os.path.isfile(name) and name not in self._own_secrets
        return not (ruled or theirs or files.protected.guarded(name))

    def _reach(self, used: ProgramUse, folder: str) -> Decision:
        """The decision on what a recursive reader may come across, where no sandbox stops it."""
        if not used.reach or self._confined:
            return ALLOW
        named = [os.path.join(folder, word) for word in (*used.reads, *used.mentions)]
        tops = [os.path.realpath(path) for path in named if os.path.exists(path)] or [folder]
        for top in filter(os.path.isdir, tops):
            found = self._files.survey.below(top)
            met = [path for path in found.withheld if used.reach != "names" or os.path.isdir(path)]
            if met:
                what = self._shown(met[0])
                return self._insist(
                    f"it could read {what}; Grep and Glob leave protected files out"
                )
        return ALLOW

    def _shown(self, path: str) -> str:
        return self._files.places.shown(Path(path))

    def _insist(self, reason: str) -> Decision:
        """A question in every mode, which only a rule for this very command spares."""
        return ALLOW if self._named_exactly() else self._ask(reason, quote_command(self._command))

    def _ask(self, reason: str, pattern: str) -> Decision:
        if self._script.opaque or self._script.stateful or self._script.loops:
            pattern = quote_command(self._command)
        return Decision("ask", reason, offered("Escalate" if self._escalate else "Bash", pattern))

    def _restricted(self, texts: Sequence[str]) -> Decision:
        if rule := self._files.deny.first(self._restricting_kinds(), texts):
            return denied_by(rule)
        rule = self._files.ask.first(self._restricting_kinds(), texts)
        return asked_by(rule) if rule else ALLOW

    def _restrictions(self) -> list[Rule]:
        kinds = self._restricting_kinds()
        return self._files.deny.of(*kinds) + self._files.ask.of(*kinds)

    def _restricting_kinds(self) -> tuple[RuleKind, ...]:
        return ("command", "escalate") if self._escalate else ("command",)

    def _allowing_kinds(self) -> tuple[RuleKind, ...]:
        return ("escalate",) if self._escalate else ("command", "escalate")

    def _allowed(self, words: Words) -> bool:
        text = " ".join(_texts(words)).strip()
        return bool(self._files.allow.first(self._allowing_kinds(), [text]))

    def _named_exactly(self) -> bool:
        rules = self._files.allow.of(*self._allowing_kinds())
        return any(rule.exact == self._command for rule in rules)

    def _all_allowed(self) -> bool:
        rules = self._files.allow.of(*self._allowing_kinds())
        return any(rule.pattern in ("", "*") for rule in rules)


def _texts(words: Words) -> list[str]:
    return [word.text for word in words]


def _program(words: Words) -> Words:
    """Without the assignments before it."""
    return next(candidates(words), words)


def _urls(words: Words) -> Iterator[str]:
    """Some programs take a bare host for a URL. An option's value, such as `out.sh`, is none."""
    switch = _SWITCHES.get(os.path.basename(words[0].text))
    for before, word in pairwise(words):
        stands_alone = switch and re.fullmatch(rf"[^-].*|--.+=.*|{switch}", before.text)
        if word.known and word.text.startswith(("http://", "https://")):
            yield word.text
        elif word.known and stands_alone and re.match(_BARE_URL, word.text):
            yield f"http://{word.text}"


def _usage(words: Words) -> ProgramUse:
    """How a command uses its arguments. One named by its path never counts as read-only."""
    program, *arguments = _texts(_program(words))
    name = os.path.basename(program)
    used = git_usage(arguments) if name == "git" else usage(name, arguments)
    trusted = words[0].text in (name, f"/bin/{name}", f"/usr/bin/{name}")
    return used if trusted else replace(used, read_only=False)


def _spellings(words: Words) -> list[str]:
    """A command as written, and without its program's folder and git's own options."""
    program, *arguments = _texts(words)
    name = os.path.basename(program)
    essential = split_options(arguments)[1] if name == "git" else arguments
    return [" ".join([program, *arguments]), " ".join([name, *essential])]

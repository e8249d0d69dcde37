"""What well-known programs do with their arguments. A program not listed may do anything."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from msgspec import Struct

# What a program shows of all that lies below the folders that it is given.
Reach = Literal["", "names", "contents"]


class ProgramUse(Struct, frozen=True):
    read_only: bool = False
    reads: Sequence[str] = ()
    writes: Sequence[str] = ()
    mentions: Sequence[str] = ()  # words that may be paths, or may be anything else
    reach: Reach = ""
    folder: str = ""  # where it goes first, as by `git -C`
    copies: Sequence[str] = ()  # files that it reads from git's history, whether or not they exist


_TEXT_ONLY = frozenset("echo true false : pwd whoami id uname nproc sleep seq tr".split())
_TEXT_ONLY |= {"basename", "dirname", "which", "type", "exit", "arch", "tty", "locale", "getconf"}
# Each reader, with the options that make it write, run a program, follow links or read a list.
_READERS = {
    **dict.fromkeys("cat head tail nl tac rev cut paste comm cmp od fold column".split(), ""),
    **dict.fromkeys("expand unexpand fmt join strings hexdump cksum".split(), ""),
    **dict.fromkeys("stat readlink realpath df cd".split(), ""),
    **dict.fromkeys("md5sum sha1sum sha256sum sha512sum shasum".split(), "-c --check"),
    "wc": "--files0-from",
    "ls": "-L --dereference",
    "du": "-L -X --dereference --files0-from --exclude-from",
    "tree": "-o -R -l --fromfile",
    "file": "-C -f -m -z -Z --compile --files-from --magic-file --uncompress",
    "sort": "-o -T --output --compress-program --files0-from --temporary-directory",
    "diff": "-l -X --paginate --from-file --to-file --exclude-from",
}
SEARCHERS = {
    **dict.fromkeys(("grep", "egrep", "fgrep"), "-R -S --dereference-recursive --exclude-from"),
    "rg": "-L -z --follow --pre --search-zip --hostname-bin --ignore-file",
}
_WRITERS = frozenset("rm rmdir touch mkdir tee mv truncate unlink shred chmod chown".split())
_TAKE_DELIMITERS = ("awk", "cut", "sort", "paste", "column")
_ACTIVATES = r"\S*/bin/activate"  # a Python environment
_TOOLCHAIN = r"(python|pip|node|ruby|perl|php|java|gcc|g\+\+|cc|clang|make|cmake|bash|uv)[\d.]*"
_DATE_OPTIONS = r"(?s)\+.*|-[uRd]|-I\w*|--(utc|iso-8601|rfc-\w+|date)(=.*)?"
_FIND_ACTIONS = r"-(exec(dir)?|ok(dir)?|delete|fprint[0f]?|fls|files0-from|follow|[Lf])"
_SED_PRINTS = r"((\d+|\$|/[^/\\\[\n]*/)(,(\+?\d+|\$|/[^/\\\[\n]*/))?[pqd](; ?|\Z))+"


def operands(arguments: Sequence[str]) -> list[str]:
    """What is not an option. The value of an option counts too, which errs on the safe side."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return [word for word in arguments[:end] if word[:1] != "-"] + list(arguments[end + 1 :])


def has_option(arguments: Sequence[str], options: str) -> bool:
    """Whether one of `options` is given, even in a cluster (`-no`) or cut short (`--out`)."""
    for word in (each.partition("=")[0] for each in arguments if re.match(r"--?[^-]", each)):
        for option in options.split():
            cluster = word[1] != "-" and len(option) == 2 and option[1] in word
            if cluster or (word[1] == "-" and option.startswith(word)):
                return True
    return False


def attached_values(arguments: Sequence[str]) -> list[str]:
    """The `FILE` of `--file=FILE`, `if=FILE`, `@FILE` and `-fFILE`."""
    values = [word.partition("=")[2] for word in arguments] + [
        word[1:] for word in arguments if word[:1] == "@"
    ]
    clusters = filter(None, (re.match(r"-[A-Za-z]{1,8}", word) for word in arguments))
    values += [each.string[at:] for each in clusters for at in range(2, each.end() + 1)]
    return [value for value in values if value.strip("/.")]


def usage(program: str, arguments: Sequence[str]) -> ProgramUse:
    paths, values = operands(arguments), attached_values(arguments)
    if program in _TAKE_DELIMITERS:
        paths = [path for path in paths if path != "/"]
    if program in ("source", ".") and re.fullmatch(_ACTIVATES, " ".join(arguments)):
        return ProgramUse()  # as a program that is run by its path, it may lie anywhere
    if program in _TEXT_ONLY or _only_prints(program, arguments):
        return ProgramUse(read_only=True)
    if program in _READERS:
        safe = not has_option(arguments, _READERS[program])
        return ProgramUse(safe, paths, mentions=values, reach=_reach(program, arguments))
    if program in SEARCHERS:
        return _search(program, arguments)
    if program == "find":
        return _find(arguments)
    if program == "sed":
        return _sed(arguments)
    if program == "jq":
        loads = any(re.search(r"\b(import|include|modulemeta)\b", word) for word in arguments)
        safe = not loads and not has_option(arguments, "-f -L --from-file")
        return ProgramUse(safe, mentions=paths + values)
    if program in ("uniq", "xxd"):  # a second operand is their output
        return ProgramUse(len(paths) < 2 and "-" not in arguments, paths)
    if program in _WRITERS:
        return ProgramUse(writes=paths, mentions=values)
    if program in ("cp", "ln", "install"):
        return ProgramUse(reads=paths[:-1], writes=paths[-1:], mentions=values)
    return ProgramUse(mentions=paths + values)


def takes_any_text(program: str) -> bool:
    """Whether it is read-only even with arguments that are not known beforehand."""
    return program in _TEXT_ONLY


def _only_prints(program: str, arguments: Sequence[str]) -> bool:
    first = arguments[0] if arguments else ""
    return (
        (program == "printf" and not re.search(r"^-|%[^%a-z]*[lh]*n", first))
        or (program == "date" and _tells_the_time(arguments))
        or (program == "test" and not has_option(arguments, "-v -R"))  # which evaluate a subscript
        or (program == "hostname" and not arguments)
        or (asks_version(arguments) and re.fullmatch(_TOOLCHAIN, program) is not None)
        or (program == "go" and list(arguments) == ["version"])
        or (program == "command" and first in ("-v", "-V"))
    )


def asks_version(arguments: Sequence[str]) -> bool:
    return list(arguments) in (["--version"], ["-V"], ["-version"])


def _tells_the_time(arguments: Sequence[str]) -> bool:
    """Whether `date` only prints. Any other operand sets the clock."""
    return all(
        re.fullmatch(_DATE_OPTIONS, word) or before in ("-d", "--date")
        for before, word in pairwise(["", *arguments])
    )


def _reach(program: str, arguments: Sequence[str]) -> Reach:
    if program in ("tree", "du") or (program == "ls" and has_option(arguments, "-R --recursive")):
        return "names"
    return "contents" if program == "diff" else ""


def _search(program: str, arguments: Sequence[str]) -> ProgramUse:
    paths = operands(arguments)
    if not has_option(arguments, "-e -f --regexp --files"):
        paths = paths[1:]  # the first is the pattern
    deep = program == "rg" or has_option(arguments, "-r -R -d --recursive --directories")
    here = ["."] if deep and len(_sure_operands(program, arguments)) < 2 else []
    safe = not has_option(arguments, SEARCHERS[program])
    mentions = paths + attached_values(arguments)
    return ProgramUse(safe, paths[-1:] + here, mentions=mentions, reach="contents" if deep else "")


def _sure_operands(program: str, arguments: Sequence[str]) -> list[str]:
    """Those that cannot be the value of the option before them."""
    switches = "cFHhIiLlnoPqSsuvwx" + ("" if program == "rg" else "ErR")
    complete = rf"(?s)[^-].*|--|--.*=.*|-[{switches}]+|-\w*\d"
    pairs = pairwise(["--", *arguments])
    return [word for before, word in pairs if word[:1] != "-" and re.fullmatch(complete, before)]


def _find(arguments: Sequence[str]) -> ProgramUse:
    words = [word for word in arguments if not re.fullmatch(r"-[HPEdsx-]|-O\d", word)]
    end = next((at for at, word in enumerate(words) if word[:1] in "-(!"), len(words))
    safe = not any(re.fullmatch(_FIND_ACTIONS, word) for word in words)
    safe &= not any(re.match(r"-[A-Z]", word) for word in words[end : end + 1])
    return ProgramUse(safe, words[:end], mentions=() if safe else words[end:], reach="names")


def _sed(arguments: Sequence[str]) -> ProgramUse:
    """How sed is used. It is read-only only as a pager, since a script can write and run."""
    script, *paths = operands(arguments) or [""]
    if has_option(arguments, "-i --in-place") and not has_option(arguments, "-e -f"):
        return ProgramUse(writes=paths[-1:], mentions=paths)
    plain = all(re.fullmatch(r"-[nEr]+", word) for word in arguments if word[:1] == "-")
    if plain and re.fullmatch(_SED_PRINTS, script):
        return ProgramUse(True, paths)
    return ProgramUse(mentions=[script, *paths, *attached_values(arguments)])

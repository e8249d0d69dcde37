"""Places an `Edit` call's replacement in a file, as the same hunks that a patch makes. Pure.

The text is looked for exactly, and else as whole lines with a patch's tolerance. A part of a
secret never matches: the model cannot see it, and changing it would break or uncover the rest.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from ...masking.masker import Masker
from .diffs import differences, signed
from .errors import PatchError
from .line_search import LineSearch
from .matching import HunkMatch, locate
from .mismatch_report import listed_lines
from .overlay import MAX_FILE_BYTES
from .syntax import Chunk, Replacement
from .text_file import Splice, TextFile, split_lines

_MANY = 1_000  # nobody reviews more places than this, so then adjoining lines make one hunk
_Stretch = tuple[int, int, list[int]]  # where it begins and ends, and the places in it


def locate_replacement(
    replacement: Replacement, file: TextFile, name: str, masker: Masker
) -> list[HunkMatch]:
    text, label = file.plain, f"The old_string for {name}"
    if text and not replacement.old:
        raise PatchError(f"{name} already exists. Give the old_string to replace, or use Write.")
    starts = list(_occurrences(text, replacement, masker))
    if not starts:
        return _by_lines(replacement, file.lines, name, label)
    if len(starts) > 1 and not replacement.everywhere:
        raise _ambiguity(label, [text.count("\n", 0, start) for start in starts[:10]])
    if len(text) + len(starts) * (len(replacement.new) - len(replacement.old)) > MAX_FILE_BYTES:
        raise PatchError(f"{name} would be over {MAX_FILE_BYTES >> 20} MiB. Use a command.")
    joined = len(starts) > _MANY and not file.mixes_endings  # a splice has one kind of ending
    return list(_matches(text, _stretches(text, starts, len(replacement.old), joined), replacement))


def as_chunk(replacement: Replacement) -> Chunk:
    """The replacement as a hunk of whole lines, with those that it keeps as context."""
    old = split_lines(replacement.old)
    if splices := list(differences(old, split_lines(replacement.new))):
        return Chunk(tuple(signed(old, splices, 0, len(old))))
    return Chunk(tuple(sign + line for sign in "-+" for line in old))  # only a last newline differs


def _occurrences(text: str, replacement: Replacement, masker: Masker) -> Iterator[int]:
    """Where the old text starts. Overlapping places count, unless all are to be replaced."""
    old, secrets = replacement.old, masker.spans(text)
    edges = [secret.start for secret in secrets]

    def cuts_a_secret(at: int) -> bool:
        index = bisect_right(edges, at - 1) - 1
        return index >= 0 and at < secrets[index].end

    start = text.find(old)
    while start >= 0:
        if whole := not (secrets and (cuts_a_secret(start) or cuts_a_secret(start + len(old)))):
            yield start
        start = text.find(old, start + max(1, len(old) * (whole and replacement.everywhere)))


def _matches(text: str, stretches: list[_Stretch], replacement: Replacement) -> Iterator[HunkMatch]:
    line = counted = 0
    for begin, end, inside in stretches:
        line, counted = line + text.count("\n", counted, begin), begin
        resumes = [begin, *(start + len(replacement.old) for start in inside)]
        kept = (text[since:until] for since, until in zip(resumes, [*inside, end], strict=True))
        yield _match(text[begin:end], replacement.new.join(kept), line)


def _stretches(text: str, starts: Sequence[int], length: int, joined: bool) -> list[_Stretch]:
    """The runs of whole lines that change. Those that touch are one if `joined`."""
    stretches: list[_Stretch] = []
    for start in starts:
        if not stretches or start >= stretches[-1][1]:
            begin = text.rfind("\n", 0, start) + 1
            if not (joined and stretches and stretches[-1][1] == begin):
                stretches.append((begin, 0, []))
        begin, end, inside = stretches[-1]
        if start + length >= end:
            end = text.find("\n", start + length) + 1 or len(text)
        inside.append(start)
        stretches[-1] = begin, end, inside
    return stretches


def _match(before: str, after: str, line: int) -> HunkMatch:
    old, new = split_lines(before), split_lines(after)
    differing = [] if len(old) == len(new) == 1 else list(differences(old, new))
    found = differing or [Splice(len(old) - 1, len(old), tuple(new[-1:]))]
    splices = tuple(Splice(line + each.start, line + each.end, each.lines) for each in found)
    was_ended, is_ended = (each[-1:] in ("", "\n") for each in (before, after))
    return HunkMatch(splices, final_newline=None if was_ended == is_ended else is_ended)


def _by_lines(
    replacement: Replacement, lines: Sequence[str], name: str, label: str
) -> list[HunkMatch]:
    """Place an old text that is not there exactly, as whole lines and with a patch's tolerance."""
    if not replacement.old.strip():
        raise PatchError(f"{label} is blank, and is not there. Include some text around it.")
    chunk = as_chunk(replacement)
    if len(starts := next(LineSearch(lines).tiers(chunk.old), [])) > 1:
        places = listed_lines(starts)
        raise PatchError(f"{label} is not there exactly. Copy it from one of lines {places}.")
    return locate([chunk], lines, name, label)


def _ambiguity(label: str, starts: Sequence[int]) -> PatchError:
    return PatchError(
        f"{label} is ambiguous: it occurs at lines {listed_lines(starts)}. "
        "Include more of the text around it, or set replace_all."
    )

"""What vi's operators do to the draft. A register holds a draft, so bindings and pastes travel."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

from msgspec import Struct
from msgspec.structs import replace

from ....values.draft import Binding, Draft, Paste
from ....values.errors import MevedelError
from ..editor import Editor
from ..paste import MAX_PASTE_CHARACTERS
from ..positions import left, line_end, line_start
from .commands import ViCommand
from .motions import Region, after, first_word, line_from, whole_lines

NEWLINE = Draft("\n")
SHIFT = 4  # spaces, for `>` and `<`

_CASES: dict[str, Callable[[str], str]] = {"g~": str.swapcase, "gu": str.lower, "gU": str.upper}
_ACCENTS = re.compile(r"(?<=[^\n])[\u0300-\u036f]+")
_INDENT = re.compile(r"(?m)^(?=.)[ \t]*")

_Edit = tuple[int, int, str]  # a range, and what replaces it


class _Yanked(Struct, frozen=True):
    fragment: Draft
    linewise: bool


class ViChanges:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._registers: dict[str, _Yanked] = {}

    def operate(self, command: ViCommand, region: Region, shifts: int = 1) -> None:
        editor, operator = self._editor, command.operator
        start, end = editor.whole(region.start, region.end)
        if not (region.linewise and line_start(editor.text, editor.cursor) == start):
            editor.move(start)
        if operator in ("d", "c", "y") and (start < end or region.linewise):
            self._keep(command, _Yanked(editor.draft.slice(start, end), region.linewise))
        if operator == "d" and region.linewise:
            is_last = end == len(editor.text)
            editor.replace(max(start - is_last, 0), end + (not is_last), Draft())
            editor.move(first_word(editor.text, min(start, len(editor.text))))
        elif operator in ("d", "c"):
            editor.replace(start, end, Draft())
        elif case := _CASES.get(operator):
            self._rewrite(Region(start, end), case)
        elif operator in ("<", ">"):
            self._shift(whole_lines(editor.text, start, end), shifts * (operator == ">" or -1))

    def put(self, command: ViCommand, over: Region | None = None) -> bool:
        """`p` and `P`. What is put `over` goes to the unnamed register."""
        if not (yanked := self._registers.get(command.register.lower())):
            return False
        editor, by_line = self._editor, yanked.linewise or bool(over and over.linewise)
        fragment = repeated(yanked.fragment, command.times, NEWLINE if by_line else Draft())
        if over:
            start, end = editor.whole(over.start, over.end)
            if command.name == "p":
                self._registers['"'] = _Yanked(editor.draft.slice(start, end), over.linewise)
            before = behind = by_line and not over.linewise
        else:
            places = (line_start, line_end) if by_line else (lambda _, at: at, after)
            at = places[command.name == "p"](editor.text, editor.cursor)
            start = end = editor.whole(at, at)[1]
            before, behind = by_line and command.name == "p", by_line and command.name == "P"
        editor.replace(
            start, end, Draft.joined([*[NEWLINE] * before, fragment, *[NEWLINE] * behind])
        )
        if by_line:
            editor.move(first_word(editor.text, start + before))
        else:
            is_one_line = "\n" not in fragment.text
            editor.move(left(editor.text, start + len(fragment.text)) if is_one_line else start)
        return True

    def overwrite(self, region: Region, character: str) -> None:
        def overwritten(text: str) -> str:
            return "\n".join(character * len(line) for line in _ACCENTS.sub("", text).split("\n"))

        self._rewrite(region, overwritten)

    def join(self, start: int, lines: int, spaced: bool) -> bool:
        editor = self._editor
        if (last := line_from(editor.text, start, lines)) is None:
            return False
        end = first_word(editor.text, last) if spaced else last
        rest = len(editor.text) - end
        seams = re.compile(r"(?:\n[ \t]*)+" if spaced else r"\n").finditer(editor.text, start, end)
        edits = [(*seam.span(), " " * (spaced and _needs_space(seam))) for seam in seams]
        self._apply(edits)
        editor.move(len(editor.text) - rest - len(edits[-1][2]))
        return True

    def _keep(self, command: ViCommand, yanked: _Yanked) -> None:
        name = command.register.lower()
        if command.register.isupper() and (earlier := self._registers.get(name)):
            by_line = earlier.linewise or yanked.linewise
            parts = earlier.fragment, *[NEWLINE] * by_line, yanked.fragment
            yanked = _Yanked(Draft.joined(parts), by_line)
        if name != "_":
            is_plain_yank = command.operator == "y" and name == '"'
            self._registers |= {'"': yanked, "0" if is_plain_yank else name: yanked}

    def _shift(self, lines: Region, steps: int) -> None:
        more = min(steps, 20) * SHIFT
        found = _INDENT.finditer(self._editor.text, lines.start, lines.end)
        self._apply([(*at.span(), " " * (len(at[0].expandtabs(SHIFT)) + more)) for at in found])
        self._editor.move(first_word(self._editor.text, lines.start))

    def _rewrite(self, region: Region, new: Callable[[str], str]) -> None:
        """Change the characters of a region, apart for each mention and paste in it."""
        draft = self._editor.draft
        spans: list[Binding | Paste] = [*draft.bindings, *draft.pastes]
        edges = {at for span in spans for at in (span.start, span.end)}
        inner = sorted(at for at in edges if region.start < at < region.end)
        stretches = pairwise([region.start, *inner, region.end])
        self._apply([(start, end, new(draft.text[start:end])) for start, end in stretches])
        self._editor.move(region.start)

    def _apply(self, edits: list[_Edit]) -> None:
        """Make many edits as one. Folded pastes stay as they are."""
        editor = self._editor
        for fold in editor.folds:
            edits = [each for each in edits if each[1] <= fold.start or fold.end <= each[0]]
        editor.replace(0, len(editor.text), _edited(editor.draft, edits))


def _edited(draft: Draft, edits: Sequence[_Edit]) -> Draft:
    """Pastes move with their text, and so do the mentions that are still spelt as they were."""
    ends = [end for _, end, _ in edits]
    growth = [0, *accumulate(len(new) - (end - start) for start, end, new in edits)]

    def moved(at: int) -> int:
        """A place inside an edit goes to its start."""
        passed = bisect_right(ends, at)
        return (min(at, edits[passed][0]) if passed < len(edits) else at) + growth[passed]

    pairs = zip([0, *ends], [*edits, (len(draft.text), 0, "")], strict=True)
    text = "".join([draft.text[done:start] + new for done, (start, _, new) in pairs])
    bindings = (replace(each, start=moved(each.start)) for each in draft.bindings)
    pastes = (Paste(moved(each.start), moved(each.end), each.folded) for each in draft.pastes)
    return Draft(
        text,
        tuple(each for each in bindings if text.startswith(each.token, each.start)),
        tuple(each for each in pastes if each.start < each.end),
    )


def repeated(fragment: Draft, times: int, between: Draft) -> Draft:
    if times > 1 and times * len(fragment.unfolded().text) > MAX_PASTE_CHARACTERS:
        raise MevedelError(f"That would add over {MAX_PASTE_CHARACTERS:,} characters.")
    return Draft.joined([fragment, *[between, fragment] * (times - 1)])


def _needs_space(seam: re.Match[str]) -> bool:
    before, behind = (
        seam.string[seam.start() - 1 : seam.start()],
        seam.string[seam.end() : seam.end() + 1],
    )
    return bool(before.strip() and behind.strip("\n)"))

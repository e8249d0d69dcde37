"""A draft is one value: its text, what its mentions are bound to, and what was pasted into it."""

from collections.abc import Iterable

from msgspec import Struct


class FileTarget(Struct, frozen=True, tag="file"):
    path: str  # absolute, with `~` and `..` expanded and symlinks left alone


class SymbolTarget(Struct, frozen=True, tag="symbol"):
    path: str  # as a file's
    name: str  # whole, such as `Shop.sell`


class ReferenceTarget(Struct, frozen=True, tag="ref"):
    uuid: str


class McpTarget(Struct, frozen=True, tag="mcp"):
    server: str
    uri: str


class SkillTarget(Struct, frozen=True, tag="skill"):
    source: str  # the canonical path of its SKILL.md


class GlobTarget(Struct, frozen=True, tag="glob"):
    folder: str  # absolute
    pattern: str  # from that folder


class GitTarget(Struct, frozen=True, tag="git"):
    revision: str  # `diff`, `staged`, a commit's whole hash, or two joined by `..`


class PageTarget(Struct, frozen=True, tag="page"):
    url: str


BindingTarget = (
    FileTarget
    | SymbolTarget
    | ReferenceTarget
    | McpTarget
    | SkillTarget
    | GlobTarget
    | GitTarget
    | PageTarget
)


class Binding(Struct, frozen=True):
    """The identity of what `token` names. It holds neither contents nor permission."""

    start: int
    token: str
    target: BindingTarget

    @property
    def end(self) -> int:
        return self.start + len(self.token)


class Paste(Struct, frozen=True, omit_defaults=True):
    """A span that came from outside. When folded, the span is a label for `folded`."""

    start: int
    end: int
    folded: str | None = None


class Draft(Struct, frozen=True, omit_defaults=True):
    text: str = ""
    bindings: tuple[Binding, ...] = ()
    pastes: tuple[Paste, ...] = ()

    @staticmethod
    def pasted(text: str, label: str | None = None) -> "Draft":
        """Text from outside, folded behind `label` if there is one."""
        if label:
            return Draft(label, pastes=(Paste(0, len(label), text),))
        return Draft(text, pastes=(Paste(0, len(text)),) if text else ())

    @staticmethod
    def bound(token: str, target: BindingTarget) -> "Draft":
        return Draft(token, (Binding(0, token, target),))

    @staticmethod
    def joined(parts: Iterable["Draft"]) -> "Draft":
        texts: list[str] = []
        bindings: list[Binding] = []
        pastes: list[Paste] = []
        offset = 0
        for part in parts:
            texts.append(part.text)
            bindings += (Binding(b.start + offset, b.token, b.target) for b in part.bindings)
            for paste in part.pastes:
                _append(pastes, Paste(paste.start + offset, paste.end + offset, paste.folded))
            offset += len(part.text)
        return Draft("".join(texts), tuple(bindings), tuple(pastes))

    def slice(self, start: int, end: int) -> "Draft":
        """The draft from `start` to `end`. A cut token is unbound, and a cut fold is plain text."""
        bindings = tuple(
            Binding(binding.start - start, binding.token, binding.target)
            for binding in self.bindings
            if start <= binding.start and binding.end <= end
        )
        pastes = tuple(
            _clipped(paste, start, end)
            for paste in self.pastes
            if max(start, paste.start) < min(end, paste.end)
        )
        return Draft(self.text[start:end], bindings, pastes)

    def replace(self, start: int, end: int, fragment: "Draft") -> "Draft":
        """Put `fragment` in a range. A user's edits go through `mentions.grammar.edit` instead."""
        if start == end and not fragment.text:
            return self
        return Draft.joined((self.slice(0, start), fragment, self.slice(end, len(self.text))))

    def unfolded(self) -> "Draft":
        parts, done = [], 0
        for paste in self.pastes:
            if paste.folded is not None:
                parts += [self.slice(done, paste.start), Draft.pasted(paste.folded)]
                done = paste.end
        return Draft.joined([*parts, self.slice(done, len(self.text))]) if parts else self


def _clipped(paste: Paste, start: int, end: int) -> Paste:
    whole = start <= paste.start and paste.end <= end
    first, last = max(paste.start, start), min(paste.end, end)
    return Paste(first - start, last - start, paste.folded if whole else None)


def _append(pastes: list[Paste], paste: Paste) -> None:
    """Add a paste, joined to an open one that it touches, so that equal drafts compare equal."""
    last = pastes[-1] if pastes else None
    if last and last.end == paste.start and last.folded is None and paste.folded is None:
        pastes[-1] = Paste(last.start, paste.end)
    else:
        pastes.append(paste)

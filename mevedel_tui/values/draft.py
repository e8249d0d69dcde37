"""A draft is one value: its text, what its mentions are bound to, and what was pasted into it."""

from msgspec import Struct


class FileTarget(Struct, frozen=True, tag="file"):
    path: str  # absolute, with `~` and `..` expanded and symlinks left alone


class ReferenceTarget(Struct, frozen=True, tag="ref"):
    uuid: str


class McpTarget(Struct, frozen=True, tag="mcp"):
    server: str
    uri: str


class SkillTarget(Struct, frozen=True, tag="skill"):
    source: str  # the canonical path of its SKILL.md


Target = FileTarget | ReferenceTarget | McpTarget | SkillTarget


class Binding(Struct, frozen=True):
    """The identity of what `token` names. It holds neither contents nor permission."""

    start: int
    token: str
    target: Target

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

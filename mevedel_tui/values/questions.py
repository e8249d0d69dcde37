"""A choice that a command puts to the user."""

from msgspec import Struct

from .approvals import FileDiff


class Option(Struct, frozen=True):
    key: str
    label: str
    note: str = ""


class Plan(Struct, frozen=True):
    address: str
    text: str  # Markdown


class Question(Struct, frozen=True):
    """All of its text is outside text."""

    title: str
    options: tuple[Option, ...]
    body: str = ""
    diffs: tuple[FileDiff, ...] = ()
    plans: tuple[Plan, ...] = ()  # what `body` holds, for a front that can render and edit it
    unprompted: bool = False  # it may open while the user is typing
    # It may meet a message that is being typed. So it waits for a pause in that, and only a
    # label's own words find an option, as in any question with details.
    exact: bool = False
    default: str = ""  # the key that is taken where nobody can be asked
    current: str | None = None  # the key of what is in use now, on which the list opens

"""A message on its way from the user to a conversation."""

from itertools import count

from msgspec import Struct, field

from .draft import Draft
from .entries import Reminder


class Submission(Struct, frozen=True):
    draft: Draft
    grants: frozenset[str] = frozenset()  # paths, pending until the model has answered it
    queued: bool = False  # waits for the turn to end, instead of steering it
    extras: tuple[Reminder, ...] = ()  # such as piped input
    bound: bool = True  # else it is bound as it is expanded, which saves a remote session a trip
    id: int = field(default_factory=count(1).__next__)  # tells it from one with the same text

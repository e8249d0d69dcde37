"""The step before a workspace is built, here or on a worker: finding the checkout to work in."""

from contextlib import suppress

from ..host.places import Places
from ..storage.log import SessionError
from ..storage.sessions import RepositorySessions, Sessions


def enter(
    places: Places, worktree: str | None = None, resume: str | None = None
) -> tuple[Places, str]:
    """The places to work in, and what to tell the user of them. Blocking.

    A worktree is not made in order to resume a session, since a new one has none. A session of
    another checkout is resumed there.
    """
    said = []
    if worktree is not None:
        from ..host.worktrees import enter_worktree

        places, made = enter_worktree(places, worktree, may_make=resume is None)
        said.append(made)
    elif resume and not Sessions(places).holds(resume):
        with suppress(SessionError):  # opening the session reports it
            sessions = RepositorySessions(places)
            places = sessions.checkout_of(sessions.find(resume))
    if places.main:
        from ..storage.adoption import share_stores

        said += share_stores(places)
    return places, " ".join(said).strip()

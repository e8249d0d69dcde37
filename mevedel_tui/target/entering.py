"""The step before a workspace is built, here or on a worker: finding the checkout to work in."""

from ..host.places import Places


def enter(
    places: Places, worktree: str | None = None, resume: str | None = None
) -> tuple[Places, str]:
    """The places to work in, and what to tell the user of them. Blocking.

    A worktree is not made in order to resume a session, since a new one has none.
    """
    said = []
    if worktree is not None:
        from ..host.worktrees import enter_worktree

        places, made = enter_worktree(places, worktree, may_make=resume is None)
        said.append(made)
    if places.main:
        from ..storage.adoption import share_stores

        said += share_stores(places)
    return places, " ".join(said).strip()

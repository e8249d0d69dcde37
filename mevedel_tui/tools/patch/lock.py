"""The one lock of all the user's agents and clients on patching, since workspaces can overlap."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ...host.places import Places
from ...host.store import make_private
from .errors import PatchError

_WAIT_SECONDS = 30


@contextmanager
def writing_alone(places: Places, given_up: Callable[[], bool] | None = None) -> Iterator[None]:
    from filelock import FileLock, Timeout

    make_private(places.user_state)
    lock = FileLock(places.user_state / "patch.lock", mode=0o600)
    try:
        held = lock.acquire(_WAIT_SECONDS, 0.005, cancel_check=given_up)
    except Timeout:
        raise PatchError("Another mevedel is still writing a patch. Try again.") from None
    with held:
        yield

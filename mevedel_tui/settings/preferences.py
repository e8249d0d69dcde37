"""What the user last picked in the app. Anything set in the environment or settings wins."""

from msgspec import Struct

from ..host.places import Places
from ..host.store import Store
from .schema import Theme


class Preferences(Struct, frozen=True):
    model: str = ""
    theme: Theme | None = None


def preferences(places: Places) -> Store[Preferences]:
    return Store(places.user_state / "preferences.json", Preferences, Preferences())

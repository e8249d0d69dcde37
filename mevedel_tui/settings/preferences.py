"""What the user last picked in the app. Anything set in the environment or settings wins."""

from contextlib import suppress

from msgspec import Struct

from ..host.places import Places
from ..host.store import Store, StoreError
from .schema import Settings, Theme


class Preferences(Struct, frozen=True):
    model: str = ""
    theme: Theme | None = None


def preferences(places: Places) -> Store[Preferences]:
    return Store(places.user_state / "preferences.json", Preferences, Preferences())


def chosen_theme(settings: Settings, places: Places) -> Theme | None:
    with suppress(StoreError):  # the session reports it
        return settings.theme or preferences(places).load(peek=True).theme
    return None

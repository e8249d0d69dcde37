"""What a listing or a search of an authorized folder may show.

It shows the folder's ordinary files, wherever it lies. It never shows a secret, or what a rule
keeps back, unless that is the very ask rule that the user has just answered for the folder.
"""

from functools import cached_property
from pathlib import Path

from ..permissions.policy import Permissions
from ..values.access import Access, Decision, FileAccess, ResourceAccess


class Visibility:
    def __init__(self, permissions: Permissions, authorized: Access | None = None) -> None:
        self._permissions = permissions
        self._authorized = authorized

    def shows_address(self, address: str) -> bool:
        decision = self._permissions.decide(ResourceAccess(False, address))
        return decision.verdict == "allow" or decision == self._answered

    def shows_path(self, path: str) -> bool:
        if not self._permissions.withheld(path):
            return True
        if self._answered is None or self._permissions.files.secret(path):
            return False
        access = FileAccess(False, Path(path), Path(path), path)
        return self._permissions.decide(access) == self._answered

    @cached_property
    def _answered(self) -> Decision | None:
        decision = self._permissions.decide(self._authorized) if self._authorized else None
        return decision if decision and decision.verdict == "ask" else None

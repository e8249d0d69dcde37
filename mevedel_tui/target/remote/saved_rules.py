"""The rules that the user has allowed for good in a remote workspace. The client keeps them.

A worker is only told of them, so nothing on its machine can add one.
"""

import asyncio
from contextlib import suppress

from ...host.places import Places
from ...host.store import StoreError
from ...permissions.policy import rule_store
from ...permissions.rules import parse_rule
from ...values.approvals import Answer
from ..base import Posted, Target
from ..workspace import Workspace


class SetSavedRules(Posted, frozen=True):
    rules: tuple[str, ...]

    def apply(self, workspace: Workspace) -> None:
        workspace.permissions.use_saved(self.rules)


class SavedRules:
    def __init__(self, target: Target, places: Places) -> None:
        self._target = target
        self._store = rule_store(places)

    def share(self) -> None:
        """Tell the worker of the rules. They only allow, so it is safe to skip a damaged file."""
        rules: tuple[str, ...] = ()
        with suppress(StoreError):
            rules = self._store.load()
        self._target.post(SetSavedRules(rules))

    def remember(self, answer: Answer, offered: tuple[str, ...]) -> None:
        """Save the rules of an "always" answer, by default those that were `offered`. Blocking."""
        if answer.allowed and answer.scope == "always":
            rules = [parse_rule(rule).text for rule in answer.rules or offered]
            self._store.update(lambda saved: tuple(dict.fromkeys((*saved, *rules))))

    async def forget(self, rule: str) -> None:
        def without(saved: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(each for each in saved if each != rule.strip())

        await asyncio.to_thread(self._store.update, without)

"""The mode, the model and the effort, as the selectors that an editor draws for a session."""

from collections.abc import Mapping
from typing import Any, cast

from acp import schema

from ..commands.base import Front
from ..commands.modes import MODES
from ..session.models import ListAllModels, NameModel, SetEffort, UseModel
from ..session.requests import SetPermissionMode, SetPlanMode
from ..values.access import Mode
from ..values.errors import MevedelError
from ..values.model import EFFORTS, Effort
from .channel import EditorChannel

_MODES = {**MODES, "plan": "change nothing until you accept a plan"}
_EFFORTS = dict.fromkeys(("default", *EFFORTS), "")


class EditorSelectors:
    def __init__(self, front: Front, channel: EditorChannel) -> None:
        self._front, self._channel = front, channel
        self._models: dict[str, str] = {}  # a note on each, by its spelling
        self._shown = "", "", ""  # the mode, the model and the effort

    def offered(self) -> dict[str, Any]:
        """For the answer that opens a session. Older editors know only `modes`."""
        modes = [schema.SessionMode(id=key, name=key, description=x) for key, x in _MODES.items()]
        state = schema.SessionModeState(current_mode_id=self._shown[0], available_modes=modes)
        return {"modes": state, "config_options": self.options()}

    def options(self) -> list[schema.SessionConfigOptionSelect]:
        mode, model, effort = self._shown
        models = {model: "", **self._models}
        return [
            _selector("mode", "mode", mode, _MODES),
            *([_selector("model", "model", model, models)] if model else []),
            _selector("effort", "thought_level", effort, _EFFORTS),
        ]

    async def list_models(self) -> None:
        offers = await self._front.session.request(ListAllModels())
        self._models = {each.key: each.note for each in offers}
        self._channel.put(schema.ConfigOptionUpdate(config_options=[*self.options()]))

    async def follow(self) -> None:
        """Tell the editor of a change, which a command or an accepted plan may have made."""
        model, status = await self._front.session.request(NameModel()), self._front.session.status
        mode = "plan" if status.plan else status.mode
        before, self._shown = self._shown, (mode, model, status.model.effort or "default")
        if before[0] not in ("", mode):
            self._channel.put(schema.CurrentModeUpdate(current_mode_id=mode))
        if before[0] and before != self._shown:
            self._channel.put(schema.ConfigOptionUpdate(config_options=[*self.options()]))

    async def select(self, name: str, value: str) -> None:
        request = self._front.session.request
        match name:
            case "mode" if value in _MODES:
                if value in MODES:
                    await request(SetPermissionMode(cast(Mode, value)))
                await request(SetPlanMode(value == "plan"))
            case "model" if value:
                await request(UseModel(value))
            case "effort" if value in _EFFORTS:
                await request(SetEffort(cast(Effort, value) if value in EFFORTS else None))
            case _:
                raise MevedelError(f"There is no {name} called {value!r}.")
        await self.follow()


def _selector(
    name: str, category: str, current: str, notes: Mapping[str, str]
) -> schema.SessionConfigOptionSelect:
    options = [
        schema.SessionConfigSelectOption(value=value, name=value, description=note or None)
        for value, note in notes.items()
    ]
    return schema.SessionConfigOptionSelect(
        id=name, name=name.title(), category=category, current_value=current, options=options
    )

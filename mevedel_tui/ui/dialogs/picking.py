"""The options of a question, narrowed by what the user types. The best match is selected."""

import asyncio
from collections.abc import Sequence

from ...completion import matching
from ...session.front import Option
from ...values.draft import Draft


class Picking:
    def __init__(self, options: Sequence[Option], exact: bool = False) -> None:
        """With `exact`, as for a confirmation, only a label's own words find it."""
        self._exact = exact
        self.query = ""
        self.matches = self.options = options
        self.selected = 0

    @property
    def option(self) -> Option | None:
        return self.matches[self.selected] if self.matches else None

    async def narrow(self, query: str) -> None:
        if (query := query.strip()) != self.query:
            self.matches = await asyncio.to_thread(self._matching, query)
            self.query, self.selected = query, 0

    def move(self, rows: int) -> None:
        """A single step goes round the ends, and a longer one stops there."""
        if count := len(self.matches):
            to = self.selected + rows
            self.selected = to % count if abs(rows) == 1 else max(0, min(to, count - 1))

    def _matching(self, query: str) -> list[Option]:
        if self._exact:
            return [
                each for each in self.options if f" {query}".lower() in f" {each.label}".lower()
            ]
        rows = [
            matching.Option(option.label, "", Draft(str(index)), keywords=option.note)
            for index, option in enumerate(self.options)
        ]
        return [self.options[int(row.insert.text)] for row in matching.matching(rows, query)]

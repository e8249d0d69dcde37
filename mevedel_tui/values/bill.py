"""What requests came to, in tokens and in dollars."""

from msgspec import Struct
from msgspec.structs import astuple

from .messages import Usage


class Bill(Struct, frozen=True):
    """Of some number of requests. `dollars` leaves out those that are `unpriced`."""

    requests: int = 0
    usage: Usage = Usage()
    dollars: float = 0.0
    unpriced: int = 0
    estimated: int = 0  # requests whose tokens the server did not report

    def __add__(self, other: "Bill") -> "Bill":
        return Bill(
            self.requests + other.requests,
            Usage(*map(int.__add__, astuple(self.usage), astuple(other.usage))),
            round(self.dollars + other.dollars, 9),
            self.unpriced + other.unpriced,
            self.estimated + other.estimated,
        )

    @property
    def cost(self) -> float | None:
        """None unless all of it is known."""
        return None if self.unpriced else self.dollars

    def __str__(self) -> str:
        if self.unpriced == self.requests > 0:
            return "unknown"
        return "~" * bool(self.estimated) + money(self.dollars) + " + unknown" * bool(self.unpriced)


def money(dollars: float) -> str:
    """With more places for less than ten cents, so that a small sum does not read as nothing."""
    if 0 < dollars < 0.0001:
        return "<$0.0001"
    return f"${dollars:.4f}" if 0 < dollars < 0.1 else f"${dollars:,.2f}"

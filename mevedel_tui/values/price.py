"""What a model's tokens cost."""

from msgspec import Struct

from .messages import Usage


class Price(Struct, frozen=True, omit_defaults=True):
    """Dollars for a million tokens. A cache that has no price of its own has that of `input`."""

    input: float
    output: float
    cached: float
    cache_write: float
    long_after: int = 0  # a request of more tokens than this is billed, whole, at `long`
    long: "Price | None" = None

    @classmethod
    def of(
        cls, fresh: float, output: float, cached: float | None, cache_write: float | None
    ) -> "Price":
        read, write = (fresh if rate is None else rate for rate in (cached, cache_write))
        return cls(fresh, output, read, write)

    def cost(self, usage: Usage) -> float:
        """Of one request, in dollars."""
        rates = self.long if self.long and usage.input > self.long_after else self
        millionths = (
            usage.fresh * rates.input
            + usage.cached * rates.cached
            + usage.cache_write * rates.cache_write
            + usage.output * rates.output
        )
        return round(millionths / 1e6, 9)

"""Tokens and dollars."""

from ..session.costs import Costs, ListCosts
from ..session.session import Session
from ..values.bill import Bill
from ..values.submission import Submission
from ..values.text import fenced, one_line
from .base import Command, Front

_HEADINGS = ("", "requests", "input", "cache read", "cache write", "output", "cost")


async def _cost(session: Session, front: Front, argument: Submission) -> None:
    costs = await session.request(ListCosts())
    lines = [*_table(costs), "", _price(costs, one_line(session.status.model.name) or "the model")]
    if costs.session.estimated:
        lines.append("~ marks an estimate: a reply was cut short, or the server gave no count.")
    text = "\n".join(lines)
    session.show(fenced(text), plain=f"{text}\n")


def _table(costs: Costs) -> list[str]:
    rows = [_HEADINGS, _row("Last turn", costs.turn), _row("Session", costs.session)]
    if len(costs.parts) > 1:
        rows += (_row(f"  {one_line(name)}", bill) for name, bill in costs.parts.items())
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]


def _row(name: str, bill: Bill) -> tuple[str, ...]:
    usage = bill.usage
    counts = (bill.requests, usage.fresh, usage.cached, usage.cache_write, usage.output)
    return name, *(f"{count:,}" for count in counts), str(bill)


def _price(costs: Costs, model: str) -> str:
    if not (price := costs.price):
        return f"The price of {model} is unknown. The setting models.NAME.price gives it."
    return (
        f"A million tokens of {model} cost:\n  input ${price.input:g}, cache read "
        f"${price.cached:g}, cache write ${price.cache_write:g}, output ${price.output:g}"
    )


COMMANDS = (Command("cost", "", "Show the tokens and dollars of the turn and the session", _cost),)

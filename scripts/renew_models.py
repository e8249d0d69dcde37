"""Renews the catalogue of models that ships in the package.

    python -m scripts.renew_models            from the public API of models.dev
    python -m scripts.renew_models CHECKOUT   from a checkout of anomalyco/models.dev

The makers' own prices are then taken from the installed genai-prices, which also adds the models
that are newer than a checkout. Upgrade that package first.
"""

import sys
import tomllib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import httpx
import msgspec
from genai_prices.data import providers
from msgspec.structs import replace

from mevedel_tui.providers.known_models import ANY_HOST, TABLE, plain_name
from mevedel_tui.providers.listing import ListedModel
from mevedel_tui.values.price import Price

Row = dict[str, Any]

API = "https://models.dev/api.json"
MAKERS = {
    "anthropic": "api.anthropic.com",
    "openai": "api.openai.com",
    "google": "generativelanguage.googleapis.com",
    "deepseek": "api.deepseek.com",
    "xai": "api.x.ai",
    "mistral": "api.mistral.ai",
    "moonshotai": "api.moonshot.ai",
    "zai": "api.z.ai",
    "minimax": "api.minimax.io",
    "alibaba": "dashscope-intl.aliyuncs.com",
    "xiaomi": "api.xiaomimimo.com",
}
RESELLERS = {
    "openrouter": "openrouter.ai",
    "groq": "api.groq.com",
    "cerebras": "api.cerebras.ai",
    "togetherai": "api.together.xyz",
    "fireworks-ai": "api.fireworks.ai",
    "deepinfra": "api.deepinfra.com",
}
# How the names begin of the models that only their maker can run.
CLOSED = {"anthropic": "claude-", "openai": "gpt-", "google": "gemini-", "xai": "grok-"}
TAKE_PDFS = ("anthropic", "openai", "openrouter")  # in the form that our dialects send
PRICE_LISTS = {each.id.replace("-", ""): each for each in providers}
RATES = ("input", "output", "cache_read", "cache_write")


def main(checkout: str = "") -> None:
    catalogue = _from_checkout(Path(checkout)) if checkout else httpx.get(API, timeout=60).json()
    lines: dict[str, ListedModel] = {}
    for provider, host in (MAKERS | RESELLERS).items():
        for name, row in catalogue[provider]["models"].items():
            if row.get("tool_call"):
                model = lines[f"{host} {name}"] = _model(provider, name, row)
                closed = provider in MAKERS and not row["open_weights"]
                lines.setdefault(_anywhere(name), model if closed else replace(model, price=None))
    for provider in sorted(MAKERS.keys() & PRICE_LISTS.keys()):
        _add_newer(provider, lines)
    rows = (f"{key}\t{msgspec.json.encode(lines[key]).decode()}\n" for key in sorted(lines))
    TABLE.write_text("".join(["# Made by scripts/renew_models.py. See LICENSE.\n", *rows]))


def _from_checkout(root: Path) -> Row:
    """The same shape as the API's answer."""
    catalogue = {}
    for provider in MAKERS | RESELLERS:
        folder = root / "providers" / provider / "models"
        files = filter(Path.exists, sorted(folder.rglob("*.toml")))  # some are dead links
        rows = {str(file.relative_to(folder).with_suffix("")): _read(root, file) for file in files}
        catalogue[provider] = {"models": rows}
    return catalogue


def _read(root: Path, file: Path) -> Row:
    row = tomllib.loads(file.read_text())
    if "base_model" not in row:
        return row
    base = _read(root, root / "models" / f"{row['base_model']}.toml")
    merged = base | row | {"limit": base.get("limit", {}) | row.get("limit", {})}
    for omitted in row.get("base_model_omit", ()):
        table, _, key = omitted.rpartition(".")
        (merged.get(table, {}) if table else merged).pop(key, None)
    return merged


def _anywhere(name: str) -> str:
    return f"{ANY_HOST} {plain_name(name)}"


def _add_newer(provider: str, lines: dict[str, ListedModel]) -> None:
    """The models that only the price list has. A reseller may have told the other facts."""
    for newer in PRICE_LISTS[provider].models:
        key, anywhere = f"{MAKERS[provider]} {newer.id}", _anywhere(newer.id)
        closed = newer.id.startswith(CLOSED.get(provider, ())) and "-oss" not in newer.id
        wanted = key not in lines and (closed or provider not in CLOSED)
        if wanted and (price := _listed_price(newer)):
            facts = lines.get(anywhere, ListedModel(newer.id))
            window = _window(provider, newer.context_window or facts.window, price)
            pdf = facts.pdf if provider in TAKE_PDFS else None
            model = lines[key] = replace(facts, name=newer.id, window=window, pdf=pdf, price=price)
            if closed or anywhere not in lines:
                lines[anywhere] = model if closed else replace(model, price=None)


def _model(provider: str, name: str, row: Row) -> ListedModel:
    limit, takes, price = row["limit"], row["modalities"]["input"], _price(row.get("cost"))
    if provider in MAKERS and provider in PRICE_LISTS:
        price = _listed_price(PRICE_LISTS[provider].find_model(name)) or price
    pdf = "pdf" in takes or (provider == "openai" and "image" in takes)  # it shows them as images
    options = {each["type"]: each for each in row.get("reasoning_options", ())}
    levels = options.get("effort", {}).get("values", ())
    efforts = tuple(each for each in levels if each not in (None, "null", "default"))
    return ListedModel(
        name,
        _window(provider, limit.get("input") or limit["context"], price),
        images="image" in takes,
        pdf=pdf and provider in TAKE_PDFS,
        output_limit=limit.get("output") or None,
        efforts=efforts or (None if row.get("reasoning") else ()),
        price=price,
    )


def _window(provider: str, window: int | None, price: Price | None) -> int | None:
    """GPT's window ends where its price would double, unless the user sets a larger one."""
    return price.long_after if provider == "openai" and price and price.long else window or None


def _price(cost: Row | None) -> Price | None:
    if not cost:
        return None
    price = Price.of(cost["input"], cost["output"], *map(cost.get, RATES[2:]))
    tier = next(iter(cost.get("tiers", ())), None)
    return replace(price, long_after=tier["tier"]["size"], long=_price(tier)) if tier else price


def _listed_price(model: Any) -> Price | None:
    """Where the price depends on the hour, the dearest."""
    if not model:
        return None
    today = datetime.now(UTC)
    prices = filter(None, (_rates(model.get_prices(today.replace(hour=h))) for h in range(24)))
    return max(prices, key=lambda price: price.input, default=None)


def _rates(prices: Any) -> Price | None:
    cost: Row = {}
    long: Row = {}
    for name in RATES:
        if (rate := getattr(prices, f"{name}_mtok")) is not None:
            cost[name] = long[name] = float(getattr(rate, "base", rate))
            for tier in getattr(rate, "tiers", ())[:1]:
                long |= {name: float(tier.price), "tier": {"size": tier.start}}
    complete = "input" in cost and "output" in cost
    return _price(cost | {"tiers": [long] * ("tier" in long)}) if complete else None


if __name__ == "__main__":
    main(*sys.argv[1:])

"""What is known of a model: the user's word, else the server's, else the catalogue's."""

import msgspec
import pytest

from mevedel_tui.providers.catalog import HOSTED, family_of
from mevedel_tui.providers.known_models import TABLE
from mevedel_tui.providers.listing import ListedModel, listed_models
from mevedel_tui.providers.selection import choose_model
from mevedel_tui.settings.schema import Settings
from mevedel_tui.values.messages import Usage
from mevedel_tui.values.price import Price

KEYS = {each.key_variable: "dummy" for each in HOSTED}


def chosen(spelling, server="", **settings):
    environ = KEYS | ({"MEVEDEL_BASE_URL": server} if server else {})
    return choose_model(spelling, msgspec.convert(settings, Settings), environ)


def test_every_line_of_the_catalogue_can_be_read():
    lines = TABLE.read_bytes().splitlines()[1:]
    models = [msgspec.json.decode(line.split(b"\t")[1], type=ListedModel) for line in lines]
    assert len(models) > 500 and all(each.window is None or each.window > 0 for each in models)


@pytest.mark.parametrize("provider", ["anthropic", "openai", "gemini", "deepseek"])
def test_a_makers_default_model_has_a_price(provider):
    model = chosen(provider)
    assert 0 < model.price.cached < model.price.input < model.price.output


@pytest.mark.parametrize(
    "name",
    [
        "anthropic/claude-opus-4.6",
        "us.anthropic.claude-opus-4-6-v1:0",
        "claude-opus-4-6@20260205",
        "Claude-Opus-4-6-20260205",
    ],
)
def test_a_closed_model_is_known_behind_a_gateway_under_any_spelling(name):
    model, plain = chosen(f"custom/{name}", "https://gateway.test/v1"), chosen("claude-opus-4-6")
    assert (model.window, model.price, model.output_limit) == (1_000_000, plain.price, 128_000)
    assert model.name == name and "high" in model.efforts
    assert family_of(name).thinking == "adaptive"


def test_a_local_model_is_not_priced_as_its_hosted_namesake():
    assert chosen("deepseek/deepseek-v4-pro").price and chosen("openai/gpt-4o").price
    assert chosen("deepseek-v4-pro", "http://10.0.0.2:9000/v1").price is None
    assert chosen("gpt-4o", "http://localhost:11434/v1").price is None
    assert chosen("ollama/gpt-4o").price is None


def test_a_model_newer_than_the_catalogue_has_its_familys_window_and_no_price():
    model = chosen("claude-sonnet-99")
    assert (model.window, model.pdf, model.price, model.efforts) == (1_000_000, True, None, None)


def test_the_users_price_beats_the_catalogues_and_a_cache_defaults_to_the_input():
    model = chosen("gpt-4o", models={"gpt-4o": {"price": {"input": 1, "output": 2, "cached": 0}}})
    assert model.price == Price(1, 2, 0, 1)


@pytest.mark.parametrize(("rate", "price"), [("0.000003", Price(3, 3, 3, 3)), ("-1", None)])
def test_a_servers_price_beats_the_catalogues(rate, price):
    row = {"id": "gpt-4o", "pricing": {"prompt": rate, "completion": rate}}
    [listed], model = listed_models({"data": [row]}), chosen("gpt-4o")
    assert listed.applied_to(model).price == (price or model.price)


def test_a_long_request_is_billed_whole_at_the_higher_price():
    price = Price(1, 10, 0.1, 2, long_after=1_000, long=Price(2, 20, 0.2, 4))
    assert price.cost(Usage(1_000, 10, 500, 100)) == pytest.approx((400 + 100 + 50 + 200) / 1e6)
    assert price.cost(Usage(1_001, 10)) == pytest.approx((2_002 + 200) / 1e6)

from pathlib import Path

import msgspec
import pytest

from mevedel_tui.providers.catalog import HOSTED, LOCAL_SERVERS
from mevedel_tui.providers.errors import ProviderError
from mevedel_tui.providers.listing import ListedModel
from mevedel_tui.providers.logins import Login
from mevedel_tui.providers.selection import choose_model, endpoints, refine, spelling_of
from mevedel_tui.settings.schema import Settings

KEYS = {"ANTHROPIC_API_KEY": "for-anthropic", "OPENAI_API_KEY": " for-openai\n"}
CUSTOM = {"MEVEDEL_BASE_URL": "http://127.0.0.1:1/v1/"}
WORK = {"work": {"base_url": "http://127.0.0.1:2/v1", "api_key_env": "WORK_KEY"}}


def settings(**fields):
    return msgspec.convert(fields, Settings)


@pytest.mark.parametrize(
    ("spelling", "fields", "environ", "chosen", "key"),
    [
        ("", {}, KEYS, "anthropic/claude-sonnet-5-6", "for-anthropic"),
        ("openai", {}, KEYS, "openai/gpt-6.2-sol", "for-openai"),
        ("gpt-5.5", {}, KEYS, "openai/gpt-5.5", "for-openai"),
        ("", {"model": "ollama/qwen3:8b"}, KEYS, "ollama/qwen3:8b", ""),
        ("gpt-oss:20b", {"model": "ollama/qwen3:8b"}, KEYS, "ollama/gpt-oss:20b", ""),
        ("", {"model": "ollama/a"}, {"MEVEDEL_MODEL": "vllm/b/c"}, "vllm/b/c", ""),
        ("a/b", {}, {"OPENROUTER_API_KEY": "k"}, "openrouter/a/b", "k"),
        ("work/a", {"providers": WORK}, KEYS | {"WORK_KEY": "w"}, "work/a", "w"),
        ("gpt-5.5", {}, KEYS | CUSTOM, "custom/gpt-5.5", ""),
        ("", {}, KEYS | CUSTOM | {"MEVEDEL_MODEL": "openai/oss"}, "custom/openai/oss", ""),
        ("openai/oss", {}, CUSTOM | {"MEVEDEL_API_KEY": "mine"}, "custom/openai/oss", "mine"),
        ("openai/o3", {}, KEYS | CUSTOM | {"MEVEDEL_API_KEY": "mine"}, "openai/o3", "for-openai"),
        ("openai/a", {"providers": {"openai": {"base_url": "http://h/v1"}}}, KEYS, "openai/a", ""),
    ],
)
def test_a_model_is_chosen_with_its_own_key(spelling, fields, environ, chosen, key):
    model = choose_model(spelling, settings(**fields), environ)
    assert (spelling_of(model), model.endpoint.api_key) == (chosen, key)
    assert choose_model(chosen, settings(**fields), environ) == model


def test_no_model_is_guessed():
    assert choose_model("", Settings(), {}) is None
    assert choose_model("", Settings(), KEYS | CUSTOM) is None


@pytest.mark.parametrize(
    ("spelling", "environ", "advice"),
    [
        ("claude-opus-5", {}, "set ANTHROPIC_API_KEY"),
        ("mystery", KEYS, "PROVIDER/NAME"),
        ("ollama", {}, "ollama/NAME"),
        ("embedded/a", KEYS, "--local"),
        ("custom/a", KEYS, "MEVEDEL_BASE_URL"),
        ("a", {"MEVEDEL_BASE_URL": "localhost:8080"}, "must look like"),
        ("a", {"MEVEDEL_BASE_URL": "http://h:port/v1"}, "must look like"),
        ("a", CUSTOM | {"MEVEDEL_API": "grpc"}, "chat, responses or anthropic"),
        ("a", CUSTOM | {"MEVEDEL_CONTEXT": "32k"}, "number of tokens"),
        ("a", CUSTOM | {"MEVEDEL_API_KEY": "sk-\nsecret"}, "MEVEDEL_API_KEY holds a stray"),
    ],
)
def test_a_bad_choice_says_what_to_do(spelling, environ, advice):
    with pytest.raises(ProviderError, match=advice):
        choose_model(spelling, Settings(), environ)


@pytest.mark.parametrize("url", ["http://gateway", "http://gateway/v1/"])
def test_a_gateways_key_goes_to_the_gateway(url):
    model = choose_model("", Settings(), KEYS | {"ANTHROPIC_BASE_URL": url})
    assert model.endpoint.base_url == "http://gateway/v1"


@pytest.mark.parametrize(
    ("spelling", "environ", "url", "bearer"),
    [
        ("", {"ANTHROPIC_BASE_URL": "http://g", "ANTHROPIC_AUTH_TOKEN": "k"}, "http://g/v1", True),
        (
            "azure/a",
            {"AZURE_OPENAI_ENDPOINT": "https://h/openai/", "AZURE_OPENAI_API_KEY": "k"},
            "https://h/openai/v1",
            False,
        ),
        (
            "bedrock/a",
            {"AWS_REGION": "eu-west-1", "AWS_BEARER_TOKEN_BEDROCK": "k"},
            "https://bedrock-mantle.eu-west-1.api.aws/anthropic/v1",
            True,
        ),
        ("ollama/a", {"OLLAMA_HOST": "0.0.0.0"}, "http://127.0.0.1:11434/v1", False),
        ("ollama/a", {"OLLAMA_HOST": ":9"}, "http://127.0.0.1:9/v1", False),
        ("ollama/a", {"OLLAMA_HOST": "https://box"}, "https://box/v1", False),
    ],
)
def test_each_vendors_own_variables_are_followed(spelling, environ, url, bearer):
    endpoint = choose_model(spelling, Settings(), environ).endpoint
    assert (endpoint.base_url, endpoint.bearer) == (url, bearer)


async def test_a_providers_query_headers_and_fields_are_sent(raw, ask):
    own = {"base_url": f"{raw.base_url}?api-version=1", "api_key_env": "K"}
    own |= {"headers": {"X-Team": "${TEAM}"}, "body": {"top_k": 5}}
    raw.streams("[DONE]")
    await ask(choose_model("w/a", settings(providers={"w": own}), {"K": "k", "TEAM": "t"}))
    (sent,) = raw.requests
    assert sent.path == "/v1/chat/completions?api-version=1" and sent.body["top_k"] == 5
    assert (sent.headers["x-team"], sent.headers["api-key"]) == ("t", "k")


def test_a_stored_key_goes_only_with_the_address_that_it_was_given_for():
    logins = {"anthropic": Login(HOSTED[0].base_url, "anthropic", has_key=True)}

    def stored(environ, **fields):
        return choose_model("anthropic/a", settings(**fields), environ, logins).endpoint

    assert stored({}).key_is_stored and not stored(KEYS).key_is_stored
    assert not stored({}, providers={"anthropic": {"base_url": "http://h/v1"}}).key_is_stored
    with pytest.raises(ProviderError, match="needs an API key"):
        stored({"ANTHROPIC_BASE_URL": "http://gateway"})


def test_only_servers_that_the_user_set_up_are_listed():
    found = endpoints(settings(model="ollama/a", providers=WORK), KEYS | CUSTOM)
    assert [each.name for each in found] == ["custom", "ollama", "anthropic", "openai"]


def test_limits_come_from_the_user_then_the_catalogue():
    def limits(name, environ=CUSTOM, **fields):
        model = choose_model(name, settings(**fields), environ)
        return model.window, model.images, model.pdf

    assert limits("unknown") == (128_000, True, False)
    assert limits("claude-haiku-4-5") == (200_000, True, True)
    own = {"claude-haiku-4-5": {"context": 9, "images": False}}
    assert limits("claude-haiku-4-5", models=own) == (9, False, True)
    assert limits("claude-haiku-4-5", CUSTOM | {"MEVEDEL_CONTEXT": "7"}, models=own)[0] == 7


@pytest.mark.parametrize(
    ("row", "listed"),
    [
        ({"meta": {"n_ctx": 8, "n_ctx_train": 99}}, (8, None, None)),
        ({"max_model_len": 8}, (8, None, None)),
        ({"context_length": 8, "architecture": {"input_modalities": ["image"]}}, (8, True, False)),
        (
            {
                "max_input_tokens": 8,
                "capabilities": {k: {"supported": True} for k in ("image_input", "pdf_input")},
            },
            (8, True, True),
        ),
        ({"id": "models/m", "owned_by": "google"}, ()),
        ({"meta": None, "context_length": "many", "max_model_len": 0, "capabilities": 1}, ()),
    ],
)
async def test_each_servers_list_is_read(raw, client, row, listed):
    raw.sends({"data": [{"id": "m", **row}, None, {"id": 3}]})
    assert await client.models(raw.model().endpoint) == [ListedModel("m", *listed)]


async def refined(raw, client, spelling="m", **fields):
    arguments = settings(**fields), {"MEVEDEL_BASE_URL": raw.base_url}
    model = await refine(choose_model(spelling, *arguments), client, *arguments)
    return model.window, model.images


async def test_the_server_fills_in_what_the_user_left_out(raw, client):
    extras = [{"model": "a.gguf", "capabilities": ["completion"]}]
    raw.sends({"models": extras, "data": [{"id": "a.gguf", "meta": {"n_ctx": 8_192}}]})
    assert await refined(raw, client) == (8_192, False)
    assert await refined(raw, client, models={"m": {"context": 5}}) == (5, False)
    assert await refined(raw, client, models={"m": {"context": 5, "images": True}}) == (5, True)
    assert len(raw.requests) == 2


@pytest.mark.parametrize(("payload", "status"), [({}, 500), (b"<html>", 200), ([1], 200)])
async def test_a_server_that_cannot_say_changes_nothing(raw, client, payload, status):
    raw.sends(payload, status)
    assert await refined(raw, client) == (128_000, True)


@pytest.mark.parametrize(
    ("loaded", "window"), [([{"name": "m:latest", "context_length": 4_096}], 4_096), ([], 16_384)]
)
async def test_ollama_is_asked_for_the_window_that_it_really_uses(raw, client, loaded, window):
    raw.sends({"capabilities": ["completion", "tools"], "parameters": "top_k 2\nnum_ctx   16384"})
    raw.sends({"models": loaded})
    providers = {"ollama": {"base_url": raw.base_url}}
    assert await refined(raw, client, "ollama/m", providers=providers) == (window, False)
    assert [request.path for request in raw.requests] == ["/api/show", "/api/ps"]


def test_the_manual_lists_the_built_in_providers():
    page = (Path(__file__).parents[2] / "docs" / "models.md").read_text()
    for each in HOSTED:
        cells = each.name, each.key_variable, each.default_model, each.dialect
        assert " | ".join(f"`{cell}`" if cell else "none" for cell in cells) in page
    assert all(f"`{each.name}` | `{each.base_url}`" in page for each in LOCAL_SERVERS)

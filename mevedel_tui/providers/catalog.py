"""What is known without asking anyone: the usual servers, and the usual models."""

import re
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from ..values.estimator import Estimator, Tokenizer
from ..values.model import Dialect, Endpoint, Model
from .known_models import known_model, plain_name

CUSTOM = "custom"  # the provider that MEVEDEL_BASE_URL names
EMBEDDED = "embedded"  # the provider that --local starts


class Preset(Struct, frozen=True):
    name: str
    title: str
    base_url: str
    dialect: Dialect = "chat"
    key_variable: str = ""
    default_model: str = ""
    # A variable that gives another address, and the path that its value may lack.
    url_variable: tuple[str, str] = ("", "")
    token_variable: str = ""  # holds a bearer token, and serves if `key_variable` is not set
    bearer: bool = False  # every key goes as a bearer token
    headers: tuple[tuple[str, str], ...] = ()
    extra_body: bytes = b"{}"


HOSTED = (
    Preset(
        "anthropic",
        "Anthropic",
        "https://api.anthropic.com/v1",
        "anthropic",
        "ANTHROPIC_API_KEY",
        "claude-sonnet-5-6",
        ("ANTHROPIC_BASE_URL", "/v1"),
        "ANTHROPIC_AUTH_TOKEN",
    ),
    Preset(
        "openai",
        "OpenAI",
        "https://api.openai.com/v1",
        "responses",
        "OPENAI_API_KEY",
        "gpt-6.2-sol",
        ("OPENAI_BASE_URL", ""),
    ),
    Preset(
        "gemini",
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "chat",
        "GEMINI_API_KEY",
        "gemini-flash-latest",
        token_variable="GOOGLE_API_KEY",
    ),
    Preset(
        "deepseek",
        "DeepSeek",
        "https://api.deepseek.com/v1",
        "chat",
        "DEEPSEEK_API_KEY",
        "deepseek-v4-pro",
    ),
    Preset(
        "openrouter",
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        "chat",
        "OPENROUTER_API_KEY",
        "anthropic/claude-sonnet-5.5",
    ),
    Preset("mistral", "Mistral", "https://api.mistral.ai/v1", "chat", "MISTRAL_API_KEY"),
    Preset("xai", "xAI", "https://api.x.ai/v1", "chat", "XAI_API_KEY"),
    Preset("groq", "Groq", "https://api.groq.com/openai/v1", "chat", "GROQ_API_KEY"),
    Preset("moonshot", "Moonshot", "https://api.moonshot.ai/v1", "chat", "MOONSHOT_API_KEY"),
    Preset("zai", "Z.ai", "https://api.z.ai/api/paas/v4", "chat", "ZAI_API_KEY"),
    Preset(
        "azure",
        "Azure OpenAI",
        "",  # each customer has their own
        "responses",
        "AZURE_OPENAI_API_KEY",
        url_variable=("AZURE_OPENAI_ENDPOINT", "/openai/v1"),
    ),
    Preset(
        "bedrock",
        "Amazon Bedrock",
        "",  # each region has its own
        "anthropic",
        "AWS_BEARER_TOKEN_BEDROCK",
        url_variable=("ANTHROPIC_BEDROCK_MANTLE_BASE_URL", "/v1"),
        bearer=True,
    ),
)
LOCAL_SERVERS = (
    Preset("ollama", "Ollama", "http://127.0.0.1:11434/v1", url_variable=("OLLAMA_HOST", "/v1")),
    Preset("llama.cpp", "llama.cpp", "http://127.0.0.1:8080/v1"),
    Preset("lmstudio", "LM Studio", "http://127.0.0.1:1234/v1"),
    Preset("vllm", "vLLM", "http://127.0.0.1:8000/v1"),
)


class ModelFamily(Struct, frozen=True):
    """What a name tells of a model, even of one that is newer than the catalogue."""

    pattern: str  # how the plain name begins
    home: str = ""  # the hosted provider that a bare name means
    window: int = 128_000
    pdf: bool = False
    # How it is asked to think: by a token budget, at its own discretion, or it always may.
    thinking: Literal["never", "budget", "adaptive", "always"] = "budget"
    output_limit: int = 32_000  # a server that allows less says so, and is then asked for that


_FAMILIES = (
    ModelFamily(r"claude-\w+-4-[6-9]", "anthropic", 200_000, pdf=True, thinking="adaptive"),
    ModelFamily(r"claude-(\w+-4|3)", "anthropic", 200_000, pdf=True),
    ModelFamily(r"claude-", "anthropic", 1_000_000, True, "always", output_limit=128_000),
    ModelFamily(r"gpt-4(-1\b|o)|gpt-[\d-]+chat", "openai", pdf=True, thinking="never"),
    ModelFamily(r"gpt-[5-9]|o[134]\b", "openai", 272_000, pdf=True),
    ModelFamily(r"gemini-", "gemini", 1_048_576),
    ModelFamily(r"deepseek-(v4|flash)", "deepseek", 1_000_000),
    ModelFamily(r"qwen2-5-coder", window=32_768),
    ModelFamily(r""),
)
_TOKENIZERS: dict[Tokenizer, str] = {  # how the plain names begin of models that count much like it
    "o200k": r"gpt-(4o|4-1\b|[5-9]|oss)|o\d\b|deepseek-|kimi-|glm-",
    "tekken": r"(mi|mini|magi|dev|code)stral|qwen|gem(ini|ma)",
}


def family_of(model_name: str) -> ModelFamily:
    name = plain_name(model_name)
    return next(family for family in _FAMILIES if re.match(family.pattern, name))


def catalogued(name: str, endpoint: Endpoint) -> Model:
    """A model as the catalogue has it. One on a local server has no price, whatever its name."""
    family = family_of(name)
    known = known_model(address_of(endpoint), name)
    alike = (each for each, names in _TOKENIZERS.items() if re.match(names, plain_name(name)))
    estimator = Estimator(next(alike, "smollm"))
    model = Model(name, endpoint, family.window, pdf=family.pdf, estimator=estimator)
    model = known.applied_to(model)
    url = endpoint.base_url.replace("//localhost:", "//127.0.0.1:")
    local = any(endpoint.name == each.name or url == each.base_url for each in LOCAL_SERVERS)
    return replace(model, price=None) if local else model


def address_of(endpoint: Endpoint) -> str:
    """Host and port, without the password that a URL can hold."""
    return urlsplit(endpoint.base_url).netloc.rpartition("@")[2]


def origin_of(model: Model) -> str:
    """Names a model on its server. Signed reasoning is valid only there, even behind a router."""
    return f"{model.endpoint.dialect} {address_of(model.endpoint)} {model.name}"


def vendor_of(endpoint: Endpoint) -> str:
    """The hosted provider that runs this server, whatever the user calls it; else empty."""
    address = address_of(endpoint)
    return next((each.name for each in HOSTED if urlsplit(each.base_url).netloc == address), "")


def local_server_of(endpoint: Endpoint) -> str:
    """The local server that this is, by its name or else its port; else empty."""
    by_port = {urlsplit(each.base_url).port: each.name for each in LOCAL_SERVERS}
    named = endpoint.name in by_port.values()
    return endpoint.name if named else by_port.get(urlsplit(endpoint.base_url).port, "")


def key_advice(endpoint: Endpoint) -> str:
    """Where the user puts this server's key, for a message."""
    known = {CUSTOM: "MEVEDEL_API_KEY"} | {each.name: each.key_variable for each in HOSTED}
    known |= {
        each.name: each.token_variable for each in HOSTED if each.token_variable and endpoint.bearer
    }
    if endpoint.key_is_stored or (endpoint.name not in known and not endpoint.api_key):
        return f"run `mevedel login {endpoint.name}`"
    return f"check {known.get(endpoint.name, f'`api_key_env` under [providers.{endpoint.name}]')}"

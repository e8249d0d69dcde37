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


HOSTED = (
    Preset(
        "anthropic",
        "Anthropic",
        "https://api.anthropic.com/v1",
        "anthropic",
        "ANTHROPIC_API_KEY",
        "claude-sonnet-5-6",
    ),
    Preset(
        "openai",
        "OpenAI",
        "https://api.openai.com/v1",
        "responses",
        "OPENAI_API_KEY",
        "gpt-6.2-sol",
    ),
    Preset(
        "gemini",
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "chat",
        "GEMINI_API_KEY",
        "gemini-flash-latest",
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
)
LOCAL_SERVERS = (
    Preset("ollama", "Ollama", "http://127.0.0.1:11434/v1"),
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


_FAMILIES = (
    ModelFamily(r"claude-\w+-4-[6-9]", "anthropic", 200_000, pdf=True, thinking="adaptive"),
    ModelFamily(r"claude-(\w+-4|3)", "anthropic", 200_000, pdf=True),
    ModelFamily(r"claude-", "anthropic", 1_000_000, pdf=True, thinking="always"),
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


def vendor_of(endpoint: Endpoint) -> str:
    """The hosted provider that runs this server, whatever the user calls it; else empty."""
    address = address_of(endpoint)
    return next((each.name for each in HOSTED if urlsplit(each.base_url).netloc == address), "")


def key_variable(endpoint: Endpoint) -> str:
    """Where the user puts this server's key, for a message."""
    known = {CUSTOM: "MEVEDEL_API_KEY"} | {each.name: each.key_variable for each in HOSTED}
    return known.get(endpoint.name, f"`api_key_env` under [providers.{endpoint.name}]")

"""What is known without asking anyone: the usual servers, and the usual models."""

import re
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from ..values.model import Dialect, Endpoint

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
    """Models whose names begin with `pattern`."""

    pattern: str
    window: int
    images: bool = True
    pdf: bool = False
    home: str = ""  # the hosted provider that a bare name means
    # How it is asked to think: by a token budget, at its own discretion, or it always may.
    thinking: Literal["never", "budget", "adaptive", "always"] = "budget"


_FAMILIES = (
    ModelFamily(
        r"claude-\w+-4[-.][6-9]", 1_000_000, pdf=True, home="anthropic", thinking="adaptive"
    ),
    ModelFamily(r"claude-(\w+-4|3)", 200_000, pdf=True, home="anthropic"),
    ModelFamily(r"claude-haiku", 200_000, pdf=True, home="anthropic", thinking="always"),
    ModelFamily(r"claude-", 1_000_000, pdf=True, home="anthropic", thinking="always"),
    ModelFamily(r"gpt-oss", 131_072, images=False),
    ModelFamily(r"gpt-4\.1", 1_047_576, pdf=True, home="openai", thinking="never"),
    ModelFamily(r"gpt-4o|gpt-[\d.]+-chat", 128_000, pdf=True, home="openai", thinking="never"),
    ModelFamily(r"gpt-[5-9]", 272_000, pdf=True, home="openai"),
    ModelFamily(r"o[134]\b", 200_000, pdf=True, home="openai"),
    ModelFamily(r"gemini-", 1_048_576, home="gemini"),
    ModelFamily(r"deepseek-(v4|flash)", 1_000_000, images=False, home="deepseek"),
    ModelFamily(r"deepseek-", 128_000, images=False),
    ModelFamily(r"qwen3\.[5-9]", 262_144),
    ModelFamily(r"qwen3-coder", 262_144, images=False),
    ModelFamily(r"qwen2\.5-coder", 32_768, images=False),
    ModelFamily(r"", 128_000),
)


def family_of(model_name: str) -> ModelFamily:
    name = model_name.rpartition("/")[2].lower()
    return next(family for family in _FAMILIES if re.match(family.pattern, name))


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

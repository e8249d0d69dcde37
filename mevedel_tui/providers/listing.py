"""What servers say about their models. Each has its own fields, and any may be missing."""

import re
from contextlib import suppress
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from ..values.model import EFFORTS, Model
from ..values.price import Price

_RATES = ("prompt", "completion", "input_cache_read", "input_cache_write")


class ListedModel(Struct, frozen=True, omit_defaults=True):
    """What a server, the catalogue or the user says of a model. None means that it is not said."""

    name: str
    window: int | None = None
    images: bool | None = None
    pdf: bool | None = None
    output_limit: int | None = None
    efforts: tuple[str, ...] | None = None
    price: Price | None = None

    def applied_to(self, model: Model) -> Model:
        said = {field: value for field, value in asdict(self).items() if value is not None}
        return replace(model, **said | {"name": model.name})


def listed_models(answer: object) -> list[ListedModel]:
    """Read an answer from `/models`."""
    extras = {each.get("model"): each for each in _rows(answer, "models")}  # llama.cpp's
    return [
        _listed(extras.get(row["id"], {}) | row)
        for row in _rows(answer, "data")
        if isinstance(row.get("id"), str)
    ]


def find(name: str, models: list[ListedModel]) -> ListedModel:
    """The model of this name. A server with only one, such as llama.cpp, runs it under any."""
    fallback = models[0] if len(models) == 1 else ListedModel(name)
    return next((each for each in models if each.name == name), fallback)


def ollama_model(name: str, shown: object, running: object) -> ListedModel:
    """What Ollama says of a model. Its window is the loaded one, often far below the model's."""
    details = shown if isinstance(shown, dict) else {}
    preset = re.search(r"num_ctx\s+(\d+)", str(details.get("parameters")))
    window = loaded_window(name, running) or (int(preset[1]) if preset else None)
    return ListedModel(name, window, _media(details)[0])


def loaded_window(name: str, running: object) -> int | None:
    """From Ollama's `/api/ps` or LM Studio's `/api/v1/models`. None if the model is not loaded."""
    for row in _rows(running, "models"):
        if str(row.get("name")).lower() in (name.lower(), f"{name.lower()}:latest"):
            return _window(row)
        for instance in _rows(row, "loaded_instances"):
            if name in (instance.get("id"), row.get("key")):
                return _window(instance.get("config"))
    return None


def _rows(answer: object, key: str) -> list[dict[str, Any]]:
    rows = answer.get(key) if isinstance(answer, dict) else None
    return [row for row in rows if isinstance(row, dict)] if isinstance(rows, list) else []


def _listed(row: dict[str, Any]) -> ListedModel:
    name = row["id"].removeprefix("models/") if row.get("owned_by") == "google" else row["id"]
    return ListedModel(
        name, _window(row), *_media(row), _output_limit(row), _efforts(row), _price(row)
    )


def _window(row: object) -> int | None:
    match row:
        case (
            {"meta": {"n_ctx": int(size)}}  # llama.cpp
            | {"max_model_len": int(size)}  # vLLM
            | {"max_input_tokens": int(size)}  # Anthropic
            | {"context_length": int(size)}  # OpenRouter and Ollama
            | {"max_context_length": int(size)}  # Mistral
            | {"context_window": int(size)}
        ) if size > 0:
            return size
    return None


def _output_limit(row: dict[str, Any]) -> int | None:
    match row:
        case (
            {"max_tokens": int(size), "max_input_tokens": _}  # Anthropic
            | {"top_provider": {"max_completion_tokens": int(size)}}  # OpenRouter
        ) if size > 0:
            return size
    return None


def _efforts(row: dict[str, Any]) -> tuple[str, ...] | None:
    match row:
        case {"capabilities": {"effort": dict(levels)}}:  # Anthropic
            said = (each for each in EFFORTS if isinstance(levels.get(each), dict))
            return tuple(each for each in said if levels[each].get("supported"))
    return None


def _price(row: dict[str, Any]) -> Price | None:
    """OpenRouter's, in dollars a token. It gives -1 for a model that stands for others."""
    with suppress(KeyError, TypeError, ValueError):
        pricing = row["pricing"]
        rates = {name: round(float(pricing[name]) * 1e6, 6) for name in _RATES if name in pricing}
        if all(0 <= rate < 1e6 for rate in rates.values()):
            return Price.of(rates["prompt"], rates["completion"], *map(rates.get, _RATES[2:]))
    return None


def _media(row: dict[str, Any]) -> tuple[bool | None, bool | None]:
    """Whether the model takes images, and PDFs."""
    match row:
        case {"architecture": {"input_modalities": list(kinds)}}:
            return "image" in kinds, "file" in kinds
        case {"capabilities": list(abilities)}:
            return "multimodal" in abilities or "vision" in abilities, None
        case {
            "capabilities": {
                "image_input": {"supported": bool(images)},
                "pdf_input": {"supported": bool(pdf)},
            }
        }:
            return images, pdf
    return None, None

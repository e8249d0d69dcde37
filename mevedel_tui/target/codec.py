"""Operations, answers, events and errors as bytes, and back.

What is read is checked against its declared type, and a name can only stand for one of our own
classes, so the other end cannot make this one build anything else. Only a worker imports by name.
"""

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, get_args

import msgspec
from msgspec import Struct

from ..values.errors import MevedelError

T = TypeVar("T")
UNREADABLE = (ValueError, TypeError, RecursionError, msgspec.ValidationError)
_PACKAGE = __name__.partition(".")[0]


class _Tagged(Struct, array_like=True):
    name: str
    fields: Any


class _Failure(Struct, array_like=True):
    names: list[str]  # of its class and the bases, or none for an OSError
    arguments: tuple[Any, ...]
    attributes: dict[str, Any]


def encode(value: object) -> bytes:
    """JSON by the standard library, which unlike msgspec keeps a name that is not UTF-8."""
    plain = msgspec.to_builtins(value, enc_hook=_spelt, str_keys=True)
    return json.dumps(plain, separators=(",", ":")).encode()


def decode(data: bytes, kind: type[T]) -> T:
    return _converted(json.loads(data), kind)


def encode_tagged(value: Struct) -> bytes:
    """A value with its class's name, where the reader cannot know which class comes next."""
    return encode(_Tagged(_name_of(type(value)), value))


def decode_tagged(data: bytes, base: type[T]) -> T:
    """Read any subclass of `base`, importing its module. Only a worker may do that."""
    tagged = decode(data, _Tagged)
    if _is_ours(module := tagged.name.partition(":")[0]):
        import_module(module)
    if not (kind := _loaded_class(tagged.name, base)):
        raise msgspec.ValidationError(f"{tagged.name} is no {base.__name__} of ours")
    return _converted(tagged.fields, kind)


def decode_one_of(data: bytes, kinds: Any) -> Any:
    """Read one of `kinds`, a class or a union. A client imports nothing that a worker names."""
    tagged = decode(data, _Tagged)
    for kind in get_args(kinds) or [kinds]:
        if _name_of(kind) == tagged.name:
            return _converted(tagged.fields, kind)
    raise msgspec.ValidationError(f"{tagged.name} is not expected here")


def encode_error(error: MevedelError | OSError) -> bytes:
    """An expected error. Any other exception is a fault of ours, and is not sent as it is."""
    if isinstance(error, OSError):
        known = (error.errno, error.strerror, error.filename) if error.strerror else (str(error),)
        return encode(_Failure([], known, {}))
    attributes = {
        name: _Tagged(_name_of(type(value)), value) if isinstance(value, Struct) else value
        for name, value in vars(error).items()
    }
    return encode(_Failure([*map(_name_of, type(error).__mro__)], (str(error),), attributes))


def decode_error(data: bytes) -> MevedelError | OSError:
    """An error of the nearest class that is loaded here, since no other could be caught.

    Its text is taken as it is, and not composed again.
    """
    failure = decode(data, _Failure)
    if not failure.names:
        return OSError(*failure.arguments)  # which picks the subclass by the number
    loaded = (_loaded_class(name, MevedelError) for name in failure.names)
    kind = next(filter(None, loaded), MevedelError)
    error = kind.__new__(kind, *failure.arguments)
    vars(error).update({name: _attribute(value) for name, value in failure.attributes.items()})
    return error


def _attribute(value: Any) -> Any:
    match value:
        case [str(name), dict(fields)] if kind := _loaded_class(name, Struct):
            return _converted(fields, kind)
    return value


def _converted(plain: Any, kind: type[T]) -> T:
    return msgspec.convert(plain, kind, dec_hook=_read, str_keys=True)


def _spelt(value: object) -> str:
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"A {type(value).__name__} cannot be sent to or from a target.")


def _read(kind: type, value: Any) -> Path:
    if kind is Path:
        return Path(value)
    raise TypeError(f"A {kind} cannot be sent to or from a target.")


def _name_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__name__}"


def _is_ours(module: str) -> bool:
    return module.startswith(f"{_PACKAGE}.") and "__" not in module


def _loaded_class(name: str, base: type[T]) -> type[T] | None:
    module, _, attribute = name.partition(":")
    found = getattr(sys.modules.get(module), attribute, None) if _is_ours(module) else None
    return found if isinstance(found, type) and issubclass(found, base) else None

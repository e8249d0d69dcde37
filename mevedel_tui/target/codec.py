"""Operations, answers, events and errors as bytes, and back.

What is read is checked against its declared type, and a name can only stand for one of our own
classes, so the other end cannot make this one build anything else.
"""

import json
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from ..values.errors import MevedelError

T = TypeVar("T")
_PACKAGE = __name__.partition(".")[0]


class _Tagged(Struct, array_like=True):
    name: str
    fields: Any


class _Failure(Struct, array_like=True):
    name: str
    arguments: tuple[Any, ...]
    attributes: dict[str, Any]


def encode(value: object) -> bytes:
    """The text is the standard library's, which unlike msgspec's keeps a name that is not UTF-8."""
    plain = msgspec.to_builtins(value, enc_hook=_spelt, str_keys=True)
    return json.dumps(plain, separators=(",", ":")).encode()


def decode(data: bytes, kind: type[T]) -> T:
    return _converted(json.loads(data), kind)


def encode_tagged(value: Struct) -> bytes:
    """For what arrives unannounced: an operation, an item of progress or an event."""
    return encode(_Tagged(_name_of(value), value))


def decode_tagged(data: bytes, base: type[T]) -> T:
    tagged = decode(data, _Tagged)
    return _converted(tagged.fields, _class_named(tagged.name, base))


def encode_error(error: MevedelError | OSError) -> bytes:
    """Any other exception is a fault, and no answer."""
    if isinstance(error, OSError):
        known = (error.errno, error.strerror, error.filename) if error.strerror else (str(error),)
        return encode(_Failure("", known, {}))
    attributes = {
        name: _Tagged(_name_of(value), value) if isinstance(value, Struct) else value
        for name, value in vars(error).items()
    }
    return encode(_Failure(_name_of(error), (str(error),), attributes))


def decode_error(data: bytes) -> MevedelError | OSError:
    """An error of the same class. Its text is taken as it is, and not composed again."""
    failure = decode(data, _Failure)
    if not failure.name:
        return OSError(*failure.arguments)  # which picks the subclass by the number
    kind = _class_named(failure.name, MevedelError)
    error = kind.__new__(kind, *failure.arguments)
    vars(error).update({name: _attribute(value) for name, value in failure.attributes.items()})
    return error


def _attribute(value: Any) -> Any:
    match value:
        case [str(name), dict(fields)]:
            return _converted(fields, _class_named(name, Struct))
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


def _name_of(value: object) -> str:
    return f"{type(value).__module__}:{type(value).__name__}"


def _class_named(name: str, base: type[T]) -> type[T]:
    module, _, attribute = name.partition(":")
    ours = module.startswith(f"{_PACKAGE}.") and "__" not in module
    found = getattr(import_module(module), attribute, None) if ours else None
    if not (isinstance(found, type) and issubclass(found, base)):
        raise msgspec.ValidationError(f"{name} is no {base.__name__} of ours")
    return found

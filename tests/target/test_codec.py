"""What crosses the line to a target comes out as it went in, and nothing else can cross."""

import errno
import os
import pkgutil
from importlib import import_module
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mevedel_tui.target
from mevedel_tui.resolver.errors import NotAllowedError, PastEndError
from mevedel_tui.target import codec
from mevedel_tui.target.base import Operation, Posted
from mevedel_tui.target.permissions import Grant
from mevedel_tui.values.access import Access, CommandAccess, Decision, FileAccess, McpAccess
from mevedel_tui.values.model import Endpoint


def operations():
    for module in pkgutil.iter_modules(mevedel_tui.target.__path__):
        for each in vars(import_module(f"mevedel_tui.target.{module.name}")).values():
            own = isinstance(each, type) and each.__module__.endswith(f".{module.name}")
            if own and module.name != "base" and issubclass(each, Operation | Posted):
                yield each


def parts_of(info, seen):
    """Every type that a value of this type can hold."""
    if isinstance(info, tuple):
        for each in info:
            yield from parts_of(each, seen)
    elif isinstance(info, msgspec.Struct) and id(info) not in seen:
        seen[id(info)] = info
        yield getattr(info, "cls", None)
        yield from parts_of(msgspec.structs.astuple(info), seen)


def test_no_operation_or_answer_can_hold_a_live_object_or_a_key():
    found = list(operations())
    assert len(found) > 40
    for operation in found:
        kinds = [operation]
        if getattr(operation, "answer_type", None) is Operation.answer_type:
            kinds.append(Operation.answer_type(operation))
        for kind in filter(None, parts_of(msgspec.inspect.multi_type_info(kinds), {})):
            assert kind is Path or issubclass(kind, msgspec.Struct), (operation, kind)
            assert kind is not Endpoint, operation


@given(st.binary(min_size=1))
def test_a_file_name_of_any_bytes_survives(name):
    path = Path("/", os.fsdecode(name))
    accesses = (FileAccess(True, path, path, str(path)), CommandAccess("ls"), McpAccess("a", "b"))
    assert codec.decode(codec.encode(accesses), tuple[Access, ...]) == accesses
    grant = Grant(frozenset([str(path)]))
    assert codec.decode_tagged(codec.encode_tagged(grant), Posted) == grant


@pytest.mark.parametrize(
    "error",
    [
        NotAllowedError("a.txt", Decision("ask", "it is secret", ("Read(a.txt)",))),
        PastEndError("It has 3 lines.", 3),
        FileNotFoundError(errno.ENOENT, "No such file", "/a"),
        OSError("only words"),
    ],
)
def test_an_error_keeps_its_class_its_text_and_its_facts(error):
    back = codec.decode_error(codec.encode_error(error))
    assert (type(back), str(back), vars(back)) == (type(error), str(error), vars(error))


@pytest.mark.parametrize(
    "name", ["pathlib:Path", "mevedel_tui.__main__:main", "mevedel_tui.values.model:Endpoint"]
)
def test_a_name_stands_only_for_one_of_our_classes_of_the_expected_kind(name):
    with pytest.raises(msgspec.ValidationError, match="is no Posted of ours"):
        codec.decode_tagged(codec.encode([name, {}]), Posted)


def test_a_callable_is_refused():
    with pytest.raises(TypeError, match="cannot be sent"):
        codec.encode(Grant(print))

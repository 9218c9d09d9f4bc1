"""Converts between messages and protobuf's JSON mapping.

There bytes are base64, 64-bit numbers are strings, and a field with its default is left out.
"""

import base64
import difflib
import json
import math
import os
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar

from ._errors import call_failed

Json = dict[str, Any]


class Field(NamedTuple):
    name: str
    proto_name: str
    json_name: str
    kind: type
    many: type | None


class Message:
    """The base of the dataclasses in `bailiff.messages`."""

    __slots__ = ()
    _fields: ClassVar[tuple[Field, ...]]
    _spellings: ClassVar[dict[str, Field]]

    @classmethod
    def _describe(cls, *fields: Field) -> None:
        cls._fields = fields
        # A dict that was read from a policy's JSON has the other two spellings.
        cls._spellings = {
            spelling: field
            for field in fields
            for spelling in (field.name, field.proto_name, field.json_name)
        }

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in _set_fields(self).items())
        return f"{type(self).__name__}({', '.join(shown)})"


M = TypeVar("M", bound=Message)


def _set_fields(message: Message) -> dict[str, object]:
    blank = type(message)()
    values = ((field.name, getattr(message, field.name)) for field in message._fields)
    return {name: value for name, value in values if value != getattr(blank, name)}


def no_such(name: object, known: Sequence[str], where: str) -> TypeError:
    near = difflib.get_close_matches(str(name), known, 1)
    return TypeError(f"{where} {name!r}" + "".join(f"; did you mean {each!r}?" for each in near))


def encode(kind: type[Message], value: object, where: str = "") -> Json:
    """Raises `TypeError`, which names the field, for what does not fit."""
    where = where or kind.__name__
    if isinstance(value, kind):
        value = _set_fields(value)
    if not isinstance(value, Mapping):
        raise TypeError(f"{where} must be a {kind.__name__} or a dict, not {type(value).__name__}")
    encoded = {}
    for name, member in value.items():
        field = kind._spellings.get(name)
        if field is None:
            raise no_such(name, [each.name for each in kind._fields], f"{where} has no field")
        if member is None:
            continue
        if field.json_name in encoded:
            raise TypeError(f"{where}.{field.name} is given twice")
        encoded[field.json_name] = _encode_field(field, member, f"{where}.{field.name}")
    return encoded


def _encode_field(field: Field, value: object, where: str) -> object:
    if field.many is dict:
        if not (isinstance(value, Mapping) and all(isinstance(key, str) for key in value)):
            raise TypeError(f"{where} must be a dict whose keys are str")
        return {k: _encode_one(field.kind, v, f"{where}[{k!r}]") for k, v in value.items()}
    # As in a policy's file, a lone value stands for a list of one.
    if field.many and isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return [_encode_one(field.kind, v, f"{where}[{at}]") for at, v in enumerate(value)]
    one = _encode_one(field.kind, value, where)
    return [one] if field.many else one


def _encode_one(kind: type, value: object, where: str) -> object:
    if issubclass(kind, Message):
        return encode(kind, value, where)
    if kind is bytes and isinstance(value, str | bytes | bytearray | memoryview):
        return base64.b64encode(utf8(value) if isinstance(value, str) else value).decode()
    if kind is str and isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if kind in (int, float):
        if isinstance(value, int | float) and not isinstance(value, bool):
            # JSON has no way to write the rest.
            if not -(2**64) < value < 2**64:
                raise call_failed(f"{where} is out of range", "INVALID_ARGUMENT")
            return int(value) if value == math.floor(value) else value
    elif isinstance(value, kind):
        return value
    raise TypeError(f"{where} must be {kind.__name__}, not {type(value).__name__}")


def decode(kind: type[M], message: Json) -> M:
    """Skips the fields that only a later release knows."""
    values: Json = {}
    for name, value in message.items():
        field = kind._spellings.get(name)
        if field is None:
            continue
        if field.many is dict:
            values[field.name] = {key: _decode_one(field.kind, v) for key, v in value.items()}
        elif field.many:
            values[field.name] = [_decode_one(field.kind, each) for each in value]
        else:
            values[field.name] = _decode_one(field.kind, value)
    return kind(**values)


def _decode_one(kind: type, value: Any) -> object:
    if issubclass(kind, Message):
        return decode(kind, value)
    if kind is bytes:
        return base64.b64decode(value)
    return int(value) if kind is int else float(value) if kind is float else value


def utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise call_failed("the request holds half a surrogate pair", "INVALID_ARGUMENT") from None


def to_line(**message: object) -> bytes:
    return utf8(json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False) + "\n")

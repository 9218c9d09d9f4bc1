"""usage: generate.py DESCRIPTOR_SET PACKAGE_FOLDER. Writes messages.py and _methods.py."""

import keyword
import re
import sys
import textwrap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
    MethodDescriptorProto,
)

# These have methods of their own in _blocking.py and _asyncio.py, or are not for a caller.
BY_HAND = {"Run", "Initialize", "Cancel", "OpenRunner", "CloseRunner", "Subscribe", "Unsubscribe"}

# Empty where the server leaves them out, so that a caller need not check.
ALWAYS_SET = {"RunResult.stdout", "RunResult.stderr"}

# Text fields that a caller may want to give a `Path`.
PATH_FIELD = re.compile(r"(^|_)(paths?|directory|workspace|source|destination|argv)$")

ZEROS = {"str": '""', "bytes": 'b""', "bool": "False", "int": "0", "float": "0.0"}

MESSAGES_HEAD = '''"""The service's messages. Made from proto/ by scripts/generate.py.

An answer is a dataclass. In a request, a message is the dataclass or the `Dict` of its name.
"""

from __future__ import annotations

import builtins
import dataclasses
import typing
from collections.abc import Mapping, Sequence
from os import PathLike

from ._wire import Field, Message

'''

METHODS_HEAD = '''"""The service's methods. Made from proto/ by scripts/generate.py."""

from __future__ import annotations

import abc
from collections.abc import Mapping, Sequence
from os import PathLike

from . import messages as v1
from ._cancellation import Cancellation
from ._wire import M, Message

'''


@dataclass
class Declared:
    """A declaration, with the place where its comments are listed."""

    file: FileDescriptorProto
    path: list[int]

    def comment(self, *below: int) -> str:
        wanted = [*self.path, *below]
        found = (each for each in self.file.source_code_info.location if each.path == wanted)
        return " ".join(" ".join(each.leading_comments for each in found).split())


@dataclass
class EnumType(Declared):
    proto: EnumDescriptorProto


@dataclass
class MessageType(Declared):
    proto: DescriptorProto


@dataclass
class Member:
    """A field, as Python sees it."""

    name: str
    proto: FieldDescriptorProto
    comment: str
    # The name of a scalar type, an enum or a message.
    kind: str
    category: str
    # "list", "dict" or empty.
    many: str
    default: str


def snake_case(name: str) -> str:
    spelled = re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()
    return f"{spelled}_" if keyword.iskeyword(spelled) else spelled


def class_name(full_name: str) -> str:
    return full_name.removeprefix(".bailiff.v1.").replace(".", "")


def docstring(depth: int, summary: str, entries: Sequence[str] = ()) -> str:
    """`entries` are listed below the summary."""
    lines = textwrap.wrap(summary, 88)
    if lines and entries:
        lines.append("")
    for entry in entries:
        lines += textwrap.wrap(entry, 88, subsequent_indent="    ")
    if not lines:
        return ""
    text = re.sub(r'\\|"(?=""|$)', r"\\\g<0>", "\n".join(lines))
    ending = '\n"""\n' if len(lines) > 1 else '"""\n'
    return textwrap.indent(f'"""{text}{ending}', "    " * depth)


def scalar_name(field: FieldDescriptorProto) -> str:
    names = {"STRING": "str", "BYTES": "bytes", "BOOL": "bool", "FLOAT": "float", "DOUBLE": "float"}
    return names.get(FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_"), "int")


def answer_type(member: Member, shadowed: Collection[str]) -> str:
    """A class's field hides the builtin of its name from the annotations beside it."""

    def spell(name: str) -> str:
        return f"builtins.{name}" if name in shadowed else name

    one = spell(member.kind)
    if member.many:
        return f"{spell(member.many)}[{'str, ' if member.many == 'dict' else ''}{one}]"
    return f"{one} | None" if member.default == "None" else one


def request_type(member: Member, module: str = "") -> str:
    if member.category == "message":
        one = f"{module}{member.kind} | {module}{member.kind}Dict"
    elif member.category == "enum":
        one = module + member.kind
    elif member.kind == "bytes":
        one = "bytes | str" if module else "builtins.bytes | str"
    elif member.kind == "str" and PATH_FIELD.search(member.name):
        one = "str | PathLike[str]"
    else:
        one = member.kind
    whole = {"list": f"Sequence[{one}]", "dict": f"Mapping[str, {one}]", "": one}[member.many]
    return f"{whole} | None"


class Generator:
    def __init__(self, files: Sequence[FileDescriptorProto]) -> None:
        self.enums: dict[str, EnumType] = {}
        self.messages: dict[str, MessageType] = {}
        for file in files:
            # The numbers are those of the lists in descriptor.proto.
            for at, enum in enumerate(file.enum_type):
                self.enums[enum.name] = EnumType(file, [5, at], enum)
            for at, message in enumerate(file.message_type):
                self.add(message.name, MessageType(file, [4, at], message))
        (service,) = (each for file in files for each in file.service if each.name == "Bailiff")
        self.methods = list(service.method)

    def add(self, name: str, message: MessageType) -> None:
        self.messages[name] = message
        for at, enum in enumerate(message.proto.enum_type):
            self.enums[name + enum.name] = EnumType(message.file, [*message.path, 4, at], enum)
        for at, inner in enumerate(message.proto.nested_type):
            self.add(name + inner.name, MessageType(message.file, [*message.path, 3, at], inner))

    def members(self, owner: str) -> Iterator[Member]:
        message = self.messages[owner]
        for at, field in enumerate(message.proto.field):
            name, value = snake_case(field.json_name), field
            many = "list" if field.label == field.LABEL_REPEATED else ""
            entry = self.messages.get(class_name(field.type_name))
            if entry and entry.proto.options.map_entry:
                many, value = "dict", entry.proto.field[1]
            kind = class_name(value.type_name) or scalar_name(value)
            if kind in self.messages:
                category, default = "message", "None"
            elif kind in self.enums:
                category, default = "enum", f'"{self.enums[kind].proto.value[0].name}"'
            else:
                category, default = "scalar", ZEROS[kind]
            if many:
                default = f"dataclasses.field(default_factory=builtins.{many})"
            elif f"{owner}.{name}" in ALWAYS_SET:
                default = f"dataclasses.field(default_factory=lambda: {kind}())"
            elif field.HasField("oneof_index"):
                default = "None"
            yield Member(name, field, message.comment(2, at), kind, category, many, default)

    def declare_enum(self, name: str) -> str:
        enum = self.enums[name]
        values = [value.name for value in enum.proto.value]
        notes = [f"{v}: {text}" for at, v in enumerate(values) if (text := enum.comment(2, at))]
        about = docstring(0, enum.comment(), notes)
        return f"{name}: typing.TypeAlias = typing.Literal{values}\n{about}\n"

    def declare_message(self, name: str) -> str:
        members = list(self.members(name))
        names = {member.name for member in members}
        about = docstring(1, self.messages[name].comment() or f"The message {name}.")
        answer = "@dataclasses.dataclass(kw_only=True, slots=True, repr=False)\n"
        answer += f"class {name}(Message):\n{about}\n"
        request = f"class {name}Dict(typing.TypedDict, total=False):\n{about}\n"
        for member in members:
            comment = docstring(1, member.comment)
            answer += f"    {member.name}: {answer_type(member, names)} = {member.default}\n"
            answer += comment
            request += f"    {member.name}: {request_type(member)}\n{comment}"
        return f"\n{answer}\n\n{request}\n"

    def describe_message(self, name: str) -> str:
        rows = (
            f'    Field("{member.name}", "{member.proto.name}", "{member.proto.json_name}", '
            f"{'str' if member.category == 'enum' else member.kind}, {member.many or None}),\n"
            for member in self.members(name)
        )
        return f"{name}._describe(\n{''.join(rows)})\n"

    def messages_module(self) -> str:
        names = [name for name, each in self.messages.items() if not each.proto.options.map_entry]
        return "".join(
            [
                MESSAGES_HEAD,
                *map(self.declare_enum, self.enums),
                *map(self.declare_message, names),
                "\n",
                *map(self.describe_message, names),
            ]
        )

    def declare_method(self, method: MethodDescriptorProto, define: str, wait: str) -> str:
        request, answer = class_name(method.input_type), class_name(method.output_type)
        members = list(self.members(request))
        parameters = [f"{each.name}: {request_type(each, 'v1.')} = None" for each in members]
        parameters = ["self", "*", *parameters, "cancel: Cancellation | None = None"]
        about = docstring(
            2,
            f"Calls {method.name}. {self.messages[request].comment()}",
            [f"{each.name}: {each.comment}" for each in members if each.comment],
        )
        fields = ", ".join(f'"{each.name}": {each.name}' for each in members)
        return (
            f"\n    {define} {snake_case(method.name)}(\n"
            + "".join(f"        {parameter},\n" for parameter in parameters)
            + f"    ) -> v1.{answer}:\n{about}"
            f'        return {wait}self._call("{method.name}", v1.{request}, v1.{answer}, '
            f"{{{fields}}}, cancel)\n"
        )

    def methods_module(self) -> str:
        text = METHODS_HEAD
        for name, define, wait in ("Methods", "def", ""), ("AsyncMethods", "async def", "await "):
            text += f'''
class {name}(abc.ABC):
    """The methods that need no more than a request and an answer."""

    @abc.abstractmethod
    {define} _call(
        self,
        method: str,
        takes: type[Message],
        gives: type[M],
        request: Mapping[str, object],
        cancel: Cancellation | None,
    ) -> M: ...
'''
            for method in self.methods:
                if method.name not in BY_HAND:
                    text += self.declare_method(method, define, wait)
            text += "\n"
        return text


def main(descriptors: Path, package: Path) -> None:
    generator = Generator(FileDescriptorSet.FromString(descriptors.read_bytes()).file)
    (package / "messages.py").write_text(generator.messages_module(), "utf-8")
    (package / "_methods.py").write_text(generator.methods_module(), "utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))

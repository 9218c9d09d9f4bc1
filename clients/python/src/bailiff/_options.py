"""Turns a host's options into the start of `bailiff serve`."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypedDict

from . import messages as v1
from ._program import find_program
from ._wire import encode, no_such, utf8

StrPath = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """The keyword arguments of `Bailiff` and `AsyncBailiff`, besides the callbacks."""

    workspace: StrPath | None
    """The folder that commands work in. Default the current one."""
    policy: StrPath | v1.Policy | v1.PolicyDict | None
    """A file, "builtin:NAME" or the policy itself. Default "builtin:everyday"."""
    policy_text: str | None
    """In place of `policy`: what a policy's file would hold."""
    ceiling: StrPath | None
    """A policy that the other can only narrow, such as an organisation's."""
    workspaces_in: Sequence[StrPath] | None
    """Each folder directly in one of these can be the workspace of `open_runner`."""
    grants: bool | None
    """Lets `approve` and `publish_resident` give a resident more than the policy does."""
    owner: str | None
    """Whose jobs this host sees. Default a key made from the policy and the workspace."""
    device_id: str | None
    """A name for this machine, which `system_info` gives."""
    max_runs: int | None
    """Runs at once. More wait their turn. Default 64."""
    prepared: int | None
    """Sandboxes kept ready for each runner. Default 2."""
    program: StrPath | None
    """The `bailiff` program. See `find_program`."""
    env: Mapping[str, str] | None
    """The environment that the policy passes variables from. Default this process's."""


class Launch(NamedTuple):
    argv: list[str]
    env: Mapping[str, str] | None
    # For stdin, before any call.
    policy_text: bytes


def _flag(name: str, value: object) -> list[str]:
    if isinstance(value, os.PathLike):
        value = os.fsdecode(value)
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise TypeError(f"the option {name} cannot be {type(value).__name__}")
    return [f"--{name.replace('_', '-')}", str(value)]


def _policy(policy: object, text: object) -> tuple[list[str], bytes]:
    if policy is not None and text is not None:
        raise TypeError("give policy or policy_text, and not both")
    if isinstance(policy, Mapping):
        policy = {name: value for name, value in policy.items() if name != "$schema"}
    if isinstance(policy, Mapping | v1.Policy):
        text = json.dumps({"version": 1, **encode(v1.Policy, policy, "policy")}, indent=1)
    if text is None:
        if isinstance(policy, str) and re.search(r"\n|^\s*(\{|version\s*:)", policy):
            raise TypeError("a string in policy names a file; give its text as policy_text")
        # Named, since the command line's own default would accept a weaker sandbox.
        return _flag("policy", "builtin:everyday" if policy is None else policy), b""
    if not isinstance(text, str):
        raise TypeError(f"the option policy_text must be str, not {type(text).__name__}")
    data = utf8(text)
    return _flag("policy_bytes", len(data)), data


def plan_launch(options: Options) -> Launch:
    # A misspelt `policy` must not mean the default one.
    for name in options.keys() - Options.__annotations__.keys():
        raise no_such(name, list(Options.__annotations__), "Bailiff has no option")
    flags, policy_text = _policy(options.get("policy"), options.get("policy_text"))
    for name in "workspace", "ceiling", "owner", "device_id", "max_runs", "prepared":
        if (value := options.get(name)) is not None:
            flags += _flag(name, value)
    folders = options.get("workspaces_in") or []
    # Taken letter by letter, a lone path would open "/".
    for folder in [folders] if isinstance(folders, str | os.PathLike) else folders:
        flags += _flag("workspaces_in", folder)
    if options.get("grants") is True:
        flags.append("--grants")
    program = find_program(options.get("program"))
    return Launch([str(program), "serve", *flags], options.get("env"), policy_text)

"""Runs commands that nobody has vetted, in a sandbox and under a policy.

    with Bailiff(workspace="/src/app") as bailiff:
        print(bailiff.run("git log -3 | wc -l").stdout.text)

`AsyncBailiff` is the same for asyncio. `bailiff.messages` has the requests and answers.
"""

from . import messages
from ._asyncio import AsyncBailiff, AsyncEvents, AsyncLiveRun, AsyncRunner
from ._blocking import Bailiff, Events, LiveRun, Runner
from ._callbacks import Approval, CallbackContext
from ._cancellation import Cancellation
from ._errors import (
    BailiffError,
    CallCancelledError,
    CallFailedError,
    ForkedError,
    InvalidArgumentError,
    NotFoundError,
    PermissionDeniedError,
    ProgramNotFoundError,
    ServerClosedError,
    StartError,
)
from ._feeds import Chunk
from ._options import Options
from ._program import find_program
from .messages import ApprovalRequest, CredentialRequest, RunResult

__all__ = [
    "Approval",
    "ApprovalRequest",
    "AsyncBailiff",
    "AsyncEvents",
    "AsyncLiveRun",
    "AsyncRunner",
    "Bailiff",
    "BailiffError",
    "CallCancelledError",
    "CallFailedError",
    "CallbackContext",
    "Cancellation",
    "Chunk",
    "CredentialRequest",
    "Events",
    "ForkedError",
    "InvalidArgumentError",
    "LiveRun",
    "NotFoundError",
    "Options",
    "PermissionDeniedError",
    "ProgramNotFoundError",
    "RunResult",
    "Runner",
    "ServerClosedError",
    "StartError",
    "find_program",
    "messages",
]

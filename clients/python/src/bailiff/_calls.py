"""What the blocking and asyncio interfaces share. Nothing here waits."""

import weakref
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Generic, NamedTuple

from . import messages as v1
from ._callbacks import Callbacks
from ._cancellation import Cancellation
from ._connection import Connection, Listener
from ._errors import call_failed
from ._options import Options, StrPath, plan_launch
from ._wire import Json, M, Message, decode, encode

Command = str | Sequence[StrPath]
"""Shell text, or a program and its arguments."""


class Server:
    """Whatever a user holds refers to this, and the connection's thread does not."""

    def __init__(self, options: Options, callbacks: Callbacks) -> None:
        self.connection = Connection(plan_launch(options), callbacks.ask)
        self.callbacks = callbacks
        weakref.finalize(self, self.connection.close)


class Target(NamedTuple):
    server: Server
    runner_id: str


class Call(Generic[M]):
    """One request and its answer."""

    def __init__(
        self,
        target: Target,
        method: str,
        takes: type[Message],
        gives: type[M],
        request: Mapping[str, object],
        cancel: Cancellation | None = None,
        **options: bool,
    ) -> None:
        self._connection = target.server.connection
        self._method = method
        self._gives = gives
        self._params = {
            **encode(takes, request),
            "_call": {"runnerId": target.runner_id, **options},
        }
        self._cancellation = cancel
        self._answer: Future[Json] = Future()
        self.id = self._connection.new_id()
        # Whether there is, or will be, an answer.
        self.begun = False

    def send(self, listener: Listener | None = None) -> None:
        cancellation = self._cancellation
        if cancellation and cancellation.cancelled:
            self._answer_as_cancelled()
        else:
            self._connection.call(self.id, self._method, self._params, self._answer, listener)
        self.begun = True
        self._params = {}
        if cancellation:
            cancellation._watch(self.cancel)
            self._answer.add_done_callback(lambda _: cancellation._unwatch(self.cancel))

    @property
    def answered(self) -> Future[Json]:
        self._connection.process.check_owner()
        return self._answer

    def answer(self) -> M:
        return decode(self._gives, self.answered.result())

    def cancel(self) -> None:
        self._connection.cancel(self.id, self._answer_as_cancelled)

    def _answer_as_cancelled(self) -> None:
        message = "the call was cancelled before it was sent"
        if self._method == "Run":
            self._answer.set_result({"outcome": "CANCELLED", "message": message})
        else:
            self._answer.set_exception(call_failed(message, "CANCELLED"))


def initialize_call(target: Target) -> Call[v1.InitializeResponse]:
    request = {"answers_approvals": target.server.callbacks.answers_approvals}
    return Call(target, "Initialize", v1.InitializeRequest, v1.InitializeResponse, request)


def run_call(
    target: Target,
    command: Command | None,
    request: Mapping[str, object],
    cancel: Cancellation | None,
    **options: bool,
) -> Call[v1.RunResult]:
    if command is not None:
        field = "command" if isinstance(command, str) else "argv"
        if request.get(field) is not None:
            raise TypeError(f"{field} is given twice")
        request = {**request, field: command}
    return Call(target, "Run", v1.RunRequest, v1.RunResult, request, cancel, **options)

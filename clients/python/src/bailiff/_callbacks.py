"""Puts the server's questions to the host's callbacks."""

import abc
import asyncio
import contextlib
import inspect
import threading
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from . import messages as v1
from ._cancellation import Cancellation
from ._process import log
from ._wire import Json, Message, decode, encode, utf8

# How long closing waits for callbacks whose questions it has withdrawn.
CLOSING_SECONDS = 1


@dataclass(frozen=True, slots=True)
class Approval:
    approved: bool
    remember: bool = False
    """The runner gives the same answer to the same question from then on."""


@dataclass(frozen=True, slots=True)
class CallbackContext:
    withdrawn: Cancellation
    """Cancelled when the answer is no longer wanted."""
    runner_id: str
    """Empty for the first runner."""


Approve = Callable[[v1.ApprovalRequest, CallbackContext], bool | Approval]
AsyncApprove = Callable[
    [v1.ApprovalRequest, CallbackContext], bool | Approval | Awaitable[bool | Approval]
]
Credential = Callable[[v1.CredentialRequest, CallbackContext], str | None]
AsyncCredential = Callable[
    [v1.CredentialRequest, CallbackContext], str | Awaitable[str | None] | None
]


def _approval(answer: object) -> Json:
    # Checked strictly, for callers without types: "no" is truthy.
    if isinstance(answer, Approval):
        return {"approved": answer.approved is True, "remember": answer.remember is True}
    return {"approved": answer is True}


def _secret(answer: object) -> Json:
    secret = encode(v1.CredentialAnswer, {"secret": answer})
    # It raises here, and not in the connection's thread.
    utf8(secret.get("secret", ""))
    return secret


class Topic(NamedTuple):
    """One of the server's requests. An empty answer to it declines."""

    option: str
    request: type[Message]
    write: Callable[[object], Json]


TOPICS = {
    "Approve": Topic("approve", v1.ApprovalRequest, _approval),
    "GetCredential": Topic("credential", v1.CredentialRequest, _secret),
}

Reply = Callable[[Json], None]
Callback = Callable[[Any, CallbackContext], object]


class Callbacks(abc.ABC):
    def __init__(self, **given: Callback | None) -> None:
        self._given = {option: each for option, each in given.items() if each is not None}
        for option, callback in self._given.items():
            try:
                # A builtin may have no signature.
                with contextlib.suppress(ValueError):
                    inspect.signature(callback).bind(None, None)
            except TypeError:
                raise TypeError(f"{option} must be a function of a request and a context") from None

    @property
    def answers_approvals(self) -> bool:
        return "approve" in self._given

    def ask(self, method: str, params: Json, withdrawn: Cancellation, reply: Reply) -> None:
        topic = TOPICS.get(method)
        if topic is None or topic.option not in self._given:
            reply({})
            return
        context = CallbackContext(withdrawn, params.get("runnerId", ""))
        try:
            self._start(topic, decode(topic.request, params["request"]), context, reply)
        except RuntimeError:
            log.exception("%s cannot be called", topic.option)
            reply({})

    @abc.abstractmethod
    def _start(self, topic: Topic, request: object, context: CallbackContext, reply: Reply) -> None:
        """Raises `RuntimeError` if no thread can start, or the loop is closed."""


class ThreadCallbacks(Callbacks):
    """Each question gets a thread, so a callback may block, and make calls of its own."""

    def __init__(self, **given: Callback | None) -> None:
        super().__init__(**given)
        self._threads: list[threading.Thread] = []
        for option, callback in self._given.items():
            if inspect.iscoroutinefunction(callback):
                raise TypeError(f"{option} is a coroutine function, which needs AsyncBailiff")

    def join(self) -> None:
        deadline = time.monotonic() + CLOSING_SECONDS
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join(max(0, deadline - time.monotonic()))

    def _start(self, topic: Topic, request: object, context: CallbackContext, reply: Reply) -> None:
        def answer() -> None:
            result: Json = {}
            try:
                result = topic.write(self._given[topic.option](request, context))
            except Exception:
                log.exception("%s failed, which declines", topic.option)
            finally:
                reply(result)

        thread = threading.Thread(target=answer, name=f"bailiff {topic.option}", daemon=True)
        thread.start()
        self._threads = [*(each for each in self._threads if each.is_alive()), thread]


class TaskCallbacks(Callbacks):
    """Each question gets a task in the host's loop, which is cancelled if it is withdrawn."""

    def __init__(self, **given: Callback | None) -> None:
        super().__init__(**given)
        self._loop = asyncio.get_running_loop()
        self._tasks: set[asyncio.Task[None]] = set()

    async def join(self) -> None:
        if tasks := self._tasks - {asyncio.current_task()}:
            await asyncio.wait(tasks, timeout=CLOSING_SECONDS)

    def _start(self, topic: Topic, request: object, context: CallbackContext, reply: Reply) -> None:
        async def answer() -> None:
            result: Json = {}
            try:
                value = self._given[topic.option](request, context)
                result = topic.write(await value if inspect.isawaitable(value) else value)
            except Exception:
                log.exception("%s failed, which declines", topic.option)
            finally:
                reply(result)

        def begin() -> None:
            task = self._loop.create_task(answer())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
            context.withdrawn._watch(lambda: call_in(self._loop, task.cancel))

        self._loop.call_soon_threadsafe(begin)


def call_in(loop: asyncio.AbstractEventLoop, function: Callable[[], object]) -> None:
    """From any thread. It does nothing once the loop is closed."""
    with contextlib.suppress(RuntimeError):
        loop.call_soon_threadsafe(function)

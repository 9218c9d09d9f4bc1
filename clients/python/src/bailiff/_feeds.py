"""What the server has sent to one reader, who has not taken it yet."""

import abc
import base64
import threading
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from . import messages as v1
from ._calls import Call, Target
from ._cancellation import Cancellation
from ._connection import to_error
from ._errors import call_failed
from ._wire import Json, decode

FULL_BYTES = 4 << 20
MOST_BYTES = 512 << 20

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Chunk:
    """A piece of live output, which never ends inside a character."""

    stream: v1.Stream
    data: bytes

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")


class Feed(abc.ABC, Generic[T]):
    def __init__(self, target: Target, call: Call[Any]) -> None:
        self._connection = target.server.connection
        self._call = call
        self._lock = threading.Lock()
        self._items: deque[tuple[T, int]] = deque()
        self._bytes = 0
        self._reading = False
        self._released = False
        self._ended = False
        self._error: BaseException | None = None
        self._change: Future[None] = Future()
        call.send(self)

    @abc.abstractmethod
    def notice(self, method: str, params: Json, size: int) -> None: ...

    @property
    def full(self) -> bool:
        """Only a reader who has begun holds the server back."""
        return self._reading and not self._released and self._bytes >= FULL_BYTES

    def release(self) -> None:
        """Somebody waits for what lies behind the items, so they hold nothing back any more."""
        self._released = True
        self._connection.process.wake()

    def take(self) -> T | Future[None] | None:
        """The next item, or what to wait for before trying again, or None at the end."""
        self._connection.process.check_owner()
        with self._lock:
            self._reading = True
            if not self._items:
                if self._error:
                    raise self._error
                return None if self._ended else self._change
            was_full = self.full
            item, size = self._items.popleft()
            self._bytes -= size
        if was_full and not self.full:
            self._connection.process.wake()
        return item

    def end(self, error: BaseException | None = None) -> None:
        """The reader gets what is queued first."""
        with self._lock:
            if self._ended:
                return
            self._ended, self._error = True, error
        self._connection.unlisten(self._call.id)
        self._announce()

    def abandon(self) -> None:
        """Nobody will read on."""
        if not self._connection.process.inherited:
            self._call.cancel()
            self.end()

    def _push(self, item: T, size: int) -> None:
        if self._bytes + size > MOST_BYTES:
            self.end(call_failed("the reader is over 512 MiB behind", "RESOURCE_EXHAUSTED"))
        with self._lock:
            if self._ended:
                return
            self._items.append((item, size))
            self._bytes += size
        self._announce()

    def _announce(self) -> None:
        with self._lock:
            change, self._change = self._change, Future()
        change.set_result(None)


class OutputFeed(Feed[Chunk]):
    def __init__(self, target: Target, call: Call[v1.RunResult]) -> None:
        super().__init__(target, call)
        call.answered.add_done_callback(lambda answer: self.end(answer.exception()))

    def notice(self, method: str, params: Json, size: int) -> None:
        if method == "OnOutput":
            chunk = params["chunk"]
            self._push(Chunk(chunk["stream"], base64.b64decode(chunk.get("data", ""))), size)


class EventFeed(Feed[v1.JobEvent]):
    def __init__(
        self, target: Target, request: Mapping[str, object], cancel: Cancellation | None
    ) -> None:
        self._runner_id = target.runner_id
        self._cancellation = cancel
        super().__init__(
            target, Call(target, "Subscribe", v1.SubscribeRequest, v1.SubscribeResponse, request)
        )
        self._call.answered.add_done_callback(self._subscribed)
        if cancel:
            cancel._watch(self.abandon)

    def notice(self, method: str, params: Json, size: int) -> None:
        if method == "OnJobEvent":
            self._push(decode(v1.JobEvent, params["event"]), size)
        elif method == "OnSubscriptionEnd":
            self.end(to_error(params["error"]) if "error" in params else None)

    def end(self, error: BaseException | None = None) -> None:
        if self._cancellation:
            self._cancellation._unwatch(self.abandon)
        super().end(error)

    def abandon(self) -> None:
        if not self._connection.process.inherited and not self._ended:
            self.end()
            self._call.answered.add_done_callback(self._unsubscribe)

    def _subscribed(self, answer: Future[Json]) -> None:
        if error := answer.exception():
            self.end(error)

    def _unsubscribe(self, answer: Future[Json]) -> None:
        if not answer.exception():
            routing = {"runnerId": self._runner_id}
            self._connection.notify("Unsubscribe", {**answer.result(), "_call": routing})

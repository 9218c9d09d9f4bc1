"""JSON-RPC with one server. One thread serves it, for blocking and asyncio callers alike."""

import atexit
import copy
import functools
import itertools
import json
import signal
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Protocol

from ._cancellation import Cancellation
from ._errors import CallFailedError, ServerClosedError, StartError, call_failed
from ._options import Launch
from ._process import Process
from ._wire import Json, to_line

MAX_REQUEST_BYTES = 16 << 20

# With a little more than this unanswered, the server stops reading, even a cancellation or an
# approval. So further calls wait here.
MOST_SENT_CALLS = 500
MOST_SENT_BYTES = 60 << 20

# Takes one of the server's requests, and must not block: its method, its params, what says that it
# is withdrawn, and the function that sends the answer.
Ask = Callable[[str, Json, Cancellation, Callable[[Json], None]], None]


class Listener(Protocol):
    """Hears the notices of one call."""

    @property
    def full(self) -> bool: ...
    def notice(self, method: str, params: Json, size: int) -> None: ...
    def end(self, error: Exception | None = None) -> None: ...


def to_error(error: Json) -> CallFailedError:
    return call_failed(error["message"], error.get("data", {}).get("status", "UNKNOWN"))


class Connection:
    """Its state is that thread's alone. Other threads hand it work through `soon`."""

    def __init__(self, launch: Launch, ask: Ask) -> None:
        self._ask = ask
        self._ids = itertools.count(1)
        self._work: deque[Callable[[], object]] = deque()
        self._calls: dict[str, Future[Json]] = {}
        self._waiting: dict[str, bytes] = {}
        self._sent: dict[str, int] = {}
        self._listeners: dict[str, Listener] = {}
        self._questions: dict[str, Cancellation] = {}
        self._heard = False
        self._failure: ServerClosedError | None = None
        self.ended: Future[None] = Future()
        self.process = Process(launch)
        self._thread = threading.Thread(target=self._serve, name="bailiff", daemon=True)
        _open.add(self)
        try:
            self._thread.start()
        except RuntimeError:
            _open.discard(self)
            self.process.end()
            raise

    def new_id(self) -> str:
        return str(next(self._ids))

    def soon(self, work: Callable[[], object]) -> None:
        """Does not block, so a finalizer or a signal handler may call it."""
        if self.process.inherited:
            return
        self._work.append(work)
        self.process.wake()
        if self.ended.done():
            self._do_work()

    def call(
        self, id_: str, method: str, params: Json, answer: Future[Json], listener: Listener | None
    ) -> None:
        line = to_line(id=id_, method=method, params=params)
        # The server could not say which call this fault belongs to.
        if len(line) > MAX_REQUEST_BYTES:
            raise call_failed("the request is over 16 MiB", "RESOURCE_EXHAUSTED")
        self.process.check_owner()

        def enter() -> None:
            if self.ended.done():
                answer.set_exception(copy.copy(self._failure))
                return
            if listener:
                self._listeners[id_] = listener
            self._calls[id_] = answer
            self._waiting[id_] = line

        self.soon(enter)

    def cancel(self, id_: str, if_unsent: Callable[[], None]) -> None:
        """A call that was sent is still answered."""

        def withdraw() -> None:
            if id_ in self._sent:
                self.process.send(to_line(method="Cancel", params={"callId": id_}))
            elif self._waiting.pop(id_, None):
                del self._calls[id_]
                if_unsent()

        self.soon(withdraw)

    def notify(self, method: str, params: Json) -> None:
        self.soon(lambda: self.process.send(to_line(method=method, params=params)))

    def unlisten(self, id_: str) -> None:
        self.soon(lambda: self._listeners.pop(id_, None))

    def close(self) -> None:
        """Does not wait."""
        self.soon(lambda: self._fail(ServerClosedError("Bailiff was closed")))

    def close_and_wait(self) -> None:
        self.close()
        if not self.process.inherited and self._thread is not threading.current_thread():
            self._thread.join()

    def _serve(self) -> None:
        # The host may not ignore it.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGPIPE})
        try:
            while True:
                self._do_work()
                if self._failure:
                    break
                self._send_waiting_calls()
                lines = self.process.exchange(reading=not self._all_behind())
                if lines is None:
                    break
                for line in lines:
                    self._receive(json.loads(line), len(line))
        except Exception as error:  # noqa: BLE001 - Every caller gets it.
            self._fail(ServerClosedError(f"the server's answer cannot be used: {error!r}"))
        how = self.process.end()
        self._fail(ServerClosedError(how) if self._heard else StartError(how))
        for listener in self._listeners.values():
            listener.end(copy.copy(self._failure))
        for answer in self._calls.values():
            answer.set_exception(copy.copy(self._failure))
        for withdrawn in self._questions.values():
            withdrawn.cancel()
        for table in self._calls, self._waiting, self._sent, self._listeners, self._questions:
            table.clear()
        _open.discard(self)
        self.ended.set_result(None)
        self._do_work()

    def _do_work(self) -> None:
        """After the end, several threads may be here at once."""
        while True:
            try:
                work = self._work.popleft()
            except IndexError:
                return
            work()

    def _fail(self, failure: ServerClosedError) -> None:
        self._failure = self._failure or failure

    def _send_waiting_calls(self) -> None:
        while self._waiting and len(self._sent) < MOST_SENT_CALLS:
            id_, line = next(iter(self._waiting.items()))
            if sum(self._sent.values()) + len(line) > MOST_SENT_BYTES:
                return
            self._sent[id_] = len(self._waiting.pop(id_))
            self.process.send(line)

    def _all_behind(self) -> bool:
        """Not reading holds the commands back. All calls share one pipe, so nobody may wait."""
        only_readers = bool(self._listeners) and self._calls.keys() <= self._listeners.keys()
        return only_readers and all(listener.full for listener in self._listeners.values())

    def _receive(self, message: Json, size: int) -> None:
        self._heard = True
        id_, method, params = message.get("id"), message.get("method"), message.get("params", {})
        if method and id_:
            withdrawn = self._questions[id_] = Cancellation()
            self._ask(method, params, withdrawn, functools.partial(self._reply, id_))
        elif method == "Cancel":
            if question := self._questions.pop(params["callId"], None):
                question.cancel()
        elif method:
            if listener := self._listeners.get(params.get("callId")):
                listener.notice(method, params, size)
        elif id_ is None:
            # Some call would wait for ever.
            raise to_error(message["error"])
        else:
            del self._sent[id_]
            answer = self._calls.pop(id_)
            if "error" in message:
                answer.set_exception(to_error(message["error"]))
            else:
                answer.set_result(message["result"])

    def _reply(self, id_: str, result: Json) -> None:
        def send() -> None:
            if self._questions.pop(id_, None):
                self.process.send(to_line(id=id_, result=result))

        self.soon(send)


_open: set[Connection] = set()


@atexit.register
def _close_all() -> None:
    for connection in _open.copy():
        connection.close_and_wait()

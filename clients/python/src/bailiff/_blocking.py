"""The blocking interface. Threads may share any object of it."""

import contextlib
import weakref
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any, Generic, Self, TypeVar, Unpack

from . import messages as v1
from ._callbacks import Approve, Credential, ThreadCallbacks
from ._calls import Call, Command, Server, Target, initialize_call, run_call
from ._cancellation import Cancellation
from ._errors import NotFoundError, ServerClosedError
from ._feeds import Chunk, EventFeed, Feed, OutputFeed
from ._methods import Methods
from ._options import Options
from ._wire import M, Message

T = TypeVar("T")


def _wait(future: Future[Any]) -> None:
    future.exception()


def _perform(call: Call[M]) -> M:
    try:
        call.send()
        _wait(call.answered)
    except BaseException:
        # Such as KeyboardInterrupt. The command must not outlive the call.
        call.cancel()
        if call.begun:
            _wait(call.answered)
        raise
    return call.answer()


class _Reader(Generic[T]):
    def __init__(self, target: Target, feed: Feed[T]) -> None:
        self._target = target
        self._feed = feed
        weakref.finalize(self, target.server.connection.soon, feed.abandon)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        while isinstance(item := self._feed.take(), Future):
            _wait(item)
        if item is None:
            raise StopIteration
        return item

    def close(self) -> None:
        self._feed.abandon()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Events(_Reader[v1.JobEvent]):
    """Jobs' events. Closing it, or dropping it, ends the subscription."""


class LiveRun(_Reader[Chunk]):
    """A run's output as it comes. Closing it, or dropping it, cancels the run."""

    def __init__(self, target: Target, call: Call[v1.RunResult]) -> None:
        super().__init__(target, OutputFeed(target, call))
        self._call = call

    def cancel(self) -> None:
        """Does not wait. The result has the outcome CANCELLED, and the output so far."""
        self._call.cancel()
        self._feed.release()

    def result(self) -> v1.RunResult:
        """Waits for the run's end, whether or not its output has been read."""
        self._feed.release()
        return self._call.answer()

    def close(self) -> None:
        """Cancels the run if it goes on, and waits until none of its processes is alive."""
        if not self._target.server.connection.process.inherited:
            self.cancel()
            _wait(self._call.answered)


class Runner(Methods):
    """One workspace and one policy. Its runs, jobs and file operations share a private /tmp."""

    def __init__(self, target: Target) -> None:
        """Use `Bailiff` or its `open_runner`."""
        self._target = target

    @property
    def runner_id(self) -> str:
        return self._target.runner_id

    def run(
        self,
        what: Command | None = None,
        /,
        *,
        cancel: Cancellation | None = None,
        publish_ports: bool = False,
        **request: Unpack[v1.RunRequestDict],
    ) -> v1.RunResult:
        """Runs shell text, or a list of a program and its arguments.

        When it returns or raises, none of the command's processes is alive. After `cancel` the
        result has the outcome CANCELLED, and the output so far.
        """
        return _perform(run_call(self._target, what, request, cancel, publishPorts=publish_ports))

    def stream(
        self,
        what: Command | None = None,
        /,
        *,
        cancel: Cancellation | None = None,
        publish_ports: bool = False,
        **request: Unpack[v1.RunRequestDict],
    ) -> LiveRun:
        """Starts a run at once. The command waits while its reader is behind."""
        options = {"publishPorts": publish_ports, "streamOutput": True}
        return LiveRun(self._target, run_call(self._target, what, request, cancel, **options))

    def events(
        self, *, cancel: Cancellation | None = None, **request: Unpack[v1.SubscribeRequestDict]
    ) -> Events:
        """Jobs' events, output included. They end on `cancel`, or with the job of `job_id`."""
        return Events(self._target, EventFeed(self._target, request, cancel))

    def close(self) -> None:
        """Cancels its calls and stops its attached jobs."""
        with contextlib.suppress(NotFoundError, ServerClosedError):
            self._call("CloseRunner", v1.CloseRunnerRequest, v1.CloseRunnerResponse, {}, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(
        self,
        method: str,
        takes: type[Message],
        gives: type[M],
        request: Mapping[str, object],
        cancel: Cancellation | None,
    ) -> M:
        return _perform(Call(self._target, method, takes, gives, request, cancel))


class Bailiff(Runner):
    """A `bailiff serve` of this process's own, and its first runner.

    The server ends with `close`, with the last reference to it, or with this process.
    """

    def __init__(
        self,
        *,
        approve: Approve | None = None,
        credential: Credential | None = None,
        **options: Unpack[Options],
    ) -> None:
        """`approve` decides an ASK, which is otherwise a refusal. `credential` gives the secret of
        a credential that has `from_callback`. An exception in either declines.
        """
        self._callbacks = ThreadCallbacks(approve=approve, credential=credential)
        super().__init__(Target(Server(options, self._callbacks), ""))
        try:
            call = initialize_call(self._target)
            call.send()
            call.answer()
        except BaseException:
            self.close()
            raise

    def open_runner(self, **request: Unpack[v1.OpenRunnerRequestDict]) -> Runner:
        """Another runner, with a workspace of its own and a policy that can only be narrower."""
        opened = self._call(
            "OpenRunner", v1.OpenRunnerRequest, v1.OpenRunnerResponse, request, None
        )
        return Runner(Target(self._target.server, opened.runner_id))

    def close(self) -> None:
        """Cancels every call, stops the attached jobs, and waits for the server's end."""
        self._target.server.connection.close_and_wait()
        self._callbacks.join()

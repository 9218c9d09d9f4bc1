"""The asyncio interface."""

import asyncio
import contextlib
import weakref
from collections.abc import Generator, Mapping
from concurrent.futures import Future
from typing import Any, Generic, Self, TypeVar, Unpack

from . import messages as v1
from ._callbacks import AsyncApprove, AsyncCredential, TaskCallbacks, call_in
from ._calls import Call, Command, Server, Target, initialize_call, run_call
from ._cancellation import Cancellation
from ._errors import NotFoundError, ServerClosedError
from ._feeds import Chunk, EventFeed, Feed, OutputFeed
from ._methods import AsyncMethods
from ._options import Options
from ._wire import M, Message

T = TypeVar("T")


async def _wait(future: Future[Any]) -> None:
    """Unlike with `asyncio.wrap_future`, cancelling the task leaves the future as it is."""
    if not future.done():
        loop, done = asyncio.get_running_loop(), asyncio.Event()
        future.add_done_callback(lambda _: call_in(loop, done.set))
        await done.wait()


async def _perform(call: Call[M]) -> M:
    call.send()
    try:
        await _wait(call.answered)
    except asyncio.CancelledError:
        # The command must not outlive the call.
        call.cancel()
        await _wait(call.answered)
        raise
    return call.answer()


class _AsyncReader(Generic[T]):
    def __init__(self, target: Target, feed: Feed[T]) -> None:
        self._target = target
        self._feed = feed
        weakref.finalize(self, target.server.connection.soon, feed.abandon)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        # Or a command that floods would keep other tasks, and timeouts, from running.
        await asyncio.sleep(0)
        while isinstance(item := self._feed.take(), Future):
            await _wait(item)
        if item is None:
            raise StopAsyncIteration
        return item

    async def close(self) -> None:
        self._feed.abandon()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class AsyncEvents(_AsyncReader[v1.JobEvent]):
    """Jobs' events. Closing it, or dropping it, ends the subscription."""


class AsyncLiveRun(_AsyncReader[Chunk]):
    """A run's output as it comes. Closing it, or dropping it, cancels the run."""

    def __init__(self, target: Target, call: Call[v1.RunResult]) -> None:
        super().__init__(target, OutputFeed(target, call))
        self._call = call

    def cancel(self) -> None:
        """Does not wait. The result has the outcome CANCELLED, and the output so far."""
        self._call.cancel()
        self._feed.release()

    async def result(self) -> v1.RunResult:
        """Waits for the run's end, whether or not its output has been read."""
        self._feed.release()
        await _wait(self._call.answered)
        return self._call.answer()

    async def close(self) -> None:
        """Cancels the run if it goes on, and waits until none of its processes is alive."""
        if not self._target.server.connection.process.inherited:
            self.cancel()
            await _wait(self._call.answered)


class AsyncRunner(AsyncMethods):
    """One workspace and one policy. Its runs, jobs and file operations share a private /tmp.

    Cancelling a task cancels its call, and `CancelledError` comes once the call has ended.
    """

    def __init__(self, target: Target) -> None:
        """Use `AsyncBailiff` or its `open_runner`."""
        self._target = target

    @property
    def runner_id(self) -> str:
        return self._target.runner_id

    async def run(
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
        call = run_call(self._target, what, request, cancel, publishPorts=publish_ports)
        return await _perform(call)

    def stream(
        self,
        what: Command | None = None,
        /,
        *,
        cancel: Cancellation | None = None,
        publish_ports: bool = False,
        **request: Unpack[v1.RunRequestDict],
    ) -> AsyncLiveRun:
        """Starts a run at once. The command waits while its reader is behind."""
        options = {"publishPorts": publish_ports, "streamOutput": True}
        return AsyncLiveRun(self._target, run_call(self._target, what, request, cancel, **options))

    def events(
        self, *, cancel: Cancellation | None = None, **request: Unpack[v1.SubscribeRequestDict]
    ) -> AsyncEvents:
        """Jobs' events, output included. They end on `cancel`, or with the job of `job_id`."""
        return AsyncEvents(self._target, EventFeed(self._target, request, cancel))

    async def close(self) -> None:
        """Cancels its calls and stops its attached jobs."""
        with contextlib.suppress(NotFoundError, ServerClosedError):
            await self._call("CloseRunner", v1.CloseRunnerRequest, v1.CloseRunnerResponse, {}, None)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _call(
        self,
        method: str,
        takes: type[Message],
        gives: type[M],
        request: Mapping[str, object],
        cancel: Cancellation | None,
    ) -> M:
        return await _perform(Call(self._target, method, takes, gives, request, cancel))


class AsyncBailiff(AsyncRunner):
    """A `bailiff serve` of this process's own, and its first runner.

    Make it in a running loop, and use it with `async with` or `await` it, which raise `StartError`.
    The server ends with `close`, with the last reference to it, or with this process.
    """

    def __init__(
        self,
        *,
        approve: AsyncApprove | None = None,
        credential: AsyncCredential | None = None,
        **options: Unpack[Options],
    ) -> None:
        """`approve` decides an ASK, which is otherwise a refusal. `credential` gives the secret of
        a credential that has `from_callback`. An exception in either declines.
        """
        self._callbacks = TaskCallbacks(approve=approve, credential=credential)
        super().__init__(Target(Server(options, self._callbacks), ""))
        self._initialize = initialize_call(self._target)
        self._initialize.send()

    async def __aenter__(self) -> Self:
        try:
            await _wait(self._initialize.answered)
            self._initialize.answer()
        except BaseException:
            await self.close()
            raise
        return self

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def open_runner(self, **request: Unpack[v1.OpenRunnerRequestDict]) -> AsyncRunner:
        """Another runner, with a workspace of its own and a policy that can only be narrower."""
        opened = await self._call(
            "OpenRunner", v1.OpenRunnerRequest, v1.OpenRunnerResponse, request, None
        )
        return AsyncRunner(Target(self._target.server, opened.runner_id))

    async def close(self) -> None:
        """Cancels every call, stops the attached jobs, and waits for the server's end."""
        connection = self._target.server.connection
        if not connection.process.inherited:
            connection.close()
            await _wait(connection.ended)
            # Only the thread's last step is left.
            connection.close_and_wait()
            await self._callbacks.join()

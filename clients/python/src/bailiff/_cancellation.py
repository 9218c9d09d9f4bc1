"""Tells calls and callbacks that they are no longer wanted."""

import threading
from collections.abc import Callable


class Cancellation:
    """Give it to any number of calls as `cancel=`, and cancel them from any thread or task."""

    def __init__(self) -> None:
        self._event = threading.Event()
        # No lock: each step on a set is atomic, and a signal handler may cancel.
        self._watchers: set[Callable[[], object]] = set()

    def cancel(self) -> None:
        self._event.set()
        for watcher in self._watchers.copy():
            watcher()

    @property
    def cancelled(self) -> bool:
        return self._event.is_set()

    def wait(self, timeout: float | None = None) -> bool:
        """Blocks until it is cancelled, for at most `timeout` seconds. Returns `cancelled`."""
        return self._event.wait(timeout)

    def _watch(self, watcher: Callable[[], object]) -> None:
        """The watcher may be called more than once."""
        self._watchers.add(watcher)
        if self.cancelled:
            watcher()

    def _unwatch(self, watcher: Callable[[], object]) -> None:
        self._watchers.discard(watcher)

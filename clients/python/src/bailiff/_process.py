"""One `bailiff serve`, and the pipes to it."""

import contextlib
import logging
import os
import select
import subprocess
import threading
from collections import deque

from ._errors import ForkedError, ProgramNotFoundError
from ._options import Launch

KEPT_STDERR = 8192
READ_BYTES = 1 << 18

log = logging.getLogger("bailiff")

# A child that was forked with a server's pipes would keep that server alive. So a fork waits while
# they are opened or closed, and the child then closes its copies.
_forking = threading.RLock()
_running: set["Process"] = set()

# Keeps an alarm open while it is rung. It is the only lock that a finalizer or a signal handler
# takes, and one for all servers, so it cannot be part of a deadlock.
_ringing = threading.RLock()


def _after_fork() -> None:
    global _ringing
    _ringing = threading.RLock()
    for process in _running:
        process.disown()
    _running.clear()
    _forking.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_forking.acquire, after_in_parent=_forking.release, after_in_child=_after_fork
    )


class Process:
    """Any thread may `wake` it. The rest is for the connection's thread.

    That thread does all the writing, so a KeyboardInterrupt never cuts a message short.
    """

    def __init__(self, launch: Launch) -> None:
        self.inherited = False
        self._unsent = deque([memoryview(launch.policy_text)])
        self._line = bytearray()
        self._stderr = b""
        self._output_ended = False
        with _forking, contextlib.ExitStack() as opened:
            self._alarm: int | None = os.eventfd(0, os.EFD_CLOEXEC | os.EFD_NONBLOCK)
            opened.callback(os.close, self._alarm)
            try:
                # In its own session: Ctrl-C is for the host, which may well go on.
                self._child = child = subprocess.Popen(
                    launch.argv,
                    env=launch.env,
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    start_new_session=True,
                )
            except OSError as error:
                raise ProgramNotFoundError(f"cannot start {launch.argv[0]}: {error}") from error
            assert child.stdin and child.stdout and child.stderr
            self._input, self._output, self._errors = child.stdin, child.stdout, child.stderr
            for pipe in self._input, self._output, self._errors:
                os.set_blocking(opened.enter_context(pipe).fileno(), False)
            self._opened = opened.pop_all()
            _running.add(self)

    def check_owner(self) -> None:
        """Call it before taking a lock, which a fork may have copied while it was held."""
        if self.inherited:
            raise ForkedError("a Bailiff does not survive fork; start another in this process")

    def disown(self) -> None:
        self.inherited = True
        self._child.returncode = 0
        self._close_descriptors()

    def send(self, line: bytes) -> None:
        self._unsent.append(memoryview(line))

    def wake(self) -> None:
        with _ringing:
            if self._alarm is not None:
                os.eventfd_write(self._alarm, 1)

    def exchange(self, reading: bool) -> list[bytearray] | None:
        """Waits until anything happens. Returns the lines that came, or None at their end."""
        assert self._alarm is not None
        waits = select.poll()
        waits.register(self._alarm, select.POLLIN)
        # Its end is reported all the same.
        waits.register(self._output, select.POLLIN if reading else 0)
        waits.register(self._errors, select.POLLIN)
        if self._unsent:
            waits.register(self._input, select.POLLOUT)
        ready = dict(waits.poll())
        if self._alarm in ready:
            os.eventfd_read(self._alarm)
        self._write()
        if self._errors.fileno() in ready:
            self._read_errors()
        if self._output.fileno() not in ready:
            return []
        data = os.read(self._output.fileno(), READ_BYTES)
        self._line += data
        if b"\n" not in data:
            self._output_ended = not data
            return [] if data else None
        *lines, self._line = self._line.split(b"\n")
        return lines

    def end(self) -> str:
        """The server cancels its calls, stops its attached jobs and exits. Returns how."""
        with _forking:
            self._input.close()
            self._output.close()
        # In case C code has forked, and another process has the pipes.
        if not self._output_ended:
            self._child.terminate()
        status = self._child.wait()
        while self._read_errors():
            pass
        with _forking:
            self._close_descriptors()
            _running.discard(self)
        how = f"status {status}" if status >= 0 else f"signal {-status}"
        return f"bailiff serve ended with {how}\n{self._stderr.decode(errors='replace')}".strip()

    def _write(self) -> None:
        try:
            while self._unsent:
                first = self._unsent[0]
                self._unsent[0] = first[os.write(self._input.fileno(), first) :]
                if not self._unsent[0]:
                    self._unsent.popleft()
        except BlockingIOError:
            pass
        except BrokenPipeError:
            # The server's end says more.
            self._unsent.clear()

    def _read_errors(self) -> bool:
        data = self._errors.read(READ_BYTES)
        if data:
            log.info("%s", data.decode(errors="replace").rstrip())
            self._stderr = (self._stderr + data)[-KEPT_STDERR:]
        return bool(data)

    def _close_descriptors(self) -> None:
        with _ringing:
            self._alarm = None
        self._opened.close()

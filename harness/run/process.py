"""Sets up a process that regulp owns, and keeps a target from deciding how that process ends."""

import atexit
import fcntl
import gc
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from functools import cache
from typing import NoReturn

# A lock of this kind is not inherited by a forked child, so it comes free exactly when its owner ends.
_KEEPER = """import contextlib, fcntl, os, sys
fcntl.lockf(0, fcntl.LOCK_EX)
with contextlib.suppress(OSError): os.killpg(int(sys.argv[1]), 9)"""

_EXIT_SECONDS = 10

_supervisors: list[int] = []
"""Pipes to the processes that wait for this one's exit status."""


def tune_process() -> None:
    """Change the process-wide settings that would otherwise take a third of a short run."""
    # The libraries' own objects are not worth collecting, as they load or at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # NumPy's BLAS threads need not spin while they wait for work that never comes.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Freeing one large block makes glibc keep smaller ones, instead of faulting in new pages for each array.
    bytes(30 << 20)


def supervise() -> None:
    """Go on in a child process, whose exit status counts only if it was given to `announce` first.

    A target can end its process with status 0 in ways that Python never sees, such as C's `exit`.
    """
    # A child would lose the other threads of a program that calls regulp.
    if len(sys._current_frames()) > 1:
        return
    sys.stdout.flush()
    sys.stderr.flush()
    reader, writer = os.pipe()
    if child := os.fork():
        _wait_for(child, reader)
    os.setsid()
    _supervisors.append(writer)


def announce(status: int) -> None:
    """Tell the supervising process, if there is one, the exit status that regulp has come to."""
    for pipe in _supervisors:
        os.write(pipe, bytes([status]))


def exit_with(status: int) -> NoReturn:
    """End the process, even where the target has left a thread that Python would wait for."""
    announce(status)
    if _supervisors:
        last_resort = threading.Timer(_EXIT_SECONDS, os._exit, [status])
        last_resort.daemon = True
        last_resort.start()
    sys.exit(status)


def _wait_for(child: int, announcements: int) -> NoReturn:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, lambda received, _: os.kill(child, received))
    _end_with_this_process(child)
    status, announced = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), b""
    os.set_blocking(announcements, False)
    with suppress(BlockingIOError):
        announced = os.read(announcements, 64)
    if status < 0 or (status < 2 and not announced):
        ending = signal.strsignal(-status) if status < 0 else f"status {status}"
        print(f"regulp: the target ended the process ({ending}) before regulp had finished", file=sys.stderr)
        status = 2
    os._exit(max([status, *announced]))


def contain_children() -> None:
    """Have this worker's children end with it. They hold its pipes, which would keep the run waiting."""
    if os.getpgrp() != os.getpid():
        os.setpgid(0, 0)
        _end_with_this_process(os.getpid())


@cache
def _end_with_this_process(group: int) -> tuple[object, object] | None:
    """Start a small program that kills the process group once this process has ended, in whatever way."""
    with suppress(OSError):
        lock = tempfile.TemporaryFile()  # noqa: SIM115
        fcntl.lockf(lock, fcntl.LOCK_EX)
        command = [sys.executable, "-I", "-S", "-c", _KEEPER, str(group)]
        quiet = subprocess.DEVNULL
        # The cache keeps the file open, and with it the lock.
        return lock, subprocess.Popen(command, stdin=lock, stdout=quiet, stderr=quiet, start_new_session=True)
    return None

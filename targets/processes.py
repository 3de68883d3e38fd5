"""Starts a program so that neither it nor its children can outlive regulp."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event

from regulp.targets.protocol import TargetError

_GRACE_SECONDS = 2
_LOG_BYTES = 3000
_MOST_LOGS = 3

# Only regulp holds the other end of the keeper's stdin, so `read` returns however regulp ends.
_KEEPER = f"trap '' TERM; read _; kill -TERM 0; sleep {_GRACE_SECONDS}; rm -rf \"$1\"; kill -KILL 0"


class ProcessGroup:
    """A process group and its private folder. Leaving the `with` block ends the one and removes the other."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="regulp-")).resolve()
        self.output = self.folder / "output.log"
        self.stdin: int = subprocess.DEVNULL
        """The file descriptor that the program gets as its standard input."""
        self._program: subprocess.Popen[bytes] | None = None
        self._keeper = subprocess.Popen(
            ["/bin/sh", "-c", _KEEPER, "regulp-keeper", self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )

    def __enter__(self) -> "ProcessGroup":
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def start(
        self, command: Sequence[str], environment: Mapping[str, str] | None = None, cwd: Path | None = None
    ) -> None:
        with self.output.open("ab") as output:
            self._program = subprocess.Popen(
                command,
                stdin=self.stdin,
                stdout=output,
                stderr=subprocess.STDOUT,
                cwd=cwd,
                env={**os.environ, **(environment or {})},
                process_group=self._keeper.pid,
            )

    def wait(self, seconds: float) -> int | None:
        """The program's exit status, or None if it still runs after so long."""
        assert self._program
        with suppress(subprocess.TimeoutExpired):
            return self._program.wait(seconds)
        return None

    def logs(self) -> str:
        """The ends of the program's output and of the newest `*.log` files that it wrote in the folder."""
        tails = []
        # The program may still be running, and moving its files.
        with suppress(OSError):
            others = sorted(set(self.folder.rglob("*.log")) - {self.output}, key=os.path.getmtime)
            for log in [self.output, *others[-_MOST_LOGS:]]:
                with log.open("rb") as file:
                    file.seek(max(0, log.stat().st_size - _LOG_BYTES))
                    if text := file.read(_LOG_BYTES).decode(errors="replace").strip():
                        tails.append(f"\n--- {log.name} ---\n{text}")
        return "".join(tails)

    def end(self) -> None:
        if self._keeper.returncode is not None:
            return
        try:
            if self._program and self._program.poll() is None:
                # A wrapper gets the chance to cancel what it started elsewhere.
                self._signal(signal.SIGTERM)
                self.wait(_GRACE_SECONDS)
        finally:
            self._signal(signal.SIGKILL)
            self._keeper.communicate()
            if self._program:
                # A process stuck in a driver does not die even now, and must not hold up the run.
                self.wait(_GRACE_SECONDS)
            shutil.rmtree(self.folder, ignore_errors=True)

    def _signal(self, number: int) -> None:
        # The keeper is not reaped before this, so the group's number cannot be another's.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._keeper.pid, number)


def output_of(command: Sequence[str], seconds: float, cancelled: Event | None = None) -> tuple[int, str]:
    """Runs a program to its end, and returns its exit status and what it printed."""
    name, deadline = Path(command[0]).name, time.monotonic() + seconds
    with ProcessGroup() as group:
        try:
            group.start(command)
        except OSError as error:
            raise TargetError(f"{name} could not be started: {error}") from None
        while (status := group.wait(0.2)) is None:
            if (cancelled and cancelled.is_set()) or time.monotonic() > deadline:
                raise TargetError(f"{name} did not finish in {seconds:g} s{group.logs()}")
        return status, group.output.read_text(errors="replace").strip()


def usable_cores() -> int:
    """Count the processor cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def describe_exit(status: int) -> str:
    return f"exited with status {status}" if status >= 0 else f"died: {signal.strsignal(-status)}"


def pause(waiting_since: float) -> None:
    """Sleeps between two looks at a file: briefly at first, and longer the longer it has taken."""
    time.sleep(min(0.05, max(0.0002, (time.monotonic() - waiting_since) / 20)))

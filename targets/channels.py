"""The two ways in which requests and data travel to a runner process: by file, and by shared memory."""

import mmap
import os
import socket
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from regulp.targets.processes import ProcessGroup, describe_exit, pause
from regulp.targets.protocol import TargetError

SHARED_MEMORY_FOLDER = "/dev/shm"

_REPLY_BYTES = 1 << 14
_LINE_SECONDS = 5
_LOOK_SECONDS = 1
_MOST_TURNS = 32
"""How many timeouts a runner may wait for a device that other runners are using."""

Bytes = NDArray[np.uint8]
Request = Mapping[str, object]


@dataclass(frozen=True)
class Job:
    """A request that comes with data and is answered with data."""

    request: Request
    input_bytes: int
    fill: Callable[[Bytes], None]
    """Writes the input into a buffer of `input_bytes` bytes."""
    answer_bytes: int


class Channel(ABC):
    """Requests are answered in the order in which they were posted."""

    def __init__(self, group: ProcessGroup) -> None:
        self.group = group

    @abstractmethod
    def post(self, request: Request) -> None: ...

    @abstractmethod
    def send(self, job: Job, slot: int) -> Callable[[], Bytes]:
        """Posts a job. After its `ok`, the function gives the answer, valid until the slot is used again."""

    @abstractmethod
    def reply(self, timeout: float) -> str:
        """Waits for the line that answers the oldest open request."""

    def close(self) -> None:  # noqa: B027
        """Releases what the channel holds outside the group's folder."""

    def _silence(self, status: int | None, timeout: float) -> TargetError:
        trouble = f"gave no answer in {timeout:g} s" if status is None else describe_exit(status)
        return TargetError(f"the runner {trouble}{self.group.logs()}")


class FileChannel(Channel):
    """The protocol of docs/runner-protocol.md."""

    def __init__(self, group: ProcessGroup) -> None:
        super().__init__(group)
        self._posted = self._answered = 0

    def post(self, request: Request) -> None:
        draft = self.group.folder / "draft"
        draft.write_bytes(_text(request))
        draft.replace(self._file(self._posted, "request"))
        self._posted += 1

    def send(self, job: Job, slot: int) -> Callable[[], Bytes]:
        number, data = self._posted, np.empty(job.input_bytes, np.uint8)
        job.fill(data)
        data.tofile(self._file(number, "in"))
        self.post(job.request)
        return lambda: self._results(self._file(number, "out"), job.answer_bytes)

    def reply(self, timeout: float) -> str:
        line = self._await_line(self._file(self._answered, "done"), timeout)
        for suffix in ("done", "request", "in", *(() if line.lower().startswith("ok") else ("out",))):
            self._file(self._answered, suffix).unlink(missing_ok=True)
        self._answered += 1
        return line

    def _file(self, number: int, suffix: str) -> Path:
        return self.group.folder / f"{number}.{suffix}"

    def _results(self, file: Path, expected: int) -> Bytes:
        size = file.stat().st_size if file.exists() else 0
        if size != expected:
            raise TargetError(f"the runner wrote {size} bytes of results, not {expected}{self.group.logs()}")
        results = np.fromfile(file, np.uint8)
        file.unlink()
        return results

    def _await_line(self, reply: Path, timeout: float) -> str:
        asked = last_empty = time.monotonic()
        while True:
            # Looked at first, so that a program that answers and then dies has still answered.
            status, now, written = self.group.wait(0), time.monotonic(), b""
            with suppress(FileNotFoundError), reply.open("rb") as file:
                written = file.read(_REPLY_BYTES)
            line, end, _ = written.decode("utf-8-sig", errors="replace").lstrip().partition("\n")
            if end or len(written) == _REPLY_BYTES:
                return line
            if not line:
                last_empty = now
            elif status is not None or now - last_empty > _LINE_SECONDS:
                raise TargetError(f"the runner's reply {line!r} lacks its line end{self.group.logs()}")
            if status is not None or now - asked > timeout:
                raise self._silence(status, timeout)
            pause(asked)


class MemoryChannel(Channel):
    """Requests go over a socket, which is the runner's standard input. Data stays in shared buffers.

    A buffer holds a job's input and then its answer. It goes to the runner with the first job that uses it.
    """

    def __init__(self, group: ProcessGroup) -> None:
        super().__init__(group)
        self._socket, self._runners_end = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._socket.settimeout(_LOOK_SECONDS)
        group.stdin = self._runners_end.fileno()
        self._buffers: dict[int, Bytes] = {}

    def post(self, request: Request, descriptors: tuple[int, ...] = ()) -> None:
        # With this end closed, the runner's death ends the wait for its reply, and is reported there.
        self._runners_end.close()
        with suppress(ConnectionError):
            socket.send_fds(self._socket, [_text(request)], descriptors)

    def send(self, job: Job, slot: int) -> Callable[[], Bytes]:
        start = job.input_bytes + -job.input_bytes % mmap.PAGESIZE
        end = start + job.answer_bytes
        with ExitStack() as opened:
            new: tuple[int, ...] = ()
            if len(self._buffers.get(slot, ())) < end:
                self._buffers.pop(slot, None)
                new = (_shared_file(end, opened),)
                self._buffers[slot] = np.frombuffer(mmap.mmap(new[0], end), np.uint8)
            buffer = self._buffers[slot]
            job.fill(buffer[: job.input_bytes])
            self.post({**job.request, "slot": slot, "input": job.input_bytes, "answer": start}, new)
        return lambda: buffer[start:end]

    def reply(self, timeout: float) -> str:
        line = self._receive(timeout)
        if line == "waiting":
            # Another runner's slow or hung kernel is not this claim's fault, so the clock starts again.
            line = self._receive(timeout * _MOST_TURNS)
        return self._receive(timeout) if line == "running" else line

    def close(self) -> None:
        self._socket.close()
        self._runners_end.close()

    def _receive(self, timeout: float) -> str:
        deadline = time.monotonic() + timeout
        while True:
            try:
                if message := self._socket.recv(_REPLY_BYTES):
                    return message.decode(errors="replace").strip()
            except TimeoutError:
                # A child of a dead runner may keep the socket open.
                if (status := self.group.wait(0)) is None and time.monotonic() < deadline:
                    continue
                raise self._silence(status, timeout) from None
            except ConnectionError:
                # The runner died with a request unread. Its earlier replies are still to come.
                continue
            raise self._silence(self.group.wait(max(0, deadline - time.monotonic())), timeout)


def _text(request: Request) -> bytes:
    return "".join(f"{key} {value}\n" for key, value in request.items()).encode()


def _shared_file(size: int, opened: ExitStack) -> int:
    """Opens a file without a name, in memory if there is room and otherwise under TMPDIR."""
    problems = []
    for folder in (SHARED_MEMORY_FOLDER, tempfile.gettempdir()):
        try:
            descriptor = opened.enter_context(tempfile.TemporaryFile(dir=folder)).fileno()  # noqa: SIM115
            # Without this, a full file system shows only later, as a bus error.
            os.posix_fallocate(descriptor, 0, size)
        except OSError as error:
            problems.append(f"{folder} ({error.strerror})")
        else:
            return descriptor
    raise TargetError(
        f"no room for a buffer of {size:,} bytes in {' or '.join(problems)}; "
        "enlarge the first (docker run --shm-size), or set TMPDIR"
    )

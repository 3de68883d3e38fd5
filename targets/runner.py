"""regulp's side of the runner protocol (docs/runner-protocol.md): one long-lived program, asked by file."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from regulp.targets.processes import ProcessGroup, describe_exit, pause
from regulp.targets.protocol import SetupError, TargetError, UnsupportedError

PROTOCOL_VERSION = 1
FOLDER_VARIABLE = "REGULP_RUNNER_DIR"

_MOST_FAILED_STARTS = 3
_REPLY_BYTES = 1 << 14
_LINE_SECONDS = 5
_STOP_SECONDS = 5

Bytes = NDArray[np.uint8]
Request = Mapping[str, object]
Exchange = Callable[[Request, Bytes, int], Bytes]


class Runner:
    """After a crash, a hang or an error the program is ended, and the next request starts it again."""

    def __init__(
        self,
        launch: Callable[[ProcessGroup], None],
        timeout: float,
        start_timeout: float,
        prove: Callable[[Exchange], None] | None = None,
    ) -> None:
        """`launch` starts the program. `prove` runs after each start, and may make requests."""
        self.description: str | None = None
        """The program's answer to `hello`."""
        self._launch = launch
        self._timeout = timeout
        self._start_timeout = start_timeout
        self._prove = prove
        self._group: ProcessGroup | None = None
        self._number = 0
        self._failed_starts: list[str] = []

    def start(self) -> None:
        try:
            self._ready()
        except TargetError as error:
            raise SetupError(str(error)) from None

    def exchange(self, request: Request, data: Bytes, answer_bytes: int) -> Bytes:
        """The `answer_bytes` bytes that the program makes of `data`."""
        return self._exchange(self._ready(), request, data, answer_bytes)

    def _exchange(self, group: ProcessGroup, request: Request, data: Bytes, answer_bytes: int) -> Bytes:
        sent, answer = (group.folder / f"{self._number}.{suffix}" for suffix in ("in", "out"))
        try:
            data.tofile(sent)
            self._ask(group, request, self._timeout)
            size = answer.stat().st_size if answer.exists() else 0
            if size != answer_bytes:
                raise TargetError(
                    f"the runner wrote {size} bytes of results, not {answer_bytes}{group.logs()}"
                )
            return np.fromfile(answer, np.uint8)
        except UnsupportedError:
            raise
        except BaseException:
            self.abandon()
            raise
        finally:
            sent.unlink(missing_ok=True)
            answer.unlink(missing_ok=True)

    def logs(self) -> str:
        return self._group.logs() if self._group else ""

    def abandon(self) -> None:
        if self._group:
            self._group.end()
            self._group = None

    def close(self) -> None:
        try:
            if self._group:
                with suppress(OSError):
                    self._post(self._group, {"action": "stop"})
                    self._group.wait(_STOP_SECONDS)
        finally:
            self.abandon()

    def _ready(self) -> ProcessGroup:
        if self._group and self._group.wait(0) is None:
            return self._group
        self.abandon()
        if len(self._failed_starts) >= _MOST_FAILED_STARTS:
            raise TargetError(f"gave up after {_MOST_FAILED_STARTS} failed starts: {self._failed_starts[-1]}")
        group = self._group = ProcessGroup()
        self._number = 0
        try:
            self._greet(group)
        except (TargetError, UnsupportedError, OSError) as error:
            self.abandon()
            self._failed_starts.append(str(error))
            raise TargetError(f"the runner did not start: {error}") from None
        except BaseException:
            self.abandon()
            raise
        self._failed_starts.clear()
        return group

    def _greet(self, group: ProcessGroup) -> None:
        self._launch(group)
        description = self._ask(group, {"action": "hello", "version": PROTOCOL_VERSION}, self._start_timeout)
        if self.description not in (None, description):
            raise TargetError(f"it was {self.description!r} and is now {description!r}")
        self.description = description
        if self._prove:
            self._prove(partial(self._exchange, group))

    def _post(self, group: ProcessGroup, request: Request) -> None:
        draft = group.folder / "draft"
        draft.write_text("".join(f"{key} {value}\n" for key, value in request.items()), encoding="utf-8")
        draft.replace(group.folder / f"{self._number}.request")
        self._number += 1

    def _ask(self, group: ProcessGroup, request: Request, timeout: float) -> str:
        """The text after `ok`."""
        reply = group.folder / f"{self._number}.done"
        self._post(group, request)
        line = _await_line(group, reply, timeout)
        reply.unlink()
        reply.with_suffix(".request").unlink(missing_ok=True)
        words = line.split(maxsplit=1)
        verdict, text = (word.strip() for word in [*words, "", ""][:2])
        match verdict.lower().rstrip(":"):
            case "ok":
                return text
            case "unsupported":
                raise UnsupportedError(text or "the runner gave no reason")
            case "error":
                raise TargetError(f"{text or 'the runner reported an error'}{group.logs()}")
        raise TargetError(f"the runner answered {verdict!r}, not ok, unsupported or error{group.logs()}")


def _await_line(group: ProcessGroup, reply: Path, timeout: float) -> str:
    asked = last_empty = time.monotonic()
    while True:
        # Looked at first, so that a program that answers and then dies has still answered.
        status, now, written = group.wait(0), time.monotonic(), b""
        with suppress(FileNotFoundError), reply.open("rb") as file:
            written = file.read(_REPLY_BYTES)
        line, end, _ = written.decode("utf-8-sig", errors="replace").lstrip().partition("\n")
        if end or len(written) == _REPLY_BYTES:
            return line
        if not line:
            last_empty = now
        elif status is not None or now - last_empty > _LINE_SECONDS:
            raise TargetError(f"the runner's reply {line!r} lacks its line end{group.logs()}")
        if status is not None or now - asked > timeout:
            trouble = f"gave no answer in {timeout:g} s" if status is None else describe_exit(status)
            raise TargetError(f"the runner {trouble}{group.logs()}")
        pause(asked)

"""regulp's side of the runner protocol (docs/runner-protocol.md): one long-lived program, asked in turn."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import cycle

from regulp.targets.channels import Bytes, Channel, FileChannel, Job
from regulp.targets.processes import ProcessGroup
from regulp.targets.protocol import SetupError, TargetError, UnsupportedError

PROTOCOL_VERSION = 1
FOLDER_VARIABLE = "REGULP_RUNNER_DIR"

_MOST_FAILED_STARTS = 3
_STOP_SECONDS = 5
_SUBMIT_SLOTS, _CALL_SLOT = (0, 1), 2

Call = Callable[[Job], Bytes]


@dataclass
class _Ticket:
    claim: object
    fetch: Callable[[], Bytes]
    outcome: Bytes | Exception | None = None


class Runner:
    """After a crash, a hang or an error the program is ended, and the next request starts it again."""

    def __init__(
        self,
        launch: Callable[[ProcessGroup], None],
        timeout: float,
        start_timeout: float,
        prove: Callable[[Call], None] | None = None,
        channel: type[Channel] = FileChannel,
    ) -> None:
        """`launch` starts the program. `prove` runs after each start, and may make calls."""
        self.description: str | None = None
        """The program's answer to `hello`."""
        self._launch = launch
        self._timeout = timeout
        self._start_timeout = start_timeout
        self._prove = prove
        self._channel_type = channel
        self._channel: Channel | None = None
        self._open: deque[_Ticket] = deque()
        self._slots = cycle(_SUBMIT_SLOTS)
        self._failed_starts: list[str] = []

    def start(self) -> None:
        try:
            self._ready()
        except TargetError as error:
            raise SetupError(str(error)) from None

    def call(self, job: Job) -> Bytes:
        """Runs a job. Its answer is valid until the next call; those of submitted jobs are left alone."""
        self._settle(0)
        return self._call(self._ready(), job)

    def submit(self, job: Job) -> Callable[[], Bytes]:
        """Starts a job, and returns a function that waits for its answer. That lasts for two more submits."""
        # A job queued behind one that crashes is lost with it, so only jobs of one claim may overlap.
        overlaps = bool(self._open) and self._open[-1].claim == job.request.get("claim")
        self._settle(1 if overlaps else 0)
        channel = self._channel if self._channel and self._open else self._ready()
        return partial(self._await, self._send(channel, job, next(self._slots)))

    def logs(self) -> str:
        return self._channel.group.logs() if self._channel else ""

    def abandon(self, cause: BaseException | None = None) -> None:
        """Ends the program. The jobs that it has not answered fail."""
        while self._open:
            self._open.pop().outcome = TargetError(str(cause or "the runner was ended"))
        if channel := self._channel:
            self._channel = None
            channel.close()
            channel.group.end()

    def close(self) -> None:
        try:
            if self._channel and not self._open:
                with suppress(OSError):
                    self._channel.post({"action": "stop"})
                    self._channel.group.wait(_STOP_SECONDS)
        finally:
            self.abandon()

    def _call(self, channel: Channel, job: Job) -> Bytes:
        return self._await(self._send(channel, job, _CALL_SLOT))

    def _send(self, channel: Channel, job: Job, slot: int) -> _Ticket:
        with self._ended_on_error():
            self._open.append(_Ticket(job.request.get("claim"), channel.send(job, slot)))
        return self._open[-1]

    def _await(self, ticket: _Ticket) -> Bytes:
        while ticket.outcome is None:
            self._settle(len(self._open) - 1)
        if isinstance(ticket.outcome, Exception):
            raise ticket.outcome
        return ticket.outcome

    def _settle(self, left_open: int) -> None:
        """Waits for the oldest jobs, and keeps each one's answer or error for whoever awaits it."""
        while self._channel and len(self._open) > left_open:
            ticket = self._open[0]
            with suppress(TargetError), self._ended_on_error():
                try:
                    self._reply(self._channel, self._timeout)
                    ticket.outcome = ticket.fetch()
                except UnsupportedError as reason:
                    ticket.outcome = reason
                self._open.popleft()

    @contextmanager
    def _ended_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.abandon(error)
            raise

    def _ready(self) -> Channel:
        if self._channel and self._channel.group.wait(0) is None:
            return self._channel
        self.abandon()
        if len(self._failed_starts) >= _MOST_FAILED_STARTS:
            raise TargetError(f"gave up after {_MOST_FAILED_STARTS} failed starts: {self._failed_starts[-1]}")
        channel = self._channel = self._channel_type(ProcessGroup())
        try:
            with self._ended_on_error():
                self._greet(channel)
        except (TargetError, UnsupportedError, OSError) as error:
            self._failed_starts.append(str(error))
            raise TargetError(f"the runner did not start: {error}") from None
        self._failed_starts.clear()
        return channel

    def _greet(self, channel: Channel) -> None:
        self._launch(channel.group)
        channel.post({"action": "hello", "version": PROTOCOL_VERSION})
        description = self._reply(channel, self._start_timeout)
        if self.description not in (None, description):
            raise TargetError(f"it was {self.description!r} and is now {description!r}")
        self.description = description
        if self._prove:
            self._prove(partial(self._call, channel))

    def _reply(self, channel: Channel, timeout: float) -> str:
        """The text after `ok`."""
        words = channel.reply(timeout).split(maxsplit=1)
        verdict, text = (word.strip() for word in [*words, "", ""][:2])
        match verdict.lower().rstrip(":"):
            case "ok":
                return text
            case "unsupported":
                raise UnsupportedError(text or "the runner gave no reason")
            case "error":
                raise TargetError(f"{text or 'the runner reported an error'}{self.logs()}")
        raise TargetError(f"the runner answered {verdict!r}, not ok, unsupported or error{self.logs()}")

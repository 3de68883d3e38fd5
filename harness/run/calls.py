"""Makes every call into a target, so that nothing the target does can spoil a verdict or a report."""

import faulthandler
import os
import platform
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import takewhile
from typing import IO

import numpy as np

from regulp.formats import Bits
from regulp.formats.environment import SeparateEnvironment
from regulp.harness.run.secrets import Secrets
from regulp.harness.run.settings import Settings
from regulp.results.phrases import shortened
from regulp.results.record import DeviceInfo
from regulp.spec import Claim, Field, InputError
from regulp.spec.batches import Batch
from regulp.targets import (
    Check,
    Device,
    PlacedResults,
    Route,
    SetupError,
    Target,
    TargetError,
    UnsupportedError,
)
from regulp.targets.external import External
from regulp.targets.protocol import BATCH_SIZES
from regulp.targets.registry import create_target

_LEAST_IMPORT_SECONDS = 30


@dataclass
class Guard:
    """Surrounds a target's code with a watchdog, and a floating-point mode and working folder of its own."""

    timeout: float = 0.0
    """A call that takes longer ends the process, and leaves its stack in `log`. Zero is no limit."""
    secrets: Secrets = field(default_factory=Secrets)
    log: IO[str] | None = None
    environment: SeparateEnvironment = field(default_factory=SeparateEnvironment)
    folder: str | None = None
    """Where the target has moved to, if it has changed the working folder."""

    @contextmanager
    def __call__(self) -> Iterator[None]:
        """Run a block of the target's code. Only regulp's own errors come out, free of secrets."""
        if self.timeout:
            faulthandler.dump_traceback_later(self.timeout, file=self.log or 2, exit=True)
        try:
            with self.environment, self._in_its_folder():
                yield
        except (InputError, SetupError, TargetError, UnsupportedError) as error:
            error.args = (self.secrets.hide(str(error)),)
            raise
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            # Also SystemExit and pytest's skip: nothing that a target raises may end a run green.
            text = "".join(traceback.format_exception(error, limit=-8)).rstrip()
            raise TargetError(self.secrets.hide(text)) from None
        finally:
            if self.timeout:
                faulthandler.cancel_dump_traceback_later()

    @contextmanager
    def _in_its_folder(self) -> Iterator[None]:
        ours = os.getcwd()  # noqa: PTH109
        try:
            if self.folder:
                os.chdir(self.folder)
            yield
        finally:
            self.folder = None if (now := os.getcwd()) == ours else now  # noqa: PTH109
            if self.folder:
                os.chdir(ours)


def secrets_of(options: Mapping[str, str]) -> Secrets:
    """Return the secrets of a target's options, and of the rest of the command line."""
    return Secrets([*map("=".join, options.items()), *sys.argv[1:]])


class Caller:
    """Calls one target under a guard, and checks what comes back."""

    def __init__(self, target: Target, guard: Guard | None = None) -> None:
        self.target, self.guard = target, guard or Guard()
        self.seconds = 0.0
        """Spent waiting for results."""
        self.has_places = type(target).run_everywhere is not Target.run_everywhere
        """Whether the target is a chip, whose results may depend on the device, core, lane and route."""
        self.devices: list[DeviceInfo] = []

    @classmethod
    def of(cls, settings: Settings) -> "Caller":
        """Import and create the target that the settings name."""
        guard = Guard(max(settings.call_timeout, _LEAST_IMPORT_SECONDS), secrets_of(settings.options))
        with _as_setup(f"target {settings.target} could not be created"), guard():
            target = create_target(settings.target, settings.options)
        guard.timeout = 0.0 if target.guards_itself else settings.call_timeout
        return cls(target, guard)

    def max_workers(self) -> int | None:
        with _as_setup("the target did not say how many workers it takes"), self.guard():
            return self.target.max_workers()

    def checks(self) -> Iterator[Check]:
        with self.guard():
            steps = iter(self.target.checks())
        while True:
            with self.guard():
                if (check := next(steps, None)) is None:
                    return
            yield Check(check.step, check.ok, self.guard.secrets.hide(str(check.detail)))

    def start(self, claims: Sequence[Claim], worker: int) -> None:
        with _as_setup("the target did not start"), self.guard():
            self.target.start(claims, worker)
            self.devices = list(map(self._described, self.target.devices())) if self.has_places else []
        if (size := self.target.batch_cases) not in BATCH_SIZES:
            raise SetupError(f"the target's batch_cases must be a power of two from 2^12 to 2^24, not {size}")

    def identity(self) -> dict[str, str]:
        with _as_setup("the target did not give its identity"), self.guard():
            return self._as_text(self.target.identity())

    def locate(self, claim: Claim, case: int) -> dict[str, str]:
        with self.guard():
            return self._as_text(self.target.locate(claim, case))

    def options_to_reach(self, place: Mapping[str, str]) -> dict[str, str]:
        with suppress(TargetError), self.guard():
            return self._as_text(self.target.options_to_reach(place))
        return {}

    def close(self) -> None:
        with self.guard():
            self.target.close()

    def routes(self, claim: Claim) -> Sequence[Route]:
        with self.guard():
            return list(self.target.routes(claim)) if self.has_places else []

    def run(self, claim: Claim, operands: Sequence[Bits]) -> list[Bits]:
        """Return the target's results for one batch."""
        with self._timed():
            results = self.target.run(claim, self._protected(operands))
        return self._checked(claim, results, len(operands[0]))

    def run_ahead(
        self, claim: Claim, batches: Iterable[Batch]
    ) -> Generator[tuple[Batch, list[Bits]], None, None]:
        """Yield each batch with its results. A chip or a program works on the next while one is judged."""
        # A target of the user's may have a `submit` of its own that means something else.
        if not (self.has_places or isinstance(self.target, External)):
            yield from ((batch, self.run(claim, batch.operands)) for batch in batches)
            return
        waiting: deque[tuple[Batch, Callable[[], Sequence[Bits]]]] = deque()

        def oldest() -> tuple[Batch, list[Bits]]:
            batch, wait = waiting.popleft()
            with self._timed():
                return batch, self._checked(claim, wait(), len(batch))

        try:
            for batch in batches:
                try:
                    with self._timed():
                        waiting.append((batch, self.target.submit(claim, self._protected(batch.operands))))
                except TargetError:
                    # The batch before it may hold a failure, which must not be lost.
                    if waiting:
                        yield oldest()
                    raise
                if len(waiting) > 1:
                    yield oldest()
            if waiting:
                yield oldest()
        finally:
            while waiting:
                with suppress(TargetError, UnsupportedError):
                    oldest()

    def run_everywhere(self, claim: Claim, operands: Sequence[Bits], route: int) -> Iterator[PlacedResults]:
        """Yield the results of every core of every device in use, for the same operands on one route."""
        with self._timed():
            copies, checked = iter(self.target.run_everywhere(claim, self._protected(operands), route)), None
        while True:
            with self._timed():
                if (copy := next(copies, None)) is None:
                    return
            if copy[0] is not checked:
                self._checked(claim, copy, len(operands[0]))
                checked = copy[0]
            yield copy

    def run_all(self, claim: Claim, operands: Sequence[Bits]) -> list[Bits]:
        """Return the results for any number of registers, sent in batches that the target takes."""
        step = max(self.target.batch_cases // claim.span, claim.cases_per_register)
        batches = (
            [codes.copy() for codes in self.run(claim, [codes[start : start + step] for codes in operands])]
            for start in range(0, len(operands[0]), step)
        )
        return [np.concatenate(column) for column in zip(*batches, strict=True)]

    @contextmanager
    def _timed(self) -> Iterator[None]:
        began = time.perf_counter()
        try:
            with self.guard():
                yield
        finally:
            self.seconds += time.perf_counter() - began

    def _protected(self, operands: Sequence[Bits]) -> list[Bits]:
        # A library can write through a read-only view, and the judge must see the operands as they were.
        sent = [codes.view() if self.target.guards_itself else codes.copy() for codes in operands]
        for codes in sent:
            codes.flags.writeable = False
        return sent

    def _checked(self, claim: Claim, results: Sequence[Bits], cases: int) -> list[Bits]:
        if claim.kernel and not self.target.builds_kernels:
            raise UnsupportedError(f"only --target ascend and simulator can run {claim.kernel}")
        if not isinstance(results, list | tuple) or len(results) != len(claim.results):
            names = ", ".join(field.name for field in claim.results)
            raise TargetError(f"run must return a list with one array for each of: {names}")
        arrays = [
            _checked_array(field, codes, cases, copy=not self.target.guards_itself)
            for field, codes in zip(claim.results, results, strict=True)
        ]
        if isinstance(results, PlacedResults):
            return PlacedResults(arrays, results.device, results.cores, results.routes, results.strays)
        return arrays

    def _described(self, device: Device) -> DeviceInfo:
        host, facts = platform.node(), self._as_text(device.facts)
        serial = facts.get("serial number")
        key = (
            f"{device.name} on {host}"
            if str(serial).startswith("unknown")
            else f"{device.name} {serial or ''}"
        )
        return DeviceInfo(
            key=key.strip(), host=host, name=device.name, cores=device.cores, used=device.used, facts=facts
        )

    def _as_text(self, facts: Mapping[str, str]) -> dict[str, str]:
        hide = self.guard.secrets.hide
        return {str(name): shortened(hide(str(value))) for name, value in facts.items()}


@contextmanager
def _as_setup(what: str) -> Iterator[None]:
    """Turn trouble that would cost one claim into trouble that ends the run."""
    try:
        yield
    except (TargetError, UnsupportedError) as error:
        raise SetupError(f"{what}: {error}") from None


def _checked_array(field: Field, codes: object, cases: int, *, copy: bool) -> Bits:
    storage, shape = field.format.storage, field.shape(cases)
    if not isinstance(codes, np.ndarray) or codes.dtype != storage or codes.shape != shape:
        found = (
            f"{codes.dtype} of shape {codes.shape}" if isinstance(codes, np.ndarray) else type(codes).__name__
        )
        raise TargetError(
            f"the {field.name} must be bit patterns, {storage} of shape {shape}, but is {found}"
        )
    if field.format.bits < 8 and codes.max() >> field.format.bits:
        raise TargetError(f"the {field.name} holds {codes.max():#x}, which is no {field.format.name} pattern")
    return np.array(codes, order="C", copy=copy or None)


def targets_frames(stack: str) -> str:
    """Return a stack that faulthandler wrote, without the frames of regulp and pytest below the target's."""
    return "\n".join(takewhile(lambda line: __file__ not in line, stack.splitlines()))

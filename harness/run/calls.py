"""Calls a target, and checks the shape of what comes back."""

import faulthandler
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import IO

import numpy as np

from regulp.formats import Bits
from regulp.spec import Claim, Field
from regulp.targets import SetupError, Target, TargetError, UnsupportedError
from regulp.targets.protocol import BATCH_SIZES


class Caller:
    def __init__(self, target: Target, timeout: float = 0.0, crash_log: IO[str] | None = None) -> None:
        """With a `crash_log`, a call that outlasts `timeout` ends the process and leaves its stack there."""
        self.target = target
        self.seconds = 0.0
        self._timeout, self._crash_log = timeout, None if target.guards_itself else crash_log

    def start(self, claims: Sequence[Claim], worker: int) -> None:
        try:
            with self._watched():
                self.target.start(claims, worker)
        except (TargetError, UnsupportedError) as error:
            raise SetupError(f"the target did not start: {error}") from error
        if (size := self.target.batch_cases) not in BATCH_SIZES:
            raise SetupError(f"the target's batch_cases must be a power of two from 2^12 to 2^24, not {size}")

    def run(self, claim: Claim, operands: Sequence[Bits]) -> list[Bits]:
        # A library can write through a read-only view, and the judge must see the operands as they were.
        sent = [codes.view() if self.target.guards_itself else codes.copy() for codes in operands]
        for codes in sent:
            codes.flags.writeable = False
        began = time.perf_counter()
        try:
            with self._watched():
                results = self.target.run(claim, sent)
        finally:
            self.seconds += time.perf_counter() - began
        if not isinstance(results, list | tuple) or len(results) != len(claim.results):
            names = ", ".join(field.name for field in claim.results)
            raise TargetError(f"run must return a list with one array for each of: {names}")
        return [
            _checked(field, codes, len(operands[0]), copy=not self.target.guards_itself)
            for field, codes in zip(claim.results, results, strict=True)
        ]

    @contextmanager
    def _watched(self) -> Iterator[None]:
        if self._crash_log:
            faulthandler.dump_traceback_later(self._timeout, file=self._crash_log, exit=True)
        try:
            yield
        except (SetupError, TargetError, UnsupportedError, KeyboardInterrupt):
            raise
        except BaseException as error:
            # Also SystemExit and pytest's skip: nothing that a target raises may end a run green.
            raise TargetError("".join(traceback.format_exception(error, limit=-8)).rstrip()) from error
        finally:
            if self._crash_log:
                faulthandler.cancel_dump_traceback_later()


def _checked(field: Field, codes: object, cases: int, *, copy: bool) -> Bits:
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

"""Runs work on the target for the tests of one process."""

import faulthandler
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING

from regulp.harness.run.checkpoint import first_difference
from regulp.harness.run.job import Job
from regulp.harness.run.work import EXP_AFTER_SUB, Finished, Selection, Work
from regulp.reports.wording import describe_case
from regulp.results.record import Evidence, Suite
from regulp.results.verdicts import closest_reading
from regulp.spec import InputError, Operation

if TYPE_CHECKING:
    from regulp.harness.run.parts import PartRunner


@dataclass(frozen=True)
class Outcome:
    """What the suites see of one part of a claim, under the reading that fits it best."""

    work: Work
    evidence: Evidence

    def failures(self, suite: Suite) -> int:
        """Those that no known deviation covers."""
        return self.evidence.tallies[closest_reading(self.evidence)].by_suite.get(suite, 0)

    def describe(self, suite: Suite) -> str:
        claim, reading = self.work.claim, closest_reading(self.evidence)
        heading = (
            f"{claim.id} promises {claim.promise}, but {self.failures(suite):,} cases of this suite failed"
        )
        cases = [case for case in self.evidence.tallies[reading].failures if case.suite is suite]
        return "\n\n".join(
            [heading + (f" under {reading}" if reading else ""), *map(describe_case, cases[:3])]
        )


class Worker:
    def __init__(
        self,
        job: Job,
        stored: Iterable[Finished],
        slot: int = 0,
        crash_log: Path | None = None,
        controllers_fingerprint: dict[str, str] | None = None,
    ) -> None:
        self._expected = controllers_fingerprint or job.fingerprint
        self.job = job
        self.selection: Selection = {}
        self._stored = {(finished.claim, finished.part): finished for finished in stored}
        self._slot, self._crash_log = slot, crash_log
        self._runner: PartRunner | None = None
        self._identity: dict[str, str] = {}
        self._open = ExitStack()

    def finish(self, work: Work) -> tuple[Finished, bool]:
        """What came of the work, and whether that was taken from the checkpoint."""
        runner = self._runner or self._start()
        suites = self.selection[work.claim.id]
        stored = self._stored.get((work.claim.id, work.part))
        if stored and stored.suites == suites:
            return stored, True
        evidence, target_seconds, judge_seconds = runner.run(work, suites)
        finished = Finished(
            claim=work.claim.id,
            part=work.part,
            suites=suites,
            identity=self._identity,
            evidence=evidence,
            target_seconds=target_seconds,
            judge_seconds=judge_seconds,
        )
        return finished, False

    def close(self) -> None:
        self._open.close()

    def _start(self) -> "PartRunner":
        # The judge loads Numba, which a process that only collects tests does without.
        from regulp.harness.run.calls import Caller
        from regulp.harness.run.parts import PartRunner

        job, log = self.job, None
        if change := first_difference(self._expected, job.fingerprint):
            raise InputError(f"a worker's regulp differs from the controller's: {change}")
        if self._crash_log:
            log = self._open.enter_context(self._open_crash_log(self._crash_log))
            faulthandler.enable(log)
            self._open.callback(faulthandler.disable)
        claims = {work.claim.id: work.claim for work in job.works(self.selection)}
        if any(claim.operation is Operation.EXP_SUB for claim in claims.values()):
            claims |= {name: job.spec.claim(name) for name in EXP_AFTER_SUB}
        caller = Caller(job.target, job.settings.call_timeout, log)
        self._open.callback(job.target.close)
        caller.start(list(claims.values()), self._slot)
        self._identity = {str(name): str(value) for name, value in job.target.identity().items()}
        for stored in self._stored.values():
            if change := first_difference(stored.identity or {}, self._identity):
                raise InputError(
                    f"cannot resume on another target: {change}. Leave out --resume to start afresh"
                )
        self._runner = PartRunner(caller, job.spec, job.deviations, job.settings.first_failure)
        return self._runner

    @staticmethod
    def _open_crash_log(path: Path) -> IO[str]:
        with suppress(OSError):
            return path.open("w")
        # On another machine the controller's folder is missing, and could not be read anyway.
        return tempfile.TemporaryFile("w")

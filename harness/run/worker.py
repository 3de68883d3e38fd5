"""Runs work on the target for the tests of one process."""

import faulthandler
import sys
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import IO, TYPE_CHECKING

from regulp.harness.run.checkpoint import first_difference
from regulp.harness.run.job import Job
from regulp.harness.run.process import contain_children
from regulp.harness.run.scratch import Scratch
from regulp.harness.run.work import EXP_AFTER_SUB, Finished, Selection, Work, now
from regulp.spec import InputError, Operation
from regulp.targets import TargetError, UnsupportedError
from regulp.targets.registry import runs_foreign_code

if TYPE_CHECKING:
    from regulp.harness.run.parts import PartRunner


class Worker:
    """Starts the target on first use, and runs parts on it or takes them from the checkpoint."""

    def __init__(
        self,
        job: Job,
        stored: Iterable[Finished],
        scratch: Scratch,
        slot: int | None = None,
        controllers_fingerprint: dict[str, str] | None = None,
    ) -> None:
        """`slot` numbers the worker among those of xdist, and is None in the controlling process."""
        self._expected = controllers_fingerprint or job.fingerprint
        self.job = job
        self.selection: Selection = {}
        self._stored = {(finished.claim, finished.part): finished for finished in stored}
        self.scratch, self._slot = scratch, slot
        self._runner: PartRunner | None = None
        self._identity: dict[str, str] = {}
        self._open = ExitStack()

    def finish(self, work: Work) -> tuple[Finished, bool]:
        """Return the result of the work, and whether it was taken from the checkpoint."""
        runner = self._runner or self._start()
        suites = self.selection[work.claim.id]
        stored = self._stored.get((work.claim.id, work.part))
        if stored and stored.suites == suites:
            self._require_same_bits(runner, work, stored)
            return stored, True
        evidence, target_seconds, judge_seconds = runner.run(work, suites)
        finished = Finished(
            claim=work.claim.id,
            part=work.part,
            suites=suites,
            identity=self._identity,
            evidence=evidence,
            probe=runner.probes.get(work.claim.id),
            ended=now(),
            target_seconds=target_seconds,
            judge_seconds=judge_seconds,
        )
        return finished, False

    def close(self) -> None:
        self._open.close()

    def _start(self) -> "PartRunner":
        # The judge loads Numba, which a process that only collects tests does without.
        from regulp.harness.run.parts import PartRunner

        job, caller = self.job, self.job.caller
        if change := first_difference(self._expected, job.fingerprint):
            raise InputError(f"a worker's regulp differs from the controller's: {change}")
        if self._slot is not None:
            if runs_foreign_code(job.settings.target):
                contain_children()
            caller.guard.log = self._open_log("hang")
            faulthandler.enable(self._open_log("crash"))
            self._open.callback(faulthandler.disable)
        claims = {work.claim.id: work.claim for work in job.works(self.selection)}
        if any(claim.operation is Operation.EXP_SUB for claim in claims.values()):
            claims |= {name: job.spec.claim(name) for name in EXP_AFTER_SUB}
        self._open.callback(caller.close)
        caller.start(list(claims.values()), self._slot or 0)
        self._identity = caller.identity()
        for stored in self._stored.values():
            if change := first_difference(stored.identity or {}, self._identity):
                raise InputError(
                    f"cannot resume on another target: {change}. Leave out --resume to start afresh"
                )
        self._runner = PartRunner(caller, job.spec, job.deviations, job.settings.first_failure)
        return self._runner

    def _require_same_bits(self, runner: "PartRunner", work: Work, stored: Finished) -> None:
        """Ask the target itself before a stored part counts, as no digest of files can see every change."""
        try:
            change = "gives other bits than it did" * (runner.probe(work.plan) != stored.probe)
        except (TargetError, UnsupportedError) as error:
            change = f"no longer runs: {error}"
        if change:
            advice = "Leave out --resume to start afresh"
            raise InputError(
                f"cannot resume on another target: a probe of {work.claim.id} {change}\n{advice}"
            )

    def _open_log(self, kind: str) -> IO[str]:
        """Open the file in which this process leaves its stack, for the controller to read, as it dies."""
        with suppress(OSError):
            return self._open.enter_context((self.scratch.folder / f"{self._slot}.{kind}").open("w"))
        # On another machine the controller's folder is missing.
        return sys.__stderr__ or sys.stderr

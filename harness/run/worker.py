"""Runs work on the target for the tests of one process."""

import faulthandler
import pickle
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from typing import IO, TYPE_CHECKING, Any

from regulp.harness.run.checkpoint import first_difference
from regulp.harness.run.job import Job
from regulp.harness.run.process import contain_children
from regulp.harness.run.scratch import Scratch
from regulp.harness.run.work import AFTER_THE_PARTS, EXP_AFTER_SUB, Finished, Selection, Work, now
from regulp.results.evidence import Evidence, Suite
from regulp.results.places import cores_text
from regulp.results.record import Soak
from regulp.results.verdicts import not_known, suites_of
from regulp.spec import InputError, Operation
from regulp.stimuli.plan import Plan
from regulp.stimuli.profiles import Profile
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
        """Set up a worker. `slot` numbers it among those of xdist, and is None in the controlling process."""
        self._expected = controllers_fingerprint or job.fingerprint
        self.job = job
        self.selection: Selection = {}
        self._stored = {(finished.claim, finished.part): finished for finished in stored}
        self.scratch, self._slot = scratch, slot
        self._runner: PartRunner | None = None
        self._identity: dict[str, str] = {}
        self._open = ExitStack()

    def finish(self, work: Work, hand_in: Callable[[Finished], None]) -> tuple[Finished, bool]:
        """Return the work's result and whether it is from the checkpoint. A failure is handed in at once."""

        def provisionally(evidence: Evidence) -> None:
            hand_in(self._finished(work.plan, evidence, work.part, suites, is_provisional=True))

        runner = self._started()
        suites = self.selection[work.claim.id]
        stored = self._stored.get((work.claim.id, work.part))
        if stored and stored.suites == suites and self._speaks_for_these_devices(stored):
            self._require_same_bits(runner, work, stored)
            self._note_probe(runner, stored)
            return stored, True
        # In smoke the probe is the part's own first batch, and under -k it has cases that are not selected.
        is_new = work.claim.id not in runner.probes and self.job.profile is not Profile.SMOKE
        evidence, target_seconds, judge_seconds = runner.run(work, suites, provisionally)
        is_judged = is_new and not evidence.problem and suites == suites_of(work.claim)
        finished = self._finished(
            work.plan,
            evidence,
            work.part,
            suites,
            probe=None if evidence.problem else runner.probe(work.plan).digest,
            failed_probe=runner.failed_probe(work.plan, evidence) if is_judged else None,
            target_seconds=target_seconds,
            judge_seconds=judge_seconds,
        )
        self._note_probe(runner, finished)
        return finished, False

    def soak(self, hand_in: Callable[[Finished], None]) -> Soak:
        """Soak the claims that this run has judged, for as long as the user asked."""
        from regulp.harness.run.soaking import soak

        self._started()
        plans = self._plans_still_running()
        return soak(self.job, plans, lambda plan, evidence: hand_in(self._finished(plan, evidence)))

    def probe_order(self, hand_in: Callable[[Finished], None]) -> dict[str, str]:
        """Probe each claim after all the others, and return those that fail for it, with the cause."""
        from regulp.harness.run.culprits import find_culprits, probe_fails
        from regulp.harness.run.order import OrderProbe

        self._started()
        job, plans = self.job, self._plans_still_running()
        failed = {plan.claim.id for plan in plans if self.scratch.read(f"{plan.claim.id}.failed")}
        victims, ran = {}, [plan.claim.id for plan in plans]
        if job.profile is not Profile.SMOKE:
            notes = {name: self.scratch.read(f"{name}.probe") for name in ran}
            earlier = {name: pickle.loads(note) for name, note in notes.items() if note}
            own = set(self._own_plans())
            others = [plan for plan in job.plans_of(self.selection) if plan not in own]
            ran += [plan.claim.id for plan in others]
            for plan, (digest, evidence) in OrderProbe(job, earlier, failed).findings(plans, others):
                hand_in(self._finished(plan, evidence, probe=digest))
                needs_whole_run = any(case.only_in_run_of == [] for case in evidence.cases())
                if plan.claim.id in earlier and not_known(evidence) and needs_whole_run:
                    victims[plan.claim.id] = "what ran before it"
        if len(ran) < 2 or not job.can_keep_state:
            return victims
        # A claim that failed among its own cases may also have been spoiled by one that ran before it.
        if spoiled := [name for name in sorted({*failed, *victims}) if probe_fails(job, name)]:
            self.close()
            for name, culprit in find_culprits(job.settings, ran, spoiled).items():
                hand_in(self._finished(job.plans[name], Evidence(failed_after=culprit)))
                victims[name] = culprit
        return victims

    def close(self) -> None:
        self._runner = None
        self._open.close()

    def _own_plans(self) -> list[Plan]:
        """List the selected plans of which this shard has a part."""
        return list(dict.fromkeys(work.plan for work in self.job.works(self.selection)))

    def _plans_still_running(self) -> list[Plan]:
        return [plan for plan in self._own_plans() if self.scratch.read(f"{plan.claim.id}.over") is None]

    def _finished(
        self,
        plan: Plan,
        evidence: Evidence,
        part: int = AFTER_THE_PARTS,
        suites: Sequence[Suite] = (),
        **more: Any,
    ) -> Finished:
        return Finished(
            claim=plan.claim.id,
            part=part,
            suites=list(suites),
            identity=self._identity,
            evidence=evidence,
            ended=now(),
            **more,
        )

    def _note_probe(self, runner: "PartRunner", finished: Finished) -> None:
        """Leave what the order probe needs, as another worker may run it."""
        name, has_order_probe = finished.claim, self.job.profile is not Profile.SMOKE
        if has_order_probe and finished.probe and f"{name}.probe" not in self.scratch.notes:
            self.scratch.write(f"{name}.probe", pickle.dumps(runner.probes[name]))
        if not_known(finished.evidence) or finished.failed_probe:
            self.scratch.write(f"{name}.failed", b"yes")

    def _started(self) -> "PartRunner":
        """Start the target unless it is running, and return what runs parts on it."""
        if self._runner:
            return self._runner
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
        # The order probe runs the claims of the other shards too.
        plans = self._own_plans() if job.profile is Profile.SMOKE else job.plans_of(self.selection)
        claims = {plan.claim.id: plan.claim for plan in plans}
        if any(claim.operation is Operation.EXP_SUB for claim in claims.values()):
            claims |= {name: job.spec.claim(name) for name in EXP_AFTER_SUB}
        self._open.callback(caller.close)
        caller.start(list(claims.values()), self._slot or 0)
        self._identity = caller.identity()
        # The kernels of the whole spec count, so that shards with different claims agree.
        for claim in job.spec.claims.values():
            if claim.kernel and caller.target.builds_kernels:
                with caller.guard():
                    self._identity[f"kernel of {claim.id}"] = caller.target.kernel_identity(claim.kernel)
        for stored in self._stored.values():
            if change := first_difference(stored.identity or {}, self._identity):
                raise InputError(
                    f"cannot resume on another target: {change}. Leave out --resume to start over"
                )
        self._runner = PartRunner(caller, job.spec, job.deviations, job.settings.first_failure)
        return self._runner

    def _speaks_for_these_devices(self, stored: Finished) -> bool:
        """Return whether a stored part need not run again: it failed, or it ran on the chips now in use."""
        whole = {each.key: cores_text(range(each.cores)) for each in self.job.caller.devices if each.used}
        ran_on = stored.evidence.ran_on
        return bool(not_known(stored.evidence)) or (
            ran_on.keys() <= whole.keys() if stored.part else ran_on == whole
        )

    def _require_same_bits(self, runner: "PartRunner", work: Work, stored: Finished) -> None:
        """Ask the target itself before a stored part counts, as no digest of files can see every change."""
        try:
            change = "gives other bits than it did" * (runner.probe(work.plan).digest != stored.probe)
        except (TargetError, UnsupportedError) as error:
            change = f"no longer runs: {error}"
        if change:
            advice = "Leave out --resume to start over"
            raise InputError(
                f"cannot resume on another target: a probe of {work.claim.id} {change}\n{advice}"
            )

    def _open_log(self, kind: str) -> IO[str]:
        """Open the file in which this process leaves its stack, for the controller to read, as it dies."""
        with suppress(OSError):
            return self._open.enter_context((self.scratch.folder / f"{self._slot}.{kind}").open("w"))
        # On another machine the controller's folder is missing.
        return sys.__stderr__ or sys.stderr

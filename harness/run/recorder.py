"""Gathers finished parts into the record of a run. It lives in the controlling process."""

import hashlib
import time
from collections.abc import Mapping

from regulp.harness.run.checkpoint import Checkpoint, first_difference, latest_and_troubles
from regulp.harness.run.folder import retire_checkpoint, set_aside
from regulp.harness.run.job import Job
from regulp.harness.run.provenance import new_record
from regulp.harness.run.work import AFTER_THE_PARTS, Finished, Selection, Work
from regulp.reports.writing import begin_reports, write_reports
from regulp.results.combining import combine
from regulp.results.evidence import Evidence, Suite, Verdict
from regulp.results.record import ClaimResult, DeviceInfo, Record, Resumed
from regulp.results.verdicts import concluded, not_known, suites_of, unstarted
from regulp.spec import InputError

_UNFINISHED = "the run was stopped before it finished; --resume continues from its checkpoint"


class Recorder:
    """Adds each finished part to its claim and to the checkpoint, and writes the reports at the end."""

    def __init__(self, job: Job) -> None:
        settings = job.settings
        self.job = job
        self.problem: str | None = None
        self.void = False
        """The oracles disagreed, so nothing of this run may be merged or resumed."""
        self._began = time.monotonic()
        # A longer timeout is the usual cure for what ended a run, and changes no result.
        options = sorted(item for item in job.target_info.options.items() if "timeout" not in item[0])
        digest = hashlib.sha256(repr(options).encode()).hexdigest()[:8]
        self._fingerprint = job.fingerprint | {"digest of the target's options": digest}
        self._checkpoint = Checkpoint(settings.out)
        if self._checkpoint.path.suffix == ".gz":
            raise InputError(
                "is in the history; gunzip it to resume, or choose another --out", self._checkpoint.path
            )
        self._latest, self._troubles = latest_and_troubles(self._stored_parts() if settings.resume else [])
        self.stored = [finished for finished in self._latest.values() if finished.evidence.parts]
        """The parts that need not run again, if the target still gives the same bits."""
        self._probes: dict[str, set[str]] = {}
        self._failed_probes: dict[str, Evidence] = {}
        self._provisional: dict[tuple[str, int], Evidence] = {}
        """The first failures of unfinished parts, which count unless the part ends with failures."""
        self._afterwards: list[Finished] = []
        self._replayed: list[Finished] = []
        self._identity: dict[str, str] | None = self.stored[0].identity if self.stored else None
        self.record = new_record(job.target_info, job.scope, job.spec, job.deviations, [])
        self.results: dict[str, ClaimResult] = {}
        self.works: dict[str, Work] = {}
        self._settled: set[tuple[str, int]] = set()
        self.narrow({name: suites_of(plan.claim) for name, plan in job.plans.items()})
        if not self.works:
            raise InputError(f"shard {settings.shard} has no work: there are more shards than parts to run")

    def begin(self) -> None:
        """Start the checkpoint, and store a record in which nothing has passed yet."""
        folder = self.job.settings.out
        set_aside(folder)
        if not self._latest:
            if self.job.settings.resume:
                print(
                    f"{self._checkpoint.path} has no finished part, so this run starts from the beginning",
                    flush=True,
                )
            retire_checkpoint(folder)
        self._checkpoint.begin(self._fingerprint)
        begin_reports(self._snapshot(_UNFINISHED), folder)

    def narrow(self, selection: Selection) -> None:
        """Limit the record to the claims and suites that pytest selected, before any work is done."""
        self.works = {work.label: work for work in self.job.works(selection)}
        parts: dict[str, list[int]] = {name: [] for name in self.job.plans if name in selection}
        for work in self.works.values():
            parts[work.claim.id].append(work.part)
        left_out = set[Suite]()
        self.results = {}
        for name, planned in parts.items():
            plan = self.job.plans[name]
            skipped = set(suites_of(plan.claim)) - set(selection[name])
            left_out |= skipped
            self.results[name] = unstarted(
                plan.claim, planned, plan.parts, complete=plan.complete and not skipped
            )
            self.results[name].unsupported_allowed = name in self.job.unsupported_allowed
        self.record.scope.suites = [suite for suite in Suite if suite not in left_out]
        self._keep_earlier_trouble(selection)

    def _keep_earlier_trouble(self, selection: Selection) -> None:
        """Add the stored failures and errors of the parts that will run again, as they must stay."""
        rerun = [
            each
            for each in self._latest.values()
            if not (each.evidence.parts and each.suites == selection.get(each.claim))
        ]
        self._provisional = {}
        for each in self._troubles + rerun:
            result, trouble = self.results.get(each.claim), each.trouble()
            if not (result and trouble and each.part in (*result.planned_parts, AFTER_THE_PARTS)):
                continue
            if each.is_provisional and self._latest[each.claim, each.part] is each:
                self._provisional[each.claim, each.part] = Evidence(earlier=[trouble])
            else:
                self._add_evidence(each.claim, Evidence(earlier=[trouble]))

    def add(self, finished: Finished, *, replayed: bool = False) -> ClaimResult:
        if finished.identity is not None:
            # A worker can also die in a later test of a part that it has finished.
            if (finished.claim, finished.part) in self._settled:
                return self.results[finished.claim]
            self._check_identity(finished.identity)
        self._settled.add((finished.claim, finished.part))
        so_far = self._provisional.pop((finished.claim, finished.part), None)
        if so_far and not not_known(finished.evidence):
            self._add_evidence(finished.claim, so_far)
        result = self._add_evidence(finished.claim, finished.evidence)
        self.record.timing.target_seconds += finished.target_seconds
        self.record.timing.judge_seconds += finished.judge_seconds
        if finished.failed_probe:
            self._failed_probes[finished.claim] = finished.failed_probe
        if finished.probe:
            self._probes.setdefault(finished.claim, set()).add(finished.probe)
        if replayed:
            self._replayed.append(finished)
        elif finished.evidence.parts or finished.trouble():
            self._checkpoint.add(finished)
        return result

    def add_afterwards(self, *more: Finished) -> None:
        """Add a part's first failures, or evidence of the order probe or a soak, which awaits the parts."""
        waiting, self._afterwards = [*self._afterwards, *more], []
        for finished in waiting:
            if finished.is_provisional:
                self._provisional[finished.claim, finished.part] = finished.evidence
                self._checkpoint.add(finished)
            elif finished.claim not in self._probes:
                self._afterwards.append(finished)
            # The same bits as before have been counted already.
            elif finished.probe not in self._probes[finished.claim]:
                self._add_evidence(finished.claim, finished.evidence)
                if finished.trouble():
                    self._checkpoint.add(finished)

    def add_machine(self, host: str, devices: list[DeviceInfo]) -> None:
        """Note where a worker has started the target."""
        record = self.record
        record.hosts = sorted({*record.hosts, host})
        record.devices = list({device.key: device for device in record.devices + devices}.values())

    def add_failed_test(self, claim: str | None, test: str, message: str) -> None:
        """Fail the claim that the test was run for, or else the run as a whole."""
        if claim is None:
            self.record.failed_tests[test] = message
        else:
            self._add_evidence(claim, Evidence(failed_tests={test: message}))

    def is_over(self, result: ClaimResult) -> bool:
        """Return whether nothing more of this claim is to be run."""
        stopped = self.job.settings.first_failure and result.verdict is Verdict.FAIL
        parts_done = all((result.id, part) in self._settled for part in result.planned_parts)
        return stopped or parts_done or result.evidence.problem is not None

    def finish(self, *, interrupted: bool) -> Record:
        problem = self.problem or (_UNFINISHED if interrupted else None)
        if not (problem or self._settled):
            problem = "no test of the suites was run"
        folder = self.job.settings.out
        self.add_afterwards()
        for (name, _), evidence in self._provisional.items():
            self._add_evidence(name, evidence)
        for name, evidence in self._failed_probes.items():
            # Where some part has failed, it has most likely counted these same failures.
            if not self.results[name].tally.not_known:
                self._add_evidence(name, evidence)
        if self.void:
            retire_checkpoint(folder, void=True)
            self.results = {name: concluded(result, Evidence()) for name, result in self.results.items()}
        elif times := sorted(finished.ended for finished in self._replayed):
            claims = len({finished.claim for finished in self._replayed})
            self.record.resumed = [
                Resumed(parts=len(times), claims=claims, earliest=times[0], latest=times[-1])
            ]
        for result in self.results.values():
            self.job.reproducers.complete(result.id, result.evidence)
        return write_reports(self._snapshot(problem), folder)

    def _add_evidence(self, claim: str, evidence: Evidence) -> ClaimResult:
        result = self.results[claim]
        self.results[claim] = concluded(result, combine(result.evidence, evidence))
        return self.results[claim]

    def _stored_parts(self) -> list[Finished]:
        path, stored = self._checkpoint.path, self._checkpoint.fingerprint()
        if stored and (change := first_difference(stored, self._fingerprint)):
            advice = "`regulp report` shows its finished parts. Leave out --resume to start over"
            raise InputError(f"cannot resume: {change}. {advice}", path, 1)
        return self._checkpoint.parts() if stored else []

    def _check_identity(self, identity: Mapping[str, str]) -> None:
        if self._identity is None:
            self._identity = dict(identity)
        elif change := first_difference(self._identity, identity):
            raise InputError(f"the workers do not all have the same target: {change}")

    def _snapshot(self, problem: str | None) -> Record:
        record = self.record
        record.timing.seconds = time.monotonic() - self._began
        record.target.identity = self._identity or {}
        record.problem = problem
        record.claims = [result for result in self.results.values() if result.planned_parts]
        record.elsewhere = [result for result in self.results.values() if not result.planned_parts]
        return record

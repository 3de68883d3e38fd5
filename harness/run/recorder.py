"""Gathers finished parts into the record of a run. It lives in the controlling process."""

import hashlib
import time
from collections.abc import Mapping

from regulp.harness.run.checkpoint import Checkpoint, first_difference
from regulp.harness.run.folder import set_aside_checkpoint
from regulp.harness.run.job import Job
from regulp.harness.run.provenance import extend_reproducers, new_record
from regulp.harness.run.settings import DEFAULTS
from regulp.harness.run.work import Finished, Selection, Work
from regulp.reports.writing import begin_reports, write_reports
from regulp.results.combining import combine
from regulp.results.record import ClaimResult, Evidence, Record, Scope, Suite, TargetInfo, Verdict
from regulp.results.verdicts import concluded, suites_of, unstarted
from regulp.spec import InputError

_UNFINISHED = "the run was stopped before it finished; --resume goes on from its checkpoint"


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
        options = sorted(item for item in settings.options.items() if "timeout" not in item[0])
        digest = hashlib.sha256(repr(options).encode()).hexdigest()[:8]
        self._checkpoint = Checkpoint(
            settings.out, job.fingerprint | {"digest of the target's options": digest}
        )
        self.stored = self._checkpoint.load() if settings.resume else []
        self._identity: dict[str, str] | None = self.stored[0].identity if self.stored else None
        scope = Scope(
            profile=job.profile.value,
            seed=settings.seed,
            selection=list(settings.select),
            claims_in_spec=len(job.spec.claims),
            range=str(settings.range) if settings.range else None,
            shard=str(settings.shard) if settings.shard else None,
            first_failure=settings.first_failure,
            inputs=job.fingerprint["input generators"],
        )
        target = TargetInfo(name=settings.target, options=dict(settings.options), caveat=job.target.caveat)
        self._record = new_record(target, scope, job.spec, job.deviations, [])
        self.results: dict[str, ClaimResult] = {}
        self.works: dict[str, Work] = {}
        self._settled: set[tuple[str, int]] = set()
        self.narrow({name: suites_of(plan.claim) for name, plan in job.plans.items()})
        if not self.works:
            raise InputError(f"shard {settings.shard} has no work: there are more shards than parts to run")

    def begin(self) -> None:
        if not self.stored:
            if self.job.settings.resume:
                print(f"{self._checkpoint.path} has no finished part, so this run starts afresh", flush=True)
            set_aside_checkpoint(self.job.settings.out)
        self._checkpoint.open(keep=bool(self.stored))
        begin_reports(self._snapshot(_UNFINISHED), self.job.settings.out)

    def narrow(self, selection: Selection) -> None:
        """Limit the record to the claims and suites that pytest selected, before any work is done."""
        plans = self.job.plans
        self.works = {work.label: work for work in self.job.works(selection)}
        parts: dict[str, list[int]] = {name: [] for name in plans if name in selection}
        for work in self.works.values():
            parts[work.claim.id].append(work.part)
        left_out = set[Suite]()
        self.results = {}
        for name, planned in parts.items():
            plan = plans[name]
            skipped = set(suites_of(plan.claim)) - set(selection[name])
            left_out |= skipped
            self.results[name] = unstarted(
                plan.claim, planned, plan.parts, complete=plan.complete and not skipped
            )
            self.results[name].unsupported_allowed = name in self.job.unsupported_allowed
        self._record.scope.suites = [suite for suite in Suite if suite not in left_out]

    def add(self, finished: Finished, *, replayed: bool = False) -> ClaimResult:
        result = self.results[finished.claim]
        # A worker can also die in a later test of a part that it has finished.
        if (finished.claim, finished.part) in self._settled and finished.identity is not None:
            return result
        if finished.identity is not None:
            self._check_identity(finished.identity)
        self._settled.add((finished.claim, finished.part))
        evidence = combine(result.evidence, finished.evidence)
        result = self.results[finished.claim] = concluded(result, evidence)
        self._record.timing.target_seconds += finished.target_seconds
        self._record.timing.judge_seconds += finished.judge_seconds
        if finished.evidence.parts and not replayed:
            self._checkpoint.add(finished)
        return result

    def add_failed_test(self, claim: str | None, test: str, message: str) -> None:
        """Fail the claim that the test was run for, or else the run as a whole."""
        if claim is None:
            self._record.failed_tests[test] = message
        else:
            result = self.results[claim]
            evidence = combine(result.evidence, Evidence(failed_tests={test: message}))
            self.results[claim] = concluded(result, evidence)

    def is_over(self, result: ClaimResult) -> bool:
        """Return whether nothing more of this claim is to be run."""
        stopped = self.job.settings.first_failure and result.verdict is Verdict.FAIL
        parts_done = all((result.id, part) in self._settled for part in result.planned_parts)
        return stopped or parts_done or result.evidence.problem is not None

    def finish(self, *, interrupted: bool) -> Record:
        problem = self.problem or (_UNFINISHED if interrupted else None)
        if not (problem or self._settled):
            problem = "no test of the suites was run"
        settings = self.job.settings
        if self.void:
            set_aside_checkpoint(settings.out)
            self.results = {name: concluded(result, Evidence()) for name, result in self.results.items()}
        words = [] if settings.target == DEFAULTS.target else ["--target", settings.target]
        words += ["--spec", str(settings.spec)] if settings.spec else []

        def words_at(place: Mapping[str, str]) -> list[str]:
            options = {**settings.options, **self.job.target.options_to_reach(place)}
            return words + [word for pair in options.items() for word in ("--option", "=".join(pair))]

        record = self._snapshot(problem)
        extend_reproducers(record, words_at)
        return write_reports(record, settings.out)

    def _check_identity(self, identity: Mapping[str, str]) -> None:
        if self._identity is None:
            self._identity = dict(identity)
        elif change := first_difference(self._identity, identity):
            raise InputError(f"the workers do not all have the same target: {change}")

    def _snapshot(self, problem: str | None) -> Record:
        record = self._record
        record.timing.seconds = time.monotonic() - self._began
        record.target.identity = self._identity or {}
        record.problem = problem
        record.claims = [result for result in self.results.values() if result.planned_parts]
        record.elsewhere = [result for result in self.results.values() if not result.planned_parts]
        return record

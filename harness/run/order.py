"""Ends a run with a probe of each claim after all the others, to find state that one leaves for another."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from regulp.harness.run.examination import Examination, problem_of
from regulp.harness.run.job import Job
from regulp.harness.run.probing import Probe, digest_of, probe_of, unplanned
from regulp.harness.run.retrying import label_failures
from regulp.harness.run.survey import Survey
from regulp.judge.grading import same_results
from regulp.results.evidence import Evidence
from regulp.results.verdicts import not_known
from regulp.spec.batches import Batch
from regulp.stimuli.plan import Plan
from regulp.targets import PlacedResults, TargetError, UnsupportedError

Finding = tuple[str | None, Evidence]
"""The digest of a probe's new bits, if it has one, and what they show."""


class OrderProbe:
    """Probes the claims forwards and then backwards, and judges whatever has changed."""

    def __init__(self, job: Job, earlier: Mapping[str, Probe], failed: set[str]) -> None:
        """Take each probe as it ran beside its claim's cases, and the ids of the claims that have failed."""
        self._job, self._caller, self._earlier = job, job.caller, earlier
        self._seen = {(name, probe.digest) for name, probe in earlier.items()}
        self._failed = set(failed)

    def findings(self, plans: Sequence[Plan], others: Sequence[Plan]) -> Iterator[tuple[Plan, Finding]]:
        """Yield what the probes of `plans` show. The `others`, of other shards, only leave state."""
        size, earlier, ours = self._caller.target.batch_cases, self._earlier, set(plans)
        every = [*plans, *others]
        batches = {
            p: earlier[p.claim.id].batch if p.claim.id in earlier else probe_of(p, size) for p in every
        }
        for plan in (*every, *reversed(every)):
            if not (batch := batches[plan]):
                continue
            try:
                for probe in (self._in_one_place, self._on_every_core):
                    if found := probe(plan, unplanned(batch), plan in ours):
                        yield plan, found
            except (TargetError, UnsupportedError) as error:
                batches[plan] = None
                if plan in ours:
                    yield plan, (None, Evidence(problem=problem_of(error)))

    def _in_one_place(self, plan: Plan, batch: Batch, is_ours: bool) -> Finding | None:
        claim = plan.claim
        results = self._caller.run(claim, batch.operands)
        digest = digest_of(results)
        if not is_ours or claim.id in self._failed or (claim.id, digest) in self._seen:
            return None
        self._seen.add((claim.id, digest))
        examination = self._job.examination(plan)
        examination.add(batch, results, planned=False)
        if examination.survey and isinstance(results, PlacedResults) and claim.id in self._earlier:
            before = self._earlier[claim.id].results
            odd = np.flatnonzero(~same_results(claim, results, before))
            examination.survey.log.add_differences(batch.operands, results, before, odd)
        return digest, self._evidence(examination)

    def _on_every_core(self, plan: Plan, batch: Batch, is_ours: bool) -> Finding | None:
        """Probe a device everywhere, as the state may be left on one core alone."""
        if not self._caller.has_places:
            return None
        if not is_ours or plan.claim.id in self._failed or plan.claim.id not in self._earlier:
            Survey(plan.claim, self._caller, self._job.deviations).every_core(None, batch)
            return None
        examination = self._job.examination(plan)
        examination.repeat(batch, in_every_lane=False)
        return (None, self._evidence(examination)) if examination.has_failed else None

    def _evidence(self, examination: Examination) -> Evidence:
        evidence = examination.unplanned_evidence()
        label_failures(evidence, examination.claim, self._caller)
        for case in evidence.cases():
            # It fails now and did not before, so only the whole run shows it. Chance is no such cause.
            if case.repeats == "repeatable":
                case.only_in_run_of = []
        if not_known(evidence):
            self._failed.add(examination.claim.id)
        return evidence

"""Ends a run with a probe of each claim after all the others, to find state that one leaves for another."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from regulp.harness.run.calls import Caller
from regulp.harness.run.examination import Examination, problem_of
from regulp.harness.run.probing import Probe, digest_of, probe_of
from regulp.harness.run.retrying import label_failures
from regulp.judge.deviations import Deviations
from regulp.judge.grading import same_results
from regulp.results.record import Evidence
from regulp.results.verdicts import not_known
from regulp.spec.batches import UNPLANNED_POSITIONS, Batch
from regulp.stimuli.plan import Plan
from regulp.targets import PlacedResults, TargetError, UnsupportedError

Finding = tuple[str | None, Evidence]
"""The digest of a probe's new bits, if it has one, and what they show."""


class OrderProbe:
    """Probes the claims forwards and then backwards, and judges whatever has changed."""

    def __init__(
        self, caller: Caller, deviations: Deviations, earlier: Mapping[str, Probe], failed: set[str]
    ) -> None:
        """`earlier` has each probe as it ran beside its claim's cases, and `failed` the failing claims."""
        self._caller, self._deviations, self._earlier = caller, deviations, earlier
        self._seen = {(name, probe.digest) for name, probe in earlier.items()}
        self._sound = set(earlier) - failed

    def findings(self, plans: Sequence[Plan]) -> Iterator[tuple[Plan, Finding]]:
        size, earlier = self._caller.target.batch_cases, self._earlier
        batches = {
            p: earlier[p.claim.id].batch if p.claim.id in earlier else probe_of(p, size) for p in plans
        }
        for plan in (*plans, *reversed(plans)):
            if batch := batches[plan]:
                try:
                    for probe in (self._in_one_place, self._on_every_core):
                        if found := probe(plan, replace(batch, start=UNPLANNED_POSITIONS, positions=None)):
                            yield plan, found
                except (TargetError, UnsupportedError) as error:
                    batches[plan] = None
                    yield plan, (None, Evidence(problem=problem_of(error)))

    def _in_one_place(self, plan: Plan, batch: Batch) -> Finding | None:
        claim = plan.claim
        results = self._caller.run(claim, batch.operands)
        if (claim.id, digest := digest_of(results)) in self._seen:
            return None
        self._seen.add((claim.id, digest))
        examination = Examination(claim, self._caller, self._deviations, plan.seed)
        examination.add(batch, results, planned=False)
        if examination.survey and isinstance(results, PlacedResults) and claim.id in self._earlier:
            before = self._earlier[claim.id].results
            odd = np.flatnonzero(~same_results(claim, results, before))
            examination.survey.log.add_differences(batch.operands, results, before, odd)
        return digest, self._evidence(examination)

    def _on_every_core(self, plan: Plan, batch: Batch) -> Finding | None:
        """Probe a device everywhere, as the state may be left on one core alone."""
        if not self._caller.has_places:
            return None
        examination = Examination(plan.claim, self._caller, self._deviations, plan.seed)
        examination.repeat(batch, in_every_lane=False)
        is_news = (
            plan.claim.id in self._sound and examination.survey and examination.survey.log.by_route.total()
        )
        return (None, self._evidence(examination)) if is_news else None

    def _evidence(self, examination: Examination) -> Evidence:
        evidence = examination.unplanned_evidence()
        label_failures(evidence, examination.claim, self._caller)
        for case in evidence.cases():
            case.only_in_run_of = [] if case.kind else None
        if not_known(evidence):
            self._sound.discard(examination.claim.id)
        return evidence

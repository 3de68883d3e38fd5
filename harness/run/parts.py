"""Runs one part of a claim's plan on a target, and judges it."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass, field, replace

import numpy as np

from regulp.formats import FLOAT, Bits
from regulp.harness.run.calls import Caller
from regulp.harness.run.examination import Examination, problem_of
from regulp.harness.run.probing import Probe, probe_of, unplanned
from regulp.harness.run.retrying import label_failures
from regulp.harness.run.work import EXP_AFTER_SUB, Work
from regulp.judge.cases import ROUTE_REGISTERS, in_every_lane
from regulp.judge.classes import SUITE_OF_CLASS, classify, classify_operands
from regulp.judge.deviations import Deviations
from regulp.judge.grading import failing, same_results
from regulp.judge.judgement import Judgement
from regulp.oracles import fast
from regulp.oracles.answers import case_codes
from regulp.results.evidence import Case, Evidence, Suite
from regulp.results.phrases import one_line
from regulp.results.verdicts import not_known, suites_of
from regulp.spec import Claim, Operation, Spec
from regulp.spec.batches import UNPLANNED_POSITIONS, Batch
from regulp.stimuli.plan import Plan
from regulp.stimuli.profiles import Profile
from regulp.targets import TargetError, UnsupportedError
from regulp.targets.protocol import BATCH_SIZES

_COMPOSITION_CASES = 4096


@dataclass
class PartRunner:
    """Runs parts on one target: the planned cases, then the survey, the search and the retries."""

    caller: Caller
    spec: Spec
    deviations: Deviations
    first_failure: bool = False
    probes: dict[str, Probe] = field(default_factory=dict)
    """By claim id."""

    def probe(self, plan: Plan) -> Probe:
        """Return the claim's probe with its results. It is run once."""
        if plan.claim.id not in self.probes:
            batch = probe_of(plan, self.caller.target.batch_cases)
            results = self.caller.run(plan.claim, batch.operands) if batch else []
            self.probes[plan.claim.id] = Probe(batch, deepcopy(results))
        return self.probes[plan.claim.id]

    def failed_probe(self, plan: Plan, part: Evidence) -> Evidence | None:
        """Judge the claim's probe, and return its evidence if no reading fits both it and a passing part."""
        batch, results = self.probe(plan)
        if not batch or not_known(part):
            return None
        claim = plan.claim
        fitting = [each for each in claim.readings if not part.tallies["+".join(each)].not_known]
        if not all(failing(claim, reading, batch.operands, results).any() for reading in fitting):
            return None
        examination = Examination(claim, self.caller, self.deviations, plan.seed)
        examination.add(unplanned(batch), results, planned=False)
        if not all(each.unexcused for each in examination.judgement.talliers if each.reading in fitting):
            return None
        evidence = examination.unplanned_evidence()
        for case in evidence.cases():
            case.only_in_run_of = [plan.claim.id] if case.kind else None
        return evidence

    def run(
        self, work: Work, suites: Sequence[Suite], on_first_failure: Callable[[Evidence], None] | None = None
    ) -> tuple[Evidence, float, float]:
        """Return the evidence, and the seconds that the target and regulp took."""
        began, self.caller.seconds = time.perf_counter(), 0.0
        plan, observe = work.plan, not work.long_cases
        examination = Examination(work.claim, self.caller, self.deviations, plan.seed, observe=observe)
        examination.on_first_failure = on_first_failure
        try:
            evidence = self._evidence(work, suites, examination)
        except (TargetError, UnsupportedError) as error:
            evidence = examination.evidence(work.part)
            evidence.parts, evidence.problem = [], problem_of(error)
        return evidence, self.caller.seconds, time.perf_counter() - began - self.caller.seconds

    def _evidence(self, work: Work, suites: Sequence[Suite], examination: Examination) -> Evidence:
        plan, claim, judgement = work.plan, work.claim, examination.judgement
        whole, is_smoke = set(suites) >= set(suites_of(claim)), plan.profile is Profile.SMOKE
        finished, first = True, None

        def narrowed(batches: Iterable[Batch]) -> Iterator[Batch]:
            return filter(
                None, batches if whole else (_within_suites(claim, each, suites) for each in batches)
            )

        def planned() -> Iterator[Batch]:
            nonlocal finished
            for batch in plan.batches(work.part, self.caller.target.batch_cases):
                if not (finished := not (self.first_failure and judgement.has_failed)):
                    return
                yield batch

        with closing(self.caller.run_ahead(claim, narrowed(planned()))) as answers:
            for batch, results in answers:
                examination.add(batch, results)
                first = first or (batch, [codes.copy() for codes in results])
                # The next results then reuse this memory, which is still in the processor's cache.
                del results
        if examination.survey and work.part == 0 and finished:
            for batch in narrowed(filter(None, [probe_of(plan, BATCH_SIZES[-1])])):
                examination.repeat(batch, in_every_lane=not is_smoke)
        # Smoke has a fixed budget, and a narrowed run stays within its scope.
        explores = not is_smoke and whole and not plan.ranges
        if explores and work.part == 0 and first and not (plan.complete or claim.masked):
            from regulp.harness.run.search import search

            centres = [case_codes(first[0].operands, len(first[0]) * quarter // 4) for quarter in range(4)]
            search(judgement, examination.run, centres, plan.seed)
        examination.retry_everywhere()
        evidence = examination.evidence(work.part)
        evidence.parts = evidence.parts if finished else []
        if explores:
            evidence.minimal = self._minimal(judgement, plan.seed)
        if claim.operation is Operation.EXP_SUB and not claim.masked and work.part == 0 and first:
            evidence.observations["equal to its own Exp after Sub"] = self._composition(claim, *first)
        label_failures(evidence, claim, self.caller, plan.batches(work.part, self.caller.target.batch_cases))
        if is_smoke and whole and first:
            # That batch was the probe, which spares a slow simulator a call.
            self.probes[claim.id] = Probe(*first)
        self.probe(plan)
        return evidence

    def _minimal(self, judgement: Judgement, seed: int) -> Case | None:
        """Shrink the first failure, and return it as the target then gives it."""
        claim, tallier = judgement.claim, judgement.closest
        if not (failure := tallier.first_failure()):
            return None
        from regulp.harness.run.search import shrink

        operands = shrink(claim, tallier.reading, self.caller, failure.operands)
        again = Examination(replace(claim, readings=(tallier.reading,)), self.caller, self.deviations, seed)
        again.run(Batch(in_every_lane(claim, [operands], ROUTE_REGISTERS), UNPLANNED_POSITIONS))
        (tally,) = again.judgement.evidence(0).tallies.values()
        return next(iter(tally.failures), None)

    def _composition(self, claim: Claim, batch: Batch, results: Sequence[Bits]) -> str:
        sub, exp = map(self.spec.claim, EXP_AFTER_SUB)
        operands = [FLOAT.encode(claim.source.decode(codes[:_COMPOSITION_CASES])) for codes in batch.operands]
        try:
            composed = self.caller.run(exp, self.caller.run(sub, operands))
        except (TargetError, UnsupportedError) as error:
            # That is a verdict on Sub or Exp, and they have claims of their own.
            return f"not known, as the target did not run Sub and Exp: {one_line(str(error), 300)}"
        same = same_results(claim, [results[0][:_COMPOSITION_CASES]], composed)
        return (
            f"yes, on all {len(same):,} cases"
            if same.all()
            else f"no, on {(~same).sum():,} of {len(same):,} cases"
        )


def _within_suites(claim: Claim, batch: Batch, suites: Sequence[Suite]) -> Batch:
    answer = fast.answer(claim, batch.operands, claim.readings[0])
    classes = classify(claim, classify_operands(claim, batch.operands), answer)
    return batch.narrowed(
        np.array([suite in suites for suite in SUITE_OF_CLASS])[classes], claim.cases_per_register
    )

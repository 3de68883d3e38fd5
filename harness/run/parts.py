"""Runs one part of a claim's plan on a target, and judges it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from regulp.formats import FLOAT, Bits
from regulp.harness.run.calls import Caller
from regulp.harness.run.diagnosis import diagnosed_evidence
from regulp.harness.run.probing import digest_of, probe_of
from regulp.harness.run.retrying import label_failures
from regulp.harness.run.work import EXP_AFTER_SUB, Work
from regulp.judge.cases import ROUTE_REGISTERS, in_every_lane
from regulp.judge.classes import SUITE_OF_CLASS, classify
from regulp.judge.deviations import Deviations
from regulp.judge.grading import same_results
from regulp.judge.judgement import Judgement
from regulp.oracles import fast
from regulp.oracles.answers import case_codes
from regulp.results.phrases import one_line, shortened
from regulp.results.record import Case, Evidence, Problem, Suite, Verdict
from regulp.results.verdicts import suites_of
from regulp.spec import Claim, Operation, Spec
from regulp.spec.batches import Batch
from regulp.stimuli.plan import Plan
from regulp.stimuli.profiles import Profile
from regulp.targets import TargetError, UnsupportedError

_COMPOSITION_CASES = 4096


@dataclass
class PartRunner:
    """Sends the batches of a part to the target, and has them judged."""

    caller: Caller
    spec: Spec
    deviations: Deviations
    first_failure: bool = False
    probes: dict[str, str] = field(default_factory=dict)
    """By claim id, the digest of the probe's results."""

    def probe(self, plan: Plan) -> str:
        """Return the digest of the target's results for the claim's probe, which is run once."""
        if plan.claim.id not in self.probes:
            batch = probe_of(plan, self.caller.target.batch_cases)
            self.probes[plan.claim.id] = digest_of(
                self.caller.run(plan.claim, batch.operands) if batch else ()
            )
        return self.probes[plan.claim.id]

    def run(self, work: Work, suites: Sequence[Suite]) -> tuple[Evidence, float, float]:
        """Return the evidence, and the seconds that the target and regulp took."""
        began, self.caller.seconds = time.perf_counter(), 0.0
        plan = work.plan
        judgement = Judgement(work.claim, self.deviations, plan.seed, observe=not work.long_cases)
        try:
            evidence = self._evidence(work, suites, judgement)
        except (TargetError, UnsupportedError) as error:
            declined = isinstance(error, UnsupportedError)
            problem = Problem(
                verdict=Verdict.UNSUPPORTED if declined else Verdict.ERROR, message=shortened(str(error))
            )
            evidence = diagnosed_evidence(judgement, work.part).model_copy(
                update={"parts": [], "problem": problem}
            )
        return evidence, self.caller.seconds, time.perf_counter() - began - self.caller.seconds

    def _evidence(self, work: Work, suites: Sequence[Suite], judgement: Judgement) -> Evidence:
        plan, claim = work.plan, work.claim
        whole = set(suites) >= set(suites_of(claim))
        finished, first = True, None
        for planned in plan.batches(work.part, self.caller.target.batch_cases):
            if self.first_failure and judgement.closest.unexcused:
                finished = False
                break
            batch = planned if whole else _within_suites(claim, planned, suites)
            if len(batch):
                results = self._judge(judgement, batch)
                first = first or (batch, [codes.copy() for codes in results])
        # Smoke has a fixed budget, and a narrowed run stays within its scope.
        explores = plan.profile is not Profile.SMOKE and whole and not plan.ranges
        if explores and work.part == 0 and first and not (plan.complete or claim.masked):
            from regulp.harness.run.search import search

            centres = [case_codes(first[0].operands, len(first[0]) * quarter // 4) for quarter in range(4)]
            search(judgement, self.caller, centres, plan.seed)
        evidence = diagnosed_evidence(judgement, work.part)
        evidence.parts = evidence.parts if finished else []
        if explores:
            evidence.minimal = self._minimal(judgement, plan.seed)
        if claim.operation is Operation.EXP_SUB and not claim.masked and work.part == 0 and first:
            evidence.observations["equal to its own Exp after Sub"] = self._composition(claim, *first)
        label_failures(evidence, work, self.caller)
        if plan.profile is Profile.SMOKE and whole and first:
            # That batch was the probe, which spares a slow simulator a call.
            self.probes[claim.id] = digest_of(first[1])
        self.probe(plan)
        return evidence

    def _judge(self, judgement: Judgement, batch: Batch) -> list[Bits]:
        results = self.caller.run(judgement.claim, batch.operands)
        judgement.add(batch, results, partial(self.caller.locate, judgement.claim))
        return results

    def _minimal(self, judgement: Judgement, seed: int) -> Case | None:
        claim, tallier = judgement.claim, judgement.closest
        if not (failure := tallier.first_failure()):
            return None
        from regulp.harness.run.search import shrink

        operands = shrink(claim, tallier.reading, self.caller, failure.operands)
        again = Judgement(replace(claim, readings=(tallier.reading,)), self.deviations, seed, observe=False)
        self._judge(again, Batch(in_every_lane(claim, [operands], ROUTE_REGISTERS), 0))
        (tally,) = again.evidence(0).tallies.values()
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
    classes = classify(claim, batch.operands, fast.answer(claim, batch.operands, claim.readings[0]))
    return batch.narrowed(
        np.array([suite in suites for suite in SUITE_OF_CLASS])[classes], claim.cases_per_register
    )

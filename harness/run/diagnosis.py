"""Names the cause of a failure by replaying the fault models on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regulp.formats import Bits
from regulp.harness.run.traits import TraitFinder
from regulp.judge.grading import grade, same_results
from regulp.judge.judgement import Judgement
from regulp.judge.rules import NOTHING
from regulp.oracles import fast
from regulp.oracles.answers import Flags
from regulp.results.evidence import Diagnosis, Evidence, Likeness
from regulp.spec import Claim, Reading


@dataclass(frozen=True)
class ModelReplay:
    """Computes a fault model's results, also for cases that do not fill their last register."""

    name: str

    def __call__(self, claim: Claim, operands: Sequence[Bits]) -> list[Bits]:
        from regulp.targets.faults import FaultTarget

        cases = len(operands[0])
        short = -cases % claim.cases_per_register
        filled = [np.concatenate([codes, codes[-1:].repeat(short, axis=0)]) for codes in operands]
        return [codes[:cases] for codes in FaultTarget(self.name).run(claim, filled)]


def diagnosed_evidence(judgement: Judgement, part: int) -> Evidence:
    """Return the judgement's evidence, with a diagnosis of its failures."""
    evidence, closest = judgement.evidence(part), judgement.closest
    if sample := judgement.samples[closest.reading].cases(closest.failures_kept()):
        evidence.diagnosis = _diagnose(judgement.claim, closest.reading, *sample)
    return evidence


def _diagnose(
    claim: Claim, reading: Reading, operands: Sequence[Bits], results: Sequence[Bits], counted: Flags
) -> Diagnosis:
    """Compare each model with the target. It matches if it has the same failures and no others."""
    from regulp.targets.faults import CATALOGUE

    answer = fast.answer(claim, operands, reading)
    grades = grade(claim, reading, answer, results)
    failed, passed = counted & (grades.violations != NOTHING), counted & (grades.violations == NOTHING)
    traits = TraitFinder(claim, operands, results, answer, grades)

    def likeness(name: str) -> Likeness:
        modelled = ModelReplay(name)(claim, operands)
        reproduced = failed & same_results(claim, results, modelled)
        extra = passed & (grade(claim, reading, answer, modelled).violations != NOTHING)
        different = extra | (failed & ~reproduced)
        return Likeness(
            phrase=CATALOGUE[name].phrase,
            reproduced=int(reproduced.sum()),
            extra=int(extra.sum()),
            differences=traits.of_inputs(different) if different.any() else None,
        )

    models = {name: likeness(name) for name, model in CATALOGUE.items() if model.affects(claim)}
    return Diagnosis(
        compared=int(counted.sum()),
        models={name: model.phrase for name, model in models.items() if model.differences is None},
        failures=int(failed.sum()),
        likeness=models,
        traits=traits.of_failures(failed),
    )

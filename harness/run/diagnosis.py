"""Names the cause of a failure by replaying the fault models on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regulp.formats import Bits
from regulp.judge.grading import failing, same_results
from regulp.judge.judgement import Judgement
from regulp.results.record import Diagnosis, Evidence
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
    """Return the judgement's evidence, with the fault models that match its failures."""
    evidence, reading = judgement.evidence(part), judgement.closest.reading
    operands, results = judgement.samples[reading].cases()
    evidence.diagnosis = _diagnose(judgement.claim, reading, operands, results) if operands else None
    return evidence


def _diagnose(claim: Claim, reading: Reading, operands: Sequence[Bits], results: Sequence[Bits]) -> Diagnosis:
    """Find the models that give the same wrong results, and are right wherever the target is."""
    from regulp.targets.faults import CATALOGUE

    failed = failing(claim, reading, operands, results)

    def fits(name: str) -> bool:
        modelled = ModelReplay(name)(claim, operands)
        if not same_results(claim, results, modelled)[failed].all():
            return False
        return not failing(claim, reading, operands, modelled)[~failed].any()

    models = {name: model.phrase for name, model in CATALOGUE.items() if model.affects(claim) and fits(name)}
    return Diagnosis(compared=len(failed), models=models)

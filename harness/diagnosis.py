"""Names the cause of a failure by replaying the fault models on it."""

from collections.abc import Sequence

import numpy as np

from regulp.formats import Bits
from regulp.harness.grading import failing, same_results
from regulp.reports.record import Diagnosis
from regulp.spec import Claim, Reading

SAMPLE_CASES = 4096


def replay(model: str, claim: Claim, operands: Sequence[Bits]) -> list[Bits]:
    """A fault model's results, also for cases that do not fill their last register."""
    from regulp.targets.faults import FaultTarget

    cases = len(operands[0])
    short = -cases % claim.cases_per_register
    filled = [np.concatenate([codes, codes[-1:].repeat(short, axis=0)]) for codes in operands]
    target = FaultTarget(model)
    target.start([claim], 0)
    return [codes[:cases] for codes in target.run(claim, filled)]


class Sample:
    """Whole registers with failures in them, and some without, up to a fixed size."""

    def __init__(self, claim: Claim, reading: Reading) -> None:
        self._claim, self._reading = claim, reading
        self._room = SAMPLE_CASES // claim.cases_per_register // max(claim.span // 8, 1)
        self._taken: list[list[Bits]] = []

    @property
    def has_room(self) -> bool:
        return self._room > 0

    def take(self, operands: Sequence[Bits], results: Sequence[Bits], failures: Bits) -> None:
        """Takes half of the room that is left, so that later batches are heard too."""
        lanes, cases = self._claim.cases_per_register, len(operands[0])
        share = -(-self._room // 4)
        with_failures = _spread(np.flatnonzero(np.bincount(failures // lanes)), share)
        registers = np.union1d(with_failures, _spread(np.arange(-(-cases // lanes)), share))
        rows = (registers[:, None] * lanes + np.arange(lanes)).reshape(-1).clip(max=cases - 1)
        self._taken.append([codes[rows] for codes in (*operands, *results)])
        self._room -= len(registers)

    def diagnosis(self) -> Diagnosis | None:
        """A model fits when it gives the same wrong results, and is right wherever the target is."""
        if not self._taken:
            return None
        from regulp.targets.faults import CATALOGUE

        claim = self._claim
        columns = [np.concatenate(column) for column in zip(*self._taken, strict=True)]
        operands, results = columns[: len(claim.operands)], columns[len(claim.operands) :]
        failed = failing(claim, self._reading, operands, results)

        def fits(name: str) -> bool:
            modelled = replay(name, claim, operands)
            if not same_results(claim, results, modelled)[failed].all():
                return False
            return not failing(claim, self._reading, operands, modelled)[~failed].any()

        models = {
            name: model.phrase for name, model in CATALOGUE.items() if model.affects(claim) and fits(name)
        }
        return Diagnosis(compared=len(failed), models=models)


def _spread(items: Bits, most: int) -> Bits:
    return items[np.unique(np.linspace(0, len(items) - 1, most).astype(np.intp))]

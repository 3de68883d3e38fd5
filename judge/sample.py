"""Keeps a small sample of failing and passing cases, from which a cause can be diagnosed."""

from collections.abc import Sequence

import numpy as np

from regulp.formats import Bits
from regulp.spec import Claim

SAMPLE_CASES = 4096


class Sample:
    """Holds whole registers with failures in them, and some without, up to a fixed size."""

    def __init__(self, claim: Claim) -> None:
        self._claim = claim
        self._room = SAMPLE_CASES // claim.cases_per_register // max(claim.span // 8, 1)
        self._taken: list[list[Bits]] = []

    @property
    def has_room(self) -> bool:
        return self._room > 0

    def take(self, operands: Sequence[Bits], results: Sequence[Bits], failures: Bits) -> None:
        """Take half of the room that is left, so that later batches are sampled too."""
        lanes, cases = self._claim.cases_per_register, len(operands[0])
        share = -(-self._room // 4)
        with_failures = _spread(np.flatnonzero(np.bincount(failures // lanes)), share)
        registers = np.union1d(with_failures, _spread(np.arange(-(-cases // lanes)), share))
        rows = (registers[:, None] * lanes + np.arange(lanes)).reshape(-1).clip(max=cases - 1)
        self._taken.append([codes[rows] for codes in (*operands, *results)])
        self._room -= len(registers)

    def cases(self) -> tuple[list[Bits], list[Bits]]:
        """Return the operands and results that were taken; both are empty where nothing failed."""
        columns = [np.concatenate(column) for column in zip(*self._taken, strict=True)]
        return columns[: len(self._claim.operands)], columns[len(self._claim.operands) :]


def _spread(items: Bits, most: int) -> Bits:
    return items[np.unique(np.linspace(0, len(items) - 1, most).astype(np.intp))]

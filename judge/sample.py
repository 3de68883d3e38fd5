"""Keeps a small sample of failing and passing cases, from which a cause can be diagnosed."""

from collections.abc import Sequence

import numpy as np

from regulp.formats import Bits
from regulp.judge.cases import RawCase
from regulp.oracles.answers import Flags
from regulp.spec import Claim
from regulp.spec.batches import Batch

SAMPLE_CASES = 8192


class Sample:
    """Holds whole registers with failures in them, and some without, up to a fixed size."""

    def __init__(self, claim: Claim) -> None:
        self._claim = claim
        self._room = SAMPLE_CASES // claim.cases_per_register // max(claim.span // 8, 1)
        self._taken: list[list[Bits]] = []

    @property
    def has_room(self) -> bool:
        return self._room > 0

    def take(self, batch: Batch, results: Sequence[Bits], failures: Bits) -> None:
        """Take up to half of the room that is left, so that later batches are sampled too."""
        lanes, cases = self._claim.cases_per_register, len(batch)
        share = -(-self._room // 4)
        with_failures = _spread(np.flatnonzero(np.bincount(failures // lanes)), share)
        registers = np.union1d(with_failures, _spread(np.arange(-(-cases // lanes)), share))
        rows = (registers[:, None] * lanes + np.arange(lanes)).reshape(-1)
        judged = rows < cases if batch.wanted is None else np.isin(rows, batch.wanted)
        self._taken.append(
            [judged, *(codes.take(rows, 0, mode="clip") for codes in (*batch.operands, *results))]
        )
        self._room -= len(registers)

    def cases(self, worst: Sequence[RawCase]) -> tuple[list[Bits], list[Bits], Flags] | None:
        """Return the operands, the results and which cases count, or None if nothing failed.

        The `worst` failures are included, as a report shows them beside the diagnosis.
        A case does not count if it only fills a register, or repeats an earlier one with the same result.
        """
        if not self._taken:
            return None
        # Under a mask, or in a pair of 4-bit values, a result depends on neighbours that were not kept.
        stands_alone = not self._claim.masked and self._claim.mask_group == 1
        blocks = [*self._taken, *(self._in_every_lane(case) for case in worst if stands_alone)]
        judged, *columns = (np.concatenate(column) for column in zip(*blocks, strict=True))
        rows = np.flatnonzero(judged)
        packed = np.hstack([codes[rows].reshape(len(rows), -1).view(np.uint8) for codes in columns])
        counted = np.zeros_like(judged)
        counted[rows[np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True)[1]]] = True
        return columns[: len(self._claim.operands)], columns[len(self._claim.operands) :], counted

    def _in_every_lane(self, case: RawCase) -> list[Bits]:
        """Return a register full of the case, in which only its own lane counts."""
        claim, lanes = self._claim, self._claim.cases_per_register
        own = case.position % lanes if case.lane is None else case.lane // claim.span
        fields = zip((*claim.operands, *claim.results), (*case.operands, *case.got), strict=True)
        copies = (
            np.resize(np.array(codes, field.format.storage), field.shape(lanes)) for field, codes in fields
        )
        return [np.arange(lanes) == own, *copies]


def _spread(items: Bits, most: int) -> Bits:
    return items[np.unique(np.linspace(0, len(items) - 1, most).astype(np.intp))]

"""Digests of a target's raw outputs, by range of inputs, for `regulp diff`."""

from collections.abc import Sequence

import numpy as np

from regulp.formats import Bits
from regulp.judge import counting
from regulp.judge.counting import Bytes
from regulp.results.evidence import BIN_BITS
from regulp.spec.batches import Batch


class Digests:
    """Sums of a term for each output and its position, so that batches may be of any size and order."""

    def __init__(self) -> None:
        self._sums = np.zeros(1 << BIN_BITS, np.uint64)

    def add(self, batch: Batch, results: Sequence[Bits], bins: Bytes | int) -> bool:
        """Add the results of the batch's judged cases, and say whether they are known to be all the same."""
        arrays = [codes if codes.flags.writeable else codes.copy() for codes in results]
        columns = [column for codes in arrays for column in ([codes] if codes.ndim == 1 else codes.T)]
        in_order = batch.wanted is None and batch.positions is None
        if in_order and isinstance(bins, int) and len(columns) == 1:
            digest, constant = counting.digest_constant(columns[0], batch.start)
            digest = digest if constant else counting.digest_run(columns[0], batch.start)
            self._sums[bins] = (int(self._sums[bins]) + int(digest)) % (1 << 64)
            return constant
        positions = np.empty(0, np.int64) if in_order else batch.judged_positions() - batch.start
        each = np.full(len(columns[0]), bins, np.uint8) if isinstance(bins, int) else bins
        counting.digest_scattered(tuple(columns), batch.start, positions, each, self._sums)
        return False

    def by_bin(self) -> dict[int, str]:
        return {index: f"{digest:016x}" for index, digest in enumerate(self._sums.tolist()) if digest}

"""Digests of a target's raw outputs, by range of inputs, for `regulp diff`."""

from collections.abc import Sequence

import numpy as np

from regulp.formats import Bits
from regulp.harness import counting
from regulp.harness.counting import Bytes, Integers
from regulp.reports.record import BIN_BITS


class Digests:
    """Sums of a term for each output and its position, so that batches may be of any size and order."""

    def __init__(self) -> None:
        self._sums = np.zeros(1 << BIN_BITS, np.uint64)

    def add_run(self, codes: Bits, start: int, only_bin: int) -> bool:
        """Adds consecutive outputs of one element each, and says whether they are all the same."""
        digest, constant = counting.digest_run(codes, start)
        self._sums[only_bin : only_bin + 1] += np.uint64(digest)
        return constant

    def add(self, results: Sequence[Bits], positions: Integers, bins: Bytes) -> None:
        columns = [column for codes in results for column in codes.reshape(len(codes), -1).T]
        for index, column in enumerate(columns):
            counting.digest_scattered(column.astype(np.uint64), positions + (index << 48), bins, self._sums)

    def by_bin(self) -> dict[int, str]:
        return {index: f"{digest:016x}" for index, digest in enumerate(self._sums.tolist()) if digest}

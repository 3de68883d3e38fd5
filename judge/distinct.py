"""Tells one input that fails many times from many inputs that fail."""

import hashlib
from collections.abc import Sequence

import numpy as np

from regulp.formats import Bits
from regulp.results.evidence import MOST_DISTINCT, DistinctInputs

_AT_A_TIME = 1024


class DistinctCounter:
    """Collects the distinct inputs of failures until there are too many, and costs nothing after that."""

    def __init__(self) -> None:
        self.is_full = False
        self._inputs: set[bytes] = set()
        self._failures = 0

    def add(self, operands: Sequence[Bits], groups: Bits) -> None:
        """Note the inputs of the cases that have a group, which are those that failed."""
        if self.is_full:
            return
        failures = np.flatnonzero(groups)
        self._failures += len(failures)
        for start in range(0, len(failures), _AT_A_TIME):
            cases = failures[start : start + _AT_A_TIME]
            rows = np.column_stack([codes[cases].astype("<u8") for codes in operands])
            self._inputs.update(map(np.ndarray.tobytes, rows))
            if len(self._inputs) > MOST_DISTINCT:
                self.is_full = True
                return

    def add_swept(self, failures: int) -> None:
        """Note failures whose inputs all differ, but are not at hand."""
        self.is_full |= failures > MOST_DISTINCT

    def counted(self) -> DistinctInputs:
        if self.is_full:
            return DistinctInputs(too_many=True)
        digests = (hashlib.blake2b(codes, digest_size=8).hexdigest() for codes in self._inputs)
        return DistinctInputs(failures=self._failures, digests=sorted(digests))

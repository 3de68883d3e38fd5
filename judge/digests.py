"""Digests a target's raw outputs, by range of inputs, for `regulp diff`.

A digest is the sum of each output times a weight that its position decides, so batches may be of any size and
order. The weights are odd, so any one changed output shows. In a sweep a weight is the product of one for a
run of positions and one for the place in that run, which halves the work.
"""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits
from regulp.formats.jit import inline, kernel, u64
from regulp.judge.counting import Bytes, Integers
from regulp.results.evidence import BIN_BITS
from regulp.spec.batches import SWEEP_POSITIONS, UNPLANNED_POSITIONS, Batch

_MULTIPLIER = u64(0x9E3779B97F4A7C15)
_RUN = 1024
_PLACE_WEIGHTS = np.frombuffer(hashlib.shake_128().digest(4 * _RUN), "<u4") | np.uint32(1)
_PLACE_SUMS = np.cumsum([0, *_PLACE_WEIGHTS.tolist()], dtype=np.uint64)


class Digests:
    """Keeps one digest for each bin of inputs."""

    def __init__(self) -> None:
        self._sums = np.zeros(1 << BIN_BITS, np.uint64)

    def add(self, batch: Batch, results: Sequence[Bits], bins: Bytes | int) -> bool:
        """Add the results of the batch's judged cases, and say whether they are known to be all the same."""
        arrays = [codes if codes.flags.writeable else codes.copy() for codes in results]
        columns = [column for codes in arrays for column in ([codes] if codes.ndim == 1 else codes.T)]
        in_order = batch.wanted is None and batch.positions is None
        is_swept = SWEEP_POSITIONS <= batch.start < UNPLANNED_POSITIONS
        if is_swept and in_order and isinstance(bins, int) and len(columns) == 1:
            return _add_swept(columns[0], batch.start, bins, self._sums)
        positions = np.empty(0, np.int64) if in_order else batch.judged_positions() - batch.start
        each = np.full(len(columns[0]), bins, np.uint8) if isinstance(bins, int) else bins
        _add_scattered(tuple(columns), batch.start, positions, is_swept, each, self._sums)
        return False

    def by_bin(self) -> dict[int, str]:
        return {index: f"{digest:016x}" for index, digest in enumerate(self._sums.tolist()) if digest}


@inline
def _weight(position: int) -> np.uint64:
    scrambled = u64(position) * _MULTIPLIER
    return (scrambled ^ (scrambled >> u64(29))) | u64(1)  # type: ignore[no-any-return]


@inline
def _folded(code: int) -> np.uint64:
    return u64(code) ^ (u64(code) >> u64(32))  # type: ignore[no-any-return]


@kernel
def _add_swept(codes: Bits, start: int, only_bin: int, sums: NDArray[np.uint64]) -> bool:
    """Add consecutive outputs of a sweep to their bin's digest, and say whether they are all the same."""
    first, varied = 0, codes.dtype.type(codes[0] ^ codes[-1])
    while first < len(codes):
        place = (start + first) % _RUN
        run, weights = codes[first : first + _RUN - place], _PLACE_WEIGHTS[place:]
        for i in range(0 if varied else len(run)):
            varied = codes.dtype.type(varied | (run[i] ^ codes[0]))
        total = (_PLACE_SUMS[place + len(run)] - _PLACE_SUMS[place]) * (
            u64(1) if varied else _folded(codes[0]) + u64(1)
        )
        for i in range(len(run) if varied else 0):
            total += _folded(run[i]) * u64(weights[i])
        sums[only_bin] += total * _weight((start + first) // _RUN)
        first += len(run)
    return not varied


@kernel
def _add_scattered(
    columns: tuple[Bits, ...],
    start: int,
    positions: Integers,
    is_swept: bool,
    bins: Bytes,
    sums: NDArray[np.uint64],
) -> None:
    """Add cases' outputs to their bins' digests. Positions count from `start`, by default one by one."""
    for i in range(len(bins)):
        position, total = start + (positions[i] if len(positions) else i), u64(0)
        for column in range(len(columns)):
            at = position + (column << 48)
            weight = _weight(at // _RUN) * u64(_PLACE_WEIGHTS[at % _RUN]) if is_swept else _weight(at)
            total += (_folded(columns[column][i]) + u64(1)) * weight
        sums[bins[i]] += total

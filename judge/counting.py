"""Compiled loops that count grades."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits
from regulp.formats.jit import inline, kernel, single_bits, where
from regulp.judge.rules import NO_DISTANCE, Errors, Steps, Violations

Integers = NDArray[np.int64]
Bytes = NDArray[np.uint8]

BUCKET_TOPS = (0, 1, 2, 3, 4, 16, 256, 65536, NO_DISTANCE - 1)
"""The most steps in each bucket of a histogram but the last."""


class Counts(NamedTuple):
    """Failures are counted by group. Group 0 is the passes, and its leaders are the largest errors of all."""

    histogram: Integers
    by_group: Integers
    failed_by_bin: Integers
    error_by_bin: Errors
    leading_scores: NDArray[np.float64]
    leading_serials: Integers
    max_steps: Integers


@kernel
def summarise(steps: Steps, errors: Errors, violations: Violations) -> tuple[bool, int, int, int]:
    """Whether any case failed, the sum and the most of the steps, and the bits of the largest error."""
    failed, total, most, largest = np.uint8(0), np.int32(0), np.int32(0), np.int32(0)
    for i in range(len(steps)):
        failed = np.uint8(failed | violations[i])
        total = np.int32(total + steps[i])
        most = max(most, steps[i])
        largest = max(largest, single_bits(errors[i]))
    return failed != 0, total, most, largest  # type: ignore[return-value]


@kernel
def bucket_of(steps: int) -> int:
    bucket = 0
    for top in BUCKET_TOPS:
        bucket += steps > top
    return bucket


@inline
def _promote(scores: NDArray[np.float64], serials: Integers, score: float, serial: int) -> None:
    place = len(scores) - 1
    while place > 0 and score > scores[place - 1]:
        scores[place], serials[place] = scores[place - 1], serials[place - 1]
        place -= 1
    scores[place], serials[place] = score, serial


@kernel
def count(
    steps: Steps, errors: Errors, groups: Bytes, bins: Bytes, first_serial: int, counts: Counts
) -> None:
    histogram, by_group, failed_by_bin, error_by_bin, scores, serials, max_steps = counts
    last, most, exact, to_beat = scores.shape[1] - 1, max_steps[0], 0, scores[0, -1]
    for i in range(len(steps)):
        distance, error, group = steps[i], errors[i], groups[i]
        if error > error_by_bin[bins[i]]:
            error_by_bin[bins[i]] = error
        if error > to_beat:
            _promote(scores[0], serials[0], error, first_serial + i)
            to_beat = scores[0, last]
        exact += distance == 0
        if distance > 1:
            histogram[bucket_of(distance)] += 1
            histogram[1] -= 1
        most = max(most, distance if distance != NO_DISTANCE else 0)
        if group:
            by_group[group] += 1
            failed_by_bin[bins[i]] += 1
            if distance > scores[group, last]:
                _promote(scores[group], serials[group], distance, first_serial + i)
    histogram[0] += exact
    histogram[1] += len(steps) - exact
    max_steps[0] = most


@kernel
def extend(lowest: Bits, highest: Bits, groups: Bytes, seen: Integers, extents: NDArray[np.uint64]) -> None:
    """Widen the row of (lowest, highest) of each group in `seen` to take in its cases."""
    none, every = lowest.dtype.type(0), lowest.dtype.type(-1)
    for group in seen:
        low, high = every, none
        for i in range(len(groups)):
            inside = groups[i] == np.uint8(group)
            low, high = min(low, where(inside, lowest[i], every)), max(high, where(inside, highest[i], none))
        extents[group, 0], extents[group, 1] = min(extents[group, 0], low), max(extents[group, 1], high)


@kernel
def top_bits(codes: Bits, shift: int) -> Bytes:
    bins = np.empty(len(codes), np.uint8)
    for i in range(len(codes)):
        bins[i] = codes[i] >> codes.dtype.type(shift & (8 * codes.itemsize - 1))
    return bins

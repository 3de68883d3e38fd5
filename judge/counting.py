"""Compiled loops that count grades."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits
from regulp.formats.jit import bits_single, i32, i64, inline, kernel, single_bits, u64, where
from regulp.judge.rules import NO_DISTANCE, Errors, Steps

Integers = NDArray[np.int64]
Bytes = NDArray[np.uint8]

_TILE = 1024
_BUCKET_TOPS = (0, 1, 2, 3, 4, 16, 256, 65536, NO_DISTANCE - 1)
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
def bucket_of(steps: int) -> int:
    bucket = 0
    for top in _BUCKET_TOPS:
        bucket += steps > top
    return bucket


@inline
def _promote(scores: NDArray[np.float64], serials: Integers, score: float, serial: int) -> None:
    place = len(scores) - 1
    while place > 0 and score > scores[place - 1]:
        scores[place], serials[place] = scores[place - 1], serials[place - 1]
        place -= 1
    scores[place], serials[place] = score, serial


@inline
def add_to_histogram(steps: Bits, cases: int, least: int, most: int, histogram: Integers) -> None:
    """Count the `cases` whose steps are not negative, given the `least` and the `most` of those."""
    for bucket in range(len(_BUCKET_TOPS)):
        top = i32(_BUCKET_TOPS[bucket])
        beyond = i32(cases if top < least else 0)
        for i in range(len(steps) if least <= top < most else 0):
            beyond = i32(beyond + (steps[i] > top))
        histogram[bucket], cases = histogram[bucket] + cases - beyond, beyond
        if not cases:
            return
    histogram[-1] += cases


@kernel
def count(
    steps: Steps, errors: Errors, groups: Bytes, bins: Bytes, first_serial: int, counts: Counts
) -> None:
    """Add graded cases to the counts, a tile at a time where they are alike and otherwise one by one."""
    histogram, by_group, failed_by_bin, error_by_bin, scores, serials, max_steps = counts
    for start in range(0, len(steps), _TILE):
        tile = slice(start, start + _TILE)
        if _count_alike(steps[tile], errors[tile], groups[tile], bins[tile], counts):
            continue
        last, most, exact, to_beat = scores.shape[1] - 1, max_steps[0], 0, scores[0, -1]
        for i in range(u64(start), u64(min(start + _TILE, len(steps)))):
            distance, error, group = steps[i], errors[i], groups[i]
            if error > error_by_bin[bins[i]]:
                error_by_bin[bins[i]] = error
            if error > to_beat:
                _promote(scores[0], serials[0], error, first_serial + i64(i))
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
                    _promote(scores[group], serials[group], distance, first_serial + i64(i))
        histogram[0] += exact
        histogram[1] += len(steps[tile]) - exact
        max_steps[0] = most


@inline
def _count_alike(steps: Steps, errors: Errors, groups: Bytes, bins: Bytes, counts: Counts) -> bool:
    """Count cases that are all of one group and bin, and of which none leads. Otherwise count none."""
    group, only_bin, scores = groups[0], bins[0], counts.leading_scores
    mixed, least, most, largest = np.uint8(0), steps[0], steps[0], np.int32(0)
    for i in range(len(steps)):
        mixed = np.uint8(mixed | (groups[i] ^ group) | (bins[i] ^ only_bin))
    for i in range(0 if mixed else len(steps)):
        least, most, largest = min(least, steps[i]), max(most, steps[i]), max(largest, single_bits(errors[i]))
    error = bits_single(largest)
    if mixed or least < most == NO_DISTANCE or error > scores[0, -1] or (group and most > scores[group, -1]):
        return False
    add_to_histogram(steps, len(steps), least, most, counts.histogram)
    counts.error_by_bin[only_bin] = max(counts.error_by_bin[only_bin], error)
    counts.max_steps[0] = max(counts.max_steps[0], most if most < NO_DISTANCE else 0)
    counts.by_group[group] += len(steps) * (group > 0)
    counts.failed_by_bin[only_bin] += len(steps) * (group > 0)
    return True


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

"""Compiled loops that count grades and digest outputs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits
from regulp.formats.jit import inline, kernel, single_bits
from regulp.judge.rules import NO_DISTANCE, Errors, Steps, Violations

Integers = NDArray[np.int64]
Bytes = NDArray[np.uint8]

_TILE = 1024
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_BUCKET_TOPS = (4, 16, 256, 65536, NO_DISTANCE - 1)
"""Steps up to the first have a bucket each."""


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
    bucket = min(steps, _BUCKET_TOPS[0])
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
def extend(lowest: Bits, highest: Bits, groups: Bytes, extents: NDArray[np.uint64]) -> None:
    """Widens each group's row of (lowest, highest) to take in its cases."""
    for i in range(len(groups)):
        if groups[i]:
            if lowest[i] < extents[groups[i], 0]:
                extents[groups[i], 0] = lowest[i]
            if highest[i] > extents[groups[i], 1]:
                extents[groups[i], 1] = highest[i]


@inline
def _factor(code: np.uint64) -> np.uint64:
    return (code ^ (code >> np.uint64(32))) + np.uint64(1)


@inline
def _weight(scrambled: np.uint64) -> np.uint64:
    """Make an odd weight from a position times `_MULTIPLIER`, so that any one changed output shows."""
    return (scrambled ^ (scrambled >> np.uint64(29))) | np.uint64(1)


@kernel
def digest_run(codes: Bits, start: int) -> tuple[np.uint64, bool]:
    """The digest of consecutive outputs, and whether they are all the same."""
    # Vector units have no 64-bit product, so positions are scrambled by repeated addition.
    scrambled, constant = np.uint64(start) * _MULTIPLIER, codes[0] == codes[-1]
    if constant:
        varied = codes[0] ^ codes[0]
        for i in range(len(codes)):
            varied |= codes[i] ^ codes[0]
        constant = varied == 0
    total = np.uint64(0)
    if constant:
        for _ in range(len(codes)):
            total, scrambled = total + _weight(scrambled), scrambled + _MULTIPLIER
        return total * _factor(np.uint64(codes[0])), True
    for i in range(len(codes)):
        total, scrambled = total + _factor(np.uint64(codes[i])) * _weight(scrambled), scrambled + _MULTIPLIER
    return total, False


@kernel
def digest_scattered(
    codes: Bits, start: int, positions: Integers, bins: Bytes, digests: NDArray[np.uint64]
) -> None:
    """A position counts from `start`. Without `positions`, the outputs are consecutive."""
    terms = np.empty(_TILE, np.uint64)
    for first in range(0, len(codes), _TILE):
        tile, places = codes[first : first + _TILE], positions[first : first + _TILE]
        for i in range(len(tile)):
            position = start + (places[i] if len(places) else first + i)
            terms[i] = _factor(np.uint64(tile[i])) * _weight(np.uint64(position) * _MULTIPLIER)
        tile_bins = bins[first : first + _TILE]
        for i in range(len(tile)):
            digests[tile_bins[i]] += terms[i]

"""The rules of judgement, as compiled loops. docs/judging.md states them in words."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits, Values
from regulp.formats.compiled import (
    BitLayout,
    Grid,
    Tapers,
    binade_of,
    fraction_bits_at,
    power_of_two,
    value_of,
)
from regulp.formats.jit import bits_double, double_bits, i64, inline, kernel
from regulp.oracles.answers import Flags

Steps = NDArray[np.int32]
Errors = NDArray[np.float32]
Violations = NDArray[np.uint8]
Expected = tuple[Values, Values, Flags, Steps]
"""Each case's want, exact value, whether it must be exact, and its bound in steps."""
Graded = tuple[Steps, Errors, Violations]

_TILE = 256
_MAGNITUDE, _EXPONENT = (1 << 63) - 1, 0x7FF << 52

# What is wrong with a result.
NOTHING, DISTANCE, ZERO_SIGN, SUBNORMAL, NOT_FINITE = range(5)
VIOLATIONS = 5

NO_DISTANCE = 2**31 - 1
MOST_STEPS = NO_DISTANCE - 1
ERROR_UNITS = 10_000
"""Real errors are whole multiples of one ulp over this, so that the oracle's last bits never show."""


class Rules(NamedTuple):
    largest: float
    ceiling: float
    """The result that stands for every greater value: infinity's place on the grid, or the largest."""
    flush_below: float
    """The smallest normal where subnormals are not supported, else zero."""
    flush_to_plus_zero: bool
    saturating: bool
    nan_becomes_zero: bool
    nan_has_sign: bool


@inline
def _rank(magnitude: float, grid: Grid, tapers: Tapers | None) -> float:
    """Steps from zero, with an unbounded exponent."""
    binade = binade_of(magnitude, grid)
    bits = fraction_bits_at(binade, grid, tapers)
    below = (binade - grid.min_exponent) << grid.fraction_bits
    if tapers is not None:
        below += 1 - (1 << bits)
        for level in range(3):
            first, last = tapers[level]
            below += min(max(binade - first, 0), last - first + 1) << level
    return below + magnitude * power_of_two(bits - binade)


@kernel
def steps_between(one: Values, other: Values, grid: Grid, steps: Steps) -> None:
    for i in range(len(steps)):
        distance = abs(_rank(abs(one[i]), grid, None) - _rank(abs(other[i]), grid, None))
        steps[i] = distance if distance < MOST_STEPS else 0


@kernel
def grade_floats(
    codes: Bits,
    answer: Expected,
    layout: BitLayout,
    grid: Grid,
    tapers: Tapers | None,
    rules: Rules,
    grades: Graded,
) -> None:
    """`layout` and `grid` differ only for a format whose codes have been widened to floats."""
    for start in range(0, len(codes), _TILE):
        tile = slice(start, start + _TILE)
        expected = (answer[0][tile], answer[1][tile], answer[2][tile], answer[3][tile])
        graded = (grades[0][tile], grades[1][tile], grades[2][tile])
        if layout.fraction_bits != grid.fraction_bits or not _all_plainly_pass(
            codes[tile], expected, layout, graded
        ):
            _apply_every_rule(codes[tile], expected, layout, grid, tapers, rules, graded)


@inline
def _all_plainly_pass(codes: Bits, answer: Expected, layout: BitLayout, grades: Graded) -> bool:
    """Between normal finite values of one sign, no rule applies but the bound, and codes count the steps."""
    wants, exacts, stricts, bounds = answer
    all_steps, errors, violations = grades
    shift, sign_bit = 52 - layout.fraction_bits, 1 << layout.sign_position
    bias, lowest = (layout.min_exponent + 1022) << layout.fraction_bits, (1 << layout.fraction_bits) + 1
    units = power_of_two(layout.fraction_bits) * ERROR_UNITS
    # Negative as soon as any case is outside any limit.
    margins = 0
    for i in range(len(codes)):
        code, want = i64(codes[i]), double_bits(wants[i])
        size, want_size = code & (sign_bit - 1), ((want & _MAGNITUDE) >> shift) - bias
        steps = abs(size - want_size)
        margins |= (want ^ (code << (63 - layout.sign_position))) | ((0 if stricts[i] else bounds[i]) - steps)
        margins |= (min(size, want_size) - lowest) | (layout.largest_code - 1 - max(size, want_size))
        per_ulp = bits_double((2046 << 52) - (double_bits(exacts[i]) & _EXPONENT))
        errors[i] = np.rint(abs(bits_double((size + bias) << shift) - abs(exacts[i])) * per_ulp * units)
        all_steps[i], violations[i] = steps, NOTHING
    return margins >= 0


@inline
def _apply_every_rule(
    codes: Bits,
    answer: Expected,
    layout: BitLayout,
    grid: Grid,
    tapers: Tapers | None,
    rules: Rules,
    grades: Graded,
) -> None:
    wants, exacts, stricts, bounds = answer
    all_steps, errors, violations = grades
    ceiling_rank = _rank(rules.ceiling, grid, tapers)
    flushed_ranks = max(_rank(rules.flush_below, grid, tapers) - 1, 0.0)
    for i in range(len(codes)):
        got, want, exact = value_of(i64(codes[i]), layout), wants[i], exacts[i]
        zeroed = rules.nan_becomes_zero & (want != want)
        want, exact = (0.0 if zeroed else want), (0.0 if zeroed else exact)
        strict = stricts[i] | zeroed | (abs(want) == math.inf)
        bound = 0 if strict else bounds[i]
        size = rules.ceiling if abs(got) > rules.ceiling else abs(got)
        is_zero, same_sign = got == 0, (double_bits(got) ^ double_bits(want)) >= 0

        # The ceiling stands for all that is above it, and a flushed zero for every subnormal.
        want_rank = _rank(abs(want), grid, tapers)
        nearest = ceiling_rank if (size == rules.ceiling) & (want_rank > ceiling_rank) else want_rank
        nearest = (0.0 if nearest <= flushed_ranks else nearest - flushed_ranks) if is_zero else nearest
        steps = abs(_rank(size, grid, tapers) - (nearest if same_sign else -nearest))

        unsigned_flush = rules.flush_to_plus_zero & is_zero & (not strict)
        plus_zero = double_bits(got) == 0
        right_sign = (plus_zero | (same_sign & (want_rank <= bound))) if unsigned_flush else same_sign
        violation = NOTHING if right_sign else (ZERO_SIGN if is_zero else DISTANCE)
        violation = violation if steps <= bound else DISTANCE
        tiny = (size > 0) & (size < power_of_two(grid.min_exponent))
        violation = SUBNORMAL if tiny & ((violation != NOTHING) | (size < rules.flush_below)) else violation
        both_nan = (got != got) & (want != want) & (same_sign | (not rules.nan_has_sign))
        violation = NOT_FINITE if (got != got) | (rules.saturating & (abs(got) == math.inf)) else violation
        violations[i] = NOTHING if both_nan else violation

        measurable = (steps < math.inf) & (violation != NOT_FINITE)
        counted = steps if steps < MOST_STEPS else MOST_STEPS
        all_steps[i] = np.int32(counted if measurable else (0.0 if both_nan else NO_DISTANCE))

        # An overflow or a flush that the claim asks for is no error.
        binade = binade_of(abs(exact), grid)
        ulps = power_of_two(fraction_bits_at(binade, grid, tapers) - binade)
        error = abs(math.copysign(size, got) - exact) * ulps * ERROR_UNITS
        excused = ((steps == 0) & (abs(exact) > rules.largest)) | (
            is_zero & (rules.flush_below > 0) & (steps <= bound)
        )
        errors[i] = np.rint(error if error < 1e34 else 1e34) if measurable & (not excused) else 0.0


@kernel
def grade_integers(got: NDArray[np.int64], want: NDArray[np.int64], grades: Graded) -> None:
    all_steps, errors, violations = grades
    for i in range(len(got)):
        distance = min(np.uint64(max(got[i], want[i]) - min(got[i], want[i])), np.uint64(MOST_STEPS))
        all_steps[i] = distance
        errors[i] = np.float32(np.int32(distance)) * np.float32(ERROR_UNITS)
        violations[i] = DISTANCE if distance else NOTHING

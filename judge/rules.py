"""The rules of judgement, as compiled loops. definition.py states them plainly."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits, Values
from regulp.formats.compiled import (
    BitLayout,
    Grid,
    Tapers,
    fraction_bits_at,
    power_of_two,
    value_of,
)
from regulp.formats.jit import (
    bits_double,
    double_bits,
    i32,
    i64,
    inline,
    kernel,
    shifted_left,
    single_bits,
    u32,
    where,
)
from regulp.oracles.answers import Flags
from regulp.spec.terms import NO_BOUND

Steps = NDArray[np.int32]
Errors = NDArray[np.float32]
Violations = NDArray[np.uint8]
Expected = tuple[Values, Values, Flags, Steps]
"""Each case's want, exact value, whether it must be exact, and its bound in steps."""
Graded = tuple[Steps, Errors, Violations]

_TILE = 512
_LEAST_FLOAT = 2.0**-149
_INFINITY_HIGH = 0x7FF << 20
"""The high word of a float64 infinity."""

# What is wrong with a result.
NOTHING, DISTANCE, ZERO_SIGN, SUBNORMAL, NOT_FINITE = range(5)
VIOLATIONS = 5

NO_DISTANCE = 2**31 - 1
MOST_STEPS = NO_BOUND
ERROR_UNITS = 10_000
"""Real errors are whole multiples of one ulp over this, so that the oracle's last bits never show."""
GREATEST_ERROR = float(np.float32(1e34))
ROUNDS_DOWN = 0.49
"""An error that is no more than this many units above a whole number is recorded as that number."""


class Rules(NamedTuple):
    """What a claim and a reading ask of results in one format."""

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
def _rank(magnitude: float, grid: Grid, tapers: Tapers | None) -> int:
    """Count the steps from zero to a value of the format, with an unbounded exponent."""
    # This moves the subnormals into the binade below the lowest, where they are evenly spaced too.
    moved = (magnitude + power_of_two(grid.min_exponent)) * 0.5
    bits = double_bits(where(moved > magnitude, moved, magnitude)) & ((1 << 63) - 1)
    binade = (bits >> 52) - 1023
    below = (binade - grid.min_exponent + 1) << (grid.fraction_bits & 63)
    if tapers is not None:
        for level in range(3):
            first, last = tapers[level]
            below += min(max(binade - first, 0), last - first + 1) << level
    return below + ((bits & ((1 << 52) - 1)) >> ((52 - fraction_bits_at(binade, grid, tapers)) & 63))


@kernel
def steps_between(one: Values, other: Values, grid: Grid, steps: Steps) -> None:
    for i in range(len(steps)):
        steps[i] = min(abs(_rank(abs(one[i]), grid, None) - _rank(abs(other[i]), grid, None)), MOST_STEPS)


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
    """Apply every rule to each case, in loops without branches, each on numbers of one width.

    `layout` and `grid` differ only for a format whose codes have been widened to floats.
    """
    wants, exacts, stricts, bounds = answer
    steps, errors, violations = grades
    ranks, want_ranks = np.empty(_TILE, np.uint32), np.empty(_TILE, np.uint32)
    want_highs, strict_words = np.empty(_TILE, np.int32), np.empty(_TILE, np.uint32)
    limits = _rank(rules.ceiling, grid, tapers), _rank(power_of_two(grid.min_exponent), grid, tapers)
    for start in range(0, len(codes), _TILE):
        tile = slice(start, start + _TILE)
        got, want = codes[tile], wants[tile]
        _measure_errors(got, want, exacts[tile], layout, grid, tapers, rules, errors[tile])
        for i in range(len(got)):
            want_ranks[i] = min(_rank(abs(want[i]), grid, tapers), (1 << 32) - 1)
            want_highs[i] = double_bits(want[i]) >> 32
        if layout.fraction_bits == grid.fraction_bits:
            for i in range(len(got)):
                ranks[i] = got[i] & u32((1 << layout.sign_position) - 1)
        else:
            for i in range(len(got)):
                ranks[i] = _rank(
                    min(rules.ceiling, abs(value_of(got[i], layout, _LEAST_FLOAT))), grid, tapers
                )
        strict = stricts[tile]
        for i in range(len(got)):
            strict_words[i] = where(strict[i], _INFINITY_HIGH, u32(0))
        expected = want_ranks, want_highs, strict_words, bounds[tile]
        _apply_rules(
            got, ranks, expected, layout, limits, rules, (steps[tile], errors[tile], violations[tile])
        )


@inline
def _measure_errors(
    codes: Bits,
    wants: Values,
    exacts: Values,
    layout: BitLayout,
    grid: Grid,
    tapers: Tapers | None,
    rules: Rules,
    errors: Errors,
) -> None:
    """Fill in the real errors, negated where the exact value is past the largest."""
    least, sign_bit = power_of_two(grid.min_exponent), 1 << layout.sign_position
    shift, bias = (52 - layout.fraction_bits) & 63, (layout.min_exponent + 1022) << 52
    for i in range(len(codes)):
        code, exact = i64(codes[i]), where(wants[i] == wants[i], exacts[i], 0.0)
        size = bits_double(((code & (sign_bit - 1)) << shift) + bias)
        subnormal = 2 * size - power_of_two(layout.min_exponent)
        size = where(subnormal < size, subnormal, size)
        got = math.copysign(
            where(size < rules.ceiling, size, rules.ceiling),
            bits_double(code << ((63 - layout.sign_position) & 63)),
        )
        power = double_bits(where(abs(exact) > least, abs(exact), least)) & (0x7FF << 52)
        per_ulp = bits_double(((2046 + fraction_bits_at((power >> 52) - 1023, grid, tapers)) << 52) - power)
        error = abs((got - exact) * per_ulp) * ERROR_UNITS
        error = where(error < GREATEST_ERROR, error, GREATEST_ERROR)
        errors[i] = math.copysign(np.rint(error), rules.largest - abs(exact))


@inline
def _apply_rules(
    codes: Bits,
    ranks: Bits,
    expected: tuple[Bits, Bits, Bits, Steps],
    layout: BitLayout,
    limits: tuple[int, int],
    rules: Rules,
    grades: Graded,
) -> None:
    """Grade results by their ranks. A right answer is its rank and the high word of its float64.

    A strict case has infinity's high word in `stricts`, as an infinite or NaN answer is strict too.
    """
    want_ranks, want_highs, stricts, bounds = expected
    all_steps, errors, violations = grades
    ceiling, smallest_normal, most, never = u32(limits[0]), u32(limits[1]), u32(MOST_STEPS), u32(NO_DISTANCE)
    to_sign, magnitude_mask = u32(31 - layout.sign_position), u32((1 << layout.sign_position) - 1)
    # The claim's flags become thresholds, which cost far less in vector code.
    flushed = where(rules.flush_below > 0, smallest_normal - 1, u32(0))
    zeroed_above = where(rules.nan_becomes_zero, _INFINITY_HIGH, never)
    nan_above = u32(max(layout.largest_code, layout.infinity_code))
    finite_to = where(rules.saturating, layout.largest_code, nan_above)
    unsigned_below, nan_sign = u32(rules.flush_to_plus_zero), where(rules.nan_has_sign, -1, i32(0))
    for i in range(len(codes)):
        magnitude, rank = u32(codes[i] & magnitude_mask), min(ranks[i], ceiling)
        want_high = u32(want_highs[i] & never)
        zeroed, want_nan = want_high > zeroed_above, want_high > u32(_INFINITY_HIGH)
        want_rank, got_sign = where(zeroed, 0, want_ranks[i]), i32(shifted_left(codes[i], to_sign))
        signs = i32(got_sign ^ where(zeroed, 0, want_highs[i]))
        strict = max(stricts[i], want_high) >= u32(_INFINITY_HIGH)
        bound, is_zero = where(strict, 0, u32(bounds[i])), rank < u32(1)

        # The ceiling stands for all that is above it, and a flushed zero for every subnormal.
        nearest = where(rank == ceiling, min(want_rank, ceiling), want_rank)
        nearest = where(is_zero, max(nearest, flushed) - flushed, nearest)
        apart = u32(max(rank, nearest) - min(rank, nearest))
        steps = min(where(signs < 0, rank + min(nearest, most), apart), most)
        # No number of steps leads to a NaN, or from below the ceiling to an infinity.
        endless = (
            i32(want_high) >= where(rank == ceiling, _INFINITY_HIGH + 1, i32(_INFINITY_HIGH))
        ) & ~zeroed
        not_finite = magnitude > finite_to
        steps = where(endless | not_finite, never, steps)

        unsigned_flush = (rank < unsigned_below) & ~strict
        wrong_sign = where(unsigned_flush, got_sign & (signs | i32(bound - min(want_rank, most))), signs) < 0
        violation = where(wrong_sign, where(is_zero, ZERO_SIGN, i32(DISTANCE)), i32(NOTHING))
        violation = where(steps > bound, DISTANCE, violation)
        forbidden = where(violation != i32(NOTHING), smallest_normal - 1, flushed)
        violation = where(~is_zero & (rank <= forbidden), SUBNORMAL, violation)
        both_nan = (magnitude > nan_above) & want_nan & ~zeroed & (i32(signs & nan_sign) >= 0)
        violations[i] = where(both_nan, NOTHING, where(not_finite, NOT_FINITE, violation))
        all_steps[i] = where(both_nan, 0, steps)

        # An overflow or a flush that the claim asks for is no error.
        overflowed = (steps < u32(1)) & (single_bits(errors[i]) < 0)
        near = steps <= where(bound == most, 1, bound)  # No bound at all excuses no more than 1 ulp does.
        excused = overflowed | ((rank < min(flushed, u32(1))) & near)
        errors[i] = where((steps == never) | excused, 0, abs(errors[i]))


@kernel
def grade_integers(got: NDArray[np.int64], want: NDArray[np.int64], grades: Graded) -> None:
    all_steps, errors, violations = grades
    for i in range(len(got)):
        distance = min(np.uint64(max(got[i], want[i]) - min(got[i], want[i])), np.uint64(MOST_STEPS))
        all_steps[i] = distance
        errors[i] = np.float32(np.int32(distance)) * np.float32(ERROR_UNITS)
        violations[i] = DISTANCE if distance else NOTHING

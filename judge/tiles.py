"""Measures a sweep's results against a parabola, one tile of consecutive floats at a time.

The parabola meets the function at three operands of the tile, and the function's record bounds how far apart
the two can be. It serves a tile whose exact values all lie in one binade of normal numbers. A case that comes
within that bound of a tie or a limit is left to the screen and the full rules, as is every other tile.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from regulp.formats import FLOAT, Bits, FloatFormat, Values
from regulp.formats.compiled import power_of_two, widened
from regulp.formats.jit import (
    bits_single,
    double_bits,
    f32,
    f64,
    fma,
    i32,
    inline,
    kernel,
    single_bits,
    where,
)
from regulp.judge.counting import Bytes, Integers, add_to_histogram, bucket_of
from regulp.judge.ordinary import (
    FAR_BINADES,
    Counted,
    Limits,
    Seen,
    count_ordinary,
    gather,
    in_ulps,
    limits_of,
)
from regulp.judge.rules import MOST_STEPS
from regulp.oracles import fast
from regulp.oracles.answers import Flags
from regulp.oracles.functions import FUNCTIONS
from regulp.results.evidence import STEP_BUCKETS
from regulp.spec import Claim, Rounding

TILE = 512
_MIDDLE = 255
"""The parabola's operands are the tile's first, this one, and the one as far again."""
_INTERPOLATION_ERROR = 0.385 / 6
"""Of a parabola through three points h apart, over h^3 and the third derivative. 0.385 > 2 / sqrt(27)."""
_MOST_DOUBT = 0.01
_PLACES = np.arange(TILE, dtype=np.float32) - _MIDDLE


class _Parabola(NamedTuple):
    """Holds a tile's exact values as a line of whole codes, and a float32 parabola above it."""

    first_code: Any
    whole_slope: Any
    terms: tuple[Any, Any, Any]
    doubt: float


class Tiles:
    """Counts the cases of a sweep's batch that are clearly within the bound, or clearly not."""

    def __init__(self, claim: Claim, element: FloatFormat) -> None:
        self._claim, self._element, self._function = claim, element, FUNCTIONS[claim.operation]
        self._evaluate = fast.Evaluator(claim, claim.readings[0], 3 * (1 << FLOAT.fraction_bits) // TILE)
        # The error of the three values grows by 1.25 times at most between them.
        self._relative_error = 1.3 * (fast.error_of(claim) + 2.0**-50)

    @classmethod
    def of(cls, claim: Claim) -> Self | None:
        """Return the tiles of a claim that the screen serves, if it rounds a smooth function to nearest."""
        is_smooth = claim.source is FLOAT and FUNCTIONS[claim.operation].third_derivative
        to_nearest = claim.rounding in (None, Rounding.RINT, Rounding.ROUND)
        return cls(claim, claim.destination) if is_smooth and to_nearest else None  # type: ignore[arg-type]

    @np.errstate(all="ignore")
    def count(self, operands: Sequence[Bits], codes: Bits, bins: Bytes | int, seen: Seen) -> Counted | None:
        """Count what can be counted of cases whose one operand rises within a binade, if anything can."""
        element, function = self._element, self._function
        assert function.third_derivative
        if len(codes) % TILE or not isinstance(bins, int):
            return None
        exact, (x,) = self._evaluate([operands[0][0] + _points(len(codes))])
        gap = x[1] - x[0]
        low, high = sorted((x[0], x[-1] + gap / _MIDDLE))
        # A listed result must be exact, and a failure at a subnormal operand is of another kind.
        listed = any(low <= operand <= high for operand, _ in function.exact_values)
        if listed or not min(abs(low), abs(high)) >= FLOAT.smallest_normal:
            return None
        error = _INTERPOLATION_ERROR * abs(gap) ** 3 * function.third_derivative(low, high)
        failed = np.zeros(len(codes) if seen.failing_steps else 0, np.bool_)
        counted = Counted(np.empty(len(codes) + 1, np.int64), failed, np.zeros(len(STEP_BUCKETS), np.int64))
        errors, limits = (
            (self._relative_error, float(error)),
            limits_of(self._claim, float(seen.errors[bins]), *seen[1:]),
        )
        found = _count(exact, errors, widened(element, codes), element.min_exponent, limits, counted)
        return Counted(counted.left[:found], failed, counted.histogram)


@lru_cache(maxsize=4)
def _points(cases: int) -> Bits:
    """Return the positions at which the parabolas meet the function."""
    return (np.arange(0, cases, TILE)[:, None] + np.arange(0, TILE, _MIDDLE)).astype(np.uint32).ravel()


@kernel
def _count(
    exact: Values,
    errors: tuple[float, float],
    codes: Bits,
    min_exponent: int,
    limits: Limits,
    counted: Counted,
) -> int:
    """Count each tile whole, or else case by case, and return how many cases are left.

    `errors` are the parabola's, relative and absolute.
    """
    bits, per_binade, found = limits.fraction_bits, 1 << limits.fraction_bits, 0
    wants, offsets = np.empty(TILE, np.int32), np.empty(TILE, np.float32)
    left, no_failures = np.empty(TILE, np.bool_), np.empty(TILE, np.bool_)
    histogram, most_error = counted.histogram, min(limits.error + f64(limits.error_tail), limits.real_bound)
    for index in range(len(codes) // TILE):
        cases, middle = slice(index * TILE, (index + 1) * TILE), exact[3 * index + 1]
        binade = (double_bits(abs(middle)) >> 52) - 1023
        below = (binade - min_exponent) << bits
        # In steps, and with the sign taken off, the function is near centre + slope t + curve t^2.
        scale = math.copysign(power_of_two(bits - binade), middle)
        before, centre, after = exact[3 * index] * scale, middle * scale, exact[3 * index + 2] * scale
        slope, curve = (after - before) * (0.5 / _MIDDLE), (after + before - 2 * centre) * (0.5 / _MIDDLE**2)
        reach = abs(slope) * (TILE // 2) + abs(curve) * (TILE // 2) ** 2 + 1
        doubt = errors[0] * (centre + reach) + errors[1] * abs(scale)
        is_normal = below >= 0 and below + 2 * per_binade - 1 <= limits.largest_code
        if not (is_normal and per_binade + reach < centre < 2 * per_binade - reach and doubt < _MOST_DOUBT):
            for case in range(cases.start, cases.stop):
                counted.left[found], found = case, found + 1
            continue
        code = i32((middle < 0) * (1 << limits.sign_position) + below + int(centre))
        fraction = centre - int(centre)
        # Counting a tile from its extremes takes a fifth of the time. Its first result gives the sign.
        wrong_sign = i32((codes[cases.start] ^ code) & (1 << limits.sign_position))
        parabola = _in_singles(i32(code ^ wrong_sign), fraction, slope, curve, doubt)
        distance, off = _distances(codes[cases], parabola)
        error = _greatest_error(code, distance, reach, limits)
        if off >= 0 and not wrong_sign and error < min(most_error, min(limits.bound, 1) + 0.5):
            histogram[0], histogram[1] = histogram[0] + TILE - off, histogram[1] + off
            continue
        failed = counted.failed[cases] if len(counted.failed) else no_failures
        if wrong_sign:
            # The way to such a result leads through zero, so its steps are about twice the code.
            steps, spread = 2 * (below + int(centre)), int(distance + 2 * reach + 2)
            least, most = min(steps - spread, MOST_STEPS), min(steps + spread, MOST_STEPS)
            is_seen = error + 2 * (centre + reach) < limits.error and most <= limits.failing_steps
            if is_seen and bucket_of(least) == bucket_of(most):
                failed[:], histogram[bucket_of(most)] = True, histogram[bucket_of(most)] + TILE
                continue
        elif error < most_error and _count_whole(codes[cases], parabola, limits, wants, failed, histogram):
            continue
        for i in range(TILE):
            above = fma(fma(curve, f64(_PLACES[i]), slope), f64(_PLACES[i]), fraction)
            offsets[i], is_clear = above - np.rint(above), abs(above - np.rint(above)) < 0.5 - doubt
            wants[i] = where(is_clear, i32(code + i32(np.rint(above))), i32(0))
        if count_ordinary(codes[cases], (wants, offsets, doubt), limits, (left, failed), histogram) < TILE:
            found = gather(left, cases.start, counted.left, found)
    return found


@inline
def _in_singles(code: int, fraction: float, slope: float, curve: float, doubt: float) -> _Parabola:
    # Whole steps are taken off in integers, without error. float32 rounds the rest three times.
    whole_slope, rest = i32(np.rint(slope)), slope - np.rint(slope)
    doubt += (abs(rest) * (TILE // 2) + abs(curve) * (TILE // 2) ** 2 + 2) * 3 * 2.0**-24
    return _Parabola(
        i32(code - _MIDDLE * whole_slope), whole_slope, (f32(fraction), f32(rest), f32(curve)), doubt
    )


@inline
def _above_line(i: int, terms: tuple[Any, Any, Any]) -> Any:
    return fma(fma(terms[2], _PLACES[i], terms[1]), _PLACES[i], terms[0])


@inline
def _distances(codes: Bits, parabola: _Parabola) -> tuple[float, int]:
    """Bound the results' distance in steps, and count those over half a step off: -1 if that is in doubt."""
    line, whole_slope, terms, doubt = parabola
    # The bits of positive floats are in order, and LLVM vectorises the least and greatest of integers.
    greatest, from_tie, off = i32(0), single_bits(f32(1)), i32(0)
    for i in range(TILE):
        distance, line = abs(f32(i32(codes[i] - line)) - _above_line(i, terms)), i32(line + whole_slope)
        greatest, off = max(greatest, single_bits(distance)), i32(off + (distance > f32(0.5)))
        from_tie = min(from_tie, single_bits(abs(distance - f32(0.5))))
    return f64(bits_single(greatest)) * (1 + 2.0**-22) + doubt, off if bits_single(from_tie) > doubt else -1


@inline
def _greatest_error(code: int, distance: float, reach: float, limits: Limits) -> float:
    """Bound the error of results within `distance` steps of exact values that are within `reach` of `code`.

    It is infinite unless all such results are normal numbers of one sign.
    """
    per_binade, size = 1 << limits.fraction_bits, code & ((1 << limits.sign_position) - 1)
    centre, spread = size & (per_binade - 1), int(distance + reach + 1)
    if not (per_binade <= size - spread and size + spread <= limits.largest_code):
        return math.inf
    # Steps are shorter below the exact values' binade, and longer above it.
    if centre + spread < per_binade:
        return distance
    furthest: float = in_ulps(min(centre + spread, FAR_BINADES * per_binade), limits.fraction_bits)
    return max(distance, furthest - (per_binade + centre - reach))


@inline
def _count_whole(
    codes: Bits, parabola: _Parabola, limits: Limits, steps: Bits, failed: Flags, histogram: Integers
) -> bool:
    """Count a tile of ordinary cases with no new largest error, unless a tie or a step count stands out."""
    line, whole_slope, terms, doubt = parabola
    least, most, offset = i32(MOST_STEPS), i32(0), i32(0)
    for i in range(TILE):
        above = _above_line(i, terms)
        steps[i], line = abs(i32(codes[i] - line - i32(np.rint(above)))), i32(line + whole_slope)
        least, most = min(least, steps[i]), max(most, steps[i])
        offset = max(offset, single_bits(abs(above - np.rint(above))))
    fails = most > limits.bound
    if bits_single(offset) + doubt >= 0.5 or most > (limits.failing_steps if fails else limits.passing_steps):
        return False
    for i in range(TILE if fails else 0):
        failed[i] = steps[i] > limits.bound
    add_to_histogram(steps, TILE, least, most, histogram)
    return True

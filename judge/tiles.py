"""Measures a sweep's results against a parabola, one tile of consecutive floats at a time.

The parabola meets the function at three operands of the tile, and the function's record bounds how far apart
the two can be. A tile is counted only if no result comes within that bound of a limit, and all lie with their
exact values in one binade of normal numbers. There no rule applies but the bound, and the difference of two
codes is their distance in steps. Every other tile is left to the screen and the full rules.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from regulp.formats import FLOAT, Bits, FloatFormat, Values
from regulp.formats.compiled import power_of_two, widened
from regulp.formats.jit import bits_single, double_bits, f32, fma, i32, inline, kernel, single_bits, where
from regulp.judge.counting import Integers
from regulp.judge.rules import ERROR_UNITS, ROUNDS_DOWN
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
_BUCKET_EDGES = tuple(np.float32(top + 0.5) for top in (0, 1, 2, 3, 4, 16, 256))
_PAST_THE_EDGES, _MOST_STEPS = 300, 65536


class _Limits(NamedTuple):
    """Distances from the exact value are in steps."""

    fraction_bits: int
    min_exponent: int
    largest_code: int
    sign_position: int
    relative_error: float
    absolute_error: float
    """The parabola is within the sum of these two of the function."""
    passes_to: float
    counted_to: float


class Tiles:
    """Counts the tiles of a sweep's batch in which every case is clearly within the bound, or clearly not."""

    def __init__(self, claim: Claim, element: FloatFormat) -> None:
        self._claim, self._element, self._function = claim, element, FUNCTIONS[claim.operation]
        self._evaluate = fast.Evaluator(claim, claim.readings[0], 3 * (1 << FLOAT.fraction_bits) // TILE)

    @classmethod
    def of(cls, claim: Claim) -> Self | None:
        """Return the tiles of a claim that the screen serves, if it rounds a smooth function to nearest."""
        is_smooth = claim.source is FLOAT and FUNCTIONS[claim.operation].third_derivative
        to_nearest = claim.rounding in (None, Rounding.RINT, Rounding.ROUND)
        return cls(claim, claim.destination) if is_smooth and to_nearest else None  # type: ignore[arg-type]

    @np.errstate(all="ignore")
    def count(
        self, operands: Bits, codes: Bits, error_seen: float, distance_seen: float
    ) -> tuple[Integers, Integers, Flags] | None:
        """Return the positions that are left, a histogram of the others' steps, and which of those fail.

        A tile is also left if it could hold an error or a distance greater than those seen. The last array
        is empty where no case may fail. None means that no tile was counted.
        """
        if len(codes) % TILE or not len(codes):
            return None
        counted_to = min((error_seen + ROUNDS_DOWN) / ERROR_UNITS, distance_seen)
        claim, element, function = self._claim, self._element, self._function
        assert function.third_derivative
        exact, (x,) = self._evaluate([operands.reshape(-1, TILE)[:, ::_MIDDLE]])
        low, high = sorted((x[0], x[-1] + (x[1] - x[0]) / _MIDDLE))
        error = _INTERPOLATION_ERROR * abs(x[1] - x[0]) ** 3 * function.third_derivative(low, high)
        # A listed result must be exact, and a failure at a subnormal operand is of another kind.
        listed = any(low <= operand <= high for operand, _ in function.exact_values)
        if listed or not min(abs(low), abs(high)) >= FLOAT.smallest_normal:
            error = math.inf
        limits = _Limits(
            *(element.fraction_bits, element.min_exponent, element.largest_code, element.bits - 1),
            # The error of the three values grows by less than this between them.
            *(1.5 * (fast.error_of(claim) + 2.0**-50), float(error)),
            *(float(claim.real_ulp or claim.ulp + 0.5), float(counted_to)),
        )
        left = np.ones(len(codes) // TILE, np.bool_)
        failed = np.zeros(len(codes) if counted_to > limits.passes_to else 0, np.bool_)
        histogram = np.zeros(len(STEP_BUCKETS), np.int64)
        _count(exact, widened(element, codes), limits, left, histogram, failed)
        if left.all():
            return None
        return (np.flatnonzero(left)[:, None] * TILE + np.arange(TILE)).reshape(-1), histogram, failed


@inline
def _distance(codes: Bits, i: int, parabola: tuple[Any, ...]) -> Any:
    """Return a result's distance from the parabola. Whole steps are taken off in integers, without error."""
    first_code, whole_slope, offset, slope, curve = parabola
    place = i32(i - _MIDDLE)
    rest = f32(i32(i32(codes[i]) - first_code - i32(place * whole_slope)))
    return abs(rest - fma(fma(curve, f32(place), slope), f32(place), offset))


@kernel
def _count(
    exact: Values, codes: Bits, limits: _Limits, left: Flags, histogram: Integers, failed: Flags
) -> None:
    per_binade, distances = 1 << limits.fraction_bits, np.empty(TILE, np.float32)
    for index in range(len(left)):
        tile, middle = codes[index * TILE : (index + 1) * TILE], exact[3 * index + 1]
        binade = (double_bits(abs(middle)) >> 52) - 1023
        below = (binade - limits.min_exponent) << limits.fraction_bits
        if below < 0 or below + 2 * per_binade - 1 > limits.largest_code:
            continue
        # In steps, and with the sign taken off, the function is near centre + slope t + curve t^2.
        scale = math.copysign(power_of_two(limits.fraction_bits - binade), middle)
        before, centre, after = exact[3 * index] * scale, middle * scale, exact[3 * index + 2] * scale
        slope, curve = (after - before) / (2 * _MIDDLE), (after + before - 2 * centre) / (2 * _MIDDLE**2)
        bend = abs(curve) * (TILE // 2) ** 2
        room = min(centre - per_binade, 2 * per_binade - centre) - abs(slope) * (TILE // 2) - bend - 1
        # float32 rounds the coefficients, and then twice more.
        doubt = (abs(slope - np.rint(slope)) * (TILE // 2) + bend + 2) * 3 * 2.0**-24
        doubt += limits.relative_error * 2 * per_binade + limits.absolute_error * abs(scale)
        if not (room > 0 and doubt < 0.01):
            continue
        first_code = (middle < 0) * (1 << limits.sign_position) + below + int(centre)
        whole, rest = (first_code, int(np.rint(slope))), (centre - int(centre), slope - np.rint(slope))
        parabola = i32(whole[0]), i32(whole[1]), f32(rest[0]), f32(rest[1]), f32(curve)

        # The bits of positive floats are in order, and LLVM vectorises the least and greatest of integers.
        greatest, nearest_edge, off = i32(0), single_bits(f32(1)), i32(0)
        for i in range(len(tile)):
            distances[i] = distance = _distance(tile, i, parabola)
            greatest = max(greatest, single_bits(distance))
            nearest_edge = min(nearest_edge, single_bits(abs(distance - f32(0.5))))
            off = i32(off + (distance > f32(0.5)))
        furthest = np.float64(bits_single(greatest)) * (1 + 2.0**-23) + doubt
        if not (furthest < min(room, limits.counted_to, _MOST_STEPS) and bits_single(nearest_edge) > doubt):
            continue
        if furthest < min(limits.passes_to, 1.5):
            histogram[0], histogram[1], left[index] = histogram[0] + TILE - off, histogram[1] + off, False
        else:
            its_failed = failed[index * TILE : (index + 1) * TILE]
            left[index] = not _count_by_bucket(distances, furthest, doubt, limits, histogram, its_failed)


@inline
def _count_by_bucket(
    distances: Bits,
    furthest: float,
    doubt: float,
    limits: _Limits,
    histogram: Integers,
    failed: Flags,
) -> bool:
    """Count a tile whose results may fail or be several steps off, unless one is too near an edge."""
    nearest_edge, bound = single_bits(f32(1)), f32(limits.passes_to)
    for i in range(len(distances)):
        capped = where(distances[i] < f32(_PAST_THE_EDGES), distances[i], f32(_PAST_THE_EDGES))
        nearest_edge = min(nearest_edge, single_bits(abs(capped - np.floor(capped) - f32(0.5))))
        nearest_edge = min(nearest_edge, single_bits(abs(distances[i] - bound)))
    if not bits_single(nearest_edge) > doubt + min(furthest, _PAST_THE_EDGES + bound) * 2.0**-22:
        return False
    beyond_last = i32(TILE)
    for bucket, edge in enumerate(_BUCKET_EDGES):
        beyond = i32(0)
        for i in range(len(distances) if furthest > edge else 0):
            beyond = i32(beyond + (distances[i] > edge))
        histogram[bucket], beyond_last = histogram[bucket] + beyond_last - beyond, beyond
    histogram[len(_BUCKET_EDGES)] += beyond_last
    for i in range(len(failed)):
        failed[i] = distances[i] > bound
    return True

"""Exp, ExpSub and the logarithms."""

from collections.abc import Callable
from functools import cache

import mpmath
import numpy as np

from regulp.formats import FLOAT, Bits, FloatFormat, Values
from regulp.spec import Operation
from regulp.stimuli import sums
from regulp.stimuli.codes import (
    around,
    exponent_of,
    held,
    highest_binade,
    lowest_binade,
    overflow_threshold,
    power,
    precision,
    spacing,
)
from regulp.stimuli.draws import Draw
from regulp.stimuli.hardest import hardest_floats
from regulp.stimuli.landmarks import against_ordinary, crossed_landmarks, with_landmarks
from regulp.stimuli.recipes import Family, Recipe, moderate, one_special, ordinary, random_patterns
from regulp.stimuli.shapes import Cases, joined
from regulp.stimuli.unary import any_subnormals, around_one, every_binade, negatives, positive_subnormals

_LN2 = 0.6931471805599453
_LOG2_OF_BASE = {Operation.LN: 1 / _LN2, Operation.LOG2: 1.0, Operation.LOG10: 3.321928094887362}
_SMOKE_HARDEST = 32
_TABLE_BITS = 10
"""Range-reduction boundaries are tried for lookup tables of up to this many index bits."""

Arguments = Callable[[Draw], Values]
"""Arguments of Exp, not yet rounded to an operand."""


@cache
def exp_thresholds(result: FloatFormat) -> Values:
    """Return where Exp overflows, turns subnormal, reaches the least subnormal and underflows."""
    results = [overflow_threshold(result), result.smallest_normal, 1.5 * result.smallest, result.smallest / 2]
    with mpmath.workprec(53):
        return np.array([float(mpmath.log(value)) for value in results])


def whole_range(draw: Draw) -> Values:
    """Return an even cover of the arguments with a finite result, and so of the reduced argument."""
    overflow, *_, underflow = exp_thresholds(draw.signature.result)
    return draw.spread(underflow - 1, overflow + 1)


def first_period(draw: Draw) -> Values:
    return draw.spread(-1, 1)


def small_arguments(draw: Draw) -> Values:
    """Return arguments of every binade, from where Exp rounds to 1 to where it leaves the range."""
    return draw.floats(-precision(draw.signature.result) - 3, 7)


def reduction_boundaries(draw: Draw) -> Values:
    """Return multiples of ln 2 / 2^k, where the reduced argument cancels or changes table entry."""
    step = _LN2 * power(-draw.among(0, 1, draw.integers(0, _TABLE_BITS)))
    return _beside(draw, np.rint(whole_range(draw) / step) * step, draw.nudges())


def subnormal_results(draw: Draw) -> Values:
    _, normal, _, underflow = exp_thresholds(draw.signature.result)
    return draw.among(draw.spread(underflow - 1, normal), draw.spread(normal - 2, normal + 1))


def near_thresholds(draw: Draw) -> Values:
    steps = draw.signs() * (draw.distances(precision(draw.signature.result) // 2) - 1)
    return _beside(draw, draw.choice(exp_thresholds(draw.signature.result)), steps)


def _beside(draw: Draw, values: Values, steps: Bits) -> Values:
    moved: Values = values + steps * spacing(draw.signature.result, values)
    return moved


def _direct(arguments: Arguments) -> Family:
    return lambda draw: (draw.codes(arguments(draw)),)


def _as_difference(arguments: Arguments) -> Family:
    """Turn arguments of Exp into two operands that differ by them, often inexactly."""

    def differences(draw: Draw) -> Cases:
        source, wanted = draw.signature.floating, arguments(draw)
        binade = exponent_of(wanted)
        offset = draw.plain_floats(binade - precision(FLOAT), binade + 2)
        a = held(source, wanted + draw.among(0.0, offset, offset))
        # Low bits that the rounded difference loses, and that a fused one would feed to Exp.
        b = a - wanted + spacing(FLOAT, wanted) * draw.spread(-0.5, 0.5) * draw.chance(0.75)
        swap = draw.chance(0.5)
        return draw.codes(np.where(swap, -b, a)), draw.codes(np.where(swap, -a, b))

    return differences


def near_one(draw: Draw) -> Cases:
    """Return operands at every distance from 1, where a logarithm cancels."""
    return (draw.codes(1.0, draw.signs() * draw.distances(draw.signature.floating.fraction_bits)),)


def table_boundaries(draw: Draw) -> Cases:
    """Return short significands and the square root of two, in any binade, with their neighbours."""
    source = draw.signature.floating
    entries = 1 << draw.integers(0, _TABLE_BITS)
    significands = np.where(draw.chance(0.1), np.sqrt(2), 1 + draw.integers(0, entries - 1) / entries)
    binades = draw.among(draw.integers(-1, 0), draw.integers(lowest_binade(source), highest_binade(source)))
    return (draw.codes(significands * power(binades), draw.nudges()),)


def results_below_powers(draw: Draw) -> Cases:
    """Return operands whose logarithm tops a binade, where a relative error costs the most steps."""
    source = draw.signature.floating
    scale = _LOG2_OF_BASE[draw.signature.operation]
    top = int(exponent_of((highest_binade(source) + 1) / scale))
    wanted = draw.signs() * power(draw.integers(-3, top)) * draw.spread(0.8, 1) * scale
    # A quadratic is close enough to 2^x on [0, 1), and needs no libm.
    whole = np.floor(wanted)
    part = wanted - whole
    return (draw.codes((1 + part * (0.66 + 0.34 * part)) * power(whole.astype(np.int64))),)


@cache
def exact_powers(source: FloatFormat, operation: Operation) -> Values:
    """Return every power of the logarithm's base within the range."""
    scale = _LOG2_OF_BASE[operation]
    exponents = range(int(lowest_binade(source) / scale), int((highest_binade(source) + 1) / scale) + 1)
    with mpmath.workprec(53):
        base = {Operation.LN: mpmath.e, Operation.LOG2: 2, Operation.LOG10: 10}[operation]
        return np.array([float(mpmath.power(base, exponent)) for exponent in exponents])


def _hardest(draw: Draw, thorough: bool) -> Bits:
    signature = draw.signature
    if signature.source is not FLOAT:
        return np.empty(0, signature.source.storage)
    return hardest_floats(signature.operation)[: None if thorough else _SMOKE_HARDEST]


def _exp_landmarks(draw: Draw, thorough: bool) -> Cases:
    source = draw.signature.floating
    thresholds = around(source, exp_thresholds(source), 256 if thorough else 4)
    return with_landmarks(draw, thresholds, _hardest(draw, thorough))


def _difference_landmarks(draw: Draw, thorough: bool) -> Cases:
    """Return the usual landmarks, and Exp's thresholds in either operand against ordinary values."""
    source = draw.signature.floating
    thresholds = np.abs([exp_thresholds(source), exp_thresholds(draw.signature.result)])
    codes = np.tile(np.unique(around(source, thresholds)), 4)
    return joined([crossed_landmarks(draw, thorough), against_ordinary(draw, codes)])


def _log_landmarks(draw: Draw, thorough: bool) -> Cases:
    source = draw.signature.floating
    powers = around(source, exact_powers(source, draw.signature.operation), 4 if thorough else 0)
    ones = around(source, 1.0, 256 if thorough else 8)
    return with_landmarks(draw, powers, ones, _hardest(draw, thorough))


_ARGUMENTS: dict[Arguments, int] = {
    whole_range: 8,
    first_period: 5,
    small_arguments: 3,
    reduction_boundaries: 3,
    subnormal_results: 2,
    near_thresholds: 1,
}
EXP = Recipe(
    {_direct(each): weight for each, weight in _ARGUMENTS.items()}
    | {any_subnormals: 0, one_special: 1, random_patterns: 1},
    _exp_landmarks,
    standard_lanes=1 << 19,
)
EXP_OF_DIFFERENCE = Recipe(
    {_as_difference(each): weight for each, weight in _ARGUMENTS.items()}
    | {sums.cancellations: 1, one_special: 1, ordinary: 2, moderate: 1, random_patterns: 1},
    _difference_landmarks,
)
LOGARITHMS = Recipe(
    {
        around_one: 8,
        every_binade: 6,
        results_below_powers: 5,
        near_one: 2,
        table_boundaries: 2,
        positive_subnormals: 2,
        one_special: 1,
        negatives: 0,
        random_patterns: 0,
    },
    _log_landmarks,
    standard_lanes=1 << 19,
)

"""Families for floating products, many of which serve quotients too.

Each family draws the second operand and builds the first to suit it.
"""

import numpy as np

from regulp.formats import Bits, Values
from regulp.spec import Operation
from regulp.stimuli.codes import (
    Integers,
    binade_floor,
    exponent_of,
    held,
    highest_binade,
    inverse_modulo,
    lowest_binade,
    overflow_threshold,
    power,
    precision,
    tie_beside,
)
from regulp.stimuli.draws import Draw
from regulp.stimuli.factors import (
    lengths,
    odd_factors,
    placed,
    tied_at_any_place,
    with_long_runs,
)
from regulp.stimuli.recipes import Family, Recipe, one_special, ordinary, patterned_fields, random_patterns
from regulp.stimuli.shapes import Cases

_CANDIDATES = 32


def tied_integers(draw: Draw) -> tuple[Integers, Integers, Integers]:
    """Return odd a and b whose product has one bit more than the result, and the length of b."""
    bits = precision(draw.signature.result)
    length = draw.second.integers(2, bits - 2)
    b = draw.second.integers(1 << length - 1, (1 << length) - 1) | 1
    first, last = -(-(1 << bits) // b), ((2 << bits) - 1) // b
    return 2 * draw.integers(first // 2, (last - 1) // 2) + 1, b, length


def tied_products(draw: Draw) -> Cases:
    """Return exact ties: products of two odd significands that lose just their last bit."""
    a, b, length = tied_integers(draw)
    return scaled_operands(draw, a, precision(draw.signature.result) + 1 - length, b, length)


def nearly_tied_products(draw: Draw) -> Cases:
    """Return products a lone bit from a midpoint, at any distance, found by modular inverse."""
    bits = precision(draw.signature.floating)
    b = draw.second.odd_significands()
    inverse = inverse_modulo(b, bits)
    miss = draw.signs() * draw.among(1, 1 << draw.integers(0, bits - 3))
    # A product has 2p - 1 bits or 2p; of the solutions for each length, take one that has it.
    top = 1 << bits - 1
    short = (top // 2 + miss) * inverse % top + top
    long = (top + miss) * inverse % (2 * top)
    mirrored = 2 * top - long
    a = np.where(short * b < 2 * top * top, short, np.maximum(long, mirrored))
    return scaled_operands(draw, a, bits, b, bits)


def subnormal_sticky_bits(draw: Draw) -> Cases:
    """Return subnormal products on a midpoint or a lone bit off it, at any depth."""
    return _at_subnormal_midpoints(draw, *tied_at_any_place(draw))


def tiniest_products(draw: Draw) -> Cases:
    """Return products of short factors that lie around the smallest subnormal, or far below it."""
    source = draw.signature.floating
    lowest, bits = lowest_binade(source), precision(source)
    a, b = (
        odd_factors(each, each.among(each.distances(2), each.integers(1, bits)))
        for each in (draw, draw.second)
    )
    return placed(draw, a, b, lowest - draw.among(1, draw.integers(-2, 2), draw.integers(2, -lowest - 2)))[:2]


def factors_of_powers(draw: Draw) -> Cases:
    """Return products just beside a power of two, which a carry crosses from end to end."""
    source = draw.signature.floating
    bits, lowest, top = precision(source), lowest_binade(source), highest_binade(source)
    b = odd_factors(draw.second, lengths(draw.second))
    a = (1 << bits + exponent_of(b)) // b + draw.integers(-1, 1) >> draw.among(0, draw.integers(0, bits - 2))
    binades = draw.among(source.min_exponent + draw.integers(-1, 1), draw.integers(lowest, top + 2))
    return placed(draw, np.minimum(a, (1 << bits) - 1), b, binades)[:2]


def nearly_tied_subnormals(draw: Draw) -> Cases:
    """Return small subnormal products that miss a midpoint by less than a significand's length can show."""
    return _at_subnormal_midpoints(draw, *with_long_runs(draw))


def _at_subnormal_midpoints(draw: Draw, a: Integers, b: Integers, place: Integers) -> Cases:
    """Scale two integers so that bit `place` of their product is half of the smallest subnormal."""
    return placed(draw, a, b, lowest_binade(draw.signature.result) - 1 - place + exponent_of(a * b))[:2]


def patterned_factors(draw: Draw) -> Cases:
    """Return operands made of long runs of ones or zeros, with a normal result."""
    reach = highest_binade(draw.signature.result) // 2 - 1
    return _operands(draw, draw.codes(draw.patterned(-reach, reach)), draw.second.patterned(-reach, reach))


def patterned_results(draw: Draw) -> Cases:
    """Return results made of long runs, which the last adder's carries have crossed."""
    result = draw.signature.result
    reach = highest_binade(result) // 2
    b = draw.second.among(draw.second.plain_floats(-3, 3), draw.second.patterned(-3, 3))
    return _aimed(draw, draw.patterned(-reach, reach), b, draw.nudges())


def aimed_at_ties(draw: Draw) -> Cases:
    """Return results very near a midpoint, where rounding twice differs from rounding once."""
    result = draw.signature.result
    reach = highest_binade(result) // 2
    ties = tie_beside(result, draw.plain_floats(-reach, reach))
    return _aimed(draw, ties, draw.second.plain_floats(-3, 3), draw.choice([0, 0, 0, 1, -1]))


def carries(draw: Draw) -> Cases:
    """Return results that round up to a power of two, or just fail to. Some carries cross the exponent."""
    result = draw.signature.result
    reach, bits = highest_binade(result) // 2, precision(result)
    crossed = draw.before_carries(result, result.bits - bits) + 1
    below = draw.choice([0, 1, 1, 2]) * 2.0 ** -(bits + 1)
    targets = draw.signs() * power(draw.among(crossed, draw.integers(-reach, reach))) * (1 - below)
    return _aimed(draw, targets, _reaching(draw, 1 - 2.0 ** -(bits + 2), 1, 2), draw.choice([0, 0, 0, 1, -1]))


def last_ties(draw: Draw) -> Cases:
    """Return products of all ones: ties that carry, and in the top binade overflow."""
    result = draw.signature.result
    ones, top = (2 << precision(result)) - 1, highest_binade(result)
    b = draw.second.signs() * draw.second.choice(
        [n for n in range(3, 1 << 11, 2) if ones % n == 0 and n < ones]
    )
    ties = draw.scaled(np.array(ones), precision(result) + 1, draw.among(top, draw.integers(0, top)))
    return _aimed(draw, ties, b.astype(np.float64), draw.nudges())


def overflows(draw: Draw) -> Cases:
    result, top = draw.signature.result, highest_binade(draw.signature.result)
    threshold = overflow_threshold(result)
    targets = draw.signs() * draw.choice([result.largest, threshold, threshold, 2.0 ** (top + 1)])
    return _aimed(draw, targets, _reaching(draw, (result.largest + threshold) / 2, 1, top - 2), draw.nudges())


def underflows(draw: Draw) -> Cases:
    """Return results at both ends of the subnormal range, some tiny only before rounding."""
    result = draw.signature.result
    normal = 1 << result.fraction_bits
    steps = draw.choice([0.25, 0.5, 0.5, 1, 1.5, normal - 1, normal - 0.5, normal - 0.25, normal])
    return _aimed(draw, draw.signs() * steps * result.smallest, _attenuating(draw), draw.nudges())


def subnormal_ties(draw: Draw) -> Cases:
    """Return normal operands whose result is near a subnormal midpoint."""
    return _aimed(draw, _subnormal_midpoints(draw), _attenuating(draw), draw.choice([0, 0, 0, 1, -1]))


def shifted_ties(draw: Draw) -> Cases:
    """Return operands that a power of two shifts onto a midpoint, or a lone bit off it."""
    source, result = draw.signature.floating, draw.signature.result
    ties = _subnormal_midpoints(draw)
    if precision(result) < precision(source):
        ties = draw.among(ties, tie_beside(result, draw.floats(result.min_exponent, highest_binade(result))))
    return _aimed(draw, ties, binade_floor(_attenuating(draw)), draw.lone_bits(precision(source) - 2))


def subnormal_first(draw: Draw) -> Cases:
    """Return a subnormal that the other operand lifts into the normal range, or makes underflow."""
    top = highest_binade(draw.signature.floating)
    b = _amplifying(draw, 1 if draw.signature.has_scalar else -top // 2, top - 2)
    return _operands(draw, draw.codes(draw.subnormals()), b)


def subnormal_second(draw: Draw) -> Cases:
    source = draw.signature.floating
    divides = draw.signature.operation is Operation.DIV
    low, high = (lowest_binade(source), 1) if divides else (-2, highest_binade(source))
    return _operands(draw, draw.codes(draw.floats(low, high)), draw.second.subnormals())


def extreme_operands(draw: Draw) -> Cases:
    """Return operands near the ends of the range, whose reciprocal or rescaling leaves it."""
    source = draw.signature.floating
    ends = [source.min_exponent, highest_binade(source) - 1]
    first, second = draw.choice(ends), draw.second.choice(ends)
    return _operands(draw, draw.codes(draw.floats(first, first + 1)), draw.second.floats(second, second + 1))


def _subnormal_midpoints(draw: Draw) -> Values:
    result = draw.signature.result
    bits = result.fraction_bits
    ones = (1 << draw.integers(-2, bits + 2).clip(0, bits)) - 1
    steps = draw.among(draw.distances(bits), draw.integers(0, (1 << bits) - 1), ones)
    midpoints: Values = draw.signs() * (steps + 0.5) * result.smallest
    return midpoints


def _amplifying(draw: Draw, low: int, high: int) -> Values:
    """Return second operands that scale the first by about 2^low to 2^high."""
    if draw.signature.operation is Operation.DIV:
        low, high = -high - 1, -low - 1
    return draw.second.plain_floats(low, high)


def _reaching(draw: Draw, product: float, low: int, high: int) -> Values:
    """Return second operands like `_amplifying`. A scalar is chosen so that `product` is in reach."""
    if not draw.signature.has_scalar:
        return _amplifying(draw, low, high)
    candidates = draw.shaped(draw.shape[0], _CANDIDATES).plain_floats(low, high)
    misses = np.abs(held(draw.signature.floating, product / candidates) * candidates - product)
    return np.take_along_axis(candidates, misses.argmin(axis=1, keepdims=True), axis=1)


def _attenuating(draw: Draw) -> Values:
    """Return second operands that take a normal first one to the bottom of the subnormal range."""
    source = draw.signature.floating
    return _amplifying(draw, source.min_exponent, -precision(source) - 1)


def _aimed(draw: Draw, results: Values, b: Values, steps: Integers) -> Cases:
    a = results * b if draw.signature.operation is Operation.DIV else results / b
    return _operands(draw, draw.codes(a, steps), b)


def scaled_operands(
    draw: Draw, a: Integers, a_bits: Integers | int, b: Integers, b_bits: Integers | int
) -> Cases:
    """Give two integer significands signs and exponents that keep the result normal."""
    reach = highest_binade(draw.signature.result) // 2 - 1
    first = draw.scaled(a, a_bits, draw.integers(-reach, reach))
    second = draw.second.scaled(b, b_bits, draw.second.integers(-reach, reach))
    return _operands(draw, draw.codes(first), second)


def _operands(draw: Draw, a: Bits, b: Values) -> Cases:
    if draw.signature.operation is Operation.DIV:
        return a, draw.codes(b)
    return draw.either_order(a, draw.codes(b))


SHARED_WITH_QUOTIENTS: dict[Family, int] = {
    subnormal_ties: 4,
    shifted_ties: 4,
    underflows: 1,
    overflows: 1,
    carries: 3,
    subnormal_first: 4,
    subnormal_second: 4,
    one_special: 1,
    patterned_results: 5,
    patterned_factors: 2,
    patterned_fields: 4,
    ordinary: 1,
    extreme_operands: 1,
    random_patterns: 1,
}
PRODUCTS = Recipe(
    {
        tied_products: 1,
        nearly_tied_products: 8,
        subnormal_sticky_bits: 16,
        nearly_tied_subnormals: 10,
        factors_of_powers: 12,
        tiniest_products: 3,
        last_ties: 0,
    }
    | SHARED_WITH_QUOTIENTS,
    standard_lanes=1 << 19,
)
NARROWED_PRODUCTS = Recipe({tied_products: 4, aimed_at_ties: 8, last_ties: 0} | SHARED_WITH_QUOTIENTS)

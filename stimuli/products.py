"""Floating products and quotients. Each family draws the second operand and builds the first to suit it."""

import numpy as np

from regulp.formats import Bits, Values
from regulp.spec import Operation
from regulp.stimuli.codes import (
    Integers,
    binade_floor,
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
from regulp.stimuli.recipes import Family, Recipe, one_special, ordinary, random_patterns
from regulp.stimuli.shapes import Cases

_CANDIDATES = 32


def tied_products(draw: Draw) -> Cases:
    """Two odd significands whose product has one bit more than the result holds."""
    bits = precision(draw.signature.result)
    length = draw.second.integers(2, bits - 2)
    b = draw.second.integers(1 << length - 1, (1 << length) - 1) | 1
    first, last = -(-(1 << bits) // b), ((2 << bits) - 1) // b
    a = 2 * draw.integers(first // 2, (last - 1) // 2) + 1
    return _scaled(draw, a, bits + 1 - length, b, length)


def nearly_tied_products(draw: Draw) -> Cases:
    """Solves a * b = midpoint + r modulo the result's step, where r is a lone bit at any distance."""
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
    return _scaled(draw, a, bits, b, bits)


def nearly_tied_quotients(draw: Draw) -> Cases:
    """Solves b * q + r = a * 2^(p+1) for an odd q of p + 1 bits: no quotient is nearer a midpoint."""
    return _quotients_near(draw, precision(draw.signature.floating) + 1)


def nearly_exact_quotients(draw: Draw) -> Cases:
    return _quotients_near(draw, precision(draw.signature.floating))


def _quotients_near(draw: Draw, quotient_bits: int) -> Cases:
    bits = precision(draw.signature.floating)
    b, modulus = draw.odd_significands(), 1 << quotient_bits
    remainder = draw.among(1, draw.distances(bits // 3) | 1)
    quotient = remainder * inverse_modulo(b, quotient_bits) % modulus
    a = (b * np.maximum(quotient, modulus - quotient) + modulus // 2) >> quotient_bits
    return _scaled(draw, a, bits, b, bits)


def exact_quotients(draw: Draw) -> Cases:
    """A quotient and a divisor short enough for their product to fit; x / x is the commonest."""
    bits = precision(draw.signature.floating)
    length = draw.among(bits, draw.integers(1, bits), draw.integers(1, bits))
    b = draw.integers(1 << length - 1, (1 << length) - 1)
    quotient = draw.integers(1, ((1 << bits) - 1) // b)
    return _scaled(draw, quotient * b, bits, b, length)


def textured(draw: Draw) -> Cases:
    """Runs of ones and zeros, with results anywhere in the range."""
    result = draw.signature.result
    reach = highest_binade(result) // 2 + 1
    return _operands(draw, draw.codes(draw.floats(-reach, reach)), draw.second.floats(-reach, reach))


def aimed_at_ties(draw: Draw) -> Cases:
    """Within an operand's step of a midpoint, where rounding twice differs from rounding once."""
    result = draw.signature.result
    reach = highest_binade(result) // 2
    ties = tie_beside(result, draw.plain_floats(-reach, reach))
    return _aimed(draw, ties, draw.second.plain_floats(-3, 3), draw.choice([0, 0, 0, 1, -1]))


def carries(draw: Draw) -> Cases:
    """Results that round up to a power of two, or just fail to."""
    result = draw.signature.result
    reach = highest_binade(result) // 2
    below = draw.choice([0, 1, 1, 2]) * 2.0 ** -(precision(result) + 1)
    targets = draw.signs() * power(draw.integers(-reach, reach)) * (1 - below)
    b = _reaching(draw, 1 - 2.0 ** -(precision(result) + 2), -3, 3)
    return _aimed(draw, targets, b, draw.choice([0, 0, 0, 1, -1]))


def last_ties(draw: Draw) -> Cases:
    """Products of all ones: the midpoint that carries, which in the top binade is the overflow threshold."""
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
    """Results at both ends of the subnormal range, where tininess before and after rounding differ too."""
    result = draw.signature.result
    normal = 1 << result.fraction_bits
    steps = draw.choice([0.25, 0.5, 0.5, 1, 1.5, normal - 1, normal - 0.5, normal - 0.25, normal])
    return _aimed(draw, draw.signs() * steps * result.smallest, _attenuating(draw), draw.nudges())


def subnormal_ties(draw: Draw) -> Cases:
    """Normal operands whose result is near a subnormal midpoint."""
    return _aimed(draw, _subnormal_midpoints(draw), _attenuating(draw), draw.choice([0, 0, 0, 1, -1]))


def shifted_ties(draw: Draw) -> Cases:
    """A power of two shifts the first operand onto a midpoint, or off it by a lone bit at any distance."""
    source, result = draw.signature.floating, draw.signature.result
    ties = _subnormal_midpoints(draw)
    if precision(result) < precision(source):
        ties = draw.among(ties, tie_beside(result, draw.floats(result.min_exponent, highest_binade(result))))
    return _aimed(draw, ties, binade_floor(_attenuating(draw)), draw.lone_bits(precision(source) - 2))


def subnormal_first(draw: Draw) -> Cases:
    """A subnormal operand that the other lifts into the normal range, or pushes out of the range."""
    top = highest_binade(draw.signature.floating)
    b = _amplifying(draw, 1 if draw.signature.has_scalar else -top // 2, top - 2)
    return _operands(draw, draw.codes(draw.subnormals()), b)


def subnormal_second(draw: Draw) -> Cases:
    source = draw.signature.floating
    divides = draw.signature.operation is Operation.DIV
    low, high = (lowest_binade(source), 1) if divides else (-2, highest_binade(source))
    return _operands(draw, draw.codes(draw.floats(low, high)), draw.second.subnormals())


def extreme_operands(draw: Draw) -> Cases:
    """Both operands near an end of the range, where a reciprocal or a rescaling leaves it."""
    source = draw.signature.floating
    ends = [source.min_exponent, highest_binade(source) - 1]
    first, second = draw.choice(ends), draw.second.choice(ends)
    return _operands(draw, draw.codes(draw.floats(first, first + 1)), draw.second.floats(second, second + 1))


def _subnormal_midpoints(draw: Draw) -> Values:
    result = draw.signature.result
    last = (1 << result.fraction_bits) - 1
    steps = draw.among(draw.distances(result.fraction_bits), draw.integers(0, last), draw.choice([0, last]))
    midpoints: Values = draw.signs() * (steps + 0.5) * result.smallest
    return midpoints


def _amplifying(draw: Draw, low: int, high: int) -> Values:
    """Second operands that scale the first by about 2^low to 2^high."""
    if draw.signature.operation is Operation.DIV:
        low, high = -high - 1, -low - 1
    return draw.second.plain_floats(low, high)


def _reaching(draw: Draw, product: float, low: int, high: int) -> Values:
    """Like `_amplifying`. A register has one scalar, so take one with which a product comes close."""
    if not draw.signature.has_scalar:
        return _amplifying(draw, low, high)
    candidates = draw.shaped(draw.shape[0], _CANDIDATES).plain_floats(low, high)
    misses = np.abs(held(draw.signature.floating, product / candidates) * candidates - product)
    return np.take_along_axis(candidates, misses.argmin(axis=1, keepdims=True), axis=1)


def _attenuating(draw: Draw) -> Values:
    """Second operands that take a normal first one to the bottom of the result's subnormal range."""
    source = draw.signature.floating
    return _amplifying(draw, source.min_exponent, -precision(source) - 1)


def _aimed(draw: Draw, results: Values, b: Values, steps: Integers) -> Cases:
    a = results * b if draw.signature.operation is Operation.DIV else results / b
    return _operands(draw, draw.codes(a, steps), b)


def _scaled(draw: Draw, a: Integers, a_bits: Integers | int, b: Integers, b_bits: Integers | int) -> Cases:
    """Gives significands signs and exponents that keep the result normal."""
    reach = highest_binade(draw.signature.result) // 2 - 1
    first = draw.scaled(a, a_bits, draw.integers(-reach, reach))
    second = draw.second.scaled(b, b_bits, draw.second.integers(-reach, reach))
    return _operands(draw, draw.codes(first), second)


def _operands(draw: Draw, a: Bits, b: Values) -> Cases:
    if draw.signature.operation is Operation.DIV:
        return a, draw.codes(b)
    return draw.either_order(a, draw.codes(b))


_SHARED: dict[Family, int] = {
    subnormal_ties: 3,
    shifted_ties: 2,
    underflows: 2,
    overflows: 2,
    carries: 2,
    subnormal_first: 2,
    subnormal_second: 1,
    one_special: 2,
    textured: 2,
    ordinary: 2,
    extreme_operands: 1,
    random_patterns: 1,
}
PRODUCTS = Recipe({tied_products: 4, nearly_tied_products: 8, last_ties: 0} | _SHARED)
NARROWED_PRODUCTS = Recipe({tied_products: 4, aimed_at_ties: 8, last_ties: 0} | _SHARED)
QUOTIENTS = Recipe(
    {nearly_tied_quotients: 10, exact_quotients: 3, nearly_exact_quotients: 2} | _SHARED,
    standard_lanes=1 << 19,
)

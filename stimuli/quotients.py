"""Families for floating division, beside those that it shares with multiplication."""

import numpy as np

from regulp.stimuli.codes import (
    Integers,
    exponent_of,
    highest_binade,
    inverse_modulo,
    lowest_binade,
    power,
    precision,
)
from regulp.stimuli.draws import Draw
from regulp.stimuli.factors import odd_factors
from regulp.stimuli.landmarks import crossed, crossed_landmarks
from regulp.stimuli.products import SHARED_WITH_QUOTIENTS, scaled_operands
from regulp.stimuli.recipes import Recipe
from regulp.stimuli.shapes import Cases, joined


def nearly_tied_quotients(draw: Draw) -> Cases:
    """Return the quotients nearest a midpoint: b * q + r = a * 2^(p+1), with q odd and r small."""
    return _quotients_near(draw, precision(draw.signature.floating) + 1)


def nearly_exact_quotients(draw: Draw) -> Cases:
    return _quotients_near(draw, precision(draw.signature.floating))


def _quotients_near(draw: Draw, quotient_bits: int) -> Cases:
    bits = precision(draw.signature.floating)
    b, modulus = draw.odd_significands(), 1 << quotient_bits
    remainder = draw.among(1, draw.distances(bits // 3) | 1)
    quotient = remainder * inverse_modulo(b, quotient_bits) % modulus
    a = (b * np.maximum(quotient, modulus - quotient) + modulus // 2) >> quotient_bits
    return scaled_operands(draw, a, bits, b, bits)


def patterned_remainders(draw: Draw) -> Cases:
    """Return divisions whose partial remainder is small, or made of runs, after some step: often the last."""
    a, b, _ = _with_remainder(draw)
    return scaled_operands(draw, a, precision(draw.signature.floating), b, exponent_of(b) + 1)


def lone_bit_remainders(draw: Draw) -> Cases:
    """Return quotients that only a remainder of one bit, at any place, keeps from rounding down as a tie."""
    bits = precision(draw.signature.floating)
    length = draw.integers(2, bits)
    b, rough = _ending_in_ones(draw, length), draw.integers(1 << bits - 1, (1 << bits) - 1)
    a = _leaving_one(draw, rough, b, length + (rough < b << bits - length))
    return scaled_operands(draw, a, bits, b, length)


def subnormal_lone_bit_remainders(draw: Draw) -> Cases:
    """Return the same for subnormal quotients of every length, where a divider may stop early."""
    bits = precision(draw.signature.floating)
    length, quotient_bits = draw.integers(2, bits), draw.integers(2, bits)
    # Where the divisor and the quotient are both short, so is the dividend.
    step = np.maximum(quotient_bits + length - bits, 2)
    b, top = _ending_in_ones(draw, length), 1 << quotient_bits + length - step - 1
    return _subnormal_midpoints(draw, _leaving_one(draw, draw.integers(top, 2 * top - 1), b, step), b, step)


def _ending_in_ones(draw: Draw, length: Integers) -> Integers:
    """Return divisors that end in 11. With those, a remainder of 1 follows a quotient that ends in 01."""
    return odd_factors(draw, length) | 3


def _leaving_one(draw: Draw, rough: Integers, b: Integers, step: Integers) -> Integers:
    """Return a dividend near `rough` that leaves a remainder of 1 after so many steps."""
    a = _dividend(draw, b, np.array(1), step)
    a += np.maximum(rough - a, 0) // b * b
    return a


def _dividend(draw: Draw, b: Integers, remainder: Integers, step: Integers) -> Integers:
    """Return the least a for which a * 2^step / b leaves this remainder."""
    inverse = inverse_modulo(b, precision(draw.signature.floating) + 1)
    a: Integers = ((-remainder * inverse & (1 << step) - 1) * b + remainder >> step) % b
    return a


def subnormal_sticky_bits(draw: Draw) -> Cases:
    """Return exact subnormal quotients of every length: midpoints, often with a lone bit at any depth."""
    source = draw.signature.floating
    bits = precision(source)
    b = odd_factors(draw, draw.among(draw.distances(2), draw.integers(1, bits)))
    length = np.maximum(bits - exponent_of(b) - draw.among(0, 1, draw.integers(0, bits)), 1)
    place = draw.integers(0, length - 1)
    q = 1 << length - 1 | draw.integers(0, (1 << length - 1) - 1) >> place + 2 << place + 2 | 1 << place
    q |= (1 << draw.integers(-place, place).clip(0)) * draw.chance(0.85)
    scale = draw.integers(1, highest_binade(source) - exponent_of(b))
    dividend = draw.signs() * q * b * power(lowest_binade(source) - 1 - place + scale)
    return draw.codes(dividend), draw.codes(draw.signs() * b * power(scale))


def exact_quotients(draw: Draw) -> Cases:
    """Return divisions without a remainder, of which x / x is the commonest."""
    bits = precision(draw.signature.floating)
    length = draw.among(bits, draw.integers(1, bits), draw.integers(1, bits))
    b = draw.integers(1 << length - 1, (1 << length) - 1)
    quotient = draw.integers(1, ((1 << bits) - 1) // b)
    return scaled_operands(draw, quotient * b, bits, b, length)


def subnormal_remainders(draw: Draw) -> Cases:
    """Return subnormal quotients that a small or patterned remainder keeps off a midpoint."""
    return _subnormal_midpoints(draw, *_with_remainder(draw))


def _subnormal_midpoints(draw: Draw, a: Integers, b: Integers, step: Integers) -> Cases:
    """Scale the operands so that a * 2^step / b counts halves of the least subnormal."""
    source = draw.signature.floating
    scale = draw.integers(1, highest_binade(source) - exponent_of(b))
    dividend = draw.signs() * a * power(lowest_binade(source) - 1 + step + scale)
    return draw.codes(dividend), draw.codes(draw.signs() * b * power(scale))


def _with_remainder(draw: Draw) -> tuple[Integers, Integers, Integers]:
    """Return integers a, b and n, where a * 2^n is a chosen distance from a multiple of b."""
    bits = precision(draw.signature.floating)
    length = draw.among(bits, draw.integers(bits // 2, bits))
    b, last = odd_factors(draw, length), length + draw.integers(-1, 1)
    step = draw.among(last, last, draw.integers(1, length))
    patterned = draw.runs(bits) >> draw.integers(bits - length, bits)
    remainder = draw.signs() * draw.among(patterned, draw.distances(length))
    a = _dividend(draw, b, remainder, step)
    # Adding a multiple of the divisor leaves every remainder as it is.
    most = ((1 << bits) - 1 - a) // b
    return a + b * draw.integers(-(-most // 2), most), b, step


def just_below_integers(draw: Draw) -> Cases:
    """Return operands a little below small integers, which keep an SRT divider at the edge of its table."""
    source = draw.signature.floating
    reach = highest_binade(source) // 4
    integers = (draw.signs() * draw.distances(6) * power(draw.integers(-reach, reach)) for _ in range(2))
    return tuple(draw.codes(each, -draw.distances(source.fraction_bits // 2)) for each in integers)


def _quotient_landmarks(draw: Draw, thorough: bool) -> Cases:
    """Return the usual landmarks, and every pair of values that are a step or two below small integers."""
    integers = np.arange(3, 64 if thorough else 16, 2.0)
    below = draw.codes(integers[:, None], [-1, -2]).reshape(-1)
    return joined([crossed_landmarks(draw, thorough), crossed(draw, [below, below])])


RECIPE = Recipe(
    {
        nearly_tied_quotients: 10,
        lone_bit_remainders: 8,
        subnormal_sticky_bits: 8,
        exact_quotients: 2,
        nearly_exact_quotients: 2,
        just_below_integers: 2,
        patterned_remainders: 22,
        subnormal_remainders: 4,
        subnormal_lone_bit_remainders: 5,
    }
    | SHARED_WITH_QUOTIENTS,
    _quotient_landmarks,
    standard_lanes=1 << 19,
)

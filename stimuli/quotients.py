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


def exact_quotients(draw: Draw) -> Cases:
    """Return divisions without a remainder, of which x / x is the commonest."""
    bits = precision(draw.signature.floating)
    length = draw.among(bits, draw.integers(1, bits), draw.integers(1, bits))
    b = draw.integers(1 << length - 1, (1 << length) - 1)
    quotient = draw.integers(1, ((1 << bits) - 1) // b)
    return scaled_operands(draw, quotient * b, bits, b, length)


def subnormal_remainders(draw: Draw) -> Cases:
    """Return subnormal quotients on a midpoint, which no normal one is, or just off it."""
    source = draw.signature.floating
    bits = precision(source)
    a, b, step = _with_remainder(draw)
    exact = draw.chance(0.75)
    b = np.where(exact, odd_factors(draw, draw.integers(1, bits)), b)
    most = ((1 << bits) - 1) // b
    odd = draw.among(draw.integers(0, most - 1), draw.runs(bits) % most) | 1
    a, step = np.where(exact, np.where(odd > most, 1, odd) * b, a), np.where(exact, 0, step)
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
    a = (-remainder * inverse_modulo(b, bits + 1) % (1 << step) * b + remainder >> step) % b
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
        exact_quotients: 3,
        nearly_exact_quotients: 2,
        just_below_integers: 2,
        patterned_remainders: 24,
        subnormal_remainders: 10,
    }
    | SHARED_WITH_QUOTIENTS,
    _quotient_landmarks,
    standard_lanes=1 << 19,
)

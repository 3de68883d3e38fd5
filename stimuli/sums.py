"""Floating addition and subtraction. Each family draws the second operand and builds the first to suit it."""

import numpy as np

from regulp.formats import Bits, Values
from regulp.spec import Operation
from regulp.stimuli.codes import (
    against_even,
    binade_floor,
    exponent_of,
    held,
    highest_binade,
    lowest_binade,
    negated,
    power,
    precision,
    spacing,
    tie_beside,
)
from regulp.stimuli.draws import Draw
from regulp.stimuli.recipes import Recipe, one_special, ordinary, patterned_fields, random_patterns
from regulp.stimuli.shapes import Cases


def near_ties(draw: Draw) -> Cases:
    """Return sums on a midpoint, or off it by a lone bit at any distance. The small term may be subnormal."""
    source = draw.signature.floating
    bits, low = precision(source), source.min_exponent
    b = draw.second.among(_roomy(draw), _roomy(draw), draw.second.floats(low + 2, low + bits))
    binade = exponent_of(b) - np.minimum(draw.integers(1, bits + bits // 4), bits + 1)
    tie = tie_beside(source, b + draw.plain_floats(binade, binade))
    room = np.maximum(exponent_of(spacing(source, tie) / spacing(source, tie - b)) - 2, 0)
    lone = draw.among(0, room - draw.integers(0, 3), draw.integers(0, room), draw.integers(0, room)).clip(0)
    miss = against_even(source, tie) * spacing(source, tie - b) * power(lone) * draw.chance(0.75)
    return _terms(draw, draw.codes(tie - b + miss), b)


def close_gaps(draw: Draw) -> Cases:
    """Return terms at every exponent gap at which the smaller still reaches the guard bits."""
    b = _roomy(draw)
    reach = precision(draw.signature.floating) + 3
    return _terms(draw, draw.codes(draw.floats(exponent_of(b) - reach, exponent_of(b) + reach)), b)


def any_gaps(draw: Draw) -> Cases:
    source = draw.signature.floating
    binades = lowest_binade(source), highest_binade(source)
    return _terms(draw, draw.codes(draw.floats(*binades)), draw.second.floats(*binades))


def patterned_terms(draw: Draw) -> Cases:
    """Return terms made of long runs of ones or zeros, at every gap at which they interact."""
    source = draw.signature.floating
    top = draw.second.among(source.min_exponent + precision(source), highest_binade(source))
    b = draw.second.patterned(source.min_exponent, top)
    reach = draw.among(2, precision(source) + 3)
    return _terms(draw, draw.codes(draw.patterned(exponent_of(b) - reach, exponent_of(b) + reach)), b)


def patterned_sums(draw: Draw) -> Cases:
    """Return sums made of long runs, which a carry or a borrow has crossed."""
    source = draw.signature.floating
    bits, low = precision(source), source.min_exponent
    b = draw.second.floats(low, draw.second.among(low + 2, highest_binade(source), highest_binade(source)))
    binade = exponent_of(b) + draw.among(draw.integers(-3, 1), draw.integers(-bits, bits))
    short = draw.scaled(draw.distances(bits) | 1, 1, 0)
    total = draw.among(draw.patterned(binade, binade), short * power(binade - exponent_of(short)))
    return _terms(draw, draw.codes(total - b, draw.choice([0, 0, 0, 0, 1, -1])), b)


def cancellations(draw: Draw) -> Cases:
    """Return sums in which any number of leading bits cancel, up to all of them."""
    source = draw.signature.floating
    low = source.min_exponent
    top = draw.second.among(low + precision(source), highest_binade(source))
    b = held(source, draw.second.patterned(low, top))
    b = draw.second.among(b, binade_floor(b), draw.second.plain_floats(low, top))
    steps = draw.among(
        -1, draw.lone_bits(precision(source)), draw.signs() * draw.distances(precision(source))
    )
    return _terms(draw, draw.codes(-b, steps), b)


def carries(draw: Draw) -> Cases:
    """Return sums that just reach or just miss the next binade, or just drop out of their own."""
    source = draw.signature.floating
    binade = draw.second.before_carries(source, source.bits - precision(source) - 1)
    b = draw.second.among(_roomy(draw), draw.second.floats(binade, binade))
    edge = np.sign(b) * power(exponent_of(b) + draw.choice([0, 1, 1, 1, 2]))
    last_tie = edge * (1 - 2.0 ** -(precision(source) + 1))
    return _terms(draw, draw.codes(draw.among(edge, last_tie, last_tie) - b, draw.nudges()), b)


def borrows(draw: Draw) -> Cases:
    """Return a power of two less a term below its guard bit, which counts because the step halves."""
    return _power_of_two_less(draw, power(-draw.choice([0, 1, 1, 2])))


def short_borrows(draw: Draw) -> Cases:
    """Return a power of two less a few steps and a lone bit, where a leading-zero guess is easily one off."""
    return _power_of_two_less(draw, draw.integers(4, 7) * power(draw.integers(-1, 1)))


def _power_of_two_less(draw: Draw, steps: Values) -> Cases:
    """Subtract about so many of the steps below a power of two from it."""
    bits, b = precision(draw.signature.floating), binade_floor(_roomy(draw))
    return _terms(draw, draw.codes(-b * steps * 2.0**-bits, draw.lone_bits(bits - 1)), b)


def overflows(draw: Draw) -> Cases:
    """Return sums at the overflow threshold, with one term any distance below the largest value."""
    source = draw.signature.floating
    top_step = spacing(source, source.largest)
    b = held(
        source, draw.second.signs() * (source.largest - draw.second.distances(precision(source)) * top_step)
    )
    targets = source.largest + top_step * draw.choice([0, 0.25, 0.5, 0.5, 1])
    return _terms(draw, draw.codes(np.sign(b) * targets - b, draw.nudges()), b)


def underflows(draw: Draw) -> Cases:
    """Return normal terms whose sum is subnormal, or on the edge of the normal range."""
    source = draw.signature.floating
    b = draw.second.floats(source.min_exponent, source.min_exponent + 2)
    targets = draw.among(draw.subnormals(), draw.signs() * source.smallest_normal)
    return _terms(draw, draw.codes(targets - b, draw.nudges()), b)


def subnormal_terms(draw: Draw) -> Cases:
    source = draw.signature.floating
    b = draw.second.subnormals()
    a = draw.floats(source.min_exponent - 3, source.min_exponent + 3)
    return _terms(draw, draw.codes(draw.among(a, draw.subnormals())), b)


def _roomy(draw: Draw) -> Values:
    """Return second operands large enough that a whole significand fits below them."""
    source = draw.signature.floating
    return draw.second.floats(source.min_exponent + precision(source), highest_binade(source) - 2)


def _terms(draw: Draw, a: Bits, b: Values) -> Cases:
    """Return the operands that make the operation compute a + b, whether it adds or subtracts."""
    first, second = draw.either_order(a, draw.codes(b))
    subtracts = draw.signature.operation in (Operation.SUB, Operation.ABS_SUB, Operation.EXP_SUB)
    return first, negated(draw.signature.floating, second) if subtracts else second


RECIPE = Recipe(
    {
        near_ties: 18,
        cancellations: 6,
        close_gaps: 2,
        carries: 3,
        borrows: 3,
        short_borrows: 2,
        overflows: 1,
        underflows: 2,
        subnormal_terms: 1,
        one_special: 0,
        patterned_sums: 7,
        patterned_fields: 4,
        patterned_terms: 1,
        any_gaps: 1,
        ordinary: 0,
        random_patterns: 0,
    }
)

"""Square roots."""

from functools import cache
from itertools import product

import numpy as np

from regulp.formats import Values
from regulp.stimuli.codes import Integers, exponent_of, highest_binade, lowest_binade, power, precision
from regulp.stimuli.draws import Draw
from regulp.stimuli.factors import odd_factors
from regulp.stimuli.landmarks import with_landmarks
from regulp.stimuli.recipes import Recipe, one_special, patterned_fields
from regulp.stimuli.shapes import Cases, joined
from regulp.stimuli.unary import around_one, every_binade, negatives, positive_subnormals

_LARGEST_MISS = 1 << 13
_TRIES = 1 << 12


def _roots_modulo(squares: Integers, bits: int) -> Integers:
    """Return a square root modulo 2 ** bits of each number that is 1 modulo 8, by Hensel lifting."""
    roots = np.ones_like(squares)
    for known in range(3, bits):
        roots += ((roots * roots - squares) >> known & 1) << known - 1
    return roots


@cache
def nearly_square(bits: int) -> Values:
    """Return the numbers of `bits` bits whose roots lie closest to a midpoint, closest first.

    They solve q^2 = r modulo the number's last place, for each small r that has a solution.
    """
    misses = np.arange(1 - _LARGEST_MISS, _LARGEST_MISS, 8)
    misses = misses[np.argsort(np.abs(misses))]
    place = bits + 1
    roots = _roots_modulo(misses, place)
    half = 1 << place - 1
    candidates: Integers = np.stack([roots, half - roots, half + roots, 2 * half - roots], axis=1)
    squares = candidates * candidates - misses[:, None]
    last_place = 1 << np.maximum(exponent_of(squares) + 1 - bits, 0)
    fits = (candidates >> bits == 1) & (squares % last_place == 0) & (squares > 0)
    return np.asarray(squares[fits], np.float64)


def near_midpoints(draw: Draw) -> Cases:
    bits = precision(draw.signature.floating)
    table = nearly_square(bits)
    return (draw.codes(_rescaled(draw, table[draw.distances(len(table).bit_length() - 1) - 1])),)


def exact_squares(draw: Draw) -> Cases:
    """Return exact squares and their neighbours, whose roots are nearly exact."""
    root = draw.distances(precision(draw.signature.floating) // 2).astype(np.float64)
    return (draw.codes(_rescaled(draw, root * root), draw.nudges()),)


def early_remainders(draw: Draw) -> Cases:
    """Return operands that leave a small remainder, of either sign, within the first half of the root."""
    bits = precision(draw.signature.floating)
    length = draw.integers(2, bits // 2 + 1)
    root = odd_factors(draw, length)
    steps = draw.among(draw.distances(bits - length), draw.runs(bits) >> length + draw.integers(0, 3))
    return (draw.codes(_rescaled(draw, root * root * 1.0), draw.signs() * steps),)


def late_remainders(draw: Draw) -> Cases:
    """Return operands that leave a small remainder, of either sign, after any later bit of the root."""
    bits = precision(draw.signature.floating)
    length = draw.integers(bits // 2 + 1, bits + 1)
    # The operand cannot hold this many low bits of the square, so the root is chosen to make them small.
    lost = 2 * length - bits
    miss = 8 * draw.signs() * (draw.distances(np.maximum(lost - 4, 1)) - 1) + 1
    top, low = 1 << length - 1, (1 << lost - 1) - 1
    root = (
        top | draw.integers(0, top - 1) & ~low | draw.signs() * _roots_modulo(miss, bits + 2) & low & top - 1
    )
    return (draw.codes(_rescaled(draw, root * root * 1.0)),)


def remainders_after_ones(draw: Draw) -> Cases:
    """Return operands whose root starts with a run of ones, and its remainder with about as many zeros.

    The comparison that decides the next bit then hangs on that one run, from end to end.
    """
    return (draw.codes(_rescaled(draw, draw.choice(_squares_below_one(precision(draw.signature.floating))))),)


@cache
def _squares_below_one(bits: int) -> Values:
    """Return a few squares for each length of a root, of its run of ones and of its remainder.

    With the root's high bits given, its low ones cannot be solved for, so many are tried.
    """
    squares = []
    for length, ones in product(range(bits // 2 + 1, bits), range(bits // 6, bits // 2)):
        top, lost = 1 << length - ones - 1, 2 * length - bits
        roots = (1 << length) - top - (np.arange(min(top // 2, _TRIES)) * 0x9E3779B1 * 2 + 1) % top
        zeros = lost - exponent_of(-roots * roots % (1 << lost))
        squares += [roots[zeros == ones - fewer][:8] ** 2 for fewer in range(3)]
    return np.concatenate(squares).astype(np.float64)


def _landmarks(draw: Draw, thorough: bool) -> Cases:
    """Return the usual landmarks, and an even cover that uses a table of 8 or 14 index bits in full."""
    rows = draw.registers((2 << (14 if thorough else 8)) // draw.signature.lanes)
    return joined([with_landmarks(draw), around_one(rows)])


def patterned_roots(draw: Draw) -> Cases:
    """Return operands whose roots are made of long runs of ones or zeros."""
    root = draw.patterned(0, 0)
    return (draw.codes(_rescaled(draw, root * root), draw.nudges()),)


def patterned_operands(draw: Draw) -> Cases:
    """Return positive operands, subnormals too, whose fields are made of long runs."""
    return (patterned_fields(draw)[0] & draw.signature.floating.sign_bit - 1,)


def near_powers(draw: Draw) -> Cases:
    """Return operands just beside each power of two, whose roots are near a midpoint or carry."""
    source = draw.signature.floating
    powers = power(draw.integers(lowest_binade(source), highest_binade(source)))
    return (draw.codes(powers, draw.signs() * (draw.distances(source.fraction_bits // 2) - 1)),)


def _rescaled(draw: Draw, values: Values) -> Values:
    """Multiply each value by a power of four that takes it into a random normal binade."""
    source = draw.signature.floating
    binades = draw.integers(source.min_exponent + 1, highest_binade(source))
    return values * power((binades - exponent_of(values)) & ~1)


RECIPE = Recipe(
    {
        near_midpoints: 3,
        remainders_after_ones: 16,
        late_remainders: 15,
        early_remainders: 7,
        patterned_roots: 11,
        patterned_operands: 5,
        positive_subnormals: 2,
        exact_squares: 0,
        near_powers: 0,
        every_binade: 1,
        one_special: 0,
        negatives: 0,
    },
    _landmarks,
    standard_lanes=7 << 16,
)

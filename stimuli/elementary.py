"""Families of inputs for the activations and other elementary functions, and for Max, Min and Truncate."""

from functools import cache

import mpmath
import numpy as np

from regulp.formats import FloatFormat, Values
from regulp.stimuli.codes import highest_binade, lowest_binade, power, precision, stepped
from regulp.stimuli.draws import Draw
from regulp.stimuli.recipes import Family, Recipe, moderate, one_special, ordinary, random_patterns
from regulp.stimuli.shapes import Cases
from regulp.stimuli.transcendentals import table_boundaries
from regulp.stimuli.unary import any_nans, any_subnormals, around_one, every_binade, negatives


def _evenly(low: float, high: float) -> Family:
    return lambda draw: (draw.codes(draw.spread(low, high)),)


def small(draw: Draw) -> Cases:
    """Draw from each binade from 1 down to where a series' first term is enough, to show cancellation."""
    return (draw.codes(draw.floats(-precision(draw.signature.floating) - 3, 0)),)


def short_numbers(draw: Draw) -> Cases:
    """Draw multiples of 1/64 and their neighbours, where routines change table entry or formula."""
    values = draw.signs() * draw.distances(draw.choice([7, 10, 14])) * power(-draw.integers(0, 6))
    return (draw.codes(values, draw.nudges()),)


def top_binades(draw: Draw) -> Cases:
    """Draw the values whose reciprocals are subnormal or nearly so."""
    top = highest_binade(draw.signature.floating)
    return (draw.codes(draw.floats(top - 3, top)),)


def above_minus_one(draw: Draw) -> Cases:
    return (draw.codes(-1.0, -draw.distances(precision(draw.signature.floating))),)


def quarter_turns(draw: Draw) -> Cases:
    """Draw the values beside multiples of π/2, where the reduced argument cancels."""
    turns = draw.signs() * draw.distances(min(highest_binade(draw.signature.floating), 24))
    return (draw.codes(turns * (np.pi / 2), draw.nudges()),)


def hardest_reductions(draw: Draw) -> Cases:
    return (draw.codes(draw.signs() * draw.choice(nearest_to_quarter_turns(draw.signature.floating))),)


@cache
def nearest_to_quarter_turns(source: FloatFormat) -> Values:
    """Return, for each spacing of the format, the value that comes nearest to a multiple of π/2.

    It is the last denominator of the continued fraction of spacing / (π/2) that fits in a significand.
    """
    values = []
    with mpmath.workprec(400):
        for exponent in range(-source.fraction_bits, highest_binade(source) - source.fraction_bits + 1):
            rest, before, last = mpmath.frac(mpmath.ldexp(2, exponent) / mpmath.pi), 0, 1
            while (following := int(1 / rest) * last + before) < 1 << precision(source):
                rest, before, last = mpmath.frac(1 / rest), last, following
            values.append(last * 2.0**exponent)
    return np.array(values)


def halves(draw: Draw) -> Cases:
    """Draw whole numbers and ties of every length, with their neighbours."""
    doubled = draw.distances(precision(draw.signature.floating) + 1)
    return (draw.codes(draw.signs() * doubled / 2, draw.nudges()),)


def near_pairs(draw: Draw) -> Cases:
    """Draw pairs that are equal, opposite or one bit apart, in any binade or among the subnormals."""
    source, second = draw.signature.floating, draw.second
    values = second.among(second.floats(lowest_binade(source), highest_binade(source)), second.subnormals())
    codes = second.codes(values)
    near = stepped(source, np.broadcast_to(codes, draw.shape), draw.lone_bits(source.bits - 1))
    return near ^ draw.chance(0.2) * source.storage.type(source.sign_bit), codes


_EDGES: dict[Family, int] = {any_subnormals: 1, one_special: 1, any_nans: 0, random_patterns: 1}

ELEMENTARY_RECIPES = {
    "activations": Recipe(
        {_evenly(-2, 2): 5, _evenly(-20, 20): 6, _evenly(-110, 92): 3, small: 3, short_numbers: 2} | _EDGES
    ),
    "powers of two": Recipe({_evenly(-1, 1): 5, _evenly(-152, 130): 8, small: 3, short_numbers: 3} | _EDGES),
    "reciprocals": Recipe(
        {around_one: 6, _evenly(2, 4): 2, every_binade: 6, table_boundaries: 2, top_binades: 1, negatives: 2}
        | _EDGES
    ),
    "logarithms beside one": Recipe(
        {_evenly(-1, 2): 8, small: 4, above_minus_one: 2, every_binade: 4, short_numbers: 1} | _EDGES
    ),
    "angles": Recipe(
        {_evenly(-7, 7): 7, _evenly(-1000, 1000): 3, small: 2, quarter_turns: 3, every_binade: 2}
        | {hardest_reductions: 1}
        | _EDGES
    ),
    "whole numbers": Recipe({halves: 8, small: 2, moderate: 3} | _EDGES, standard_lanes=1 << 17),
    "comparisons": Recipe(
        {near_pairs: 6, ordinary: 1, one_special: 1, random_patterns: 2}, standard_lanes=1 << 17
    ),
}

"""Complex division, (a + bi) / (c + di), as four real operands.

Operands are finite and divisors have a normal component: the vendor promises nothing about the others.
"""

from itertools import product

import numpy as np

from regulp.formats import Values
from regulp.stimuli.codes import exponent_of, held, highest_binade, precision
from regulp.stimuli.draws import Draw
from regulp.stimuli.landmarks import packed
from regulp.stimuli.recipes import Family, Recipe, moderate, ordinary
from regulp.stimuli.shapes import Cases


def small_integers(draw: Draw) -> Cases:
    a, b, d = (draw.integers(-12, 12).astype(np.float64) for _ in range(3))
    return _turned(draw, a, b, draw.integers(1, 12).astype(np.float64), d)


def exact_quotients(draw: Draw) -> Cases:
    bits = precision(draw.signature.floating) // 2 - 1
    x, y, c, d = (draw.scaled(draw.significands(bits), bits, 0) for _ in range(4))
    return _turned(draw, x * c - y * d, x * d + y * c, c, d)


def cancelling(draw: Draw) -> Cases:
    """Return cases where a * c is nearly -b * d, so one component is far smaller than the other."""
    b, c, d = (draw.plain_floats(-2, 2) for _ in range(3))
    a = draw.codes(-b * d / c, draw.signs() * (draw.distances(precision(draw.signature.floating) // 2) - 1))
    return _turned(draw, draw.signature.floating.decode(a), b, c, d)


def extreme_operands(draw: Draw) -> Cases:
    """Return ordinary quotients whose intermediate squares, products or sums leave the range."""
    source = draw.signature.floating
    top = highest_binade(source)
    binade = draw.choice([top, top, top // 2 + 1, source.min_exponent // 2, source.min_exponent + 1])
    return _turned(draw, *(draw.plain_floats(binade - 1, binade) for _ in range(4)))


def extreme_results(draw: Draw) -> Cases:
    """Return quotients with components on both sides of overflow and of the smallest normal."""
    source = draw.signature.floating
    binade = draw.choice([source.min_exponent, highest_binade(source) + 1])
    below = binade // 2
    a, b = (draw.plain_floats(binade - below - 1, binade - below + 1) for _ in range(2))
    return _turned(draw, a, b, draw.plain_floats(-below, -below), draw.plain_floats(-below - 3, -below))


def lopsided(draw: Draw) -> Cases:
    """Return components any distance apart, zero or subnormal, so that their ratio may underflow."""
    source = draw.signature.floating
    a, c = (draw.plain_floats(source.min_exponent // 2, highest_binade(source) // 2) for _ in range(2))
    b, d = (
        draw.among(0.0, draw.subnormals(), draw.plain_floats(source.min_exponent, exponent_of(large)))
        for large in (a, c)
    )
    return _turned(draw, a, b, c, d)


def any_normals(draw: Draw) -> Cases:
    source = draw.signature.floating
    return _turned(draw, *(draw.plain_floats(source.min_exponent, highest_binade(source)) for _ in range(4)))


def _turned(draw: Draw, *components: Values) -> Cases:
    """Multiply dividend and divisor by i at random, which moves each feature to the other component."""
    a, b, c, d = components
    top, bottom = draw.chance(0.5), draw.chance(0.5)
    turned = np.where(top, -b, a), np.where(top, a, b), np.where(bottom, -d, c), np.where(bottom, c, d)
    return tuple(draw.codes(component) for component in turned)


def _twice(family: Family) -> Family:
    return lambda draw: family(draw) + family(draw)


def _landmarks(draw: Draw, thorough: bool) -> Cases:
    source = draw.signature.floating
    values = [0.0, source.smallest_normal - source.smallest, -source.smallest_normal, 1.0, -source.largest]
    if thorough:
        values += [-0.0, -source.smallest, source.smallest_normal, -3.0, source.largest]
    grid = np.array(list(product(values, repeat=4)))
    defined = np.abs(grid[:, 2:]).max(axis=1) >= source.smallest_normal
    # (a + bi) / (1 + i) is half of a sum and of a difference, so these lie on or beside midpoints.
    rows = draw.shaped(256 if thorough else 32, 1)
    terms = [held(source, rows.plain_floats(0, 0)) for _ in range(2)]
    ties = np.hstack([*terms, np.ones((rows.shape[0], 2))])
    return packed(draw, *source.encode(np.concatenate([grid[defined], ties])).T)


RECIPE = Recipe(
    {
        _twice(ordinary): 4,
        cancelling: 4,
        extreme_operands: 2,
        extreme_results: 2,
        lopsided: 3,
        exact_quotients: 1,
        small_integers: 1,
        any_normals: 1,
    },
    _landmarks,
    (_twice(ordinary), _twice(moderate)),
    standard_lanes=1 << 17,
)

"""Multiply-adds, a * b + c. A product of two operands is exact in float64, so c is built to suit it."""

import numpy as np

from regulp.formats import Bits, Values
from regulp.stimuli import products
from regulp.stimuli.codes import (
    exponent_of,
    held,
    highest_binade,
    lowest_binade,
    overflow_threshold,
    power,
    precision,
    spacing,
    tie_beside,
)
from regulp.stimuli.draws import Draw
from regulp.stimuli.recipes import Family, Recipe, moderate, one_special, ordinary, random_patterns
from regulp.stimuli.shapes import Cases


def tie_broken_by_addend(draw: Draw) -> Cases:
    """The product is a midpoint and c a lone sticky bit, at any distance: any wider sum may lose it."""
    source = draw.signature.floating
    a, b = (source.decode(codes) for codes in products.tied_products(draw))
    # A large product leaves c the most room.
    a *= power(
        np.minimum(highest_binade(source) - 1 - exponent_of(a * b), highest_binade(source) - exponent_of(a))
    )
    lowest, highest = lowest_binade(source), exponent_of(a * b) - precision(source) - 1
    near = np.maximum(highest - 2 * precision(source), lowest)
    binade = draw.among(lowest, draw.integers(lowest, highest), draw.integers(near, highest))
    return draw.codes(a), draw.codes(b), draw.codes(draw.signs() * power(binade))


def tie_broken_by_product(draw: Draw) -> Cases:
    """The product is all but an odd number of half steps of c, so its last bits decide the rounding."""
    source = draw.signature.floating
    bits, top = precision(source), highest_binade(source)
    c = draw.floats(max(bits - top // 2, 4), top - 1)
    halves = draw.among(1, draw.distances(bits - 2) | 1)
    b = draw.second.plain_floats(-2, 2)
    return draw.codes(draw.signs() * halves * spacing(source, c) / 2 / b), draw.codes(b), draw.codes(c)


def tie_made_by_addend(draw: Draw) -> Cases:
    """c cancels the low half of the product and leaves a midpoint, or a lone bit beside it."""
    a, b, product = _factors(draw, _large_factors)
    source = draw.signature.floating
    return a, b, draw.codes(tie_beside(source, product) - product, draw.lone_bits(precision(source) - 1))


def cancellations(draw: Draw) -> Cases:
    """c cancels the high half of the product, which leaves what an unfused product has already lost."""
    a, b, product = _factors(draw, _large_factors)
    distance = draw.among(0, draw.distances(precision(draw.signature.floating) - 1))
    return a, b, draw.codes(-product, draw.signs() * distance)


def exact_cancellations(draw: Draw) -> Cases:
    """Short factors, so that the sum can be exactly zero."""
    bits = precision(draw.signature.floating) // 2
    a, b = (each.scaled(each.significands(bits), bits, each.integers(-3, 3)) for each in (draw, draw.second))
    return draw.codes(a), draw.codes(b), draw.codes(-a * b, draw.nudges())


def every_gap(draw: Draw) -> Cases:
    a, b, product = _factors(draw, products.textured)
    bits, binade = precision(draw.signature.floating), exponent_of(product)
    return a, b, draw.codes(draw.floats(binade - 2 * bits - 2, binade + bits + 3))


def overflowing_products(draw: Draw) -> Cases:
    """The product alone overflows, and c brings the sum back into range or to its threshold."""
    source = draw.signature.floating
    top = highest_binade(source)
    b = draw.second.plain_floats(2, top - 1)
    a = held(source, draw.plain_floats(top + 1, top + 1) / b)
    sums = draw.among(overflow_threshold(source), np.abs(draw.floats(top, top)))
    return draw.codes(a), draw.codes(b), draw.codes(np.sign(a * b) * sums - a * b, draw.nudges())


def overflowing_sums(draw: Draw) -> Cases:
    source = draw.signature.floating
    top = highest_binade(source)
    c = draw.floats(top, top)
    b = draw.second.floats(0, top // 2)
    a = draw.codes((np.sign(c) * overflow_threshold(source) - c) / b, draw.nudges())
    return a, draw.codes(b), draw.codes(c)


def underflowing_products(draw: Draw) -> Cases:
    """The product alone is subnormal or rounds to zero, and c is small enough for it to matter."""
    source = draw.signature.floating
    a, b = products.subnormal_ties(draw)
    barely_normal = draw.floats(source.min_exponent, source.min_exponent + 1)
    return a, b, draw.codes(draw.among(draw.subnormals(), barely_normal))


def subnormal_sums(draw: Draw) -> Cases:
    """Normal operands and a normal product that cancel into the subnormal range."""
    source = draw.signature.floating
    b = draw.second.plain_floats(source.min_exponent // 2, -1)
    a = held(source, draw.plain_floats(source.min_exponent, source.min_exponent + 3) / b)
    return draw.codes(a), draw.codes(b), draw.codes(draw.among(0.0, draw.subnormals()) - a * b)


def _bare(family: Family) -> Family:
    """Products with a zero of either sign added."""

    def with_zero(draw: Draw) -> Cases:
        return *family(draw), draw.choice(draw.signature.floating.encode([0.0, -0.0]))

    return with_zero


def _large_factors(draw: Draw) -> Cases:
    """Their product's last bit is still within the range of c."""
    reach = highest_binade(draw.signature.floating) // 2 - 1
    return tuple(each.codes(each.plain_floats(1 - reach // 4, reach)) for each in (draw, draw.second))


def _factors(draw: Draw, family: Family) -> tuple[Bits, Bits, Values]:
    a, b = family(draw)
    source = draw.signature.floating
    return a, b, source.decode(a) * source.decode(b)


RECIPE = Recipe(
    {
        tie_broken_by_addend: 5,
        tie_broken_by_product: 5,
        tie_made_by_addend: 4,
        cancellations: 3,
        overflowing_products: 1,
        underflowing_products: 2,
        subnormal_sums: 1,
        _bare(products.subnormal_first): 1,
        _bare(products.nearly_tied_products): 2,
        _bare(products.underflows): 1,
        overflowing_sums: 1,
        every_gap: 5,
        exact_cancellations: 1,
        one_special: 2,
        ordinary: 1,
        _bare(products.carries): 1,
        _bare(products.subnormal_second): 1,
        moderate: 1,
        random_patterns: 1,
    }
)

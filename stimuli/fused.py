"""Multiply-adds, a * b + c. A product of two operands is exact in float64, so c is built to suit it."""

import numpy as np

from regulp.formats import Bits, Values
from regulp.stimuli import products
from regulp.stimuli.codes import (
    Integers,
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
from regulp.stimuli.factors import nearly_short_products, odd_factors, tied_at_any_place, with_low_bits
from regulp.stimuli.recipes import (
    Family,
    Recipe,
    moderate,
    one_special,
    ordinary,
    patterned_fields,
    random_patterns,
)
from regulp.stimuli.shapes import Cases


def tie_broken_by_addend(draw: Draw) -> Cases:
    """Return products on a midpoint, with a lone bit for c so far down that a wider sum loses it."""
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
    """Return products of nearly an odd number of half steps of c, whose last bits decide."""
    source = draw.signature.floating
    bits, top = precision(source), highest_binade(source)
    c = draw.floats(max(bits - top // 2, 4), top - 1)
    halves = draw.among(1, draw.distances(bits - 2) | 1)
    b = draw.second.plain_floats(-2, 2)
    return draw.codes(draw.signs() * halves * spacing(source, c) / 2 / b), draw.codes(b), draw.codes(c)


def lone_bit_in_product(draw: Draw) -> Cases:
    """Return products whose bits below the last place of c are half a step, give or take a lone bit."""
    source = draw.signature.floating
    bits, lowest = precision(source), lowest_binade(source)
    a, b, place = tied_at_any_place(draw)
    step = draw.among(lowest, draw.integers(lowest, 0), draw.integers(-bits, 0))
    scale = draw.second.integers(lowest // 2 - 2, -bits)
    c = draw.signs() * draw.significands(bits) >> (step == lowest) * draw.integers(0, bits - 1)
    factors = draw.signs() * a * power(step - 1 - place - scale), draw.second.signs() * b * power(scale)
    return *map(draw.codes, factors), draw.codes(c * power(step))


def nearly_half_a_step(draw: Draw) -> Cases:
    """Return products (1 + x)(1 - x) times half a step of c, which a wider sum first rounds to a tie."""
    source = draw.signature.floating
    bits, lowest = precision(source), lowest_binade(source)
    x = draw.second.signs() * draw.second.distances(bits // 4) * power(1 - bits)
    scale = draw.second.integers(lowest // 2 - 1, lowest // 2 + 1)
    step = draw.among(lowest, draw.integers(lowest, lowest // 4))
    c = draw.signs() * draw.significands(bits) >> (step == lowest) * draw.integers(1, bits // 3)
    factors = draw.signs() * (1 - x) * power(step - 1 - scale), draw.second.signs() * (1 + x) * power(scale)
    return *map(draw.codes, factors), draw.codes(c * power(step))


def borrows(draw: Draw) -> Cases:
    """Return a power of two less a product near its guard bit: the step halves, so the product counts."""
    source = draw.signature.floating
    reach = highest_binade(source) // 2
    b = draw.second.scaled(draw.second.integers(0x1A0, 0x1FF), 9, draw.second.integers(-2, 2))
    a = draw.floats(-reach, reach - precision(source) // 2 - 2)
    gap = precision(source) + draw.choice([0, 1, 1, 1, 2, 3])
    c = -np.sign(a * b) * power(exponent_of(a * b) + gap)
    return draw.codes(a), draw.codes(b), draw.codes(c, draw.choice([0, 0, 0, 1, -1]))


def lone_bit_in_addend(draw: Draw) -> Cases:
    """Return addends that bring the product to a midpoint, and have a lone bit below its last."""
    bits = precision(draw.signature.floating)
    b = odd_factors(draw.second, bits)
    rest = draw.signs() * draw.distances(bits - 2)
    # The midpoint's place depends on whether the product has 2p - 1 bits or 2p.
    short, long = (with_low_bits(draw, b, bits, half + rest, bits - 1) for half in (1 << bits - 2, 0))
    first, second, unit = _placed(draw, np.where(short * b >> 2 * bits - 1, long, short), b, tiny=False)
    room = bits - 1 - exponent_of(rest)
    lone = power(-draw.among(draw.integers(1, room), draw.integers(np.minimum(room, 3), np.minimum(room, 5))))
    return first, second, draw.codes((-rest - np.sign(rest) * lone) * unit)


def deep_cancellations(draw: Draw) -> Cases:
    """Return sums in which any number of the product's bits cancel, up to all but the last."""
    source = draw.signature.floating
    bits = precision(source)
    rest = draw.signs() * (draw.runs(bits - 1) >> draw.integers(0, bits - 2))
    a, b, _ = _with_low_half(draw, rest)
    return a, b, draw.codes(-source.decode(a) * source.decode(b), draw.choice([0, 0, 0, 0, 1, -1]))


def sparse_sums(draw: Draw) -> Cases:
    """Return sums of either sign with a run across the middle of the product, and a few bits on each side."""
    source = draw.signature.floating
    bits = precision(source)
    a, b, _ = _with_low_half(draw, draw.signs() * (draw.runs(bits - 1) >> draw.integers(0, bits - 1)))
    product = source.decode(a) * source.decode(b)
    binade = exponent_of(product) + draw.among(draw.integers(-bits, 2), draw.integers(-2, 2))
    total = draw.among(draw.signs() * power(binade), draw.patterned(binade, binade))
    return a, b, draw.codes(total - product, draw.choice([0, 0, 0, 0, 1, -1]))


def products_with_long_runs(draw: Draw) -> Cases:
    """Return products that miss a short number by very little, and addends that end in its last bits."""
    source = draw.signature.floating
    a, b, place = nearly_short_products(draw)
    first, second, unit = _placed(draw, a, b)
    step = np.abs(unit) * power(place + draw.choice([1, 1, 1, 0, 2]))
    bits = precision(source)
    above = draw.signs() * draw.significands(bits) * step
    # A few high bits of the product survive, or a carry runs out of them.
    total = draw.signs() * (draw.runs(bits) >> draw.integers(0, bits)) * step
    return first, second, draw.codes(draw.among(above, total - np.rint(a * b * unit / step) * step))


def patterned_terms(draw: Draw) -> Cases:
    """Return products and addends made of long runs of ones or zeros, at every gap at which they interact."""
    a, b, product = _factors(draw, _patterned_factors)
    bits, binade = precision(draw.signature.floating), exponent_of(product)
    return a, b, draw.codes(draw.patterned(binade - 2 * bits - 2, binade + bits + 3))


def patterned_sums(draw: Draw) -> Cases:
    """Return sums made of long runs, in their own bits or in those that are rounded off."""
    source = draw.signature.floating
    a, b, product = _factors(draw, _patterned_factors)
    bits, binade = precision(source), exponent_of(product)
    high = draw.patterned(binade - 2, binade + draw.among(1, bits + 2)) - product
    tie = tie_beside(source, product) + draw.patterned(binade - 2 * bits, binade - bits - 1) - product
    return a, b, draw.codes(draw.among(high, high, tie), draw.nudges())


def long_carries(draw: Draw) -> Cases:
    """Return addends that complement the product below some place, so that a carry runs up to it."""
    a, b, product = _factors(draw, _patterned_factors)
    bits = precision(draw.signature.floating)
    unit = power(
        exponent_of(product) + draw.among(draw.integers(-2 * bits, 1), draw.integers(-bits, bits + 2))
    )
    target = (np.floor(product / unit) + draw.among(0, 1, 0, 1, draw.lone_bits(bits))) * unit
    return a, b, draw.codes(target - product, draw.lone_bits(bits - 1))


def _patterned_factors(draw: Draw) -> Cases:
    """Return factors that are made of runs, or whose product is in its high or its low half."""
    bits = precision(draw.signature.floating)
    b_length = _lengths(draw.second)
    b = odd_factors(draw.second, b_length)
    top = 1 << bits - 1
    high = np.rint((top | draw.runs(bits)) * power(b_length - 1) / b).astype(np.int64)
    low = with_low_bits(draw, b, bits, draw.runs(bits), bits - 1)
    a = draw.among(top | draw.runs(bits), high, low, odd_factors(draw, draw.integers(1, bits)))
    return _placed(draw, a, b)[:2]


def _with_low_half(draw: Draw, low: Integers) -> tuple[Bits, Bits, Values]:
    """Return factors whose product ends in the p - 1 bits of `low`, and the signed value of its last bit."""
    bits = precision(draw.signature.floating)
    b = odd_factors(draw.second, _lengths(draw.second))
    return _placed(draw, with_low_bits(draw, b, bits, low, bits - 1), b)


def _lengths(draw: Draw) -> Integers:
    """Return how many bits a factor has: all of them, any number, or very few."""
    bits = precision(draw.signature.floating)
    return draw.among(bits, bits, bits, draw.integers(1, bits), draw.distances(3))


def _placed(draw: Draw, a: Integers, b: Integers, *, tiny: bool = True) -> tuple[Bits, Bits, Values]:
    """Scale two integers into factors, and return those and the signed value of their product's last bit.

    With `tiny`, a short second factor is often subnormal, and the product often near the subnormal range.
    """
    source = draw.signature.floating
    bits, lowest, top = precision(source), lowest_binade(source), highest_binade(source)
    b_scale = draw.second.integers(0, top // 2) - exponent_of(b)
    binade = draw.integers(top // 2, top - 2)
    if tiny:
        subnormal = lowest + draw.second.among(0, 0, draw.second.integers(0, bits))
        b_scale = draw.second.among(subnormal, b_scale - top // 2)
        binade = draw.among(draw.integers(lowest, lowest + 3 * bits), draw.integers(0, top - 2))
    a_scale = np.clip(binade - exponent_of(a * b) - b_scale, lowest, top - exponent_of(a))
    a_unit, b_unit = draw.signs() * power(a_scale), draw.second.signs() * power(b_scale)
    return *draw.either_order(draw.codes(a * a_unit), draw.codes(b * b_unit)), a_unit * b_unit


def tie_made_by_addend(draw: Draw) -> Cases:
    """Return addends that cancel the product's low half, leaving a midpoint or a bit beside it."""
    a, b, product = _factors(draw, _large_factors)
    source = draw.signature.floating
    return a, b, draw.codes(tie_beside(source, product) - product, draw.lone_bits(precision(source) - 1))


def cancellations(draw: Draw) -> Cases:
    """Return addends that cancel the product's high half, leaving what an unfused product loses."""
    a, b, product = _factors(draw, _large_factors)
    distance = draw.among(0, draw.distances(precision(draw.signature.floating) - 1))
    return a, b, draw.codes(-product, draw.signs() * distance)


def exact_cancellations(draw: Draw) -> Cases:
    """Return factors short enough for the sum to be exactly zero, or just beside it."""
    bits = precision(draw.signature.floating) // 2
    a, b = (each.scaled(each.significands(bits), bits, each.integers(-3, 3)) for each in (draw, draw.second))
    return draw.codes(a), draw.codes(b), draw.codes(-a * b, draw.nudges())


def every_gap(draw: Draw) -> Cases:
    a, b, product = _factors(draw, products.textured)
    bits, binade = precision(draw.signature.floating), exponent_of(product)
    return a, b, draw.codes(draw.floats(binade - 2 * bits - 2, binade + bits + 3))


def overflowing_products(draw: Draw) -> Cases:
    """Return products that overflow alone, with an addend that brings the sum back to the range."""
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
    """Return products that are subnormal or vanish, with an addend small enough to show them."""
    source = draw.signature.floating
    a, b = products.subnormal_ties(draw)
    barely_normal = draw.floats(source.min_exponent, source.min_exponent + 1)
    return a, b, draw.codes(draw.among(draw.subnormals(), barely_normal))


def subnormal_sums(draw: Draw) -> Cases:
    """Return normal operands and a normal product that cancel into the subnormal range."""
    source = draw.signature.floating
    b = draw.second.plain_floats(source.min_exponent // 2, -1)
    a = held(source, draw.plain_floats(source.min_exponent, source.min_exponent + 3) / b)
    return draw.codes(a), draw.codes(b), draw.codes(draw.among(0.0, draw.subnormals()) - a * b)


def tiny_terms(draw: Draw) -> Cases:
    """Return products near or below the subnormal range, added to zero or a tiny c, or cancelled by it."""
    source = draw.signature.floating
    bits, lowest = precision(source), lowest_binade(source)
    b = held(source, draw.second.among(draw.second.subnormals(), draw.second.patterned(lowest, 0)))
    binade = draw.integers(lowest - 3, source.min_exponent + bits // 2) - exponent_of(b)
    a = held(source, draw.among(draw.patterned(binade, binade), draw.plain_floats(binade, binade)))
    small = draw.patterned(lowest - 2, source.min_exponent + 2)
    return *draw.either_order(draw.codes(a), draw.codes(b)), draw.codes(
        small - a * b * draw.chance(0.5), draw.nudges()
    )


def _bare(family: Family) -> Family:
    """Turn a family of products into multiply-adds, by adding a zero of either sign."""

    def with_zero(draw: Draw) -> Cases:
        return *family(draw), draw.choice(draw.signature.floating.encode([0.0, -0.0]))

    return with_zero


def _large_factors(draw: Draw) -> Cases:
    """Return factors so large that their product's last bit is within the range of c."""
    reach = highest_binade(draw.signature.floating) // 2 - 1
    return tuple(each.codes(each.plain_floats(1 - reach // 4, reach)) for each in (draw, draw.second))


def _factors(draw: Draw, family: Family) -> tuple[Bits, Bits, Values]:
    a, b = family(draw)
    source = draw.signature.floating
    return a, b, source.decode(a) * source.decode(b)


RECIPE = Recipe(
    {
        tie_broken_by_addend: 8,
        tie_broken_by_product: 6,
        nearly_half_a_step: 5,
        borrows: 2,
        lone_bit_in_addend: 12,
        lone_bit_in_product: 18,
        deep_cancellations: 12,
        overflowing_products: 1,
        overflowing_sums: 1,
        underflowing_products: 1,
        tiny_terms: 4,
        _bare(products.underflows): 1,
        _bare(products.subnormal_sticky_bits): 8,
        patterned_sums: 6,
        patterned_fields: 5,
        sparse_sums: 5,
        products_with_long_runs: 12,
        tie_made_by_addend: 2,
        one_special: 1,
        exact_cancellations: 1,
        _bare(products.nearly_tied_products): 1,
        _bare(products.subnormal_first): 1,
        long_carries: 3,
        patterned_terms: 3,
        cancellations: 1,
        subnormal_sums: 1,
        every_gap: 2,
        _bare(products.carries): 1,
        _bare(products.subnormal_second): 1,
        ordinary: 1,
        moderate: 1,
        random_patterns: 1,
    },
    standard_lanes=1 << 20,
)

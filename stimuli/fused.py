"""Multiply-adds, a * b + c. A product of two operands is exact in float64, so c is built to suit it."""

import math
from dataclasses import replace

import numpy as np

from regulp.formats import Bits, Values
from regulp.stimuli import products, sums
from regulp.stimuli.codes import (
    Integers,
    against_even,
    exponent_of,
    held,
    highest_binade,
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
    with_low_bits,
)
from regulp.stimuli.recipes import Family, Recipe, in_small_slots, one_special, ordinary, patterned_fields
from regulp.stimuli.shapes import Cases

_SUMS: dict[Family, int] = {
    sums.near_ties: 6,
    sums.cancellations: 5,
    sums.carries: 4,
    sums.borrows: 2,
    sums.patterned_sums: 2,
}


def tie_broken_by_addend(draw: Draw) -> Cases:
    """Return products on a midpoint, with a lone bit for c at any depth below it."""
    source = draw.signature.floating
    bits, lowest, top = precision(source), lowest_binade(source), highest_binade(source)
    a, b, _ = products.tied_integers(draw)
    large, small = draw.integers(top // 2, top), draw.integers(lowest + bits + 1, lowest + 3 * bits + 4)
    first, second, unit = placed(draw, a, b, draw.among(large, large, large, np.minimum(small, top)))
    high = exponent_of(unit) - 1
    subnormal = draw.integers(lowest, source.min_exponent)
    binade = draw.among(subnormal, high - draw.integers(0, 2 * bits), draw.integers(lowest, high))
    return first, second, draw.codes(against_even(source, a * b * unit) * power(binade.clip(lowest)))


def lone_bit_in_addend(draw: Draw) -> Cases:
    """Return addends of every size that bring the product to a midpoint, most with a lone bit below that."""
    source = draw.signature.floating
    bits, lowest, top = precision(source), lowest_binade(source), highest_binade(source)
    b = odd_factors(draw.second, lengths(draw.second))
    place = np.maximum(exponent_of(b) - 1, 1)
    a = with_low_bits(draw, b, bits, (1 << place) + draw.signs() * draw.distances(place), place + 1)
    high, low = draw.integers(top // 2, top), exponent_of(a * b) + lowest + draw.integers(1, bits)
    first, second, unit = placed(draw, a, b, draw.among(high, high, np.minimum(low, top)))
    tie = tie_beside(source, a * b * unit)
    c = tie - a * b * unit
    deepest = np.maximum(exponent_of(c) - bits + 1, lowest)
    highest = np.maximum(np.minimum(exponent_of(c), exponent_of(unit)) - 1, deepest)
    lone = draw.among(draw.integers(deepest, highest), np.maximum(highest - draw.integers(0, 4), deepest))
    return first, second, draw.codes(c + against_even(source, tie) * power(lone) * draw.chance(0.8))


def lone_bit_in_product(draw: Draw) -> Cases:
    """Return sums that the product's last bit takes off a midpoint, from up to a significand below it."""
    return _beside_a_tie(draw, *tied_at_any_place(draw))


def long_runs_in_product(draw: Draw) -> Cases:
    """Return sums that the product's last bit takes off a midpoint, from so far that a wider sum loses it."""
    return _beside_a_tie(draw, *with_long_runs(draw))


def _beside_a_tie(draw: Draw, a: Integers, b: Integers, place: Integers) -> Cases:
    """Add what makes bit `place` of the product the guard bit of a tie, which is often subnormal."""
    source = draw.signature.floating
    bits, lowest, top = precision(source), lowest_binade(source), highest_binade(source)
    # With the guard bit one place lower, the sum is nearly exact, unless the addend has that bit.
    lower = draw.chance(0.12)
    guard, exact = place - lower, lower & draw.chance(0.5)
    tiny = draw.second.chance(0.5)
    step = np.where(tiny, lowest, draw.integers(lowest, top - bits + 1))
    first, second, unit = placed(draw, a, b, step - 1 - guard + exponent_of(a * b))
    head = np.rint(a * b * power(-place)) * power(place - guard - 1)
    normal = draw.among(draw.significands(bits), (1 << bits - 1) + draw.choice([0, (1 << bits - 1) - 1]))
    short = draw.among(normal, draw.distances(bits), draw.distances(2) - 1, head.astype(np.int64))
    steps = np.where(tiny, short, normal)
    # With this sign, losing the last bit rounds the other way.
    side = np.where(exact, draw.signs(), 2 * ((a * b >> place ^ steps) & 1) - 1)
    return first, second, draw.codes((side * (steps + 0.5 * ~exact) - head) * unit * power(guard + 1))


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


def cancellations(draw: Draw) -> Cases:
    """Return sums in which any number of the product's bits cancel, from half of them to all of them."""
    a, b, product = _with_sparse_middle(draw)
    return a, b, draw.codes(-product, draw.choice([0, 0, 0, 0, 1, -1]))


def cancellations_across_binades(draw: Draw) -> Cases:
    """Return products just below a power of two less addends just above it, which often leave a tie."""
    source = draw.signature.floating
    bits, lowest = precision(source), lowest_binade(source)
    i, j = (np.minimum(each.integers(2, bits + bits // 4), bits) for each in (draw, draw.second))
    a = (1 << i) - (draw.distances(np.clip(bits - j, 1, i - 1)) | 1)
    b = (1 << j) - (draw.second.distances(np.clip(bits - i[:, : j.shape[1]], 1, j - 1)) | 1)
    binades = draw.among(lowest - 1 + exponent_of(a * b), draw.integers(0, highest_binade(source) - 1))
    first, second, unit = placed(draw, a, b, binades)
    above = draw.among(0, draw.integers(1 << bits - 1, 1 << bits), draw.distances(bits))
    return first, second, draw.codes(-unit * ((1 << i + j) + above))


def sparse_sums(draw: Draw) -> Cases:
    """Return sums of either sign with a run across the middle of the product, and a few bits on each side."""
    a, b, product = _with_sparse_middle(draw)
    bits = precision(draw.signature.floating)
    binade = exponent_of(product) + draw.among(draw.integers(-bits, 2), draw.integers(-2, 2))
    total = draw.among(draw.signs() * power(binade), draw.patterned(binade, binade))
    return a, b, draw.codes(total - product, draw.choice([0, 0, 0, 0, 1, -1]))


def patterned_terms(draw: Draw) -> Cases:
    """Return products and addends made of long runs of ones or zeros, at every gap at which they interact."""
    a, b, product = _patterned_factors(draw)
    bits, binade = precision(draw.signature.floating), exponent_of(product)
    return a, b, draw.codes(draw.patterned(binade - 2 * bits - 2, binade + bits + 3))


def long_carries(draw: Draw) -> Cases:
    """Return addends that complement the product below some place, so that a carry runs up to it."""
    a, b, product = _patterned_factors(draw)
    bits = precision(draw.signature.floating)
    unit = power(
        exponent_of(product) + draw.among(draw.integers(-2 * bits, 1), draw.integers(-bits, bits + 2))
    )
    target = (np.floor(product / unit) + draw.among(0, 1, 0, 1, draw.lone_bits(bits))) * unit
    return a, b, draw.codes(target - product, draw.lone_bits(bits - 1))


def distant_terms(draw: Draw) -> Cases:
    """Return gaps near a power of two, which look small to a shifter that loses a bit of the distance.

    Some products and addends are zero, and must then count for nothing whatever their exponent.
    """
    source = draw.signature.floating
    bits, lowest, top = precision(source), lowest_binade(source), highest_binade(source)
    gap = draw.signs() * (1 << draw.integers(3, source.bits - bits)) + draw.integers(-bits, bits)
    binade = draw.integers(np.maximum(lowest, 2 * lowest + bits - gap), np.minimum(top, 2 * top - gap))
    a, b, _ = placed(draw, draw.significands(bits), draw.second.significands(bits), binade + gap)
    return a * draw.chance(0.7), b, draw.codes(draw.floats(binade, binade) * draw.chance(0.8))


def overflowing_products(draw: Draw) -> Cases:
    """Return products that may overflow alone, with an addend that takes the sum to the end of the range."""
    source = draw.signature.floating
    top = highest_binade(source)
    b = draw.second.plain_floats(2, top - 1)
    a = held(source, draw.plain_floats(top + draw.chance(0.5), top + 1) / b)
    totals = draw.among(overflow_threshold(source), np.abs(draw.floats(top, top)))
    return draw.codes(a), draw.codes(b), draw.codes(np.sign(a * b) * totals - a * b, draw.nudges())


def underflowing_products(draw: Draw) -> Cases:
    """Return products that are subnormal or vanish, with an addend small enough to show them."""
    source = draw.signature.floating
    a, b = products.subnormal_ties(draw)
    barely_normal = draw.floats(source.min_exponent, source.min_exponent + 1)
    return a, b, draw.codes(draw.among(draw.subnormals(), barely_normal))


def _of_products(family: Family) -> Family:
    """Turn a family of products into multiply-adds, by adding a zero of either sign."""

    def with_zero(draw: Draw) -> Cases:
        return *family(draw), draw.choice(draw.signature.floating.encode([0.0, -0.0]))

    return with_zero


def plain_sums(draw: Draw) -> Cases:
    """Return the hard cases of addition, with a power of two split off one term as the second factor.

    That is often the smallest subnormal, which moves the sum to the far end of the adder.
    """
    source, second = draw.signature.floating, draw.second
    lowest, top = lowest_binade(source), highest_binade(source)
    vectors, size = replace(draw, signature=replace(draw.signature, has_scalar=False)), math.prod(draw.shape)
    order = draw.permutation(size).reshape(draw.shape)
    product, c = (source.decode(codes[order]) for codes in in_small_slots(vectors, _SUMS, size))
    scale = second.among(lowest, lowest, second.integers(lowest, source.min_exponent), second.integers(-3, 0))
    b = second.signs() * power(scale)
    shrink = power(np.minimum(top - exponent_of(product / b), 0))
    return *draw.either_order(draw.codes(product * shrink / b), draw.codes(b)), draw.codes(c * shrink)


def _patterned_factors(draw: Draw) -> tuple[Bits, Bits, Values]:
    """Return two factors and their product, with runs in the factors or in either half of the product."""
    bits = precision(draw.signature.floating)
    b_length = lengths(draw.second)
    b = odd_factors(draw.second, b_length)
    runs = 1 << bits - 1 | draw.runs(bits)
    high = np.minimum(np.rint(runs * power(b_length - 1) / b).astype(np.int64), (1 << bits) - 1)
    low = with_low_bits(draw, b, bits, runs, bits - 1)
    return _anywhere(draw, draw.among(runs, high, low, runs >> draw.integers(0, bits - 1)), b)


def _with_sparse_middle(draw: Draw) -> tuple[Bits, Bits, Values]:
    """Return factors whose product has a run from its middle down to any place, and that product."""
    bits = precision(draw.signature.floating)
    b = odd_factors(draw.second, lengths(draw.second))
    low = draw.signs() * (draw.runs(bits - 1) >> draw.integers(0, bits - 2))
    return _anywhere(draw, with_low_bits(draw, b, bits, low, bits - 1), b)


def _anywhere(draw: Draw, a: Integers, b: Integers) -> tuple[Bits, Bits, Values]:
    """Scale two integers into factors, and return those and their product, which is often tiny."""
    source = draw.signature.floating
    lowest, top = lowest_binade(source), highest_binade(source)
    tiny = draw.integers(lowest, lowest + 3 * precision(source))
    first, second, unit = placed(draw, a, b, draw.among(tiny, draw.integers(-top // 4, top - 2)))
    return first, second, a * b * unit


RECIPE = Recipe(
    {
        tie_broken_by_addend: 7,
        nearly_half_a_step: 2,
        borrows: 0,
        lone_bit_in_addend: 9,
        lone_bit_in_product: 10,
        cancellations: 10,
        sparse_sums: 10,
        plain_sums: 19,
        overflowing_products: 1,
        underflowing_products: 0,
        long_runs_in_product: 15,
        patterned_fields: 2,
        long_carries: 5,
        distant_terms: 3,
        cancellations_across_binades: 5,
        one_special: 0,
        _of_products(products.factors_of_powers): 2,
        _of_products(products.subnormal_sticky_bits): 2,
        _of_products(products.subnormal_first): 1,
        _of_products(products.tiniest_products): 1,
        _of_products(products.carries): 2,
        _of_products(products.last_ties): 1,
        patterned_terms: 2,
        ordinary: 0,
    },
    standard_lanes=1 << 20,
)

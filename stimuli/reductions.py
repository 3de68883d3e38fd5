"""Reductions over more than two lanes. A row of a draw is one case."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits
from regulp.spec import Operation
from regulp.stimuli import sums
from regulp.stimuli.codes import Integers, both_signs, highest_binade, negated, power, precision, spacing
from regulp.stimuli.draws import Draw
from regulp.stimuli.landmarks import nans, packed, specials
from regulp.stimuli.recipes import Family, Recipe, moderate, ordinary
from regulp.stimuli.shapes import Cases, joined


def order_probes(draw: Draw) -> Bits:
    """Return a case for each node of the tree; together they fail every other order of summation.

    Two huge values cancel at the node and swallow the units under it, so the sum counts the other lanes.
    Any other tree has a lowest node that it does not form, and there it swallows more.
    """
    source, span = draw.signature.floating, draw.signature.span
    nodes = [
        (start, size) for size in 1 << np.arange(span.bit_length() - 1) for start in range(0, span, 2 * size)
    ]
    starts, sizes = np.array(nodes).T[:, :, None]
    rows, lane = draw.shaped(len(nodes), 1), np.arange(span)
    left, right = starts + rows.integers(0, sizes - 1), starts + sizes + rows.integers(0, sizes - 1)
    huge = rows.signs() * 2.0**15
    unit = 2.0 ** (13 - precision(source)) / span
    return draw.codes(np.where(lane == left, huge, np.where(lane == right, -huge, unit)))


def same_sign(draw: Draw) -> Cases:
    """Return lanes of one sign, so that every node carries and rounds and every lane counts."""
    return (draw.codes(draw.per_row.signs() * np.abs(draw.plain_floats(-1, 1))),)


def cancelling(draw: Draw) -> Cases:
    """Return values and their negatives in any lanes, whose sum is only the nodes' rounding errors."""
    rows, span = draw.shape
    values = draw.shaped(rows, span // 2).plain_floats(-3, 3)
    return (draw.codes(np.take_along_axis(np.hstack([values, -values]), draw.ranks(), axis=1)),)


def _at_one_node(family: Family) -> Family:
    """Turn a family of additions into reductions in which the two terms meet at any node."""
    return lambda draw: (
        _among_zeros(draw, *family(replace(draw.per_row, signature=replace(draw.signature, arity=2)))),
    )


def _among_zeros(draw: Draw, a: Bits, b: Bits) -> Bits:
    span = draw.signature.span
    first = draw.per_row.integers(0, span - 1)
    second = first ^ draw.per_row.distances(span.bit_length() - 1)
    codes: Bits = (np.arange(span) == first) * a | (np.arange(span) == second) * b
    return codes


def _deciding_pairs(draw: Draw) -> Bits:
    """Return one addition for each way in which a node can round, as smoke has room for few cases."""
    source = draw.signature.floating
    step, top_step = float(spacing(source, 1.0)), float(spacing(source, source.largest))
    pairs = [
        (1, step / 2),  # A tie that rounds down,
        (2 - step, step / 2),  # and one that rounds up and carries.
        (1, step / 2 * (1 + step)),  # A lone sticky bit above a tie,
        (1 + step, step / 2 * (1 - step / 2)),  # and below one.
        (1, -step / 4 * (1 + step)),  # A borrow that halves the step.
        (source.largest, top_step / 4),
        (source.largest, top_step / 2),
        (source.smallest_normal + source.smallest, -source.smallest_normal),
    ]
    terms = source.encode(both_signs(pairs)).reshape(-1, 2)
    return _among_zeros(draw.shaped(len(terms), 1), terms[:, :1], terms[:, 1:])


def overflowing_nodes(draw: Draw) -> Cases:
    """Return a few values of the top binade, so that a node overflows where the total need not."""
    top = highest_binade(draw.signature.floating)
    count = draw.per_row.integers(3, 6)
    return (draw.codes(np.where(draw.ranks() < count, draw.floats(top, top), draw.floats(top - 9, top - 7))),)


def tiny(draw: Draw) -> Cases:
    """Return subnormal lanes, or two normal ones among zeros whose sum may be subnormal."""
    source = draw.signature.floating
    normals = draw.floats(source.min_exponent, source.min_exponent) * (draw.ranks() < 2)
    small = (
        draw.signs() * draw.integers(1, 1 + (1 << source.fraction_bits) // draw.shape[1]) * source.smallest
    )
    return (draw.codes(np.choose(draw.per_row.integers(0, 2), [small, draw.subnormals(), normals])),)


def signed_zeros(draw: Draw) -> Cases:
    """Return zeros of one sign, with up to two of the other."""
    negative = _few(draw, 0, 2) ^ draw.per_row.chance(0.5)
    return (draw.signature.floating.encode(np.where(negative, -0.0, 0.0)),)


def few_nans(draw: Draw) -> Cases:
    source = draw.signature.floating
    payloads = draw.among(draw.choice(nans(source)), source.encode(np.nan))
    return (np.where(_few(draw, 1, 2), payloads, few_infinities(draw, 0)[0]),)


def few_infinities(draw: Draw, least: int = 1) -> Cases:
    infinities = draw.choice(draw.signature.floating.encode([np.inf, -np.inf]))
    return (np.where(_few(draw, least, 3), infinities, ordinary(draw)[0]),)


def any_finite(draw: Draw) -> Cases:
    """Return cases from any binade, whose lanes lie up to a significand's length apart."""
    source = draw.signature.floating
    top = draw.per_row.integers(source.min_exponent, highest_binade(source))
    return (draw.codes(draw.floats(top - draw.per_row.integers(0, precision(source)), top)),)


def _extremes(draw: Draw, winners: NDArray[np.bool_]) -> Bits:
    """Return cases that the `winners` win, with the other lanes from one step to a binade behind."""
    source = draw.signature.floating
    best = draw.per_row.floats(source.min_exponent + 1, highest_binade(source) - 1)
    behind: Integers = draw.distances(source.fraction_bits) * ~winners
    return _oriented(draw, draw.codes(best, np.where(best > 0, -behind, behind)))


def tied_extremes(draw: Draw) -> Cases:
    return (_extremes(draw, _few(draw, 2, 4)),)


def zero_extremes(draw: Draw) -> Cases:
    """Return cases won by a zero or the least subnormal, among zeros and values of the losing sign."""
    source = draw.signature.floating
    losers = draw.codes(-power(draw.integers(-14, 3)))
    zeros = draw.choice(source.encode([0.0, -0.0, 0.0, -0.0, -source.smallest, source.smallest]))
    return (_oriented(draw, np.where(_few(draw, 1, 4), zeros, losers)),)


def _oriented(draw: Draw, codes: Bits) -> Bits:
    """Negate cases that were built for a maximum, if the operation is a minimum."""
    signature = draw.signature
    return negated(signature.floating, codes) if signature.operation is Operation.REDUCE_MIN else codes


def _few(draw: Draw, least: int, most: int) -> NDArray[np.bool_]:
    return draw.ranks() < draw.per_row.integers(least, most)


def _uniform(draw: Draw) -> Cases:
    return packed(draw, np.repeat(specials(draw.signature.source)[:, None], draw.signature.span, axis=1))


def _sum_landmarks(draw: Draw, thorough: bool) -> Cases:
    return joined([_uniform(draw), packed(draw, np.concatenate([_deciding_pairs(draw), order_probes(draw)]))])


def _extreme_landmarks(draw: Draw, thorough: bool) -> Cases:
    """Return cases that each lane wins once. In the longer list each also holds the one NaN once."""
    signature = draw.signature
    rows = draw.registers(signature.span)
    place = np.arange(rows.shape[0])[:, None] // signature.cases_per_register == np.arange(signature.span)
    # A zero of the losing sign in every lane but the last, which wins only if the zeros are ordered.
    zeros = signature.floating.encode(np.where(np.arange(signature.span) < signature.span - 1, -0.0, 0.0))
    blocks = [_uniform(draw), (_extremes(rows, place),), packed(draw, _oriented(draw, zeros[None]))]
    if thorough:
        blocks += [(np.where(place, signature.floating.encode(np.nan), ordinary(rows)[0]),)]
    return joined(blocks)


SUMS = Recipe(
    {
        cancelling: 4,
        same_sign: 2,
        overflowing_nodes: 3,
        _at_one_node(sums.near_ties): 5,
        _at_one_node(sums.carries): 1,
        _at_one_node(sums.overflows): 1,
        _at_one_node(sums.close_gaps): 1,
        tiny: 3,
        signed_zeros: 1,
        few_infinities: 1,
        few_nans: 1,
        any_finite: 2,
        ordinary: 1,
    },
    _sum_landmarks,
    (ordinary, moderate),
)
EXTREMES = Recipe(
    {
        tied_extremes: 3,
        zero_extremes: 3,
        few_nans: 3,
        signed_zeros: 1,
        few_infinities: 1,
        tiny: 1,
        any_finite: 1,
        ordinary: 1,
    },
    _extreme_landmarks,
    (ordinary, moderate),
    standard_lanes=1 << 17,
)

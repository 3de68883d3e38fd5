"""The special and boundary values of a format, and their cross products."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from regulp.formats import Bits, FloatFormat, Format, IntFormat
from regulp.stimuli.codes import around, both_signs, negated, power, precision, spacing
from regulp.stimuli.draws import Draw
from regulp.stimuli.shapes import Cases


@cache
def essentials(format: Format) -> Bits:
    """Few enough for each to be a scalar, or to be crossed three ways, in the smoke profile."""
    if isinstance(format, IntFormat):
        half = 1 << format.bits - 1
        return format.encode([0, 1, 2, -1, half - 1, -half, 1 - half, half // 2])
    largest_subnormal = format.smallest_normal - format.smallest
    signed = both_signs([0, 1, format.largest, np.inf])
    return format.encode([*signed, np.nan, format.smallest, -largest_subnormal])


@cache
def specials(format: Format) -> Bits:
    """Zeros, ones, infinities, NaNs, and both ends of the subnormal and of the normal range."""
    if isinstance(format, IntFormat):
        return essentials(format)
    codes = np.concatenate([essentials(format), format.encode([format.smallest_normal]), nans(format)[:2]])
    return np.union1d(codes, negated(format, codes))


@cache
def boundaries(format: Format) -> Bits:
    """The specials, and the values at which a sum, product or quotient of two changes its kind."""
    if isinstance(format, IntFormat):
        powers = around(format, both_signs(power(np.arange(format.bits))))
        return np.union1d(essentials(format), powers)
    epsilon = 2.0 ** -precision(format)
    tiny, huge = format.smallest_normal, format.largest
    top_step = float(spacing(format, huge))
    ends = [2 * format.smallest, tiny / 2, tiny, 2 * tiny, 1 / tiny, top_step / 2, huge / 2, huge]
    middle = [np.sqrt(tiny), epsilon, 0.5, 1, 1.5, 2, 3, 1 / epsilon, np.sqrt(huge)]
    return np.union1d(specials(format), around(format, both_signs(ends + middle)))


def nans(format: FloatFormat) -> Bits:
    """The payload of all ones, which a rounding carries out of, and each lone bit, which it may drop."""
    payloads = [(1 << format.fraction_bits) - 1, *(1 << bit for bit in range(format.fraction_bits))]
    codes = np.array(payloads, format.storage) | format.encode(np.inf)
    return np.concatenate([codes, negated(format, codes)])


def unary_landmarks(format: Format) -> Bits:
    if isinstance(format, IntFormat):
        return boundaries(format)
    return np.union1d(boundaries(format), nans(format))


def packed(draw: Draw, *operands: Bits) -> Cases:
    """Listed cases in shuffled lanes; some come twice to fill the last register."""
    count, per_register = len(operands[0]), draw.signature.cases_per_register
    order = np.resize(draw.permutation(count), count + -count % per_register)
    return tuple(operand[order] for operand in operands)


def crossed(draw: Draw, lists: Sequence[Bits]) -> Cases:
    """Every combination. Where the second list holds scalars, random patterns fill up their registers."""
    if not draw.signature.has_scalar:
        return packed(draw, *(grid.reshape(-1) for grid in np.meshgrid(*lists)))
    first, scalars, *rest = lists
    grids = np.meshgrid(first, *rest)
    count = grids[0].size
    rows = draw.shaped(len(scalars), count + -count % draw.signature.lanes)
    places = rows.ranks()
    vectors = [np.where(places < count, grid.reshape(-1)[places % count], rows.patterns()) for grid in grids]
    return vectors[0], np.broadcast_to(scalars[:, None], rows.shape), *vectors[1:]


def with_landmarks(draw: Draw, *codes: Bits) -> Cases:
    """For one operand: the source's own landmarks and these codes, each once."""
    return packed(draw, np.unique(np.concatenate([unary_landmarks(draw.signature.source), *codes])))


def crossed_landmarks(draw: Draw, thorough: bool) -> Cases:
    signature = draw.signature
    source = signature.source
    if signature.arity == 1:
        return with_landmarks(draw)
    if signature.arity == 3:
        return crossed(draw, [specials(source) if thorough else essentials(source)] * 3)
    if thorough:
        return crossed(draw, [boundaries(source)] * 2)
    if not signature.has_scalar:
        return crossed(draw, [specials(source)] * 2)
    # Each scalar takes a register anyway, and that holds every byte.
    vectors = np.arange(256, dtype=np.uint8) if source.bits == 8 else specials(source)
    return crossed(draw, [vectors, essentials(source)])

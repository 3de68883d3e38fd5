"""The special and boundary values of a format, and their cross products."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from regulp.formats import Bits, FloatFormat, Format, IntFormat
from regulp.spec import Operation
from regulp.stimuli.codes import around, both_signs, negated, power, precision, spacing
from regulp.stimuli.draws import Draw
from regulp.stimuli.shapes import Cases, joined

_SUMS = Operation.ADD, Operation.SUB, Operation.ABS_SUB


@cache
def essentials(format: Format) -> Bits:
    """Return special values few enough for smoke to use each as a scalar, or cross them three ways."""
    if isinstance(format, IntFormat):
        half = 1 << format.bits - 1
        return format.encode([0, 1, 2, -1, half - 1, -half, 1 - half, half // 2])
    largest_subnormal = format.smallest_normal - format.smallest
    signed = both_signs([0, 1, format.largest, np.inf])
    return format.encode([*signed, np.nan, format.smallest, -largest_subnormal])


@cache
def specials(format: Format) -> Bits:
    """Return zeros, ones, infinities, NaNs, and both ends of the subnormal and normal ranges."""
    if isinstance(format, IntFormat):
        return essentials(format)
    codes = np.concatenate([essentials(format), format.encode([format.smallest_normal]), nans(format)[:2]])
    return np.union1d(codes, negated(format, codes))


@cache
def boundaries(format: Format) -> Bits:
    """Return the specials, and the values at which a sum, product or quotient leaves a range."""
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
    """Return NaNs with a payload of all ones, which a rounding carries out of, or of one bit."""
    payloads = [(1 << format.fraction_bits) - 1, *(1 << bit for bit in range(format.fraction_bits))]
    codes = np.array(payloads, format.storage) | format.encode(np.inf)
    return np.concatenate([codes, negated(format, codes)])


@cache
def lone_bit_codes(format: FloatFormat) -> Bits:
    """Return the positive codes that are one bit away from zero or from infinity.

    Each is mistaken for that value if one input of the gate that detects it is broken.
    """
    bits = 1 << np.arange(format.bits - 1)
    return np.concatenate([bits, bits ^ format.encode(np.inf)]).astype(format.storage)


def against_ordinary(draw: Draw, magnitudes: Bits, nearly_zero: int = 0) -> Cases:
    """Return each code, with a random sign, in each vector operand while the others hold ordinary values.

    A sum with an ordinary value would hide the first `nearly_zero` codes. As terms they are added to zero
    instead, and as factors of a multiply-add they meet infinity.
    """
    signature = draw.signature
    vectors = [index for index in range(signature.arity) if index != 1 or not signature.has_scalar]
    count = len(vectors) * len(magnitudes)
    rows = draw.registers(-(-count // signature.lanes))
    case = np.resize(draw.permutation(count), rows.shape)
    codes = magnitudes[case // len(vectors)]
    signed = np.where(rows.chance(0.5), codes, negated(signature.floating, codes))
    drawn = (rows.second if index == 1 else rows for index in range(signature.arity))
    operands = [np.broadcast_to(each.codes(each.plain_floats(-2, 2)), rows.shape) for each in drawn]
    place, tiny = np.take(vectors, case % len(vectors)), case < nearly_zero * len(vectors)
    tiny &= signature.arity == 3 or signature.operation in _SUMS
    partner = signature.floating.encode(np.inf) * (vectors == [0, 1, 2]) * (place < 2)
    for index in vectors:
        others = np.where(tiny, partner * (index < 2), operands[index])
        operands[index] = np.where(place == index, signed, others)
    return tuple(operands)


def unary_landmarks(format: Format) -> Bits:
    if isinstance(format, IntFormat):
        return boundaries(format)
    return np.union1d(boundaries(format), nans(format))


def packed(draw: Draw, *operands: Bits) -> Cases:
    """Shuffle listed cases into whole registers, repeating some to fill the last."""
    count, per_register = len(operands[0]), draw.signature.cases_per_register
    order = np.resize(draw.permutation(count), count + -count % per_register)
    return tuple(operand[order] for operand in operands)


def crossed(draw: Draw, lists: Sequence[Bits]) -> Cases:
    """Return every combination. If the second list holds scalars, random cases fill their registers."""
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
    """Return the cases of a unary operation: the source's landmarks and these codes, each once."""
    # np.unique hashes integers, which takes several times as long.
    ordered = np.sort(np.concatenate([unary_landmarks(draw.signature.source), *codes]))
    return packed(draw, ordered[np.append(True, ordered[1:] != ordered[:-1])])


def crossed_landmarks(draw: Draw, thorough: bool) -> Cases:
    signature = draw.signature
    source = signature.source
    if signature.arity == 1:
        return with_landmarks(draw)
    if isinstance(source, IntFormat):
        return _crossed_specials(draw, thorough)
    nearly_zero, nearly_infinite = np.split(lone_bit_codes(source), 2)
    edges = np.append(nearly_zero, np.union1d(boundaries(source) & source.sign_bit - 1, nearly_infinite))
    blocks = [_crossed_specials(draw, thorough), against_ordinary(draw, edges, len(nearly_zero))]
    if thorough:
        plain = source.encode(both_signs([0, 1.5, source.largest, np.inf, source.smallest]))
        signed = np.concatenate([lone_bit_codes(source), negated(source, lone_bit_codes(source))])
        places = range(signature.arity)
        blocks += [crossed(draw, [signed if i == place else plain for i in places]) for place in places]
    return joined(blocks)


def _crossed_specials(draw: Draw, thorough: bool) -> Cases:
    signature = draw.signature
    source = signature.source
    if thorough:
        return crossed(
            draw, [specials(source) if signature.arity == 3 else boundaries(source)] * signature.arity
        )
    if signature.arity == 3 and signature.has_scalar:
        # The pairs of eight values fit in one register for each scalar.
        few = source.encode([*both_signs([0, 1, np.inf]), np.nan, signature.floating.largest])
        return crossed(draw, [few, essentials(source), few])
    if signature.arity == 3:
        # The signs matter most among zeros and infinities, so the other values get a random one.
        signed = crossed(draw, [source.encode(both_signs([0, 1, np.inf]))] * 3)
        ends = [0, signature.floating.smallest, signature.floating.largest, np.inf, np.nan]
        rest = crossed(draw, [source.encode(ends)] * 3)
        signs = (draw.shaped(1, len(codes)).patterns()[0] & signature.floating.sign_bit for codes in rest)
        return joined([signed, tuple(map(np.bitwise_or, rest, signs))])
    if not signature.has_scalar:
        return crossed(draw, [specials(source)] * 2)
    # Each scalar takes a register anyway, and that holds every byte.
    vectors = np.arange(256, dtype=np.uint8) if source.bits == 8 else specials(source)
    return crossed(draw, [vectors, essentials(source)])

"""Casts. Points are chosen on the destination's grid and moved by steps of the source."""

import numpy as np

from regulp.formats import FLOAT, FloatFormat, Format, IntFormat, Values
from regulp.stimuli import integers, unary
from regulp.stimuli.codes import (
    Integers,
    around,
    both_signs,
    exponent_of,
    highest_binade,
    lowest_binade,
    power,
    precision,
    spacing,
    tie_beside,
)
from regulp.stimuli.draws import Draw
from regulp.stimuli.landmarks import with_landmarks
from regulp.stimuli.recipes import Family, Recipe, one_special, patterned_fields, random_patterns
from regulp.stimuli.shapes import Cases, Signature

_HYBRID_THRESHOLD_BITS = 14


def near_ties(draw: Draw) -> Cases:
    """Return values on a midpoint of the destination, or off it by a lone bit at any distance."""
    return _off_by_a_bit(draw, tie_beside(draw.signature.destination, _inexact(draw)))


def near_exact(draw: Draw) -> Cases:
    """Return values of the destination, or a lone bit off one, where the directed modes decide."""
    values = _inexact(draw)
    step = spacing(draw.signature.destination, values)
    return _off_by_a_bit(draw, np.trunc(values / step) * step)


def carries(draw: Draw) -> Cases:
    """Return values around the last midpoint of a binade, which rounds into the next exponent."""
    source, destination = draw.signature.source, draw.signature.destination
    values = _inexact(draw)
    if isinstance(destination, FloatFormat):
        binade = np.minimum(draw.before_carries(destination, 8), highest_binade(source))
        values = draw.among(values, values, _values(draw, binade, binade))
    top = power(exponent_of(values) + 1) - spacing(destination, values) / 2
    return _off_by_a_bit(draw, np.copysign(top, values))


def between(draw: Draw) -> Cases:
    return (draw.codes(_inexact(draw)),)


def underflows(draw: Draw) -> Cases:
    """Return values around the destination's subnormal midpoints, and anywhere below them."""
    destination = draw.signature.result
    values = _values(draw, lowest_binade(destination) - 3, destination.min_exponent)
    return _off_by_a_bit(
        draw, draw.among(values, tie_beside(destination, values), tie_beside(destination, values))
    )


def subnormal_sources(draw: Draw) -> Cases:
    """Return subnormals of every length that are midpoints of the destination, or a lone bit off one."""
    source, destination = draw.signature.floating, draw.signature.destination
    values = _values(draw, lowest_binade(destination) - 1, source.min_exponent - 1)
    return _off_by_a_bit(draw, tie_beside(destination, values))


def overflows(draw: Draw) -> Cases:
    """Return values from the destination's top binade up to where wrapping would leave no bit."""
    top = highest_binade(draw.signature.destination)
    reach = draw.among(1, 2, precision(FLOAT) + 2)
    return (draw.codes(_values(draw, top, top + reach)),)


def hybrid_thresholds(draw: Draw) -> Cases:
    """Return values whose dropped fraction is at the threshold that HYBRID takes from their low bits."""
    source, destination = draw.signature.floating, draw.signature.result
    values = draw.plain_floats(lowest_binade(destination) - 1, highest_binade(destination))
    step = spacing(destination, values)
    if source is not FLOAT:
        return (
            draw.codes(
                (np.trunc(values / step) + np.sign(values) * draw.choice([0.25, 0.75])) * step, draw.nudges()
            ),
        )
    codes, miss, low_bits = draw.codes(values), draw.integers(-1, 1), (1 << _HYBRID_THRESHOLD_BITS) - 1
    # The two fields overlap, so setting the threshold moves the fraction; a few rounds settle both.
    for _ in range(3):
        fraction = (np.abs(source.decode(codes)) / step % 1 * (low_bits + 1)).astype(np.int64)
        codes = (codes - (codes & low_bits) + (fraction + miss).clip(0, low_bits)).astype(source.storage)
    return (codes,)


def _values(draw: Draw, low: Integers | int, high: Integers | int) -> Values:
    source, bits = draw.signature.source, precision(FLOAT) + 2
    values = draw.scaled(draw.significands(bits), bits, draw.integers(low, high))
    return values if source.signed else np.abs(values)


def _inexact(draw: Draw) -> Values:
    binade = draw.choice(_rounding_binades(draw.signature))
    return _values(draw, binade, binade)


def _rounding_binades(signature: Signature) -> Integers:
    """Return the binades in or beside the destination's range in which the source is finer."""
    source, destination = signature.source, signature.destination
    low = max(lowest_binade(source), lowest_binade(destination) - 1)
    high = min(highest_binade(source), highest_binade(destination) + 1)
    binades = np.arange(low, high + 1)
    return binades[spacing(destination, power(binades)) > spacing(source, power(binades))]


def _off_by_a_bit(draw: Draw, values: Values) -> Cases:
    signature = draw.signature
    dropped = exponent_of(spacing(signature.destination, values) / spacing(signature.source, values))
    return (draw.codes(values, draw.lone_bits(np.minimum(dropped - 1, signature.source.bits - 2))),)


def _grid(format: Format) -> Values:
    """Return every finite value of a format of up to 16 bits."""
    if isinstance(format, IntFormat):
        return np.arange(format.lowest, format.highest + 1, dtype=np.float64)
    return both_signs(format.decode(format.ordered_codes))


def _thresholds(format: Format) -> Values:
    """Return the ends of the format's ranges, and the half steps around them."""
    if isinstance(format, IntFormat):
        ends = both_signs([0, 2.0 ** (format.bits - 1), 2.0**format.bits])
        powers = both_signs(power(np.arange(-2, 66)))
        return np.concatenate([(ends[:, None] + np.arange(-4, 5) / 2).reshape(-1), powers])
    ends = np.array([[format.smallest], [format.smallest_normal], [format.largest]])
    return both_signs(ends + spacing(format, ends) * np.arange(-2, 4) / 2)


def _landmarks(draw: Draw, thorough: bool) -> Cases:
    """Return the thresholds, and as many of the destination's ties and values as fit, with neighbours."""
    source, destination = draw.signature.source, draw.signature.destination
    points = [_thresholds(destination)]
    if destination.bits <= (16 if thorough else 8) and len(_rounding_binades(draw.signature)):
        grid = _grid(destination)
        half_steps = spacing(destination, np.maximum(np.abs(grid), power(lowest_binade(destination)))) / 2
        points += [grid + np.copysign(half_steps, grid), -half_steps[grid == 0]]
    if destination.bits <= (8 if thorough else 4):
        points += [_grid(destination)]
    return with_landmarks(draw, around(source, np.concatenate(points)))


def recipe(signature: Signature) -> Recipe:
    source, destination = signature.source, signature.destination
    families: dict[Family, int] = {}
    if rounds := len(_rounding_binades(signature)):
        families |= {near_ties: 8, near_exact: 5, carries: 2, between: 3}
    if signature.hybrid:
        families |= {hybrid_thresholds: 10}
    if highest_binade(source) >= highest_binade(destination):
        families |= {overflows: 2}
    if isinstance(source, IntFormat):
        families |= {integers.every_length: 4, random_patterns: 1}
        if isinstance(destination, IntFormat) and destination.bits < source.bits:
            families |= {integers.wrapping: 3}
        return Recipe(
            families, _landmarks, (integers.every_length, random_patterns), 1 << 17 if rounds else 1 << 16
        )
    if isinstance(destination, FloatFormat) and lowest_binade(source) < destination.min_exponent:
        families |= {underflows: 8}
    if lowest_binade(source) < lowest_binade(destination) < source.min_exponent:
        families |= {subnormal_sources: 30}
    families |= {
        unary.any_subnormals: 0,
        unary.any_nans: 0,
        patterned_fields: 4,
        one_special: 1,
        random_patterns: 1,
    }
    # With a 16-bit destination the list of its ties is most of the cases.
    return Recipe(families, _landmarks, standard_lanes=1 << 16 if destination.bits == 16 else 1 << 17)

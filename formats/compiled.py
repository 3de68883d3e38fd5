"""Format records in the shape that the oracles' and the judge's compiled loops take them."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from regulp.formats.catalog import FLOAT
from regulp.formats.jit import bits_double, bits_single, double_bits, i32, inline
from regulp.formats.records import Bits, FloatFormat, Format, IntFormat

Tapers = tuple[tuple[int, int], ...]
NO_TAPERS: Tapers = ((0, -1),) * 3

_TOP_EXPONENT = 960
"""Above every finite value that is rounded, and low enough to scale without overflow."""


class BitLayout(NamedTuple):
    """Sign, biased exponent and fraction."""

    sign_position: int
    fraction_bits: int
    min_exponent: int
    largest_code: int
    infinity_code: int


SINGLE = BitLayout(31, 23, -126, 0x7F7FFFFF, 0x7F800000)
"""float's layout as a constant, for which a loop over `normal_value_of` shrinks to one conversion."""


class Grid(NamedTuple):
    """The spacing of a format's values, which goes on past its largest."""

    fraction_bits: int
    min_exponent: int
    max_exponent: int


@cache
def layout_of(element: FloatFormat) -> BitLayout:
    """Return the layout of the codes that `widened` gives."""
    if element.code_values:
        return layout_of(FLOAT)
    infinity = element.infinity_code or -1
    return BitLayout(
        element.bits - 1, element.fraction_bits, element.min_exponent, element.largest_code, infinity
    )


@cache
def grid_of(element: Format) -> Grid:
    if isinstance(element, IntFormat):
        return Grid(0, 0, 0)
    return Grid(element.fraction_bits, element.min_exponent, _TOP_EXPONENT)


def widened(element: FloatFormat, codes: Bits) -> Bits:
    """Return the codes as a flat, writable uint32 array, so that each loop is compiled for one type."""
    if element.code_values:
        return _as_float_codes(element).take(codes.reshape(-1))
    flat = codes.reshape(-1)
    return flat.astype(np.uint32, copy=not (flat.flags.writeable and flat.flags.c_contiguous))


@cache
def _as_float_codes(element: FloatFormat) -> Bits:
    return FLOAT.encode(element.decode(np.arange(1 << element.bits)))


@inline
def power_of_two(exponent: int) -> float:
    return bits_double((exponent + 1023) << 52)


@inline
def binade_of(magnitude: float, grid: Grid) -> int:
    return min(max((double_bits(magnitude) >> 52) - 1023, grid.min_exponent), grid.max_exponent)


@inline
def fraction_bits_at(binade: int, grid: Grid, tapers: Tapers | None) -> int:
    bits = grid.fraction_bits
    if tapers is not None:
        for level in range(3):
            bits += (tapers[level][0] <= binade) & (binade <= tapers[level][1])
    return bits


@inline
def magnitude_range(codes: Bits, layout: BitLayout) -> tuple[int, int]:
    """Return the least and greatest code, without the sign."""
    least = mask = i32((1 << layout.sign_position) - 1)
    greatest = i32(0)
    for i in range(len(codes)):
        magnitude = i32(i32(codes[i]) & mask)
        least, greatest = min(least, magnitude), max(greatest, magnitude)
    return least, greatest


@inline
def normal_value_of(code: int, layout: BitLayout) -> float:
    """Decode a code that is neither zero, subnormal, infinite nor NaN, far more cheaply than `value_of`."""
    aligned = i32(i32(code) << ((31 - layout.sign_position) & 31))
    magnitude = i32(i32(aligned & 0x7FFFFFFF) >> ((8 - layout.sign_position + layout.fraction_bits) & 31))
    rebiased = i32(magnitude + i32((layout.min_exponent + 126) << 23))
    return np.float64(bits_single(i32(rebiased | (aligned & -0x80000000))))


@inline
def value_of(code: int, layout: BitLayout) -> float:
    """Decode any code, from its integer fields, so that a processor in flush mode changes nothing."""
    magnitude = code & ((1 << layout.sign_position) - 1)
    value = bits_double((magnitude << (52 - layout.fraction_bits)) + ((layout.min_exponent + 1022) << 52))
    value = 2 * value - power_of_two(layout.min_exponent) if magnitude >> layout.fraction_bits == 0 else value
    value = math.nan if magnitude > layout.largest_code else value
    value = math.inf if magnitude == layout.infinity_code else value
    return bits_double(double_bits(value) | (code >> layout.sign_position << 63))

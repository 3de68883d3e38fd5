"""Format records in the shape that the oracles' and the judge's compiled loops take them."""

from functools import cache
from typing import NamedTuple

import numpy as np

from regulp.formats.catalog import FLOAT
from regulp.formats.jit import (
    bits_double,
    bits_single,
    double_bits,
    f32,
    i32,
    inline,
    kernel,
    shifted_left,
    shifted_right,
    single_bits,
    u32,
    where,
)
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


@kernel
def are_normal(codes: Bits, layout: BitLayout) -> bool:
    """Say whether none of the codes is zero, subnormal, infinite or NaN."""
    mask, least, furthest = i32((1 << layout.sign_position) - 1), i32(1 << layout.fraction_bits), u32(0)
    for i in range(len(codes)):
        furthest = max(furthest, u32(i32(codes[i] & mask) - least))
    return bool(furthest <= layout.largest_code - least)


@inline
def _as_single(code: int, layout: BitLayout) -> tuple[int, int]:
    """Return a code's sign and magnitude, in the places that they have in a float if the value is normal."""
    aligned = i32(shifted_left(code, 31 - layout.sign_position))
    magnitude = shifted_right(aligned & 0x7FFFFFFF, 8 - layout.sign_position + layout.fraction_bits)
    return i32(aligned & -0x80000000), i32(magnitude + i32((layout.min_exponent + 126) << 23))


@inline
def normal_value_of(code: int, layout: BitLayout) -> float:
    """Decode a code that is neither zero, subnormal, infinite nor NaN, more cheaply than `value_of`."""
    sign, magnitude = _as_single(code, layout)
    return np.float64(bits_single(i32(sign | magnitude)))


@inline
def value_of(code: int, layout: BitLayout, unit: float) -> float:
    """Decode any code. A subnormal is a whole number times `unit`, so a processor's flush mode has no say."""
    sign, bits = _as_single(code, layout)
    size = i32(code & i32((1 << layout.sign_position) - 1))
    bits = where(
        size > i32(layout.largest_code),
        where(size == i32(layout.infinity_code), 0x7F800000, i32(0x7FC00000)),
        bits,
    )
    is_subnormal = size < i32(1 << layout.fraction_bits)
    value = np.float64(bits_single(i32(sign | where(is_subnormal, single_bits(f32(size)), bits))))
    return value * where(is_subnormal, unit, 1.0)  # type: ignore[no-any-return]

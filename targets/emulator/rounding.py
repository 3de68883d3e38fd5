"""Rounding as hardware does it: add an increment below the last place, then cut."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from regulp.formats import FLOAT, Bits, FloatFormat, IntFormat
from regulp.formats.jit import double_bits, f32, i32, inline, kernel, single_bits, u32
from regulp.spec import Rounding
from regulp.targets.emulator.lanes import (
    INFINITY,
    MAGNITUDE,
    MIN_NORMAL,
    SCRAMBLE,
    Reals,
    Singles,
    flat,
    flushed,
    quiet,
)

NOTHING, UNDER_HALF, HALF_STEP, UNDER_ONE = map(u32, (0, 0x3FFFFFFF, 0x40000000, 0x7FFFFFFF))


class Rule(NamedTuple):
    """The increment, in units of 2^-31 steps, by the sign and by the parity of the last place kept."""

    positive_even: Any
    positive_odd: Any
    negative_even: Any
    negative_odd: Any


RULES = {
    Rounding.RINT: Rule(UNDER_HALF, HALF_STEP, UNDER_HALF, HALF_STEP),
    Rounding.ROUND: Rule(HALF_STEP, HALF_STEP, HALF_STEP, HALF_STEP),
    Rounding.FLOOR: Rule(NOTHING, NOTHING, UNDER_ONE, UNDER_ONE),
    Rounding.CEIL: Rule(UNDER_ONE, UNDER_ONE, NOTHING, NOTHING),
    Rounding.TRUNC: Rule(NOTHING, NOTHING, NOTHING, NOTHING),
    Rounding.ODD: Rule(UNDER_ONE, NOTHING, UNDER_ONE, NOTHING),
}
NEAREST = RULES[Rounding.RINT]


@dataclass(frozen=True)
class Mode:
    """How a value becomes a code."""

    rule: Rule = NEAREST
    saturates: bool = False
    keeps_nan: bool = False
    flushes: bool = False
    flushes_to_plus_zero: bool = False
    overflows_in_any_mode: bool = False
    """Otherwise a rule that rounds towards zero stops at the largest value."""
    one_nan: bool = False
    """Every NaN becomes the format's positive quiet one, as its sign and payload vary with the host."""
    dithers: bool = False
    """Adds less than half a step of noise first, for a float32 value and a narrower format."""


class _Layout(NamedTuple):
    fraction_bits: Any
    min_exponent: Any
    sign_bit: Any
    largest: Any
    positive_overflow: Any
    negative_overflow: Any
    infinity: Any
    nan: Any
    nan_sign: Any
    least_kept: Any
    flushed_sign: Any
    noise: Any


def round_to_float(values: Reals, destination: FloatFormat, mode: Mode) -> Bits:
    """Round floats or int32 values to the codes of a format of sign, exponent and fraction."""
    if values.dtype == np.float32 and destination is FLOAT and not mode.saturates:
        if mode.one_nan and not mode.flushes_to_plus_zero:
            return _tidied(flat(values), i32(MIN_NORMAL * mode.flushes)).reshape(values.shape)
        if not (mode.one_nan or mode.flushes):
            return values.view(np.uint32)
    codes = np.empty(values.size, destination.storage)
    loop = _round_singles if values.dtype == np.float32 else _round_doubles
    loop(flat(values), codes, _layout(destination, mode), mode.rule)
    return codes.reshape(values.shape)


def round_to_integer(values: Singles, destination: IntFormat, mode: Mode) -> Bits:
    """Round to integers. Infinities clamp and NaN gives zero, whether finite values clamp or wrap."""
    codes = np.empty(values.size, destination.storage)
    ends = destination.lowest, destination.highest
    limits = (f32(ends[0]), f32(ends[1] + 1)) if mode.saturates else (f32(-np.inf), f32(np.inf))
    kept_bits = (1 << destination.bits) - 1 if destination.bits < 64 else -1
    _round_integers(flat(values), codes, mode.rule, limits, ends, kept_bits)
    return codes.reshape(values.shape)


@cache
def _layout(destination: FloatFormat, mode: Mode) -> _Layout:
    largest = destination.largest_code
    infinity = largest if mode.saturates else destination.infinity_code or destination.nan_code
    nan = 0 if mode.saturates and not mode.keeps_nan else destination.nan_code
    overflows = (
        infinity if increment or mode.overflows_in_any_mode else largest
        for increment in (mode.rule.positive_odd, mode.rule.negative_odd)
    )
    fields = (
        destination.fraction_bits,
        destination.min_exponent + 127,
        destination.sign_bit,
        largest,
        *overflows,
        infinity,
        nan,
        destination.sign_bit if nan and not mode.one_nan else 0,
        mode.flushes << destination.fraction_bits,
        0 if mode.flushes_to_plus_zero else destination.sign_bit,
        mode.dithers * ((1 << 23 - destination.fraction_bits) - 1 >> 1),
    )
    return _Layout(*np.array(fields, np.uint32))


@inline
def _cut(significand: Any, places: Any, negative: bool, rule: Rule) -> Any:
    """Drops 0 to 31 places of a significand below 2^30."""
    odd = u32(significand >> (places & 31)) & 1
    if negative:
        increment = rule.negative_odd if odd else rule.negative_even
    else:
        increment = rule.positive_odd if odd else rule.positive_even
    return u32(u32(significand + u32(increment >> (~places & 31))) >> (places & 31))


@inline
def _pack(
    significand: Any, exponent: Any, negative: bool, infinite: bool, nan: bool, to: _Layout, rule: Rule
) -> Any:
    """Return the code of significand * 2^(exponent - 127 - 29), for an exponent of at most 255."""
    binade = i32(exponent - to.min_exponent)
    places = min(i32(29 - to.fraction_bits - min(binade, i32(0))), i32(31))
    code = u32(u32(max(binade, i32(0))) << (to.fraction_bits & 31))
    code = u32(code + _cut(significand, places, negative, rule))
    sign = to.flushed_sign if (code != 0) & (code < to.least_kept) else to.sign_bit
    code = u32(0) if code < to.least_kept else code
    code = code if code <= to.largest else to.negative_overflow if negative else to.positive_overflow
    code = to.nan if nan else to.infinity if infinite else code
    sign = to.nan_sign if nan else sign
    return u32(code | sign) if negative else code


@inline
def _unpack(magnitude: Any) -> tuple[Any, Any]:
    """Return a float32 magnitude's 24-bit significand and biased exponent."""
    exponent = max(i32(magnitude >> 23), i32(1))
    return u32(magnitude - i32(exponent << 23) + MIN_NORMAL), exponent


@kernel
def _tidied(values: Singles, least: Any) -> Bits:
    """Return floats' own codes, with one NaN and with those under the magnitude `least` flushed."""
    codes = np.empty(len(values), np.uint32)
    for i in range(len(values)):
        codes[i] = single_bits(quiet(flushed(values[i], least)))
    return codes


@kernel
def _round_singles(values: Singles, codes: Bits, to: _Layout, rule: Rule) -> None:
    for i in range(len(values)):
        bits = single_bits(values[i])
        magnitude = i32(bits & MAGNITUDE)
        scrambled = i32(magnitude * SCRAMBLE)
        noise = i32((scrambled >> 15) & to.noise)
        noisy = max(i32(magnitude - noise), i32(0)) if scrambled < 0 else i32(magnitude + noise)
        significand, exponent = _unpack(noisy)
        special = magnitude == INFINITY, magnitude > INFINITY
        codes[i] = _pack(u32(significand << 6), exponent, bits < 0, special[0], special[1], to, rule)


@kernel
def _round_doubles(values: Reals, codes: Bits, to: _Layout, rule: Rule) -> None:
    for i in range(len(values)):
        bits = double_bits(np.float64(values[i]))
        high, low = i32(bits >> 32), u32(bits)
        field = i32((high >> 20) & 0x7FF)
        fraction = u32(u32((high & 0xFFFFF) << 9) | (low >> 23) | u32(u32(low & 0x7FFFFF) != 0))
        significand = u32(fraction | 1 << 29) if field else fraction
        exponent = min(i32(field - (1023 - 127)), i32(255))
        special = field == 0x7FF
        codes[i] = _pack(significand, exponent, high < 0, special, special & (fraction != 0), to, rule)


@kernel
def _round_integers(
    values: Singles, codes: Bits, rule: Rule, limits: tuple[Any, Any], ends: tuple[int, int], kept_bits: int
) -> None:
    for i in range(len(values)):
        value = values[i]
        significand, exponent = _unpack(i32(single_bits(value) & MAGNITUDE))
        scale = i32(exponent - 150)
        whole = _cut(significand, min(max(i32(-scale), i32(0)), i32(31)), value < 0, rule)
        whole = whole if scale < 64 else u32(0)
        number = np.int64(whole) << (max(scale, i32(0)) & 63)
        number = -number if value < 0 else number
        # Just under the upper limit, a fraction can round up to it.
        above = (value >= limits[1]) | ((limits[1] < np.inf) & (number > ends[1]))
        codes[i] = (ends[0] if value <= limits[0] else ends[1] if above else number) & kept_bits

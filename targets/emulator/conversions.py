"""From codes to values and back, and Cast."""

from functools import cache
from typing import Any

import numpy as np

from regulp.formats import E8M0, FLOAT, HIFLOAT8, Bits, FloatFormat, Format, IntFormat
from regulp.formats.jit import bits_single, f32, i32, kernel, single_bits
from regulp.spec import Choice, Claim, Operation, Rounding
from regulp.targets.emulator.hifloat8 import round_to_hifloat8
from regulp.targets.emulator.lanes import (
    INFINITY,
    MIN_NORMAL,
    SIGN,
    Reals,
    Singles,
    flat,
    flushed,
)
from regulp.targets.emulator.rounding import RULES, Mode, round_to_float, round_to_integer

_MOVE_BITS = (Operation.NEG, Operation.ABS, Operation.CAST, Operation.REDUCE_MAX, Operation.REDUCE_MIN)
"""Their NaNs come from an operand's bits, and never from the host's arithmetic."""
_TO_ODD = Mode(RULES[Rounding.ODD])


def widen(codes: Bits, source: Format, *, flush: bool = False) -> Singles:
    """Return the exact values of a floating format's codes. A NaN keeps its sign."""
    assert isinstance(source, FloatFormat)
    if source is FLOAT and not flush:
        return codes.view(np.float32)
    if source.bits <= 8:
        return _table(source, flush)[codes]
    values = np.empty(codes.size, np.float32)
    if source is FLOAT:
        _flush_singles(flat(codes), values)
    else:
        _widen(flat(codes), values, *_widening(source, flush))
    return values.reshape(codes.shape)


def flushes_inputs(claim: Claim) -> bool:
    # ExpSub subtracts first, and Sub keeps subnormals.
    kept = Choice.INPUTS_KEPT in claim.readings[0] or claim.operation is Operation.EXP_SUB
    return claim.flushes and not kept


def inputs(claim: Claim, codes: Bits) -> Singles:
    """Return a floating operand as the instruction sees it."""
    return widen(codes, claim.source, flush=flushes_inputs(claim))


@cache
def mode_of(claim: Claim) -> Mode:
    reading = claim.readings[0]
    rounding = claim.rounding if claim.rounding in RULES else Rounding.RINT
    if claim.operation is Operation.MUL_CAST and Choice.TIES_EVEN not in reading:
        rounding = Rounding.ROUND
    return Mode(
        RULES[rounding],
        saturates=claim.saturating or Choice.OVERFLOW_CLAMPS in reading,
        keeps_nan=claim.keeps_nan,
        flushes=claim.flushes,
        flushes_to_plus_zero=Choice.FLUSH_TO_PLUS_ZERO in reading,
        overflows_in_any_mode=Choice.OVERFLOW_TO_INFINITY in reading,
        one_nan=claim.operation not in _MOVE_BITS,
    )


def narrow(values: Reals, claim: Claim, mode: Mode | None = None) -> Bits:
    """Return the destination's codes for `values`, in the claim's own mode unless another is given."""
    destination, mode = claim.destination, mode or mode_of(claim)
    if isinstance(destination, FloatFormat) and not destination.code_values:
        return round_to_float(values, destination, mode)
    singles = (
        values if values.dtype == np.float32 else round_to_float(values, FLOAT, _TO_ODD).view(np.float32)
    )
    if isinstance(destination, IntFormat):
        return round_to_integer(singles, destination, mode)
    if destination is HIFLOAT8:
        return round_to_hifloat8(singles, claim)
    assert destination is E8M0
    return (singles.view(np.uint32) >> 23).astype(np.uint8)


def cast(claim: Claim, codes: Bits) -> Bits:
    source, destination = claim.source, claim.destination
    if isinstance(source, FloatFormat):
        return narrow(inputs(claim, codes), claim)
    numbers = integers(codes, source)
    if isinstance(destination, IntFormat):
        return fit(numbers, destination, clamps=mode_of(claim).saturates)
    return narrow(numbers if numbers.dtype == np.int32 else to_doubles(numbers), claim)


def integers(codes: Bits, source: IntFormat) -> Bits:
    if source.bits < 8:
        return source.decode(codes)
    return codes.view(f"i{codes.itemsize}") if source.signed else codes


def fit(numbers: Bits, destination: IntFormat, *, clamps: bool) -> Bits:
    """Return the low bits of each integer, clamped first if asked."""
    if clamps:
        held, number = np.iinfo(numbers.dtype), numbers.dtype.type
        numbers = numbers.clip(
            number(max(destination.lowest, held.min)), number(min(destination.highest, held.max))
        )
    return numbers.astype(destination.storage) if destination.bits >= 8 else destination.encode(numbers)


def to_doubles(numbers: Bits) -> Reals:
    """Convert integers to float64. Where they are too long, the low 11 bits shrink to a sticky one."""
    wide = numbers.astype(np.int64)
    jammed = np.where(wide & 0x7FF, wide & ~0x7FF | 0x800, wide)
    return np.where((wide > 1 << 53) | (wide < -1 << 53), jammed, wide).astype(np.float64)


@cache
def _table(source: FloatFormat, flush: bool) -> Singles:
    values = source.decode(np.arange(1 << source.bits))
    return np.where(flush & (np.abs(values) < source.smallest_normal), values * 0, values).astype(np.float32)


@cache
def _widening(source: FloatFormat, flush: bool) -> tuple[Any, ...]:
    rebias = source.min_exponent - FLOAT.min_exponent
    # With float's own exponent range, a subnormal widens like any other code.
    apart = flush or rebias != 0
    fields = 23 - source.fraction_bits, rebias << 23, apart << source.fraction_bits, source.infinity_code
    return (*map(i32, fields), f32(source.smallest if apart and not flush else 0))


@kernel
def _widen(
    codes: Bits, values: Singles, shift: Any, rebias: Any, normal: Any, infinity: Any, unit: Any
) -> None:
    for i in range(len(codes)):
        magnitude = i32(codes[i] & 0x7FFF)
        moved = i32(magnitude << (shift & 31))
        bits = i32(moved | INFINITY) if magnitude >= infinity else i32(moved + rebias)
        bits = single_bits(f32(magnitude) * unit) if magnitude < normal else bits
        values[i] = bits_single(i32(bits | (i32(i32(codes[i]) << 16) & SIGN)))


@kernel
def _flush_singles(codes: Bits, values: Singles) -> None:
    for i in range(len(codes)):
        values[i] = flushed(bits_single(i32(codes[i])), i32(MIN_NORMAL))

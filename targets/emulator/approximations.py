"""The 1 ulp instructions: float32 polynomials for Exp and the logarithms, a nudged root and quotient.

A polynomial's error before its last rounding is under one step, so its result is at most one step off.
Narrower formats would hide that error, and get theirs from dither in the final rounding.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from regulp.formats import FLOAT, Bits
from regulp.formats.jit import bits_single, f32, fma, i32, inline, kernel, single_bits, u32
from regulp.spec import Claim, Operation
from regulp.targets.emulator.conversions import flushes_inputs, inputs, mode_of, narrow
from regulp.targets.emulator.lanes import (
    INFINITY,
    MAGNITUDE,
    MIN_NORMAL,
    SCRAMBLE,
    Singles,
    flat,
    flushed,
    quiet,
)
from regulp.targets.emulator.rounding import Mode

_LOG_OF_BASE = {Operation.LN: 1.0, Operation.LOG2: math.log(2), Operation.LOG10: math.log(10)}
APPROXIMATED = {Operation.EXP, Operation.EXP_SUB, Operation.SQRT, Operation.DIV, *_LOG_OF_BASE}

_PLATEAUS = {
    Operation.EXP: ((0, 0x327FFFFF), (0x42B20000, INFINITY), (1 << 31, 0xB27FFFFF), (0xC2D10000, 0xFF800000)),
    **dict.fromkeys((*_LOG_OF_BASE, Operation.SQRT), ((0x80800000, 0xFF800000),)),
}
"""Ranges of float codes that each have one result. They hold most floats."""


def _split(value: float) -> tuple[Any, Any]:
    high = f32(value)
    return high, f32(value - float(high))


# Chebyshev fits, highest power first: (e^r - 1 - r) / r^2 and (ln(1 + f) - f) / f^2 on the reduced ranges.
_EXP_TAIL = tuple(map(f32, (0.00139262038, 0.00836319476, 0.0416665561, 0.166665763, 0.5)))
_LOG_TAIL = (
    *map(f32, (0.0676909909, -0.115574032, 0.118121654, -0.124208003, 0.142323121)),
    *map(f32, (-0.166675374, 0.200014472, -0.250000119, 0.333333224, -0.5)),
)
_LN2_HIGH, _LN2_LOW = _split(math.log(2))
_LOG2_E = f32(1 / math.log(2))
_ROUNDER = f32(3 << 22)
"""Adding this leaves the nearest integer in the sum's low bits."""
_ROOT_HALF = 0x3F3504F3


def approximate(claim: Claim, data: Sequence[Bits]) -> Bits:
    operation = claim.operation
    for low, high in _PLATEAUS.get(operation, ()) if claim.source is FLOAT and len(data[0]) > 1 else ():
        if low <= int(data[0][0]) <= high:
            codes = np.empty(len(data[0]), claim.destination.storage)
            if _fill_if_within(flat(data[0]), low, high, _result_of(claim, low), codes):
                return codes
    # The loops flush float themselves, which saves passes over the batch.
    if claim.source is FLOAT:
        values = [flat(codes).view(np.float32) for codes in data]
    else:
        values = [flat(inputs(claim, codes)) for codes in data]
    least_input = i32(MIN_NORMAL * flushes_inputs(claim))
    least_result, last_mode = _finish(claim)
    nudges = claim.destination is FLOAT
    results = np.empty(len(values[0]), np.float32)
    if operation is Operation.EXP:
        _exp(values[0], results, least_result)
    elif operation is Operation.EXP_SUB:
        _exp(flat(values[0] - values[1]), results, least_result)
    elif operation is Operation.SQRT:
        _root(values[0], results, least_input, nudges)
    elif operation is Operation.DIV:
        _quotient(values[0], values[1], results, least_input, least_result, nudges)
    else:
        _log(values[0], results, least_input, _log_constants(operation))
    return narrow(results, claim, last_mode)


@cache
def _result_of(claim: Claim, code: int) -> Any:
    return approximate(claim, [np.array([code], np.uint32)])[0]


@kernel
def _fill_if_within(codes: Bits, low: int, high: int, result: Any, results: Bits) -> bool:
    furthest, first = u32(0), u32(low)
    for i in range(len(codes)):
        furthest, results[i] = max(furthest, u32(codes[i] - first)), result
    return bool(furthest <= high - low)


@cache
def _finish(claim: Claim) -> tuple[Any, Mode]:
    """Return the least magnitude that the loop keeps, and what is left for the final rounding to do."""
    mode = mode_of(claim)
    # The loops give only the one NaN.
    if claim.destination is FLOAT and not mode.flushes_to_plus_zero:
        return i32(MIN_NORMAL * claim.flushes), replace(mode, flushes=False, one_nan=False)
    return i32(0), replace(mode, dithers=claim.destination is not FLOAT)


@cache
def _log_constants(operation: Operation) -> tuple[Any, ...]:
    return *_split(1 / _LOG_OF_BASE[operation]), *_split(math.log(2) / _LOG_OF_BASE[operation])


@inline
def _nudged(value: Any, nudges: bool) -> Any:
    """Moves an eighth of the finite, non-zero values one step up, and an eighth one step down."""
    bits = single_bits(value)
    magnitude = i32(bits & MAGNITUDE)
    eighth = i32(i32(magnitude * SCRAMBLE) >> 29)
    moves = nudges & (magnitude > 0) & (magnitude < INFINITY) & (abs(eighth) == 1)
    return bits_single(i32(bits + eighth) if moves else bits)


@inline
def _power_of_two(exponent: Any) -> Any:
    return bits_single(i32((exponent + 127) << 23))


@kernel
def _exp(values: Singles, results: Singles, least: Any) -> None:
    for i in range(len(values)):
        value = values[i]
        # Trivial lanes compute e^0: some processors are very slow on the subnormals they would make.
        vanishes = value < f32(-104)
        x = f32(0) if vanishes | (abs(value) < f32(2.0**-26)) else f32(89) if value > f32(89) else value
        shifted = fma(x, _LOG2_E, _ROUNDER)
        n = shifted - _ROUNDER
        r = fma(-n, _LN2_LOW, fma(-n, _LN2_HIGH, x))
        tail = _EXP_TAIL[0]
        for coefficient in _EXP_TAIL[1:]:
            tail = fma(tail, r, coefficient)
        power = f32(1) + fma(tail * r, r, r)
        exponent = i32(single_bits(shifted) - single_bits(_ROUNDER))
        first = i32(exponent >> 1)
        result = power * _power_of_two(first) * _power_of_two(exponent - first)
        results[i] = f32(0) if vanishes else quiet(flushed(result, least))


@inline
def _log_of_normal(bits: Any, scaled_by: Any, constants: tuple[Any, ...]) -> Any:
    scale, scale_low, binade, binade_low = constants
    offset = i32(bits - _ROOT_HALF)
    n = f32(i32((offset >> 23) - scaled_by))
    f = bits_single(i32((offset & 0x7FFFFF) + _ROOT_HALF)) - f32(1)
    tail = _LOG_TAIL[0]
    for coefficient in _LOG_TAIL[1:]:
        tail = fma(tail, f, coefficient)
    small = fma(fma(tail * f, scale, scale_low), f, n * binade_low)
    return fma(n, binade, fma(f, scale, small))


@kernel
def _log(values: Singles, results: Singles, least: Any, constants: tuple[Any, ...]) -> None:
    """Take every value for a positive normal one, and go over them again only if one was not."""
    furthest = u32(0)
    for i in range(len(values)):
        furthest = max(furthest, u32(single_bits(values[i]) - MIN_NORMAL))
        results[i] = _log_of_normal(single_bits(values[i]), 0, constants)
    for i in range(len(values) if furthest >= INFINITY - MIN_NORMAL else 0):
        bits = single_bits(flushed(values[i], least))
        subnormal = bits < MIN_NORMAL
        result = _log_of_normal(
            single_bits(f32(bits)) if subnormal else bits, 149 if subnormal else 0, constants
        )
        result = quiet(values[i]) if bits >= INFINITY else f32(np.nan) if bits < 0 else result
        results[i] = f32(-np.inf) if i32(bits & MAGNITUDE) == 0 else result


@kernel
def _root(values: Singles, results: Singles, least: Any, nudges: bool) -> None:
    for i in range(len(values)):
        results[i] = quiet(_nudged(np.sqrt(flushed(values[i], least)), nudges))


@kernel
def _quotient(
    dividends: Singles, divisors: Singles, results: Singles, least_input: Any, least_result: Any, nudges: bool
) -> None:
    for i in range(len(results)):
        quotient = flushed(dividends[i], least_input) / flushed(divisors[i], least_input)
        results[i] = quiet(flushed(_nudged(quotient, nudges), least_result))

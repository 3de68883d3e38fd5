"""Faults with subnormals, signed zeros, NaN and saturation."""

from dataclasses import replace

import numpy as np

from regulp.formats import BFLOAT16, FLOAT, HALF, Bits, FloatFormat, IntFormat
from regulp.spec import Choice, Claim, Operation, Rounding
from regulp.targets.emulator.conversions import flushes_inputs, inputs, mode_of, narrow
from regulp.targets.emulator.instructions import compute
from regulp.targets.faults.model import Data, Machine, computed, fault, floating, flushed
from regulp.targets.faults.scopes import (
    EXPONENTIALS,
    LOGARITHMS,
    NEAREST,
    casts,
    divides_complex,
    does,
    is_binary,
    precision,
    smallest,
    truncates,
)


def _offers(claim: Claim, choice: Choice) -> bool:
    return any(choice in reading for reading in claim.readings)


def _computes_floats(claim: Claim) -> bool:
    return is_binary(claim.results[0].format) and claim.operation is not Operation.DUPLICATE


def _subnormal_inputs_act_as_zero(claim: Claim) -> bool:
    """Return whether flushing a subnormal input never moves the result beyond the bound."""
    if _offers(claim, Choice.INPUTS_KEPT) or claim.operation is Operation.EXP:
        return True
    if claim.operation is Operation.EXP_SUB:
        return claim.source is not HALF
    if not casts(claim):
        return False
    leaves_zero = claim.rounding in (Rounding.FLOOR, Rounding.CEIL, Rounding.ODD) and not truncates(claim)
    return not leaves_zero and floating(claim.source).smallest_normal <= smallest(claim.destination) * 2


def _has_no_subnormal_results(claim: Claim) -> bool:
    if casts(claim):
        return smallest(claim.source) >= floating(claim.destination).smallest_normal
    return claim.operation in (Operation.SQRT, *LOGARITHMS)


def _flushed_results(claim: Claim, results: Data) -> Data:
    return [flushed(results[0], claim.destination), *results[1:]]


@fault(
    "subnormal inputs flushed to zero",
    lambda claim: (
        is_binary(claim.source) and claim.operation is not Operation.DUPLICATE and not flushes_inputs(claim)
    ),
    _subnormal_inputs_act_as_zero,
)
def flushed_inputs(claim: Claim, data: Data) -> Data:
    return compute(claim, [flushed(codes, claim.source) for codes in data])


@fault(
    "subnormal results flushed to zero",
    lambda claim: _computes_floats(claim) and not claim.flushes,
    _has_no_subnormal_results,
)
def flushed_results(claim: Claim, data: Data) -> Data:
    return _flushed_results(claim, compute(claim, data))


@fault(
    "subnormal inputs and results flushed to zero",
    lambda claim: is_binary(claim.source) and flushed_results.applies(claim),
    lambda claim: _subnormal_inputs_act_as_zero(claim) and _has_no_subnormal_results(claim),
)
def flushed_subnormals(claim: Claim, data: Data) -> Data:
    return computed(claim, data, flushes=True)


@fault(
    "subnormal inputs kept",
    lambda claim: is_binary(claim.source) and _computes_floats(claim) and flushes_inputs(claim),
    _subnormal_inputs_act_as_zero,
)
def kept_inputs(claim: Claim, data: Data) -> Data:
    return _flushed_results(claim, computed(claim, data, flushes=False))


@fault(
    "subnormal results kept",
    lambda claim: is_binary(claim.source) and _computes_floats(claim) and claim.flushes,
    _has_no_subnormal_results,
)
def kept_results(claim: Claim, data: Data) -> Data:
    seen = [flushed(codes, claim.source) for codes in data] if flushes_inputs(claim) else data
    return computed(claim, seen, flushes=False)


@fault(
    "IEEE arithmetic that keeps every subnormal",
    kept_results.applies,
    lambda claim: _subnormal_inputs_act_as_zero(claim) and _has_no_subnormal_results(claim),
)
def kept_subnormals(claim: Claim, data: Data) -> Data:
    return computed(claim, data, flushes=False)


@fault(
    "+0 in place of -0",
    lambda claim: is_binary(claim.source) and _computes_floats(claim),
    lambda claim: (
        claim.operation in (*EXPONENTIALS, *LOGARITHMS, Operation.ABS, Operation.ABS_SUB)
        or divides_complex(claim)
    ),
)
def lost_zero_sign(claim: Claim, data: Data) -> Data:
    value, *index = compute(claim, data)
    return [value * (value != floating(claim.destination).sign_bit), *index]


@fault(
    "an exact cancellation that keeps the first operand's sign",
    lambda claim: is_binary(claim.source) and claim.operation in (Operation.ADD, Operation.SUB),
)
def signed_cancellation(claim: Claim, data: Data) -> Bits:
    (result,), sign = compute(claim, data), floating(claim.source).sign_bit
    return np.where((result == 0) & np.isfinite(inputs(claim, data[0])), data[0] & sign, result)


@fault("Neg computed as 0 - x", does(Operation.NEG))
def neg_as_subtraction(claim: Claim, data: Data) -> Data:
    return computed(claim, [np.zeros_like(data[0]), data[0]], operation=Operation.SUB)


@fault("NaN for the root of -0", does(Operation.SQRT))
def root_of_negative_zero(claim: Claim, data: Data) -> Data:
    machine = Machine(claim)
    return compute(claim, [np.where(data[0] == machine.format.sign_bit, machine.codes(-1), data[0])])


def _can_saturate(claim: Claim) -> bool:
    if casts(claim):
        always = claim.saturating and isinstance(claim.destination, IntFormat)
        return claim.selects_saturation or always
    on_integers = (Operation.ADD, Operation.SUB, Operation.MUL, Operation.NEG, Operation.ABS)
    if isinstance(claim.source, IntFormat):
        return claim.operation in on_integers
    return _computes_floats(claim) and (claim.destination is HALF or claim.saturating)


@fault(
    "saturation left on",
    lambda claim: _can_saturate(claim) and not claim.saturating,
    lambda claim: _offers(claim, Choice.OVERFLOW_CLAMPS),
)
def saturation_left_on(claim: Claim, data: Data) -> Data:
    return computed(claim, data, saturating=True)


@fault(
    "saturation left off",
    lambda claim: _can_saturate(claim) and claim.saturating,
    # The least integer may clamp or not when it is negated.
    lambda claim: isinstance(claim.source, IntFormat) and claim.operation in (Operation.NEG, Operation.ABS),
)
def saturation_left_off(claim: Claim, data: Data) -> Data:
    return computed(claim, data, saturating=False)


def _saturates_nan(claim: Claim) -> bool:
    floats = isinstance(claim.source, FloatFormat) and isinstance(claim.destination, FloatFormat)
    return floats and claim.saturating and _can_saturate(claim)


@fault("saturation that lets NaN through", lambda claim: _saturates_nan(claim) and not claim.keeps_nan)
def saturation_keeps_nan(claim: Claim, data: Data) -> Data:
    return computed(claim, data, keeps_nan=True)


@fault("NaN turned to zero although it should stay", lambda claim: _saturates_nan(claim) and claim.keeps_nan)
def saturation_drops_nan(claim: Claim, data: Data) -> Data:
    return computed(claim, data, keeps_nan=False)


@fault(
    "a NaN rounded like a number, with the carry running into its sign",
    lambda claim: (claim.source, claim.destination) == (FLOAT, BFLOAT16) and claim.rounding in NEAREST,
)
def nan_carried_into_sign(claim: Claim, data: Data) -> Bits:
    (bits,) = data
    tie_breaker = bits >> 16 & 1 if claim.rounding is Rounding.RINT else 1
    unchecked = (np.add(bits, 0x7FFF + tie_breaker) >> 16).astype(np.uint16)
    return np.where(np.isnan(inputs(claim, bits)), unchecked, compute(claim, data)[0])


@fault(
    "a NaN cut down to infinity",
    lambda claim: (
        casts(claim)
        and claim.source in (FLOAT, HALF)
        and is_binary(claim.destination)
        and floating(claim.destination).infinity_code is not None
        and precision(claim.source) > precision(claim.destination)
    ),
)
def nan_cut_to_infinity(claim: Claim, data: Data) -> Data:
    lost = precision(claim.source) - precision(claim.destination)
    return compute(claim, [np.where(np.isnan(inputs(claim, data[0])), data[0] >> lost << lost, data[0])])


@fault(
    "the x86's least integer for NaN and values out of range, as on the lines that TestFloat flags invalid",
    lambda claim: (
        is_binary(claim.source) and isinstance(claim.destination, IntFormat) and claim.destination.signed
    ),
)
def integer_indefinite(claim: Claim, data: Data) -> Bits:
    values = inputs(claim, data[0])
    outside = ~(values < 2.0 ** precision(claim.destination))
    clamping = replace(mode_of(claim), saturates=True)
    return narrow(np.where(outside, np.float32(-np.inf), values), claim, clamping)

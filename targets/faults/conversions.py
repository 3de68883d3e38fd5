"""Faults with integers and with the narrow formats."""

from dataclasses import replace

import numpy as np

from regulp.formats import E4M3FN, E5M2, E8M0, FLOAT, HALF, HIFLOAT8, INT64, Bits, IntFormat
from regulp.spec import Claim, Operation, Rounding
from regulp.spec.terms import COMPARISONS
from regulp.targets.emulator.conversions import inputs, integers, narrow
from regulp.targets.emulator.instructions import compute
from regulp.targets.faults.model import Data, Machine, computed, fault, floating
from regulp.targets.faults.scopes import ORDERINGS, allowance, casts

_OTHER_STRICTNESS = dict(
    zip(ORDERINGS, (Operation.LE, Operation.LT, Operation.GE, Operation.GT), strict=True)
)


def _to_hifloat8(claim: Claim) -> bool:
    return casts(claim) and claim.destination is HIFLOAT8 and claim.source in (HALF, FLOAT) and not claim.ulp


@fault(
    "a Cast rounded twice, first to half",
    lambda claim: (
        claim.source is FLOAT
        and claim.destination in (E4M3FN, E5M2, HIFLOAT8)
        and claim.rounding is not Rounding.HYBRID
        and not allowance(claim)
    ),
)
def cast_through_half(claim: Claim, data: Data) -> Data:
    return computed(claim, [Machine(claim, HALF).codes(inputs(claim, data[0]))], source=HALF)


@fault(
    "a Cast rounded twice, first to double",
    lambda claim: claim.source is INT64 and claim.destination is FLOAT and not allowance(claim),
)
def cast_through_double(claim: Claim, data: Data) -> Bits:
    return narrow(integers(data[0], INT64).astype(np.float64), claim)


@fault("ROUND in place of HYBRID", lambda claim: _to_hifloat8(claim) and claim.rounding is Rounding.HYBRID)
def hybrid_as_round(claim: Claim, data: Data) -> Data:
    return computed(claim, data, rounding=Rounding.ROUND)


@fault("a negative zero in hifloat8, where that code is NaN", _to_hifloat8)
def hifloat8_negative_zero(claim: Claim, data: Data) -> Bits:
    (result,) = compute(claim, data)
    return np.where((result == 0) & np.signbit(inputs(claim, data[0])), np.uint8(HIFLOAT8.sign_bit), result)


@fault("hifloat8 without its subnormal codes", _to_hifloat8)
def hifloat8_flushed(claim: Claim, data: Data) -> Bits:
    (result,) = compute(claim, data)
    return np.where(np.abs(HIFLOAT8.decode(result)) < 2.0**-15, np.uint8(0), result)


@fault(
    "fp8_e8m0 rounded to nearest",
    lambda claim: casts(claim) and claim.destination is E8M0 and claim.source.bits == 16 and not claim.ulp,
)
def e8m0_rounded(claim: Claim, data: Data) -> Bits:
    # The binade changes where the significand reaches 3/2.
    return narrow(inputs(claim, data[0]) * np.float32(4 / 3), claim)


@fault(
    "the top binade of fp8_e4m3fn read as infinity and NaN",
    lambda claim: casts(claim) and claim.source is E4M3FN,
)
def e4m3_with_infinity(claim: Claim, data: Data) -> Data:
    return computed(claim, data, source=replace(E4M3FN, largest_code=0x77, infinity_code=0x78))


@fault(
    "a Duplicate that makes every NaN the same",
    lambda claim: claim.operation is Operation.DUPLICATE and claim.source in (E4M3FN, E5M2),
)
def canonical_nan(claim: Claim, data: Data) -> Bits:
    source = floating(claim.source)
    return np.where(np.isnan(source.decode(data[0])), source.encode(np.nan), data[0])


def _sign_cannot_matter(claim: Claim) -> bool:
    if claim.operation in (*ORDERINGS, Operation.MAX, Operation.MIN, Operation.ABS) or claim.saturating:
        return False
    return isinstance(claim.destination, IntFormat) and claim.destination.bits <= claim.source.bits


@fault(
    "signed and unsigned integers mixed up",
    lambda claim: (
        isinstance(claim.source, IntFormat)
        and claim.source is not INT64
        and claim.operation is not Operation.DUPLICATE
    ),
    _sign_cannot_matter,
)
def wrong_signedness(claim: Claim, data: Data) -> Data:
    return computed(claim, data, source=replace(claim.source, signed=not claim.source.signed))


@fault(
    "a symmetric clamp that never gives the least integer",
    lambda claim: claim.saturating and isinstance(claim.destination, IntFormat) and claim.destination.signed,
    lambda claim: claim.operation in (Operation.NEG, Operation.ABS) or not claim.source.signed,
)
def symmetric_clamp(claim: Claim, data: Data) -> Bits:
    (result,) = compute(claim, data)
    return np.where(result == 1 << claim.destination.bits - 1, result + 1, result)


@fault(
    "a comparison by the sign of a wrapped difference",
    lambda claim: claim.operation in COMPARISONS,
    lambda claim: claim.operation not in ORDERINGS,
)
def wrapped_comparison(claim: Claim, data: Data) -> Data:
    return computed(
        claim, [data[0] - data[1], np.zeros_like(data[0])], source=replace(claim.source, signed=True)
    )


@fault("a comparison that is wrong on equal operands", lambda claim: claim.operation in ORDERINGS)
def wrong_strictness(claim: Claim, data: Data) -> Data:
    return computed(claim, data, operation=_OTHER_STRICTNESS[claim.operation])

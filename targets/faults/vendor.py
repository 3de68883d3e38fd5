"""Where the vendor's software routines miss their claims, even on ideal hardware.

Two defects of one routine share out its inputs, so that each model excuses only its own failures.
"""

import numpy as np

from regulp.formats import E8M0, FLOAT, Bits
from regulp.spec import Claim, Operation
from regulp.targets.emulator.instructions import elementwise, execute
from regulp.targets.faults.model import Data, fault, floating
from regulp.targets.faults.routines import (
    has_routine,
    is_exact_routine,
    run_masked_complex_division,
    run_routine,
)
from regulp.targets.faults.scopes import LOGARITHMS, allowance, divides_complex


def _misses_largest_subnormal(claim: Claim) -> bool:
    if not has_routine(claim) or claim.flushes:
        return False
    if claim.operation is Operation.SQRT:
        return not is_exact_routine(claim)
    # The half Log2 and Log10 widen their input to float, where it is normal.
    if claim.operation in (Operation.LOG2, Operation.LOG10):
        return claim.source is FLOAT
    return claim.operation in (Operation.LN, Operation.DIV)


def _divides_exactly(claim: Claim) -> bool:
    real = claim.operation is Operation.DIV and not claim.is_complex
    return real and has_routine(claim) and is_exact_routine(claim)


def _meets_largest_subnormal(claim: Claim, data: Data) -> Bits:
    source = floating(claim.source)
    meets: Bits = (np.stack(data) & source.sign_bit - 1 == source.largest_subnormal_code).any(axis=0)
    return meets


def _apart_from_largest_subnormal(claim: Claim, data: Data) -> Bits:
    if not _misses_largest_subnormal(claim):
        return run_routine(claim, data)
    return np.where(_meets_largest_subnormal(claim, data), elementwise(claim, data), run_routine(claim, data))


@fault(
    "the vendor's Log10, a rounded Ln times a rounded constant",
    lambda claim: has_routine(claim) and claim.operation is Operation.LOG10 and claim.source is FLOAT,
    lambda claim: allowance(claim) >= 2,
)
def vendor_log10(claim: Claim, data: Data) -> Bits:
    return _apart_from_largest_subnormal(claim, data)


@fault(
    "the vendor's Div, which rounds a subnormal quotient twice",
    lambda claim: _divides_exactly(claim) and not claim.flushes,
    lambda claim: allowance(claim) >= 1,
)
def vendor_subnormal_quotient(claim: Claim, data: Data) -> Bits:
    return _apart_from_largest_subnormal(claim, data)


@fault(
    "the vendor's software routine, which was not written for saturating mode",
    lambda claim: (
        has_routine(claim)
        and claim.saturating
        and not claim.flushes
        and claim.operation in (Operation.EXP, Operation.DIV, *LOGARITHMS)
    ),
)
def vendor_saturation(claim: Claim, data: Data) -> Bits:
    """Exp and the logarithms go on with the zero that replaced a NaN; Div misses NaN and infinity."""
    return _apart_from_largest_subnormal(claim, data)


@fault("the vendor's subnormal test, which misses the largest subnormal", _misses_largest_subnormal)
def vendor_largest_subnormal(claim: Claim, data: Data) -> Bits:
    routine = run_routine(claim, data)
    if any(model.applies(claim) for model in (vendor_log10, vendor_subnormal_quotient, vendor_saturation)):
        return np.where(_meets_largest_subnormal(claim, data), routine, elementwise(claim, data))
    return routine


@fault(
    "the vendor's flushing Div, which corrects the smallest normal quotient to a subnormal",
    lambda claim: _divides_exactly(claim) and claim.flushes,
)
def vendor_unflushed_quotient(claim: Claim, data: Data) -> Bits:
    return run_routine(claim, data)


@fault("Smith's complex division", lambda claim: divides_complex(claim) and claim.source is FLOAT)
def smith_division(claim: Claim, data: Data) -> Bits:
    return run_routine(claim, data)


@fault(
    "the vendor's complex Div, which writes to inactive lanes",
    lambda claim: smith_division.applies(claim) and claim.masked,
    sees_mask=True,
)
def vendor_inactive_lanes(claim: Claim, operands: Data) -> Bits:
    (right,) = execute(claim, operands)
    return np.where(operands[-1][:, None], right, run_masked_complex_division(claim, operands))


@fault(
    "the vendor's Cast, which reads fp8_e8m0 0x00 as zero",
    lambda claim: has_routine(claim) and claim.source is E8M0,
)
def e8m0_zero(claim: Claim, data: Data) -> Bits:
    return run_routine(claim, data)


_DEFECTS = (
    vendor_log10,
    vendor_subnormal_quotient,
    vendor_saturation,
    vendor_largest_subnormal,
    vendor_unflushed_quotient,
    smith_division,
    vendor_inactive_lanes,
    e8m0_zero,
)


@fault(
    "the vendor's software routine",
    has_routine,
    lambda claim: not any(defect.affects(claim) for defect in _DEFECTS),
    sees_mask=True,
)
def vendor(claim: Claim, operands: Data) -> Bits | Data:
    if vendor_inactive_lanes.applies(claim):
        return run_masked_complex_division(claim, operands)
    return execute(claim, operands, lambda claim, data: [run_routine(claim, data)])

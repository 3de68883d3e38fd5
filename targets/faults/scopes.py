"""Facts about claims, from which the models say what they affect."""

from regulp.formats import FloatFormat, Format, IntFormat
from regulp.spec import Claim, Operation, Rounding
from regulp.targets.faults.model import Condition

LOGARITHMS = (Operation.LN, Operation.LOG2, Operation.LOG10)
EXPONENTIALS = (Operation.EXP, Operation.EXP_SUB)
ADDITIONS = (Operation.ADD, Operation.SUB, Operation.ABS_SUB)
EXTREMES = (Operation.REDUCE_MAX, Operation.REDUCE_MIN)
ORDERINGS = (Operation.LT, Operation.LE, Operation.GT, Operation.GE)
PRODUCTS = (Operation.MUL, Operation.FMA, Operation.MUL_CAST)
NEAREST = (Rounding.RINT, Rounding.ROUND)


def is_binary(element: Format) -> bool:
    """Return whether the format is laid out as sign, exponent and fraction."""
    return isinstance(element, FloatFormat) and not element.code_values


def does(*operations: Operation) -> Condition:
    """Return the condition that a claim is one of these operations, on real floating operands."""
    return lambda claim: claim.operation in operations and is_binary(claim.source) and not claim.is_complex


def casts(claim: Claim) -> bool:
    return claim.operation is Operation.CAST


def divides_complex(claim: Claim) -> bool:
    return claim.operation is Operation.DIV and claim.is_complex


def allowance(claim: Claim) -> float:
    return claim.ulp if claim.real_ulp is None else claim.real_ulp


def precision(element: Format) -> int:
    return element.fraction_bits + 1 if isinstance(element, FloatFormat) else element.bits - element.signed


def smallest(element: Format) -> float:
    return element.smallest if isinstance(element, FloatFormat) else 1


def rounding(claim: Claim) -> Rounding:
    return claim.rounding or Rounding.RINT


def rounds(claim: Claim) -> bool:
    """Return whether the claim promises a correctly rounded result that can be inexact."""
    source, destination = claim.source, claim.destination
    if allowance(claim) or divides_complex(claim):
        return False
    if not casts(claim):
        rounded = (*ADDITIONS, *PRODUCTS, Operation.DIV, Operation.SQRT, Operation.REDUCE_SUM)
        return is_binary(source) and claim.operation in rounded
    if isinstance(destination, IntFormat):
        return is_binary(source)
    return is_binary(destination) and (
        precision(source) > precision(destination) or smallest(source) < smallest(destination)
    )


def rounds_to_nearest(claim: Claim) -> bool:
    return rounds(claim) and rounding(claim) in NEAREST


def has_ties(claim: Claim) -> bool:
    """Return whether a result can be a tie. No root can, and no quotient unless it is subnormal."""
    if claim.operation is Operation.SQRT or (claim.operation is Operation.DIV and claim.flushes):
        return False
    return rounds_to_nearest(claim)


def rounds_subnormals(claim: Claim) -> bool:
    """Return whether a subnormal result can be inexact. A sum there is always exact."""
    if not rounds(claim) or claim.flushes or not is_binary(claim.destination):
        return False
    if casts(claim):
        return smallest(claim.source) < smallest(claim.destination)
    return claim.operation in (*PRODUCTS, Operation.DIV)


def hides_negatives(claim: Claim) -> bool:
    """Return whether the claim clamps every negative result to zero, however it was rounded."""
    return claim.saturating and not claim.destination.signed


def truncates(claim: Claim) -> bool:
    return claim.rounding is Rounding.TRUNC or (claim.rounding is Rounding.FLOOR and hides_negatives(claim))

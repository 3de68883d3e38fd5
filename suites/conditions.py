"""Says which claims each rule applies to."""

from regulp.formats import FloatFormat
from regulp.spec import Claim, Operation


def takes_floats(claim: Claim) -> bool:
    return isinstance(claim.source, FloatFormat) and claim.operation is not Operation.DUPLICATE


def gives_floats(claim: Claim) -> bool:
    return isinstance(claim.results[0].format, FloatFormat) and claim.operation is not Operation.DUPLICATE

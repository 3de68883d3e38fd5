"""Right arithmetic on the wrong operands, lanes or mask bits."""

import numpy as np

from regulp.formats import BOOL, Bits
from regulp.spec import Claim, Operation
from regulp.spec.terms import REDUCTIONS
from regulp.targets.emulator.instructions import compute, execute
from regulp.targets.faults.model import Data, fault
from regulp.targets.faults.scopes import EXTREMES, ORDERINGS

_BAD_LANE, _BAD_BIT = 21, 4


def _masked(claim: Claim) -> bool:
    return claim.masked


def _by_register(claim: Claim, lanes: Bits) -> Bits:
    return lanes.reshape(-1, claim.cases_per_register * claim.span)


@fault(
    "swapped operands",
    lambda claim: claim.operation in (Operation.SUB, Operation.DIV, Operation.EXP_SUB, *ORDERINGS),
)
def swapped_operands(claim: Claim, data: Data) -> Data:
    return compute(claim, data[::-1])


@fault("a multiply-add with its addend and a factor swapped", lambda claim: claim.operation is Operation.FMA)
def swapped_addend(claim: Claim, data: Data) -> Data:
    return compute(claim, data[::-1])


@fault("swapped nibbles", lambda claim: 4 in (claim.source.bits, claim.destination.bits))
def swapped_nibbles(claim: Claim, data: Data) -> Bits:
    (result,) = compute(claim, data)
    if claim.operation is Operation.DUPLICATE:
        return result << 4 | result >> 4
    return result.reshape(-1, 2)[:, ::-1].ravel()


@fault(f"a flipped bit in lane {_BAD_LANE}", lambda claim: claim.ulp < _BAD_BIT)
def bad_lane(claim: Claim, data: Data) -> Data:
    if claim.operation in REDUCTIONS:
        lanes = data[0].copy()
        _by_register(claim, lanes)[:, _BAD_LANE] ^= _BAD_BIT
        return compute(claim, [lanes])
    result = compute(claim, data)[0].copy()
    result[_BAD_LANE :: claim.cases_per_register] ^= 1 if claim.results[0].format is BOOL else _BAD_BIT
    return [result]


@fault("an ignored mask", _masked, sees_mask=True)
def ignored_mask(claim: Claim, operands: Data) -> Data:
    return compute(claim, operands[:-1])


@fault("mask bits that govern the next lane", _masked, sees_mask=True)
def shifted_mask(claim: Claim, operands: Data) -> Data:
    *data, mask = operands
    shifted = np.roll(_by_register(claim, mask), claim.mask_group, axis=1)
    return execute(claim, [*data, shifted.reshape(mask.shape)])


@fault("a mask read as a count of leading lanes", _masked, sees_mask=True)
def counted_mask(claim: Claim, operands: Data) -> Data:
    *data, mask = operands
    leading = np.sort(_by_register(claim, mask), axis=1)[:, ::-1]
    return execute(claim, [*data, leading.reshape(mask.shape)])


@fault("an empty mask taken as a full one", _masked, sees_mask=True)
def empty_mask_as_full(claim: Claim, operands: Data) -> Data:
    *data, mask = operands
    registers = _by_register(claim, mask)
    return execute(claim, [*data, (registers | ~registers.any(axis=1, keepdims=True)).reshape(mask.shape)])


@fault(
    "inactive lanes that count as zero in a MAX or MIN",
    lambda claim: claim.masked and claim.operation in EXTREMES,
    sees_mask=True,
)
def inactive_as_zero(claim: Claim, operands: Data) -> Data:
    return compute(claim, [operands[0] * operands[1]])


@fault("padding after a tail that counts as zero in a MAX or MIN", inactive_as_zero.applies, sees_mask=True)
def zero_padded_tail(claim: Claim, operands: Data) -> Data:
    lanes, mask = operands
    registers = _by_register(claim, mask)
    is_tail = (registers[:, :-1] >= registers[:, 1:]).all(axis=1) & (registers[:, 0] == 1)
    padding = (
        np.repeat(is_tail, claim.cases_per_register)[:, None] & (mask == 0) & mask.any(axis=1, keepdims=True)
    )
    return execute(claim, [lanes * ~padding, mask | padding])

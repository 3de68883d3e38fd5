"""Cheaper constructions of an instruction that cost its accuracy."""

import math
from dataclasses import replace

import numpy as np

from regulp.formats import BFLOAT16, FLOAT, HALF, Bits
from regulp.spec import Claim, Operation
from regulp.targets.emulator.conversions import inputs, narrow
from regulp.targets.emulator.instructions import compute
from regulp.targets.emulator.lanes import Reals
from regulp.targets.faults.model import Data, Machine, computed, fault, floating, is_subnormal
from regulp.targets.faults.scopes import (
    ADDITIONS,
    EXPONENTIALS,
    LOGARITHMS,
    allowance,
    divides_complex,
    does,
    precision,
    rounds,
)

_TABLE_BITS, _BAD_ENTRY, _ENTRY_ERROR = 7, 77, 3


def _doubles(claim: Claim, data: Data) -> list[Reals]:
    return [inputs(claim, codes).astype(np.float64) for codes in data]


def _exponent(claim: Claim, data: Data) -> Reals:
    """Return the value that Exp or ExpSub raises e to."""
    first, *subtracted = (inputs(claim, codes) for codes in data)
    return (first - subtracted[0] if subtracted else first).astype(np.float64)


@fault("an unfused multiply-add", does(Operation.FMA))
def unfused_multiply_add(claim: Claim, data: Data) -> Bits:
    machine = Machine(claim)
    return machine.add(machine.mul(data[0], data[1]), data[2])


@fault(
    "a multiply-add rounded twice, first to the next wider format",
    lambda claim: claim.operation is Operation.FMA and rounds(claim),
)
def double_rounded_multiply_add(claim: Claim, data: Data) -> Bits:
    if claim.source is FLOAT:
        a, b, c = _doubles(claim, data)
        return narrow(a * b + c, claim)
    wider = Machine(claim, FLOAT)
    return narrow(wider.values(wider.fma(*map(wider.codes, _doubles(claim, data)))), claim)


@fault(
    "a multiply-add rounded twice where its result is subnormal",
    double_rounded_multiply_add.applies,
    # A float holds every bit of a subnormal bfloat16 sum that is near a midpoint.
    lambda claim: claim.flushes or claim.source is BFLOAT16,
)
def double_rounded_subnormal_sum(claim: Claim, data: Data) -> Bits:
    (once,), (twice,) = (
        compute(claim, data),
        double_rounded_multiply_add.run(replace(claim, masked=False), data),
    )
    return np.where(is_subnormal(once, claim.destination), twice, once)


@fault("a multiply-add that drops a product lying below its guard bit", double_rounded_multiply_add.applies)
def dropped_product(claim: Claim, data: Data) -> Data:
    # It goes by the exponents alone, and so misses that the product can still borrow from a power of two.
    values = _doubles(claim, data)
    a, b, c = (np.frexp(each)[1] for each in values)
    dropped = (a + b < c - precision(claim.source)) & np.isfinite(values).all(axis=0) & (values[2] != 0)
    return compute(claim, [data[0] * ~dropped, *data[1:]])


@fault(
    "an adder that drops an operand lying wholly below its guard bit",
    lambda claim: claim.operation in ADDITIONS and rounds(claim),
)
def dropped_addend(claim: Claim, data: Data) -> Data:
    # It matters only just below a power of two, where the steps are half as wide.
    values = _doubles(claim, data)
    larger = np.maximum(np.abs(values[0]), np.abs(values[1]))
    guard = np.ldexp(np.sign(larger), np.frexp(larger)[1] - 1 - precision(claim.source))
    return compute(claim, [codes * ~(np.abs(v) < guard) for codes, v in zip(data, values, strict=True)])


@fault("a division by multiplying with the reciprocal", does(Operation.DIV))
def division_by_reciprocal(claim: Claim, data: Data) -> Data:
    machine = Machine(claim, flushes=claim.flushes)
    return computed(claim, [data[0], machine.div(machine.codes(1), data[1])], operation=Operation.MUL)


@fault("a root computed as x times its reciprocal root", does(Operation.SQRT))
def root_by_reciprocal(claim: Claim, data: Data) -> Data:
    reciprocal = narrow(1 / np.sqrt(_doubles(claim, data)[0]), claim)
    return computed(claim, [data[0], reciprocal], operation=Operation.MUL)


@fault("Exp computed as 2 to a rounded x / ln 2", does(*EXPONENTIALS))
def exp_by_power_of_two(claim: Claim, data: Data) -> Bits:
    machine = Machine(claim, claim.destination)
    scaled = machine.mul(machine.codes(_exponent(claim, data)), machine.codes(1 / math.log(2)))
    return narrow(np.exp2(machine.values(scaled), dtype=np.float64), claim)


@fault("an Exp whose overflow threshold is cut to a whole number", does(*EXPONENTIALS))
def early_exp_overflow(claim: Claim, data: Data) -> Bits:
    exponent, threshold = _exponent(claim, data), int(math.log(floating(claim.destination).largest))
    return narrow(np.where(exponent > threshold, np.inf, np.exp(exponent)), claim)


@fault("an ExpSub that does not round its difference", does(Operation.EXP_SUB))
def unrounded_difference(claim: Claim, data: Data) -> Bits:
    return narrow(np.exp(np.subtract(*_doubles(claim, data))), claim)


@fault(
    "an ExpSub that subtracts in half",
    lambda claim: claim.operation is Operation.EXP_SUB and claim.source is HALF,
)
def narrow_difference(claim: Claim, data: Data) -> Data:
    return compute(claim, [Machine(claim).sub(*data), np.zeros_like(data[0])])


@fault("a logarithm reduced to [1, 2), which cancels just below 1", does(*LOGARITHMS))
def cancelling_logarithm(claim: Claim, data: Data) -> Bits:
    machine, (values,) = Machine(claim), _doubles(claim, data)
    fraction, exponent = np.frexp(values)
    of_fraction, of_two = (machine(claim.operation, machine.codes(x)) for x in (2 * fraction, 2.0))
    reduced = machine.fma(machine.codes(exponent - 1), of_two, of_fraction)
    return np.where(np.isfinite(values) & (values > 0), reduced, compute(claim, data)[0])


@fault(
    f"one bad entry among the {1 << _TABLE_BITS} of a lookup table",
    does(*EXPONENTIALS, *LOGARITHMS, Operation.SQRT, Operation.DIV),
    lambda claim: allowance(claim) >= _ENTRY_ERROR,
)
def bad_table_entry(claim: Claim, data: Data) -> Bits:
    if claim.operation in EXPONENTIALS:
        position = _exponent(claim, data) / math.log(2)
    else:
        position = 2 * np.abs(np.frexp(_doubles(claim, data)[-1])[0])
    (result,), to = compute(claim, data), floating(claim.destination)
    ordinary = ~is_subnormal(result, to) & (result & (to.sign_bit - 1) <= to.largest_code - _ENTRY_ERROR)
    hit = np.floor(position % 1 * (1 << _TABLE_BITS)) == _BAD_ENTRY
    return np.where(hit & ordinary, result + _ENTRY_ERROR, result)


@fault(
    "a MulsCast that converts its operands before it multiplies",
    lambda claim: claim.operation is Operation.MUL_CAST and claim.source is FLOAT,
    lambda claim: claim.destination is FLOAT,
)
def narrowed_factors(claim: Claim, data: Data) -> Data:
    return computed(
        claim, [narrow(values, claim) for values in _doubles(claim, data)], source=claim.destination
    )


def _textbook_quotient(claim: Claim, parts: list[Reals]) -> Bits:
    (a, b), (c, d) = (values.T for values in parts)
    return narrow(np.stack([a * c + b * d, b * c - a * d], axis=1) / (c * c + d * d)[:, None], claim)


@fault(
    "the textbook complex division, in float", lambda claim: divides_complex(claim) and claim.source is FLOAT
)
def textbook_division(claim: Claim, data: Data) -> Bits:
    return _textbook_quotient(claim, [inputs(claim, codes) for codes in data])


@fault(
    "a complex division rounded twice, first to double",
    textbook_division.applies,
    lambda claim: claim.ulp > 0,
)
def double_rounded_division(claim: Claim, data: Data) -> Bits:
    return _textbook_quotient(claim, _doubles(claim, data))

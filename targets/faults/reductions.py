"""Other orders and widths of summation, and other winners of MAX and MIN."""

from dataclasses import replace
from functools import reduce

import numpy as np

from regulp.formats import FLOAT, Bits
from regulp.spec import Claim, Operation
from regulp.targets.emulator.conversions import inputs, narrow
from regulp.targets.emulator.reductions import ranks, tree_sum, winner
from regulp.targets.faults.model import Data, Machine, fault
from regulp.targets.faults.scopes import EXTREMES, does

_BLOCKS = 8


def _sums_many(claim: Claim) -> bool:
    return claim.operation is Operation.REDUCE_SUM and claim.span > 2


@fault("a sum taken lane after lane", _sums_many)
def sequential_sum(claim: Claim, data: Data) -> Bits:
    total: Bits = reduce(Machine(claim).add, data[0].T)
    return total


@fault("a sum that adds the upper half of the lanes to the lower", _sums_many)
def halved_sum(claim: Claim, data: Data) -> Bits:
    (lanes,) = data
    while lanes.shape[1] > 1:
        lanes = Machine(claim).add(*np.hsplit(lanes, 2))
    return lanes.ravel()


@fault(
    "a sum taken DataBlock after DataBlock",
    lambda claim: _sums_many(claim) and claim.cases_per_register == 1,
)
def blockwise_sum(claim: Claim, data: Data) -> Bits:
    blocks = tree_sum(claim, data[0].reshape(-1, claim.span // _BLOCKS)).reshape(-1, _BLOCKS)
    total: Bits = reduce(Machine(claim).add, blocks.T)
    return total


@fault("a sum in a wider accumulator, rounded once", _sums_many)
def widened_sum(claim: Claim, data: Data) -> Bits:
    nodes: Bits = inputs(claim, data[0]).astype(np.float64 if claim.source is FLOAT else np.float32).ravel()
    while len(nodes) > len(data[0]):
        nodes = nodes[0::2] + nodes[1::2]
    return narrow(nodes, claim)


@fault("a sum that saturates only its total", lambda claim: _sums_many(claim) and claim.saturating)
def saturated_total(claim: Claim, data: Data) -> Bits:
    return narrow(inputs(claim, tree_sum(replace(claim, saturating=False), data[0])), claim)


@fault("the index of the last extreme lane", does(*EXTREMES), lambda claim: len(claim.results) == 1)
def last_extreme(claim: Claim, data: Data) -> Data:
    values = inputs(claim, data[0])
    return winner(claim, values, claim.span - 1 - ranks(claim, values)[:, ::-1].argmax(axis=1))


@fault("a MAX or MIN that skips NaN", does(*EXTREMES))
def skipped_nan(claim: Claim, data: Data) -> Data:
    values = inputs(claim, data[0])
    order = np.where(np.isnan(values), np.iinfo(np.int32).min, ranks(claim, values))
    return winner(claim, values, order.argmax(axis=1))


@fault("a MAX or MIN that takes the two zeros as equal", does(*EXTREMES))
def unordered_zeros(claim: Claim, data: Data) -> Data:
    values = inputs(claim, data[0])
    return winner(claim, values, ranks(claim, values + np.float32(0)).argmax(axis=1))


@fault("a MAX or MIN that orders floats as signed integers", does(*EXTREMES))
def integer_order(claim: Claim, data: Data) -> Data:
    values = inputs(claim, data[0])
    bits = values.view(np.int32)
    order = bits if claim.operation is Operation.REDUCE_MAX else ~bits
    return winner(claim, values, np.where(np.isnan(values), ranks(claim, values), order).argmax(axis=1))

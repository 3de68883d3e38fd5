"""Sums as a tree of adjacent pairs, and extremes with their index."""

from dataclasses import replace

import numpy as np

from regulp.formats import Bits, FloatFormat
from regulp.formats.jit import kernel
from regulp.spec import Choice, Claim, Operation
from regulp.targets.emulator.conversions import inputs, mode_of, narrow, widen
from regulp.targets.emulator.lanes import MAGNITUDE, Singles, flat


def fill_inactive(claim: Claim, lanes: Bits, mask: Bits) -> Bits:
    source = claim.source
    assert isinstance(source, FloatFormat)
    if claim.operation is not Operation.REDUCE_SUM:
        stand_in = source.encode(-np.inf if claim.operation is Operation.REDUCE_MAX else np.inf)
    else:
        # Adding -0 changes nothing, which is to skip the lane. An empty mask still gives +0.
        skipped = mask.any(axis=1, keepdims=True) & (Choice.INACTIVE_SKIPPED in claim.readings[0])
        stand_in = skipped * lanes.dtype.type(source.sign_bit)
    return np.where(mask, lanes, stand_in)


def tree_sum(claim: Claim, lanes: Bits) -> Bits:
    """Rounds, and saturates where the claim does, at every node. Only the lanes and the total are flushed."""
    values, inner = inputs(claim, lanes), replace(mode_of(claim), flushes=False)
    while True:
        sums = np.empty(values.size // 2, np.float32)
        _add_pairs(flat(values), sums)
        if len(sums) == len(lanes):
            return narrow(sums, claim)
        values = widen(narrow(sums, claim, inner), claim.source)


def ranks(claim: Claim, values: Singles) -> Bits:
    """Highest for the lane that should win: any NaN, then by value with -0 below +0."""
    bits = values.view(np.int32)
    ordered = bits ^ (bits >> 31 & MAGNITUDE)
    return np.where(
        np.isnan(values), MAGNITUDE, ordered if claim.operation is Operation.REDUCE_MAX else ~ordered
    )


def extreme(claim: Claim, lanes: Bits) -> list[Bits]:
    values = inputs(claim, lanes)
    return winner(claim, values, ranks(claim, values).argmax(axis=1))


def winner(claim: Claim, values: Singles, index: Bits) -> list[Bits]:
    value = narrow(values[np.arange(len(values)), index], claim)
    return [value, index.astype(value.dtype)][: len(claim.results)]


@kernel
def _add_pairs(values: Singles, sums: Singles) -> None:
    for i in range(len(sums)):
        sums[i] = values[2 * i] + values[2 * i + 1]

"""Partial masks, and what the inactive lanes hold."""

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits, Format, IntFormat
from regulp.spec import Operation
from regulp.stimuli.codes import both_signs
from regulp.stimuli.draws import Draw
from regulp.stimuli.shapes import Cases

Masks = NDArray[np.bool_]
"""A row for each register."""

LEAST_PATTERNS = 5
"""Enough for an empty, a random, its opposite, a single-lane and a tail mask."""


def mask_patterns(draw: Draw, registers: int, group: int) -> Masks:
    """Return the empty mask, then by turns: random, its opposite, one lane, tail, sparse, one hole."""
    groups = draw.signature.lanes // group
    turns = registers // 6 + 1
    rows, lane = draw.shaped(turns, groups), np.arange(groups)
    # The two ends come first: a mask that is off by one fails there.
    chosen = np.resize([groups - 1, 0, *(1 + draw.permutation(groups - 2))], (turns, 1))
    coin = rows.chance(0.5)
    tail = lane < np.resize(1 + draw.permutation(groups - 1), (turns, 1))
    kinds = np.stack([coin, ~coin, lane == chosen, tail, rows.chance(0.125), lane != chosen], axis=1)
    masks = np.concatenate([np.zeros((1, groups), bool), kinds.reshape(-1, groups)])
    return np.repeat(masks[:registers], group, axis=1)


def under_masks(draw: Draw, operands: Cases, masks: Masks) -> Cases:
    """Append the mask, and give half of the inactive lanes values that would show if they leaked."""
    signature, active = draw.signature, masks.reshape(-1)
    lanes = draw.shaped(len(active), 1)
    keep = active[:, None] | lanes.chance(0.5)
    shown = []
    for index, operand in enumerate(operands):
        if signature.has_scalar and index == min(1, signature.arity - 1):
            shown.append(operand)
            continue
        # An inactive comparison shows only where it would be true.
        equal = signature.operation is Operation.EQ
        loud = operands[1][:, None] if equal else lanes.choice(_loud_codes(signature.source))
        shown.append(np.where(keep, operand.reshape(len(active), -1), loud).reshape(-1))
    return *shown, active.astype(np.uint8)


def fully_active(operands: Cases, lanes: int) -> Cases:
    return *operands, np.ones(lanes, np.uint8)


def uniform_reductions(draw: Draw) -> Cases:
    """Return reductions with one value in all active lanes, which the inactive must not change."""
    signature = draw.signature
    source = signature.floating
    values = source.encode(both_signs([0, 1, source.largest, np.inf]))
    rows = draw.registers(len(values))
    lone = rows.ranks() == 0
    # An odd length ends a tail inside a case, whatever its span.
    tails = np.arange(signature.lanes) < draw.shaped(len(values), 1).integers(0, signature.lanes - 1) | 1
    masks = np.concatenate([lone, lone | rows.chance(0.5), tails.reshape(lone.shape)])
    return under_masks(draw, (np.tile(np.repeat(values, signature.lanes), 3),), masks)


def _loud_codes(format: Format) -> Bits:
    if isinstance(format, IntFormat):
        return format.encode([format.highest, format.lowest or 1, -1])
    codes = [code for code in (format.largest_code, format.infinity_code, format.nan_code) if code]
    return np.array(codes + [code | format.sign_bit for code in codes], format.storage)

"""Generates every input of a claim, in order."""

from collections.abc import Iterator

import numpy as np

from regulp.formats import FLOAT, Bits
from regulp.formats.jit import kernel
from regulp.spec import Claim
from regulp.spec.batches import SWEEP_POSITIONS, Batch


def sweep(claim: Claim, first: int, stop: int, batch_cases: int) -> Iterator[Batch]:
    """Yield the inputs from `first` to `stop` - 1, each the operands' bits with the lead operand on top."""
    lanes = claim.cases_per_register
    for aligned in range(first - first % batch_cases, stop, batch_cases):
        low, high = max(first, aligned), min(stop, aligned + batch_cases)
        start, end = low - low % lanes, high + -high % lanes
        wanted = None if (start, end) == (low, high) else np.arange(low - start, high - start)
        in_one_binade = start >> FLOAT.fraction_bits == (end - 1) >> FLOAT.fraction_bits
        consecutive = claim.input_bits == claim.source.bits == 32 and wanted is None and in_one_binade
        yield Batch(_inputs(claim, start, end - start), SWEEP_POSITIONS + start, wanted, consecutive)


def _inputs(claim: Claim, start: int, cases: int) -> tuple[Bits, ...]:
    operands = tuple(np.empty(field.shape(cases), field.format.storage) for field in claim.operands)
    shift = claim.input_bits
    for index in (claim.lead, *range(claim.lead), *range(claim.lead + 1, len(operands))):
        field = claim.operands[index]
        shift -= field.format.bits * field.width
        if field.width == 1:
            _count(operands[index], start, shift, (1 << field.format.bits) - 1)
        else:
            _count_pairs(operands[index].reshape(-1), start, shift, field.format.bits)
    return operands


@kernel
def _count(codes: Bits, start: int, shift: int, mask: int) -> None:
    if shift == 0:
        for i in range(len(codes)):
            codes[i] = (start + i) & mask
        return
    for run in range(start >> shift, ((start + len(codes) - 1) >> shift) + 1):
        codes[max((run << shift) - start, 0) : (run + 1 << shift) - start] = run & mask


@kernel
def _count_pairs(codes: Bits, start: int, shift: int, bits: int) -> None:
    for i in range(len(codes) // 2):
        codes[2 * i] = (start + i) >> (shift + bits)
        codes[2 * i + 1] = (start + i) >> shift

"""Makes the exhaustive profile's further cases for a claim that has too many inputs to sweep."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from regulp.formats import Bits
from regulp.formats.jit import kernel, shifted_right, u32
from regulp.spec import Claim, Operation
from regulp.stimuli.draws import Draw
from regulp.stimuli.recipes import Recipe, moderate, ordinary
from regulp.stimuli.sampling import by_component, directed, shaped
from regulp.stimuli.shapes import Cases, Signature

_CONSTRUCTED_BLOCK_LANES, _RANDOM_BLOCK_LANES = 1 << 18, 1 << 20
_LANES_PER_CONSTRUCTED = 128
"""A constructed case costs some 50 times a random one."""


def budget_cases(claim: Claim, seed: int, part: int, lanes: int) -> Iterator[tuple[Bits, ...]]:
    """Yield constructed cases and then random ones, block by block, so that memory stays flat."""
    signature, first_random = Signature.of(claim), lanes // _LANES_PER_CONSTRUCTED
    starts = [*range(0, first_random, _CONSTRUCTED_BLOCK_LANES)]
    starts += range(first_random, lanes, _RANDOM_BLOCK_LANES >> claim.is_complex)
    for index, (start, stop) in enumerate(pairwise([*starts, lanes])):
        key, registers = (seed, part, index), (stop - start) // signature.lanes
        if start < first_random:
            cases = by_component(signature, key, partial(directed, registers))
        elif claim.is_complex and claim.operation is Operation.DIV:
            # The components are independent, so they are drawn where they stand.
            draw = Draw.seeded(replace(signature, is_complex=False), *key)
            cases = _random(index, 2 * registers, draw, Recipe({}, fillers=(ordinary, moderate)))
        else:
            cases = by_component(signature, key, partial(_random, index, registers))
        yield shaped(claim, cases)


def _random(turn: int, registers: int, draw: Draw, recipe: Recipe) -> Cases:
    rows = _QuickDraw(draw.signature, draw.stream).registers(registers)
    operands = recipe.fillers[turn % len(recipe.fillers)](rows)
    return tuple(
        np.broadcast_to(codes, rows.shape).copy().ravel() if codes.shape != rows.shape else codes.ravel()
        for codes in operands
    )


class _QuickDraw(Draw):
    """Draws with 32-bit products, which vector units have, at twice the rate."""

    def words(self, storage: np.dtype[Any]) -> Bits:
        size = math.prod(self.shape)
        raw = np.empty(-(-size * storage.itemsize // 8) * 2, "<u4")
        first, key = divmod(self.stream.random_raw(), 1 << 32)
        _hash_positions(u32(first), u32(key), raw)
        return raw.view(storage)[:size].reshape(self.shape)


@kernel
def _hash_positions(first: Any, key: Any, words: Bits) -> None:
    """Fill `words` by Chris Wellons's two-round integer hash, with a key mixed in between the rounds."""
    for i in range(len(words)):
        word = u32(first + u32(i))
        word = u32(u32(word ^ shifted_right(word, 16)) * u32(0x7FEB352D))
        word = u32(u32(word ^ shifted_right(word, 15) ^ key) * u32(0x846CA68B))
        words[i] = word ^ shifted_right(word, 16)

"""Recipes, which say what cases an operation gets, and the families that serve every operation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from regulp.formats import Bits, FloatFormat
from regulp.stimuli.draws import Draw
from regulp.stimuli.landmarks import crossed_landmarks, specials
from regulp.stimuli.shapes import Cases, joined

_MANY_FAMILIES = 12
_SMALL_SLOT = 16

Family = Callable[[Draw], Cases]
"""Constructs as many cases of one kind as the draw's shape asks for."""


def random_patterns(draw: Draw) -> Cases:
    return tuple((draw.second if index == 1 else draw).patterns() for index in range(draw.signature.arity))


def ordinary(draw: Draw) -> Cases:
    """Return floats from 1/16 to 16 in magnitude, close enough to interact, or any integers."""
    return _around_one(draw, 8)


def moderate(draw: Draw) -> Cases:
    """Return floats around 1, spread over more binades than a significand has bits."""
    return _around_one(draw, 16 if draw.signature.source.bits == 16 else 32)


def _around_one(draw: Draw, binades: int) -> Cases:
    source, operands = draw.signature.source, random_patterns(draw)
    if isinstance(source, FloatFormat):
        for codes in operands:
            codes &= source.sign_bit | (binades << source.fraction_bits) - 1
            codes += 1 - source.min_exponent - binades // 2 << source.fraction_bits
    return operands


def patterned_fields(draw: Draw) -> Cases:
    """Return floats whose exponent and fraction fields are each made of long runs of ones or zeros."""
    source = draw.signature.floating
    width = source.bits - 1 - source.fraction_bits

    def operand(each: Draw) -> Bits:
        exponents = each.among(0, each.runs(width), each.runs(width), each.integers(0, (1 << width) - 1))
        fields = exponents << source.fraction_bits | each.runs(source.fraction_bits)
        return np.asarray(fields | each.integers(0, 1) * source.sign_bit, source.storage)

    return tuple(operand(draw.second if index == 1 else draw) for index in range(draw.signature.arity))


def one_special(draw: Draw) -> Cases:
    """Return cases with a special value in one vector operand, among ordinary or random ones."""
    signature = draw.signature
    vectors = [index for index in range(signature.arity) if index != 1 or not signature.has_scalar]
    place, tame = draw.choice(vectors), draw.second.chance(0.5)
    operands = [np.where(tame, *pair) for pair in zip(ordinary(draw), random_patterns(draw), strict=True)]
    for index in vectors:
        operands[index] = np.where(place == index, draw.choice(specials(signature.source)), operands[index])
    return tuple(operands)


@dataclass(frozen=True)
class Recipe:
    families: Mapping[Family, int]
    """With their weights. The first ones are served first where there is no room for all."""
    listed: Callable[[Draw, bool], Cases] = crossed_landmarks
    """Returns whole registers of cases that are always tried. The flag asks for standard's longer list."""
    fillers: tuple[Family, ...] = (ordinary, moderate, random_patterns)
    """Random cases that cost little to make. The first also goes under partial masks."""
    standard_lanes: int = 1 << 18
    """How many lanes the families and fillers get together in the standard profile."""


def constructed(draw: Draw, families: Mapping[Family, int], registers: int) -> Cases:
    """Fill the registers from the families: each gets one slot, as far as they go, and its share of the rest.

    A slot is a register, so that every lane sees every family. Where many families share few registers, it is
    only a few lanes, unless a scalar or a reduction binds the lanes together.
    """
    signature = draw.signature
    crowded = len(families) > _MANY_FAMILIES and registers < 4 * len(families)
    if crowded and not signature.has_scalar and signature.span == 1:
        return in_small_slots(draw, families, registers * signature.lanes)
    return _in_slots(draw.registers, families, registers)


def in_small_slots(draw: Draw, families: Mapping[Family, int], cases: int) -> Cases:
    """Return this many cases from the families, one family after another, for an operation with no scalar."""
    return _in_slots(lambda count: draw.shaped(count, _SMALL_SLOT), families, cases // _SMALL_SLOT)


def _in_slots(slotted: Callable[[int], Draw], families: Mapping[Family, int], slots: int) -> Cases:
    weights = np.cumsum([0, *families.values()])
    shares = np.diff(weights * max(slots - len(families), 0) // weights[-1])
    counts = shares + (np.arange(len(families)) < slots)
    blocks = []
    for family, count in zip(families, counts.tolist(), strict=True):
        if count:
            rows = slotted(count)
            blocks.append(tuple(np.broadcast_to(operand, rows.shape) for operand in family(rows)))
    return joined(blocks)

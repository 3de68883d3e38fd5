"""A recipe lists cases and weighs families; this fills registers from it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from regulp.formats import FloatFormat
from regulp.stimuli.draws import Draw
from regulp.stimuli.landmarks import crossed_landmarks, specials
from regulp.stimuli.shapes import Cases

Family = Callable[[Draw], Cases]
"""Constructs as many cases of one kind as the draw's shape asks for."""


def random_patterns(draw: Draw) -> Cases:
    return tuple((draw.second if index == 1 else draw).patterns() for index in range(draw.signature.arity))


def ordinary(draw: Draw) -> Cases:
    """Floats from 1/16 to 16 in magnitude, close enough to interact; for integers, any value."""
    return _around_one(draw, 8)


def moderate(draw: Draw) -> Cases:
    """Floats over more binades than a significand has bits."""
    return _around_one(draw, 16 if draw.signature.source.bits == 16 else 32)


def _around_one(draw: Draw, binades: int) -> Cases:
    source, operands = draw.signature.source, random_patterns(draw)
    if isinstance(source, FloatFormat):
        for codes in operands:
            codes &= source.sign_bit | (binades << source.fraction_bits) - 1
            codes += 1 - source.min_exponent - binades // 2 << source.fraction_bits
    return operands


def one_special(draw: Draw) -> Cases:
    """A special value in any one vector operand, among ordinary or random ones."""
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
    """With their weights. Each fills whole registers, at least one, so every lane sees every family."""
    listed: Callable[[Draw, bool], Cases] = crossed_landmarks
    """Whole registers of cases that are always tried; the flag asks for the longer list."""
    fillers: tuple[Family, ...] = (ordinary, moderate, random_patterns)
    """Random cases that cost little to make. The first also goes under partial masks."""
    standard_lanes: int = 1 << 18
    """Of the standard profile's families and fillers together."""


def joined(blocks: Iterable[Cases]) -> Cases:
    return tuple(np.concatenate(operand, axis=None) for operand in zip(*blocks, strict=True))


def constructed(draw: Draw, families: Mapping[Family, int], registers: int) -> Cases:
    """Each family gets one register, as far as they go, and its share of the rest."""
    weights = np.cumsum([0, *families.values()])
    shares = np.diff(weights * max(registers - len(families), 0) // weights[-1])
    counts = shares + (np.arange(len(families)) < registers)
    blocks = []
    for family, count in zip(families, counts.tolist(), strict=True):
        if count:
            rows = draw.registers(count)
            blocks.append(tuple(np.broadcast_to(operand, rows.shape) for operand in family(rows)))
    return joined(blocks)

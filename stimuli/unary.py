"""Families for any floating operation of one operand."""

import numpy as np

from regulp.stimuli.draws import Draw
from regulp.stimuli.recipes import Recipe, one_special, random_patterns
from regulp.stimuli.shapes import Cases


def every_binade(draw: Draw) -> Cases:
    """Return an even cover of the positive finite codes."""
    source = draw.signature.floating
    return (draw.spread(1, source.largest_code).astype(source.storage),)


def around_one(draw: Draw) -> Cases:
    """Return an even cover of [1/2, 2), where no scaling hides the error of a lookup table's entry."""
    source = draw.signature.floating
    return (draw.spread(*source.encode([0.5, 2]).tolist()).astype(source.storage),)


def positive_subnormals(draw: Draw) -> Cases:
    source = draw.signature.floating
    return (draw.codes(draw.among(np.abs(draw.subnormals()), draw.spread(0, source.smallest_normal))),)


def negatives(draw: Draw) -> Cases:
    return (draw.patterns() | draw.signature.floating.sign_bit,)


def any_subnormals(draw: Draw) -> Cases:
    return (draw.codes(draw.subnormals()),)


def any_nans(draw: Draw) -> Cases:
    source = draw.signature.floating
    return (draw.patterns() | source.encode(np.inf),)


SIGN_CHANGES = Recipe(
    {random_patterns: 8, one_special: 1, any_subnormals: 1, any_nans: 1}, standard_lanes=1 << 16
)

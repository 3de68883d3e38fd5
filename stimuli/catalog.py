"""Which recipe serves which operation."""

import numpy as np

from regulp.spec import Operation
from regulp.stimuli.draws import Draw
from regulp.stimuli.landmarks import packed, specials
from regulp.stimuli.recipes import Recipe, ordinary, random_patterns
from regulp.stimuli.shapes import Cases, Signature


def _scalars(draw: Draw) -> Cases:
    return (draw.per_row.patterns(),)


def _four(draw: Draw) -> Cases:
    return ordinary(draw) + ordinary(draw)


def _uniform(draw: Draw, thorough: bool) -> Cases:
    return packed(draw, np.repeat(specials(draw.signature.source)[:, None], draw.signature.span, axis=1))


def recipe_for(signature: Signature) -> Recipe:
    if signature.operation is Operation.DUPLICATE:
        return Recipe({_scalars: 1}, lambda draw, _: constructed_one(draw, _scalars), (_scalars,))
    if signature.is_complex:
        return Recipe({_four: 1}, lambda draw, _: _four(draw.registers(1)), (_four,))
    if signature.span > 1:
        return Recipe({ordinary: 1, random_patterns: 1}, _uniform)
    return Recipe({ordinary: 1, random_patterns: 1})


def constructed_one(draw: Draw, family: object) -> Cases:
    return (np.repeat(_scalars(draw)[0], draw.signature.lanes),)

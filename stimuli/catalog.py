"""Chooses the recipe of directed inputs for each operation."""

from dataclasses import replace
from functools import partial

from regulp.formats import IntFormat
from regulp.oracles.functions import FUNCTIONS
from regulp.spec import Operation
from regulp.spec.terms import COMPARISONS
from regulp.stimuli import (
    complex_quotients,
    conversions,
    fused,
    integers,
    products,
    quotients,
    reductions,
    roots,
    sums,
    transcendentals,
    unary,
)
from regulp.stimuli.codes import around, precision
from regulp.stimuli.draws import Draw
from regulp.stimuli.elementary import ELEMENTARY_RECIPES
from regulp.stimuli.landmarks import with_landmarks
from regulp.stimuli.recipes import Recipe, moderate, one_special, ordinary, random_patterns
from regulp.stimuli.shapes import Cases, Signature

RECIPES = {
    "general": Recipe({ordinary: 2, moderate: 2, one_special: 1, random_patterns: 2}),
    "exponentials": transcendentals.EXP,
    "exponentials of differences": transcendentals.EXP_OF_DIFFERENCE,
    "logarithms": transcendentals.LOGARITHMS,
    "roots": roots.RECIPE,
    "sign changes": unary.SIGN_CHANGES,
    "sums": sums.RECIPE,
    "products": products.PRODUCTS,
    "quotients": quotients.RECIPE,
    "fused": fused.RECIPE,
    "reduced sums": reductions.SUMS,
    **ELEMENTARY_RECIPES,
}
"""By the name that a function's record gives as its `families`."""


def recipe_for(signature: Signature) -> Recipe:
    operation = signature.operation
    if operation is Operation.DUPLICATE:
        return integers.DUPLICATES
    if operation is Operation.CAST:
        return conversions.recipe(signature)
    if isinstance(signature.source, IntFormat):
        return integers.UNARY if signature.arity == 1 else integers.BINARY
    if signature.is_complex:
        return complex_quotients.RECIPE
    if operation is Operation.MUL_CAST and precision(signature.result) < precision(signature.floating):
        return products.NARROWED_PRODUCTS
    if operation in (Operation.REDUCE_MAX, Operation.REDUCE_MIN):
        return reductions.EXTREMES
    if operation in COMPARISONS:
        return RECIPES["comparisons"]
    recipe, landmarks = RECIPES[FUNCTIONS[operation].families], FUNCTIONS[operation].landmarks
    return replace(recipe, listed=partial(_listed_around, landmarks)) if landmarks else recipe


def _listed_around(landmarks: tuple[float, ...], draw: Draw, thorough: bool) -> Cases:
    return with_landmarks(draw, around(draw.signature.floating, landmarks, 256 if thorough else 4))

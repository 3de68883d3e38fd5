"""Which recipe serves which operation."""

from regulp.formats import IntFormat
from regulp.spec import Operation
from regulp.stimuli import (
    complex_quotients,
    conversions,
    fused,
    integers,
    products,
    reductions,
    roots,
    sums,
    transcendentals,
    unary,
)
from regulp.stimuli.codes import precision
from regulp.stimuli.recipes import Recipe
from regulp.stimuli.shapes import Signature

_FLOATING = {
    Operation.EXP: transcendentals.EXP,
    Operation.EXP_SUB: transcendentals.EXP_OF_DIFFERENCE,
    Operation.LN: transcendentals.LOGARITHMS,
    Operation.LOG2: transcendentals.LOGARITHMS,
    Operation.LOG10: transcendentals.LOGARITHMS,
    Operation.SQRT: roots.RECIPE,
    Operation.NEG: unary.SIGN_CHANGES,
    Operation.ABS: unary.SIGN_CHANGES,
    Operation.ADD: sums.RECIPE,
    Operation.SUB: sums.RECIPE,
    Operation.ABS_SUB: sums.RECIPE,
    Operation.MUL: products.PRODUCTS,
    Operation.MUL_CAST: products.PRODUCTS,
    Operation.DIV: products.QUOTIENTS,
    Operation.FMA: fused.RECIPE,
    Operation.REDUCE_SUM: reductions.SUMS,
    Operation.REDUCE_MAX: reductions.EXTREMES,
    Operation.REDUCE_MIN: reductions.EXTREMES,
}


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
    return _FLOATING[operation]

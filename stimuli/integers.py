"""Integer arithmetic and comparisons, and Duplicate, whose operand is only bits."""

import numpy as np

from regulp.formats import FloatFormat, IntFormat
from regulp.spec import Operation
from regulp.stimuli.codes import Integers
from regulp.stimuli.draws import Draw
from regulp.stimuli.recipes import Recipe, random_patterns
from regulp.stimuli.shapes import Cases


def every_length(draw: Draw) -> Cases:
    """Return integers with any number of significant bits, of either sign."""
    source = _format(draw)
    shifts = (draw.words(np.dtype(np.uint8)) & source.bits - 1).view(np.int8)
    return (source.encode(source.decode(draw.patterns()) >> shifts),)


def wrapping(draw: Draw) -> Cases:
    """Return values that fit the destination but for a lone high bit, which a range check may miss."""
    source, bits = _format(draw), draw.signature.destination.bits
    edges = draw.choice([0, 1 << bits - 1]) + draw.integers(-1, 1)
    low = draw.among(edges, draw.integers(0, (1 << bits - 1) - 1))
    return (source.encode(low + (draw.signs() << draw.integers(bits, source.bits - 1))),)


def equal_pairs(draw: Draw) -> Cases:
    b = draw.second.patterns()
    return b, b


def close_pairs(draw: Draw) -> Cases:
    """Return pairs that are one apart, or differ in a single bit."""
    source = _format(draw)
    b = draw.second.patterns()
    a = draw.among(source.decode(b) + draw.signs(), source.decode(b) ^ 1 << draw.integers(0, source.bits - 1))
    return source.encode(a), b


def at_the_limits(draw: Draw) -> Cases:
    """Return operands whose result is at an end of the range, or one or two beyond it."""
    source, operation = _format(draw), draw.signature.operation
    limit = draw.choice([source.lowest, source.highest])
    b: Integers = source.decode(draw.second.patterns())
    if operation is Operation.MUL:
        b = b >> draw.second.integers(0, source.bits - 2) | 1
        a = limit // b
    else:
        a = limit + b if operation is Operation.SUB else limit - b
    return source.encode(a + draw.integers(-2, 2)), source.encode(b)


def _format(draw: Draw) -> IntFormat:
    source = draw.signature.source
    assert isinstance(source, IntFormat)
    return source


def _any_scalar(draw: Draw) -> Cases:
    return (draw.per_row.patterns(),)


def _telling_scalars(draw: Draw, thorough: bool) -> Cases:
    """Return codes with each bit both ways, and those that passing through a number would change."""
    source = draw.signature.source
    ones = (1 << source.bits) - 1
    codes = [0, 1, ones, ones >> 1, ones - (ones >> 1), ones // 3, ones - ones // 3]
    if isinstance(source, FloatFormat) and source.infinity_code:
        codes += [source.infinity_code, source.infinity_code + 1]
    return (np.repeat(np.array(codes, source.storage), draw.signature.lanes),)


UNARY = Recipe({every_length: 1, random_patterns: 1}, fillers=(random_patterns,))
BINARY = Recipe(
    {equal_pairs: 0, random_patterns: 4, at_the_limits: 2, close_pairs: 1}, fillers=(random_patterns,)
)
DUPLICATES = Recipe({_any_scalar: 1}, _telling_scalars, (_any_scalar,))

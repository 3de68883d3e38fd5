"""Every input of a small domain, laid out so that no lane is tied to any bits of an operand."""

import numpy as np

from regulp.stimuli.draws import Draw
from regulp.stimuli.shapes import Cases

_BYTE_FIELD_POLYNOMIAL = 0x11B


def whole_domain(draw: Draw) -> Cases:
    """Return every input in the first registers. Any further ones bring each input to every lane."""
    signature = draw.signature
    size, lanes = 1 << signature.input_bits, signature.lanes
    if signature.arity == 2:
        operands = _byte_pairs(draw)
    elif signature.has_scalar:
        operands = (np.repeat(draw.permutation(size), lanes),)
    elif size > 256:
        operands = (draw.permutation(size),)
    else:
        starts = np.arange(size)[:, None] * min(lanes, size)
        operands = (draw.permutation(size)[(starts + starts // size + draw.permutation(lanes)) % size],)
    return tuple(operand.astype(signature.source.storage).reshape(-1) for operand in operands)


def _byte_pairs(draw: Draw) -> Cases:
    """Return orthogonal Latin squares: each lane sees every code in each operand, and an equal pair."""
    lanes, registers = np.meshgrid(draw.permutation(256), draw.permutation(256))
    second = registers if draw.signature.has_scalar else registers ^ lanes
    doubled = second << 1 ^ (second >> 7) * _BYTE_FIELD_POLYNOMIAL
    return doubled ^ lanes, second

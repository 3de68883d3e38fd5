"""`--target values:MODULE:FUNCTION`: a plain function from NumPy arrays of values to an array of values."""

from collections.abc import Callable, Sequence

import numpy as np

from regulp.formats import Bits
from regulp.formats.numpy_types import NUMPY_TYPES
from regulp.spec import Claim
from regulp.targets.protocol import TargetError, UnsupportedError


def on_values(function: Callable[..., object], claim: Claim, operands: Sequence[Bits]) -> list[Bits]:
    """Call the function with each operand as a flat array of its own type. Nothing is converted."""
    fields = (*claim.operands, *claim.results)
    if any(field.format not in NUMPY_TYPES or field.width > 1 for field in fields):
        raise UnsupportedError("a function of values takes and gives only half, bfloat16 or float elements")
    with np.errstate(all="ignore"):
        result = function(*(codes.view(NUMPY_TYPES[claim.source]).copy() for codes in operands))
    wanted, shape = np.dtype(NUMPY_TYPES[claim.destination]), operands[0].shape
    if not (isinstance(result, np.ndarray) and result.dtype == wanted and result.shape == shape):
        found = f"{result.dtype} of shape {result.shape}" if isinstance(result, np.ndarray) else type(result)
        advice = "end it with the rounding that your code does, such as .astype(x.dtype)"
        raise TargetError(
            f"the function must return a NumPy {wanted} array of shape {shape}, not {found}; {advice}"
        )
    return [result.view(claim.destination.storage)]

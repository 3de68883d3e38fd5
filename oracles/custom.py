"""Makes a function's record from a user's own definition in mpmath."""

import math
from collections.abc import Callable, Sequence

import mpmath

from regulp.oracles.exact import FUNCTION_BITS, Real, is_special
from regulp.oracles.records import Function
from regulp.spec import InputError

PRECISIONS = (400, 800, 1600, 3200)
"""In bits. The definition is evaluated at each in turn, until two values agree to `FUNCTION_BITS`."""


def custom_function(definition: Callable[..., Real]) -> Function:
    """Return a record that raises InputError where the definition's value cannot be trusted."""
    return Function(lambda *operands: _converged(definition, operands), signless_zeros=True)


def _converged(definition: Callable[..., Real], operands: Sequence[Real]) -> Real:
    if any(map(math.isnan, operands)):
        return math.nan
    earlier = None
    for bits in PRECISIONS:
        with mpmath.workprec(bits):
            value = _value(definition, operands)
            # A zero may be all that cancellation has left, so only the last precision is believed on it.
            if earlier is not None and _agree(earlier, value) and (value or bits == PRECISIONS[-1]):
                return value
        earlier = value
    raise InputError(f"the reference's value {_at(operands)} still changes at {PRECISIONS[-1]:,} bits")


def _value(definition: Callable[..., Real], operands: Sequence[Real]) -> Real:
    try:
        value = definition(*operands)
    except (ArithmeticError, ValueError, TypeError) as error:
        advice = "have it return the value there, such as mpmath.inf or mpmath.nan, or leave that input out"
        raise InputError(f"the reference raised {error!r} {_at(operands)}; {advice}") from error
    # A constant such as 0.5 is exact, but a float with many digits comes from float64 arithmetic.
    if isinstance(value, float) and not is_special(value) and math.frexp(value)[0] * 2**25 % 1:
        raise InputError(f"the reference returned the float {value!r} {_at(operands)}; write it in mpmath")
    number = mpmath.mpmathify(value)
    return mpmath.nan if number.imag else +number.real


def _agree(one: Real, other: Real) -> bool:
    if not mpmath.isfinite(other):
        return bool(one == other or (mpmath.isnan(one) and mpmath.isnan(other)))
    return bool(abs(one - other) <= mpmath.ldexp(abs(other), -FUNCTION_BITS))


def _at(operands: Sequence[Real]) -> str:
    return f"at {', '.join(f'{float(x):.9g}' for x in operands)}"

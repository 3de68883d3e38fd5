"""Makes the claim for a function that a user names, such as "tanh", with no spec file."""

from pydantic import ValidationError

from regulp.formats import BFLOAT16, FLOAT, HALF, FloatFormat
from regulp.spec.claims import Claim
from regulp.spec.errors import InputError, suggestion
from regulp.spec.expansion import expand
from regulp.spec.schema import Entry

DTYPES = {"half": HALF, "float16": HALF, "bfloat16": BFLOAT16, "float": FLOAT, "float32": FLOAT}

_PLAIN = (
    "Exp Exp2 Expm1 Ln Log Log2 Log10 Log1p Sqrt Rsqrt Reciprocal Sin Cos Tanh Sigmoid Erf Gelu Silu Relu"
)
_ARITHMETIC = "Neg Abs Add Sub Mul Div Max Min"
FUNCTION_NAMES: dict[str, tuple[str, list[str]]] = {
    **{interface.lower(): (interface, []) for interface in f"{_PLAIN} {_ARITHMETIC}".split()},
    **{mode: ("Truncate", [mode]) for mode in ("rint", "round", "floor", "ceil", "trunc")},
    "fma": ("MulAddDst", []),
}
"""The interface and mode that each name stands for."""


def format_named(dtype: str) -> FloatFormat:
    if found := DTYPES.get(dtype.strip().lower().removesuffix("_t")):
        return found
    raise InputError(
        f"functions are measured in half (float16), bfloat16 or float (float32), not {dtype[:80]}"
    )


def function_claim(
    name: str, element: FloatFormat, *, ulp: int | None, real_ulp: float | None, flush: bool
) -> Claim:
    """Return the claim that the function keeps one of the two bounds, with an id such as `Tanh.half.own`."""
    if (known := FUNCTION_NAMES.get(name.strip().lower())) is None:
        hint = suggestion(name, FUNCTION_NAMES) or f"; choose from {', '.join(FUNCTION_NAMES)}"
        raise InputError(f"no function is named {name[:80]!r}{hint}")
    if ulp is not None and real_ulp is not None:
        raise InputError("give a bound in steps (ulp) or on the real error (real_ulp), not both")
    fields = {
        "interface": known[0],
        "modes": known[1],
        "dtypes": element.name,
        "variant": "own",
        "column": "software",
        "page": "the user's own function",
        "subnormals": "flushed" if flush else "kept",
    }
    try:
        entry = Entry.model_validate(fields | ({"ulp": ulp} if real_ulp is None else {"real_ulp": real_ulp}))
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{problem['loc'][0]}: {problem['msg'].removeprefix('Value error, ')}") from None
    (claim,) = expand(entry, table=0)
    return claim

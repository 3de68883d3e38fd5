"""Makes the claim for a function that a user names, such as "tanh", with no spec file."""

from typing import Any

from pydantic import ValidationError

from regulp.formats import BFLOAT16, FLOAT, HALF, FloatFormat
from regulp.spec.claims import Claim
from regulp.spec.errors import InputError, suggestion
from regulp.spec.expansion import EntryError, expand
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


def function_entry(
    name: str, element: FloatFormat, *, ulp: object = None, real_ulp: object = None, flush: bool = False
) -> dict[str, object]:
    """Return the spec entry of one claim, such as `Tanh.half.measured`, with either bound or none."""
    if (known := FUNCTION_NAMES.get(name.strip().lower())) is None:
        hint = suggestion(name, FUNCTION_NAMES) or f"; choose from {', '.join(FUNCTION_NAMES)}"
        raise InputError(f"no function is named {name[:80]!r}{hint}")
    if ulp is not None and real_ulp is not None:
        raise InputError("give a bound in steps (ulp) or on the real error (real_ulp), not both")
    return {
        "interface": known[0],
        **({"modes": known[1]} if known[1] else {}),
        "dtypes": element.name,
        "variant": "measured",
        "page": "the caller's own choice",
        "subnormals": "flushed" if flush else "kept",
        **({"ulp": "none" if ulp is None else ulp} if real_ulp is None else {"real_ulp": real_ulp}),
    }


def entry_claim(entry: dict[str, object]) -> Claim:
    """Return the claim of an entry from `function_entry`."""
    try:
        (claim,) = expand(Entry.model_validate(entry), table=0)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{problem['loc'][0]}: {problem['msg'].removeprefix('Value error, ')}") from None
    except EntryError as error:
        raise InputError(str(error)) from None
    return claim


def function_claim(name: str, element: FloatFormat, **promise: Any) -> Claim:
    return entry_claim(function_entry(name, element, **promise))

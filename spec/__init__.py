"""The YAML tables, their schema, and their expansion into claims."""

from regulp.spec.claims import REGISTER_BITS, Claim, Field, Role
from regulp.spec.errors import InputError, suggestion
from regulp.spec.loading import Spec, load_spec
from regulp.spec.terms import Choice, Operation, Reading, Rounding

__all__ = [
    "REGISTER_BITS",
    "Choice",
    "Claim",
    "Field",
    "InputError",
    "Operation",
    "Reading",
    "Role",
    "Rounding",
    "Spec",
    "load_spec",
    "suggestion",
]

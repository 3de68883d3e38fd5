"""The vocabulary of the spec: operations, interfaces, rounding modes and readings."""

from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path
from typing import Any, Self

import yaml

DATA = Path(__file__).parent / "data"

NO_BOUND = 2**31 - 2
"""The `ulp` of a claim that is only measured. It is also the most steps that are counted."""


class Word(StrEnum):
    """A keyword that files may spell in any letter case, with `-`, `_` or a space between its words."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        def plain(text: object) -> str:
            return str(text).lower().replace("_", "-").replace(" ", "-")

        return next((member for member in cls if plain(member) == plain(value)), None)


class _Names(type):
    def __getattr__(cls, name: str) -> "Operation":
        raise AttributeError(f"no operation is named {name}")


class Operation(str, metaclass=_Names):
    """The name of what an interface computes, such as "exp".

    Each name has one object, as in an enum, but the set is open:
    `Operation("sin")` makes `Operation.SIN`.
    """

    name: str
    value: str

    def __new__(cls, value: str) -> "Operation":
        if (name := value.upper()) not in vars(cls):
            operation = super().__new__(cls, value.lower())
            operation.name, operation.value = name, value.lower()
            setattr(cls, name, operation)
        known: Operation = getattr(cls, name)
        return known


class Rounding(Word):
    RINT = auto()
    ROUND = auto()
    FLOOR = auto()
    CEIL = auto()
    TRUNC = auto()
    ODD = auto()
    HYBRID = auto()


class Choice(Word):
    """One answer to a question that the vendor leaves open. docs/judging.md defines each."""

    FLUSH_KEEPS_SIGN = "flush-keeps-sign"
    FLUSH_TO_PLUS_ZERO = "flush-to-plus-zero"
    INPUTS_FLUSHED = "inputs-flushed"
    INPUTS_KEPT = "inputs-kept"
    PRODUCT_ROUNDED = "product-rounded"
    PRODUCT_EXACT = "product-exact"
    TIES_AWAY = "ties-away"
    TIES_EVEN = "ties-even"
    INACTIVE_ADD_ZERO = "inactive-add-zero"
    INACTIVE_SKIPPED = "inactive-skipped"
    NAN_SIGN_FLIPS = "nan-sign-flips"
    NAN_SIGN_FREE = "nan-sign-free"
    OVERFLOW_WRAPS = "overflow-wraps"
    OVERFLOW_CLAMPS = "overflow-clamps"
    OVERFLOW_BY_MODE = "overflow-by-mode"
    OVERFLOW_TO_INFINITY = "overflow-to-infinity"
    EXACT_MOVES_UP = "exact-moves-up"
    EXACT_STAYS = "exact-stays"
    TOP_GAP_BY_RULE = "top-gap-by-rule"
    TOP_GAP_OVERFLOWS = "top-gap-overflows"


QUESTIONS = tuple(zip(list(Choice)[0::2], list(Choice)[1::2], strict=True))
"""The two answers to each question."""

Reading = tuple[Choice, ...]
"""One choice for each open question of a claim; empty where it has none."""


@dataclass(frozen=True)
class Interface:
    """The shape of a Reg call. spec/data/interfaces.yaml describes the fields."""

    operations: dict[str, Operation]
    """The operation of each mode. An interface without modes has one key, which is empty."""
    operands: list[str]
    types: tuple[str, ...] | list[str] = ("floats",)
    span_bits: int = 0
    is_instruction: bool = True


def read_data(path: Path) -> Any:
    """Read one of regulp's own YAML files, which unlike a user's need no checks."""
    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def read_interfaces(path: Path) -> dict[str, Interface]:
    interfaces = {}
    for name, fields in read_data(path).items():
        operation = fields.pop("operation")
        modes = operation if isinstance(operation, dict) else {"": operation}
        interfaces[name] = Interface({mode: Operation(word) for mode, word in modes.items()}, **fields)
    return interfaces


INTERFACES = read_interfaces(DATA / "interfaces.yaml")
TABLES = read_data(DATA / "tables.yaml")
REDUCTIONS = frozenset(INTERFACES["Reduce"].operations.values())
COMPARISONS = frozenset(INTERFACES["Compare"].operations.values())

"""The vocabulary of the spec: operations, interfaces, rounding modes and readings."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Self


class Word(StrEnum):
    """A keyword that files may spell in any letter case, with `-`, `_` or a space between its words."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        def plain(text: object) -> str:
            return str(text).lower().replace("_", "-").replace(" ", "-")

        return next((member for member in cls if plain(member) == plain(value)), None)


class Operation(Word):
    EXP = auto()
    LN = auto()
    LOG2 = auto()
    LOG10 = auto()
    SQRT = auto()
    NEG = auto()
    ABS = auto()
    ADD = auto()
    SUB = auto()
    MUL = auto()
    DIV = auto()
    MAX = auto()
    MIN = auto()
    ABS_SUB = auto()
    EXP_SUB = auto()
    FMA = auto()
    MUL_CAST = auto()
    REDUCE_SUM = auto()
    REDUCE_MAX = auto()
    REDUCE_MIN = auto()
    EQ = auto()
    NE = auto()
    LT = auto()
    LE = auto()
    GT = auto()
    GE = auto()
    DUPLICATE = auto()
    CAST = auto()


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
    """The shape of a Reg call. Operands stand in vector-file order, so a multiply-add is a * b + c."""

    operations: dict[str, Operation]
    """By mode; the one key is empty for an interface without modes."""
    operands: tuple[str, ...]
    span_bits: int = 0
    """Reductions: how much of the register goes into one result. Zero stands for two lanes."""


_UNARY, _BINARY, _WITH_SCALAR = ("src",), ("src0", "src1"), ("src", "scalar")
_COMPARISONS = {mode: Operation(mode) for mode in ("eq", "ne", "lt", "le", "gt", "ge")}
_REDUCTIONS = {"sum": Operation.REDUCE_SUM, "max": Operation.REDUCE_MAX, "min": Operation.REDUCE_MIN}

INTERFACES = {
    "Exp": Interface({"": Operation.EXP}, _UNARY),
    "Sqrt": Interface({"": Operation.SQRT}, _UNARY),
    "Ln": Interface({"": Operation.LN}, _UNARY),
    "Log": Interface({"": Operation.LN}, _UNARY),
    "Log2": Interface({"": Operation.LOG2}, _UNARY),
    "Log10": Interface({"": Operation.LOG10}, _UNARY),
    "Neg": Interface({"": Operation.NEG}, _UNARY),
    "Abs": Interface({"": Operation.ABS}, _UNARY),
    "Cast": Interface({"": Operation.CAST}, _UNARY),
    "Add": Interface({"": Operation.ADD}, _BINARY),
    "Sub": Interface({"": Operation.SUB}, _BINARY),
    "Mul": Interface({"": Operation.MUL}, _BINARY),
    "Div": Interface({"": Operation.DIV}, _BINARY),
    "Max": Interface({"": Operation.MAX}, _BINARY),
    "Min": Interface({"": Operation.MIN}, _BINARY),
    "AbsSub": Interface({"": Operation.ABS_SUB}, _BINARY),
    "ExpSub": Interface({"": Operation.EXP_SUB}, _BINARY),
    "Compare": Interface(_COMPARISONS, _BINARY),
    "Adds": Interface({"": Operation.ADD}, _WITH_SCALAR),
    "Muls": Interface({"": Operation.MUL}, _WITH_SCALAR),
    "Maxs": Interface({"": Operation.MAX}, _WITH_SCALAR),
    "Mins": Interface({"": Operation.MIN}, _WITH_SCALAR),
    "MulsCast": Interface({"": Operation.MUL_CAST}, _WITH_SCALAR),
    "Compares": Interface(_COMPARISONS, _WITH_SCALAR),
    "Axpy": Interface({"": Operation.FMA}, ("src", "scalar", "dst")),
    "MulAddDst": Interface({"": Operation.FMA}, ("src0", "src1", "dst")),
    "MulDstAdd": Interface({"": Operation.FMA}, ("dst", "src0", "src1")),
    "Duplicate": Interface({"": Operation.DUPLICATE}, ("scalar",)),
    "Reduce": Interface(_REDUCTIONS, _UNARY, span_bits=2048),
    "ReduceDataBlock": Interface(_REDUCTIONS, _UNARY, span_bits=256),
    "PairReduceElem": Interface({"sum": Operation.REDUCE_SUM}, _UNARY),
}

REDUCTIONS = frozenset(_REDUCTIONS.values())
COMPARISONS = frozenset(_COMPARISONS.values())

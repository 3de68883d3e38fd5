"""One claim from each family, and how much of it is timed."""

from dataclasses import dataclass
from enum import Enum


class Extent(Enum):
    """The options of the full and of the quick benchmark."""

    FLOATS = ("--profile=exhaustive",), ("--profile=exhaustive", "--range=3F800000:3F8FFFFF")
    PAIRS = ("--profile=exhaustive",), ("--profile=exhaustive", "--range=3C00:3C0F")
    SAMPLES = ("--profile=exhaustive",), ("--profile=standard",)

    def options(self, quick: bool) -> tuple[str, ...]:
        chosen: tuple[str, ...] = self.value[quick]
        return chosen


@dataclass(frozen=True)
class Family:
    claim: str
    extent: Extent
    operation: str | None = None
    """The nearest one that the C loop and the peers have, always in float."""


FAMILIES = (
    Family("Exp.float.hw", Extent.FLOATS, "exp"),
    Family("Ln.float.hw", Extent.FLOATS, "log"),
    Family("Sqrt.float.hw", Extent.FLOATS, "sqrt"),
    Family("Log2.float.sw-1ulp", Extent.FLOATS, "log2"),
    Family("Neg.float.hw", Extent.FLOATS),
    Family("Add.half.hw", Extent.PAIRS, "add"),
    Family("Mul.bfloat16.hw", Extent.PAIRS, "mul"),
    Family("Div.half.hw", Extent.PAIRS, "div"),
    Family("ExpSub.half-float.hw", Extent.PAIRS),
    Family("PairReduceElem.half.sum", Extent.PAIRS, "add"),
    Family("Cast.float-half.rint.nosat", Extent.FLOATS, "cast"),
    Family("Cast.float-bfloat16.floor.sat", Extent.FLOATS, "cast"),
    Family("Cast.float-hifloat8.hybrid.nosat", Extent.FLOATS, "cast"),
    Family("Cast.float-int32.rint.sat", Extent.FLOATS, "cast"),
    Family("Cast.int32-float.rint", Extent.FLOATS, "cast"),
    Family("Add.float.hw", Extent.SAMPLES, "add"),
    Family("Div.float.hw", Extent.SAMPLES, "div"),
    Family("MulAddDst.float.hw", Extent.SAMPLES, "fma"),
    Family("MulsCast.float-half.hw", Extent.SAMPLES, "mul"),
    Family("Div.complex64.sw-0ulp-ftz", Extent.SAMPLES),
    Family("Reduce.float.sum", Extent.SAMPLES),
    Family("Compare.int8.lt", Extent.SAMPLES),
    Family("Duplicate.hifloat8.sw", Extent.SAMPLES),
)

SCALING = (FAMILIES[0], Family("Div.half.hw", Extent.PAIRS), Family("Div.half", Extent.PAIRS))
"""From a few seconds to a minute, as starting the workers is a fixed cost."""

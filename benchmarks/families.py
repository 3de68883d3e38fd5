"""One claim from each family, and how much of it is timed."""

from dataclasses import dataclass
from enum import Enum


class Extent(Enum):
    """The options of the full and of the quick benchmark.

    A slice is an eighth of a sweep, around 1.0, where no result is trivial.
    """

    WHOLE = ("--profile=exhaustive",), ("--profile=exhaustive", "--range=3F800000:3F8FFFFF")
    SLICE_OF_32_BITS = ("--profile=exhaustive", "--range=30000000:4FFFFFFF"), WHOLE[1]
    SLICE_OF_PAIRS = (
        ("--profile=exhaustive", "--range=3000:4FFF"),
        ("--profile=exhaustive", "--range=3C00:3C0F"),
    )
    BUDGET = ("--profile=exhaustive",), ("--profile=standard",)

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
    Family("Exp.float.hw", Extent.WHOLE, "exp"),
    Family("Ln.float.hw", Extent.WHOLE, "log"),
    Family("Sqrt.float.hw", Extent.WHOLE, "sqrt"),
    Family("Log2.float.sw-1ulp", Extent.SLICE_OF_32_BITS, "log2"),
    Family("Neg.float.hw", Extent.SLICE_OF_32_BITS),
    Family("Add.half.hw", Extent.SLICE_OF_PAIRS, "add"),
    Family("Mul.bfloat16.hw", Extent.SLICE_OF_PAIRS, "mul"),
    Family("Div.half.hw", Extent.SLICE_OF_PAIRS, "div"),
    Family("ExpSub.half-float.hw", Extent.SLICE_OF_PAIRS),
    Family("PairReduceElem.half.sum", Extent.SLICE_OF_PAIRS, "add"),
    Family("Cast.float-half.rint.nosat", Extent.SLICE_OF_32_BITS, "cast"),
    Family("Cast.float-hifloat8.hybrid.sat", Extent.SLICE_OF_32_BITS, "cast"),
    Family("Cast.float-int32.rint.sat", Extent.SLICE_OF_32_BITS, "cast"),
    Family("Cast.int32-float.rint", Extent.SLICE_OF_32_BITS, "cast"),
    Family("Add.float.hw", Extent.BUDGET, "add"),
    Family("Div.float.hw", Extent.BUDGET, "div"),
    Family("MulAddDst.float.hw", Extent.BUDGET, "fma"),
    Family("MulsCast.float-half.hw", Extent.BUDGET, "mul"),
    Family("Div.complex64.sw-0ulp-ftz", Extent.BUDGET),
    Family("Reduce.float.sum", Extent.BUDGET),
    Family("Compare.int8.lt", Extent.BUDGET),
    Family("Duplicate.hifloat8.sw", Extent.BUDGET),
)

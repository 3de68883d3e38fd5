"""What the numpy and torch targets share: which claims an array library can express, and how."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from regulp.formats import E2M1, E8M0, FLOAT, HALF, Bits, FloatFormat, Format, IntFormat
from regulp.spec import Claim, Operation, Rounding
from regulp.targets.protocol import Target, UnsupportedError

# Both libraries use these names.
_FUNCTIONS = {
    Operation.EXP: "exp",
    Operation.LN: "log",
    Operation.LOG2: "log2",
    Operation.LOG10: "log10",
    Operation.SQRT: "sqrt",
    Operation.NEG: "negative",
    Operation.ABS: "abs",
    Operation.ADD: "add",
    Operation.SUB: "subtract",
    Operation.MUL: "multiply",
    Operation.DIV: "divide",
    Operation.MAX: "maximum",
    Operation.MIN: "minimum",
    Operation.NE: "not_equal",
    Operation.LT: "less",
    Operation.LE: "less_equal",
    Operation.GT: "greater",
    Operation.GE: "greater_equal",
}
_TYPE_NAMES = {
    "half": "float16",
    "float": "float32",
    "fp8_e5m2": "float8_e5m2",
    "fp8_e4m3fn": "float8_e4m3fn",
    "fp8_e8m0": "float8_e8m0fnu",
    "fp4x2_e2m1": "float4_e2m1fn",
    "int4x2": "int4",
}


def is_flushing() -> bool:
    """Return whether this thread's float arithmetic takes subnormal inputs as zero, and flushes results."""
    tiny = np.array([0x00400000, 0x00800000], np.uint32).view(np.float32)
    with np.errstate(all="ignore"):
        return not (tiny * np.array([4, 0.5], np.float32)).view(np.uint32).any()


class ArrayLibrary(Target):
    """Computes every result with the library's own operations, and adds nothing to help it pass."""

    name: str
    library: Any

    @abstractmethod
    def find_type(self, name: str) -> Any:
        """Return the library's element type of that name, or None."""

    @abstractmethod
    def load(self, codes: Bits, element_type: Any) -> Any:
        """Return the same bits as an array of the library."""

    @abstractmethod
    def store(self, array: Any, storage: np.dtype[Any]) -> Bits:
        """Return the array's bits."""

    @abstractmethod
    def convert(self, array: Any, element_type: Any) -> Any: ...

    @abstractmethod
    def flush_mode(self) -> AbstractContextManager[None]:
        """Set the processor's flush mode where that is possible, and restore it afterwards."""

    def find_function(self, name: str) -> Any:
        # Both libraries' `round` takes ties to even, and Truncate's takes them away from zero.
        if name == "round" or not hasattr(self.library, name):
            raise UnsupportedError(f"{self.name} has no such function as {name}")
        return getattr(self.library, name)

    def multiply_add(self, a: Any, b: Any, c: Any) -> Any:
        raise UnsupportedError(f"{self.name} has no multiply-add")

    def run(self, claim: Claim, operands: Sequence[Bits]) -> Sequence[Bits]:
        if reason := _obstacle(claim):
            raise UnsupportedError(f"{self.name} {reason}")
        source = self._type(claim.source, claim.is_complex)
        destination = self._type(claim.destination, claim.is_complex)
        arrays = [self.load(codes, source) for codes in operands]
        with self.flush_mode() if claim.flushes else nullcontext(), np.errstate(all="ignore"):
            if claim.flushes and not is_flushing():
                raise UnsupportedError("this processor's flush mode cannot be set")
            result = self._compute(claim, arrays, destination)
        (field,) = claim.results
        codes = self.store(result, field.format.storage).reshape(field.shape(len(operands[0])))
        return [codes & 0xF if field.format.bits == 4 else codes]

    def identity(self) -> Mapping[str, str]:
        return {self.name: str(self.library.__version__)}

    def _type(self, element: Format, is_complex: bool) -> Any:
        if is_complex:
            found = self.find_type("complex64") if element is FLOAT else None
        else:
            found = self.find_type(_TYPE_NAMES.get(element.name, element.name))
        if found is None:
            raise UnsupportedError(f"{self.name} has no {'complex ' * is_complex}{element.name} arithmetic")
        return found

    def _compute(self, claim: Claim, arrays: Sequence[Any], destination: Any) -> Any:
        match claim.operation:
            case Operation.CAST:
                return self.convert(arrays[0], destination)
            case Operation.EQ:
                return arrays[0] == arrays[1]
            case Operation.FMA:
                return self.multiply_add(*arrays)
            case Operation.ABS_SUB:
                return abs(arrays[0] - arrays[1])
            case Operation.EXP_SUB:
                left, right = (self.convert(array, destination) for array in arrays)
                return self.library.exp(left - right)
            case Operation.MUL_CAST:
                return self.convert(arrays[0] * arrays[1], destination)
            case Operation.REDUCE_SUM:
                return arrays[0][:, 0] + arrays[0][:, 1]
        return self.find_function(_FUNCTIONS.get(claim.operation, claim.operation))(*arrays)


def _obstacle(claim: Claim) -> str | None:
    """Say why no array library can express the claim, to follow the library's name."""
    if claim.masked:
        return "has no mask registers"
    if claim.operation is Operation.DUPLICATE:
        return "has no registers to broadcast into"
    if claim.span > 2:
        return "leaves the order of a reduction open, the order of the two zeros included"
    # Its Cast to fp4x2_e2m1 always clamps, as the vendor's does.
    if claim.saturating and claim.destination is not E2M1:
        return "has no saturating mode"
    if claim.flushes and claim.destination is HALF:
        return "computes half through float, where the processor's flush mode does not reach it"
    if claim.operation is not Operation.CAST:
        return None
    if isinstance(claim.source, FloatFormat) and isinstance(claim.destination, IntFormat):
        return "leaves a Cast to an integer undefined for NaN and out of range"
    if claim.rounding not in (None, Rounding.RINT) or claim.destination is E8M0:
        return "rounds a Cast only to nearest, ties to even"
    return None

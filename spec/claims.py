"""A claim: one promise for one interface, dtype and variant, and the shape of its cases."""

from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property

from regulp.formats import BOOL, FORMATS, UINT8, FloatFormat, Format
from regulp.spec.own_kernel import OwnKernel
from regulp.spec.terms import COMPARISONS, INTERFACES, NO_BOUND, REDUCTIONS, Operation, Reading, Rounding

REGISTER_BITS = 2048


class Role(StrEnum):
    VECTOR = auto()
    SCALAR = auto()
    """A scalar is repeated for every case, and is the same throughout a register."""
    MASK = auto()
    """A mask holds 0 or 1 for each lane of the case."""


@dataclass(frozen=True)
class Field:
    """One operand or result of a case."""

    name: str
    format: Format
    width: int = 1
    """Elements in one case: 2 for a complex value (real first), the span for a reduction."""
    role: Role = Role.VECTOR

    def shape(self, cases: int) -> tuple[int, ...]:
        return (cases,) if self.width == 1 else (cases, self.width)


@dataclass(frozen=True)
class Claim:
    """One promise, such as `Exp.float.hw`: what is computed, on which formats, and how accurately."""

    interface: str
    dtype: str
    variant: str
    """The rest of the id, suffixes included. Empty for a Cast with nothing to choose."""
    operation: Operation
    source: Format
    destination: Format
    """For a complex claim both formats are those of a component."""
    is_complex: bool
    ulp: int
    """The bound, in steps from the correctly rounded result."""
    real_ulp: float | None
    """Where given, this bound on the error against the exact value replaces `ulp`."""
    flushes: bool
    rounding: Rounding | None
    """A Cast's mode; None where the call takes none."""
    saturating: bool
    """Out-of-range results clamp, by mode or because the Cast always does."""
    selects_saturation: bool
    """The claim is of a Cast that offers both SAT and NO_SAT."""
    keeps_nan: bool
    """CTRL[50] is set: saturation leaves a NaN alone."""
    masked: bool
    algorithm: str | None
    """The vendor's enumerator that selects this variant."""
    readings: tuple[Reading, ...]
    """There is always at least one reading. The first is the recommended one."""
    table: int
    column: str
    cell: str | None
    page: str | None
    note: str | None
    custom: bool = False
    """The user's spec file added or changed this claim."""
    kernel: OwnKernel | None = None
    """The user's own device function, which is run in place of the instruction."""

    def __hash__(self) -> int:
        return hash(self.id)

    @cached_property
    def id(self) -> str:
        return ".".join(part for part in (self.interface, self.dtype, self.variant) if part)

    @cached_property
    def span(self) -> int:
        """The number of lanes that one case occupies."""
        if self.operation not in REDUCTIONS:
            return 1
        return INTERFACES[self.interface].span_bits // self.source.bits or 2

    @cached_property
    def cases_per_register(self) -> int:
        lane_bits = max(self.source.bits, self.destination.bits, 8) * (1 + self.is_complex)
        return REGISTER_BITS // lane_bits // self.span

    @property
    def mask_group(self) -> int:
        """The number of adjacent cases whose mask bits must agree: 4-bit Casts move pairs."""
        narrowest = min(self.source.bits, self.destination.bits)
        return 2 if self.operation is Operation.CAST and narrowest == 4 else 1

    @cached_property
    def operands(self) -> tuple[Field, ...]:
        """The operands in vector-file order; the mask of a masked claim is last."""
        width = self.span * (1 + self.is_complex)
        fields = tuple(
            Field(name, self._carried(self.source), width, Role.SCALAR if name == "scalar" else Role.VECTOR)
            for name in INTERFACES[self.interface].operands
        )
        return (*fields, Field("mask", BOOL, self.span, Role.MASK)) if self.masked else fields

    @cached_property
    def results(self) -> tuple[Field, ...]:
        if self.operation in COMPARISONS:
            return (Field("result", BOOL),)
        value = Field("result", self._carried(self.destination), 1 + self.is_complex)
        if self.interface == "Reduce" and self.operation is not Operation.REDUCE_SUM:
            return (value, Field("index", FORMATS[f"uint{self.source.bits}"]))
        return (value,)

    @property
    def result_formats(self) -> list[Format]:
        """The format of each element of a case's results."""
        return [field.format for field in self.results for _ in range(field.width)]

    @cached_property
    def scalar(self) -> int | None:
        """The position of the scalar among the operands."""
        return next((i for i, field in enumerate(self.operands) if field.role is Role.SCALAR), None)

    @property
    def lead(self) -> int:
        """The operand that input ranges refer to, by its first element: the scalar, or else the first."""
        return self.scalar or 0

    @cached_property
    def input_bits(self) -> int:
        """The claim has 2 ** input_bits inputs."""
        return sum(field.format.bits * field.width for field in self.operands)

    @property
    def promise(self) -> str:
        if self.operation is Operation.DUPLICATE:
            parts = ["bit-exact copy"]
        elif not isinstance(self.results[0].format, FloatFormat):
            parts = ["exact"]
        else:
            bound = f"{self.ulp} ulp" if self.real_ulp is None else f"real error {self.real_ulp:g} ulp"
            bound = "no bound" if self.ulp == NO_BOUND else bound
            parts = [bound, "subnormals flushed" if self.flushes else "subnormals kept"]
        extras = {"saturating": self.saturating, "NaN kept": self.keeps_nan, "masked": self.masked}
        extras[f"computed by {self.kernel}"] = self.kernel is not None
        return ", ".join(parts + [word for word, applies in extras.items() if applies])

    @property
    def origin(self) -> str:
        """Where the promise is written."""
        places = [f"table {self.table}, {self.column}: {self.cell}"] if self.cell else []
        return "; ".join(places + ([self.page] if self.page else []))

    def _carried(self, element: Format) -> Format:
        # Duplicate repeats whole bytes, so its case for a 4-bit type is a packed pair.
        return UINT8 if self.operation is Operation.DUPLICATE and element.bits == 4 else element

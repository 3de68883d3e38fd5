"""What a generator may know about a claim, and what it hands back."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from regulp.formats import Bits, FloatFormat, Format
from regulp.spec import Claim, Operation, Role, Rounding
from regulp.spec.terms import COMPARISONS

Cases = tuple[Bits, ...]
"""One array of codes for each operand. A scalar operand is the second, or the only one."""


def joined(blocks: Iterable[Cases]) -> Cases:
    """Return the blocks' cases one after another, as one flat array for each operand."""
    return tuple(np.concatenate(operand, axis=None) for operand in zip(*blocks, strict=True))


@dataclass(frozen=True)
class Signature:
    """Claims with one signature share their inputs, whatever their bounds and modes."""

    operation: Operation
    source: Format
    destination: Format
    arity: int
    has_scalar: bool
    is_complex: bool
    span: int
    cases_per_register: int
    hybrid: bool

    @classmethod
    def of(cls, claim: Claim) -> Self:
        return cls(
            operation=Operation.EQ if claim.operation in COMPARISONS else claim.operation,
            source=claim.operands[0].format,
            destination=claim.destination,
            arity=sum(field.role is not Role.MASK for field in claim.operands),
            has_scalar=claim.scalar is not None,
            is_complex=claim.is_complex,
            span=claim.span,
            cases_per_register=claim.cases_per_register,
            hybrid=claim.rounding is Rounding.HYBRID,
        )

    def __str__(self) -> str:
        formats = f"{self.source.name} {self.destination.name}"
        return f"{self.operation} {formats} {self.has_scalar} {self.is_complex} {self.span}"

    @property
    def lanes(self) -> int:
        return self.cases_per_register * self.span

    @property
    def input_bits(self) -> int:
        return self.source.bits * self.arity * self.span * (1 + self.is_complex)

    @property
    def floating(self) -> FloatFormat:
        """Return the source format, for generators that serve floating operands only."""
        assert isinstance(self.source, FloatFormat)
        return self.source

    @property
    def result(self) -> FloatFormat:
        """Return the destination format, for generators that serve floating results only."""
        assert isinstance(self.destination, FloatFormat)
        return self.destination

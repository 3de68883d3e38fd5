"""The schema of a spec file."""

import re
from enum import auto
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from regulp.spec.errors import suggestion
from regulp.spec.terms import INTERFACES, Choice, Rounding, Word
from regulp.spec.yamlfile import OneOrMore, Section

FORMAT_VERSION = 1


def _interface(name: str) -> str:
    for known in INTERFACES:
        if known.lower() == name.lower():
            return known
    raise ValueError(f"unknown interface {name[:80]!r}{suggestion(name, INTERFACES)}")


def _whole(bound: object) -> object:
    if re.fullmatch(r"\d*\.\d*[1-9]\d*", str(bound)):
        raise ValueError("counts steps, so it is an integer; real_ulp bounds the error in fractions")
    return bound


Lowered = Annotated[str, StringConstraints(to_lower=True, max_length=64)]
Text = Annotated[str, StringConstraints(min_length=1, max_length=1000)]


class Column(Word):
    HARDWARE = auto()
    SOFTWARE = auto()


class Subnormals(Word):
    KEPT = auto()
    FLUSHED = auto()


class Saturation(Word):
    NOSAT = auto()
    SAT = auto()
    SAT_KEEPNAN = "sat.keepnan"
    ALWAYS = auto()


class Entry(Section):
    """One cell of a table, or one bullet of it: a claim for each interface, dtype, mode and suffix."""

    interface: OneOrMore[Annotated[str, AfterValidator(_interface)]] = Field(min_length=1, max_length=64)
    dtypes: OneOrMore[Lowered] = Field(min_length=1, max_length=64)
    """Names without `_t`; a conversion is `source-destination`."""
    column: Column = Column.HARDWARE
    cell: Text | None = None
    """The table's words."""
    page: Text | None = None
    """The document that makes the promise, where the table does not."""
    note: Text | None = None
    """Shown in reports."""
    variant: Annotated[Lowered, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")] | None = None
    """The id's part after the dtype and before any mode."""
    modes: OneOrMore[Lowered] = Field(default=[], max_length=16)
    """Reductions and comparisons: a claim for each."""
    ulp: Annotated[int, Field(ge=0, le=1_000_000), BeforeValidator(_whole)] | Literal["none"] | None = None
    """The bound in steps from the correctly rounded result. With `none`, the claim is only measured."""
    real_ulp: float | None = Field(default=None, ge=0.5, le=1000, multiple_of=0.001)
    """A bound on the error against the exact value, in place of `ulp`."""
    subnormals: Subnormals = Subnormals.KEPT
    algorithm: (
        Annotated[str, StringConstraints(to_upper=True, pattern=r"^[A-Za-z][A-Za-z0-9_]{0,63}$")] | None
    ) = None
    """The vendor's enumerator that selects this variant."""
    kernel: Text | None = None
    """FILE:FUNCTION, Ascend C to run in place of the instruction. FILE is relative to this file."""
    rounding: OneOrMore[Rounding] = Field(default=[], max_length=16)
    """Cast: a claim for each mode."""
    saturation: OneOrMore[Saturation] = Field(default=[], max_length=16)
    """Cast: a claim for each setting. `always` is for a pair that clamps with no choice."""
    saturating: OneOrMore[Lowered] = Field(default=[], max_length=64)
    """The dtypes that also get a `.sat` claim."""
    masked: bool = False
    """Adds a `.masked` claim for each dtype."""
    readings: list[Annotated[list[Choice], Field(min_length=1, max_length=2)]] = Field(
        default=[], max_length=3
    )
    """For each open question, the choices allowed, the recommended one first."""


class SpecFile(Section):
    """A table of promises."""

    format_version: int = Field(ge=1, le=FORMAT_VERSION)
    claims: list[Entry] = Field(min_length=1)

"""Converts single cases between arrays, bit patterns and the form that reports show."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regulp.formats import Bits
from regulp.judge.grading import Grades, ideal_code
from regulp.judge.rules import ERROR_UNITS, NO_DISTANCE
from regulp.oracles.answers import Answer
from regulp.results.evidence import Case, Kind, Shown, Suite
from regulp.spec import Claim, Field, Reading, Role

ROUTE_REGISTERS = 16
"""Enough for one input to take every route that a device has to an instruction."""

Codes = list[list[int]]
"""One case's operands or results: the bit patterns of each."""


@dataclass(frozen=True)
class RawCase:
    """Holds an example case unformatted, as most are displaced by worse ones and never shown."""

    operands: Codes
    got: Codes
    want: list[list[float]]
    steps: int
    error: float
    position: int
    lane: int | None
    place: dict[str, str]

    def shown(self, claim: Claim, reading: Reading, kind: Kind | None, suite: Suite) -> Case:
        want = [
            [ideal_code(claim, reading, field.format, value) for value in values]
            for field, values in zip(claim.results, self.want, strict=True)
        ]
        operands = show(claim.operands, self.operands)
        # Another reading may accept this result, and fail on others instead.
        choice = ["--reading", "+".join(reading)] if kind and reading else []
        measured = self.steps != NO_DISTANCE
        return Case(
            operands=operands,
            got=show(claim.results, self.got),
            want=show(claim.results, want),
            kind=kind,
            suite=suite,
            steps=self.steps if measured else None,
            error=self.error if measured else None,
            lane=self.lane,
            place=self.place,
            position=self.position,
            reproducer=" ".join([explain_line(claim, operands), *choice]),
        )


def explain_line(claim: Claim, operands: Sequence[Shown]) -> str:
    """Return the command that runs one input, as yet without a target."""
    return " ".join(["regulp explain", claim.id, *(bits for shown in operands for bits in shown.bits)])


def outcome_at(
    claim: Claim, answer: Answer, grades: Grades, index: int
) -> tuple[list[list[float]], int, float]:
    """Return the `want`, `steps` and `error` of a `RawCase`."""
    want = [
        right.want[index * field.width : (index + 1) * field.width].tolist()
        for field, right in zip(claim.results, answer.fields, strict=True)
    ]
    return want, int(grades.steps[index]), float(grades.errors[index]) / ERROR_UNITS


def in_every_lane(
    claim: Claim, cases: Sequence[Codes], registers_each: int = 1, fields: Sequence[Field] = ()
) -> tuple[Bits, ...]:
    """Return operands, or other `fields`, in which each case fills whole registers of its own."""
    copies = claim.cases_per_register * registers_each
    return tuple(
        np.array(codes, field.format.storage).repeat(copies, axis=0).reshape(field.shape(len(cases) * copies))
        for field, codes in zip(fields or claim.operands, zip(*cases, strict=True), strict=True)
    )


def show(fields: Sequence[Field], codes: Codes) -> list[Shown]:
    return [_show(field, elements) for field, elements in zip(fields, codes, strict=True)]


def codes_of(fields: Sequence[Field], shown: Sequence[Shown]) -> Codes:
    """Return the bit patterns that `show` was given."""
    return [
        [int(each.bits[0], 16) >> lane & 1 for lane in range(field.width)]
        if field.role is Role.MASK
        else [int(bits, 16) for bits in each.bits]
        for field, each in zip(fields, shown, strict=True)
    ]


def _show(field: Field, codes: list[int]) -> Shown:
    if field.role is Role.MASK:
        packed = sum(bit << lane for lane, bit in enumerate(codes))
        return Shown(name=field.name, bits=[f"{packed:X}"], values=[f"{sum(codes)} of {len(codes)} active"])
    element = field.format
    return Shown(name=field.name, bits=list(map(element.hex, codes)), values=list(map(element.show, codes)))

"""Batches of cases as they travel to a target and to the judge, and ranges of inputs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits
from regulp.spec.claims import Claim
from regulp.spec.errors import InputError

SWEEP_POSITIONS = 1 << 39
"""The cases of a sweep are numbered from here, by their operands' bits."""
UNPLANNED_POSITIONS = 1 << 40
"""Cases that a run adds to a claim's plan are numbered from here, past every planned one."""


@dataclass(frozen=True)
class InputRange:
    """Holds a range of bit patterns of a claim's lead operand, both ends included."""

    first: int
    last: int

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            ends = [int(end, 16) for end in text.replace("..", ":").replace("-", ":").split(":")]
            first, last = ends * 2 if len(ends) == 1 else ends
        except ValueError:
            raise InputError(f"{text!r} is not a range of bit patterns, such as 3F000000:3F7FFFFF") from None
        if first > last:
            raise InputError(f"the range {text} ends before it starts")
        return cls(first, last)

    @classmethod
    def union(cls, ranges: Iterable[Self]) -> tuple[Self, ...]:
        """Return the same inputs as ranges that are in order and do not touch."""
        joined: list[Self] = []
        for each in sorted(ranges, key=lambda each: each.first):
            if joined and each.first <= joined[-1].last + 1:
                joined[-1] = cls(joined[-1].first, max(joined[-1].last, each.last))
            else:
                joined.append(each)
        return tuple(joined)

    def __str__(self) -> str:
        return f"{self.first:X}:{self.last:X}"


@dataclass(frozen=True)
class Batch:
    """Holds whole registers of operands for one call of the target."""

    operands: tuple[Bits, ...]
    start: int
    """The position of the first case in the order of the claim's inputs."""
    wanted: NDArray[np.intp] | None = None
    """The cases to judge, where the others only fill their registers."""
    consecutive: bool = False
    """The one operand counts upwards within one binade."""
    positions: NDArray[np.int64] | None = None
    """The position of every case, where registers were dropped from between them."""
    routes: NDArray[np.str_] | None = None
    """The name of each register's route, once a device has run the batch."""

    def __len__(self) -> int:
        return len(self.operands[0])

    def all_positions(self) -> NDArray[np.int64]:
        return np.arange(self.start, self.start + len(self)) if self.positions is None else self.positions

    def judged_positions(self) -> NDArray[np.int64]:
        return self.all_positions() if self.wanted is None else self.all_positions()[self.wanted]

    def narrowed(self, keep: NDArray[np.bool_], cases_per_register: int) -> "Batch":
        """Return a batch of only the cases in `keep`, still in their lanes."""
        if self.wanted is not None:
            keep = keep & np.isin(np.arange(len(self)), self.wanted)
        if keep.all():
            return self
        sent = np.repeat(keep.reshape(-1, cases_per_register).any(axis=1), cases_per_register)
        operands = tuple(operand[sent] for operand in self.operands)
        return Batch(operands, self.start, np.flatnonzero(keep[sent]), positions=self.all_positions()[sent])


def lead_codes(claim: Claim, operands: Sequence[Bits]) -> Bits:
    """Return the bit pattern of each case that ranges of inputs refer to."""
    lead = operands[claim.lead]
    return lead if lead.ndim == 1 else lead[:, 0]


def across_case(combine: np.ufunc, elements: Bits) -> Bits:
    """Combine the elements of each case into one. NumPy is very slow to reduce rows of two."""
    if elements.ndim == 1:
        return elements
    return np.asarray(combine(*elements.T) if elements.shape[1] == 2 else combine.reduce(elements, axis=1))

"""The right answers for a batch, as the fast path hands them to the judge."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits, Values

Flags = NDArray[np.bool_]


@dataclass
class FieldAnswer:
    """The right answers for one result, flat: the two components of a complex value stand side by side."""

    want: NDArray[Any]
    """int64, or float64 correctly rounded with an unbounded exponent and not yet flushed or saturated."""
    exact: Values | None = None
    """Near enough to the real number to measure errors against. None for integers."""
    strict: Flags | None = None
    """Must be exact whatever the bound. An infinite or NaN `want` always must."""
    alternative: NDArray[Any] | None = None
    """Equally right; the same as `want` where there is no choice."""
    reach: tuple[Values, Values] | None = None
    """The least and greatest magnitudes within a bound on the real error."""
    doubtful: Flags | None = None
    """The cases that the error bound could not decide, which `fast.answer` then gave to mpmath."""
    settled: Flags | None = None
    """Beside an asymptote: `exact` is on the right side of every boundary, whatever its error."""


@dataclass
class Answer:
    fields: list[FieldAnswer]
    left_out: Flags | None = None
    """Cases on which the vendor promises nothing."""
    escalated: int = 0
    """How many cases went to mpmath."""


def case_codes(arrays: Sequence[Bits], index: int) -> list[list[int]]:
    """Return one case's operands or results, as the scalar oracle takes them."""
    return [array[index : index + 1].reshape(-1).tolist() for array in arrays]

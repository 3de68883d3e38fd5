"""Decides which failures a known deviation covers."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits, FloatFormat
from regulp.results.evidence import Kind
from regulp.results.record import DeviationEntry
from regulp.spec import Claim, Field
from regulp.spec.batches import InputRange, across_case

Flags = NDArray[np.bool_]
Model = Callable[[Claim, Sequence[Bits]], Sequence[Bits]]
"""Computes the results that a known defect gives."""


@dataclass(frozen=True)
class DeviationScope:
    """Holds the conditions of one entry of the deviations file, as they apply to one claim."""

    entry: int
    kinds: tuple[Kind, ...]
    max_steps: int | None
    model: Model | None
    regions: tuple[tuple[int, InputRange, bool], ...]
    """An operand's position, its range, and whether that is of magnitudes."""
    routes: tuple[str, ...] | None = None

    def on_routes(self, taken: NDArray[np.str_] | None) -> Flags | bool:
        """Mark the failures whose route the entry allows. A target without routes meets no such condition."""
        return self.routes is None or (taken is not None and np.isin(taken, self.routes))

    def covers_device_failure(self, kind: Kind, route: str) -> bool:
        """Return whether the entry covers a failure that has no steps, for which it must name the kind."""
        only_by_route = self.max_steps is None and not (self.model or self.regions)
        return kind in self.kinds and only_by_route and bool(self.on_routes(np.array(route)))

    def covers(
        self,
        claim: Claim,
        operands: Sequence[Bits],
        kinds: Bits,
        steps: Bits,
        equals: Callable[[Model], Flags],
    ) -> Flags:
        """Mark the failures that lie inside. `kinds` are positions in `Kind`; `equals` replays a model."""
        inside = np.ones(len(steps), np.bool_)
        if self.kinds:
            inside &= np.array([kind in self.kinds for kind in Kind])[kinds]
        if self.max_steps is not None:
            inside &= steps <= self.max_steps
        for index, region, unsigned in self.regions:
            codes = operands[index]
            lowest, highest = magnitudes(claim.operands[index], codes) if unsigned else _ends(codes)
            inside &= (lowest >= region.first) & (highest <= region.last)
        if self.model and inside.any():
            inside &= equals(self.model)
        return inside


@dataclass(frozen=True)
class Deviations:
    """Holds a deviations file: its entries for the record, and their conditions by claim id."""

    entries: list[DeviationEntry]
    by_claim: dict[str, list[DeviationScope]]

    @property
    def digest(self) -> str:
        return hashlib.sha256(
            repr([(entry.scope, entry.claims) for entry in self.entries]).encode()
        ).hexdigest()[:16]


def magnitudes(field: Field, codes: Bits) -> tuple[Bits, Bits]:
    """Return each case's least and greatest bit pattern, without the sign bit of a floating format."""
    sign_bit = field.format.sign_bit if isinstance(field.format, FloatFormat) else 0
    return _ends(codes & ~codes.dtype.type(sign_bit))


def _ends(codes: Bits) -> tuple[Bits, Bits]:
    return across_case(np.minimum, codes), across_case(np.maximum, codes)

"""Tracks which cases of a batch are still to be judged, as each stage hands fewer to the next."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from regulp.formats import Bits
from regulp.judge.counting import Bytes
from regulp.spec import Reading
from regulp.spec.batches import Batch

_SPARSE_STRIDE = 61

Locate = Callable[[int], Mapping[str, str]]


@dataclass
class Call:
    """One batch, with the target's results for it."""

    batch: Batch
    results: Sequence[Bits]
    locate: Locate | None
    lanes_per_case: int | None
    cases_per_register: int
    failures: dict[Reading, list[Bits]]
    """The rows that failed, while the diagnosis still wants a sample."""


@dataclass
class Selection:
    """Some cases of a call. A case's position is among these, and its row is in the batch."""

    call: Call
    operands: Sequence[Bits]
    results: Sequence[Bits]
    rows: range | Bits
    bins: Bytes | int = 0
    due: Sequence[int] = ()
    """The positions that the audit is to check."""

    def __len__(self) -> int:
        return len(self.rows)

    def between(self, start: int, stop: int) -> "Selection":
        kept = slice(start, stop)
        return Selection(
            self.call,
            operands=[codes[kept] for codes in self.operands],
            results=[codes[kept] for codes in self.results],
            rows=self.rows[kept],
            bins=self.bins if isinstance(self.bins, int) else self.bins[kept],
            due=[case - start for case in self.due if start <= case < stop],
        )

    def at(self, kept: Bits) -> "Selection":
        """Return the cases at these positions, which are in rising order."""
        return Selection(
            self.call,
            operands=[codes.take(kept, 0) for codes in self.operands],
            results=[codes.take(kept, 0) for codes in self.results],
            rows=self.rows_of(kept),
            bins=self.bins if isinstance(self.bins, int) else self.bins[kept],
            due=[int(kept.searchsorted(case)) for case in self.due if case in kept],
        )

    def rows_of(self, positions: Bits) -> Bits:
        return positions + self.rows.start if isinstance(self.rows, range) else self.rows[positions]

    def note_failures(self, reading: Reading, failed: Bits, *, sparsely: bool = False) -> None:
        """Offer the failures to the diagnosis. Where there are very many, a few of them will do."""
        stride = _SPARSE_STRIDE if sparsely else 1
        self.call.failures.setdefault(reading, []).append(
            self.rows_of(np.flatnonzero(failed[::stride]) * stride)
        )

    def whereabouts(self, case: int) -> tuple[int, int | None, dict[str, str]]:
        """Return a case's position among all the claim's inputs, its lane, and its place on the target."""
        call, batch, row = self.call, self.call.batch, int(self.rows[case])
        position = batch.start + row if batch.positions is None else int(batch.positions[row])
        lane = call.lanes_per_case and row % call.cases_per_register * call.lanes_per_case
        return position, lane, dict(call.locate(row)) if call.locate else {}

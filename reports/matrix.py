"""Arranges claims as the vendor's tables do, for every rendering of the matrix."""

from dataclasses import dataclass, field

from regulp.formats import FORMATS
from regulp.results.record import ClaimResult, Promise, Record
from regulp.results.verdicts import worst_verdict

Cell = list[ClaimResult]
"""The variants of one interface and dtype."""

_DTYPE_ORDER = {name: position for position, name in enumerate(FORMATS)}


@dataclass
class Block:
    key: str
    title: str
    corner: str
    """What the rows are."""
    is_grid: bool
    """Few enough columns, and full enough, to rule as a table."""
    rows: dict[str, dict[str, Cell]] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return sorted({column for row in self.rows.values() for column in row}, key=_dtype_rank)


def blocks(record: Record) -> list[Block]:
    """Those that hold a claim of the record."""
    every = [
        Block("first", "Table 1: arithmetic and reductions", "Interface", is_grid=True),
        Block("integers", "Table 2: 8-bit integers", "Interface", is_grid=True),
        Block("duplicate", "Table 2: Duplicate", "Interface", is_grid=False),
        Block("cast", "Table 2: Cast, from each source to each destination", "Source", is_grid=False),
        Block("added", "Added by the spec file", "Interface", is_grid=False),
    ]
    by_key = {block.key: block for block in every}
    for claim in record.claims:
        key, row, column = _place(claim.promise)
        by_key[key].rows.setdefault(row, {}).setdefault(column, []).append(claim)
    for block in every:
        names = sorted(block.rows, key=_dtype_rank) if block.key == "cast" else block.rows
        block.rows = {
            name: dict(sorted(block.rows[name].items(), key=lambda cell: _dtype_rank(cell[0])))
            for name in names
        }
    return [block for block in every if block.rows]


def cell_share(cell: Cell) -> str:
    """How many of the cell's claims have its worst verdict, as `2/5`; empty where all do."""
    verdict = worst_verdict(cell)
    count = sum(claim.verdict is verdict for claim in cell)
    return "" if count == len(cell) else f"{count}/{len(cell)}"


def cell_mark(cell: Cell) -> str:
    return "*" if any(claim.promise.custom for claim in cell) else ""


def _place(promise: Promise) -> tuple[str, str, str]:
    source, _, destination = promise.dtype.partition("-")
    if promise.table == 1:
        return "first", f"{promise.interface} to {destination}" if destination else promise.interface, source
    if promise.table != 2:
        return "added", promise.interface, promise.dtype
    if destination:
        return "cast", source, destination
    return "duplicate" if promise.interface == "Duplicate" else "integers", promise.interface, source


def _dtype_rank(name: str) -> tuple[int, str]:
    return _DTYPE_ORDER.get(name, len(_DTYPE_ORDER)), name

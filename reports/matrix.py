"""Arranges claims as the vendor's tables do, for every rendering of the matrix."""

from dataclasses import dataclass, field

from regulp.formats import FORMATS
from regulp.results.record import ClaimResult, Promise, Record
from regulp.results.verdicts import worst_verdict
from regulp.spec.terms import TABLES

Cell = list[ClaimResult]
"""The variants of one interface and dtype."""

_DTYPE_ORDER = {name: position for position, name in enumerate(FORMATS)}


@dataclass
class Block:
    """One titled part of the matrix. spec/data/tables.yaml lists them."""

    key: str
    title: str
    table: int
    interface: str | None = None
    corner: str = "Interface"
    """What the rows are."""
    is_grid: bool = False
    rows: dict[str, dict[str, Cell]] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return sorted({column for row in self.rows.values() for column in row}, key=_dtype_rank)


def blocks(record: Record) -> list[Block]:
    """Return the blocks that hold a claim of the record, filled with its claims."""
    every = [Block(**fields) for fields in TABLES["blocks"]]
    for claim in record.claims:
        block, row, column = _place(claim.promise, every)
        block.rows.setdefault(row, {}).setdefault(column, []).append(claim)
    for block in every:
        names = sorted(block.rows, key=_dtype_rank) if block.key == "cast" else block.rows
        block.rows = {
            name: dict(sorted(block.rows[name].items(), key=lambda cell: _dtype_rank(cell[0])))
            for name in names
        }
    return [block for block in every if block.rows]


def cell_share(cell: Cell) -> str:
    """Say how many of the cell's claims have its worst verdict, as `2/5`; empty where all do."""
    verdict = worst_verdict(cell)
    count = sum(claim.verdict is verdict for claim in cell)
    return "" if count == len(cell) else f"{count}/{len(cell)}"


def cell_mark(cell: Cell) -> str:
    return "*" if any(claim.promise.custom for claim in cell) else ""


def _place(promise: Promise, every: list[Block]) -> tuple[Block, str, str]:
    """Return a claim's block, row and column."""
    fitting = [b for b in every if b.table == promise.table and b.interface in (None, promise.interface)]
    block, (source, _, destination) = (fitting or every)[-1], promise.dtype.partition("-")
    if block.key == "cast":
        return block, source, destination
    if block.is_grid and destination:
        return block, f"{promise.interface} to {destination}", source
    return block, promise.interface, promise.dtype


def _dtype_rank(name: str) -> tuple[int, str]:
    return _DTYPE_ORDER.get(name, len(_DTYPE_ORDER)), name

"""Draws the matrix of verdicts in a terminal, as fully as the lines given to it allow."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from rich.text import Text

from regulp.reports.matrix import Block, Cell, cell_mark, cell_share
from regulp.results.evidence import Verdict
from regulp.results.phrases import printable
from regulp.results.verdicts import worst_verdict

STYLES = {
    Verdict.PASS: "green",
    Verdict.KNOWN: "cyan",
    Verdict.MEASURED: "cyan",
    Verdict.UNSUPPORTED: "yellow",
    Verdict.FAIL: "bold red",
    Verdict.NOT_RUN: "yellow",
    Verdict.ERROR: "bold magenta",
}
BLANK = Text()


def line(text: str, verdict: Verdict | None = None) -> Text:
    """Make a line of plain text, led by a verdict in its colour if one is given."""
    label = Text(f"{verdict} ", STYLES[verdict]) if verdict else BLANK
    return Text.assemble(label, printable(text))


def matrix_lines(blocks: list[Block], width: int, room: int) -> list[Text]:
    """Draw every row if that fits; or else only rows of mixed verdicts, or none, and name the others."""
    choices: list[Callable[[Cell], bool]] = [
        lambda row: True,
        lambda row: len({claim.verdict for claim in row}) > 1,
        lambda row: False,
    ]
    for is_drawn in choices:
        lines = [each for block in blocks for each in _block(block, width, is_drawn)]
        if len(lines) <= room:
            break
    return lines


def _block(block: Block, width: int, is_drawn: Callable[[Cell], bool]) -> Iterator[Text]:
    whole = {name: [claim for cell in row.values() for claim in cell] for name, row in block.rows.items()}
    drawn = replace(block, rows={name: block.rows[name] for name, row in whole.items() if is_drawn(row)})
    yield from (BLANK, Text(block.title, "bold"))
    if drawn.rows and block.is_grid:
        yield from _grid(drawn, width)
    elif drawn.rows:
        label_width = max(map(len, drawn.rows))
        for name, row in drawn.rows.items():
            yield from _by_verdict(f"  {name:{label_width}}  ", row, width)
    yield from _by_verdict("  ", {name: row for name, row in whole.items() if name not in drawn.rows}, width)


def _grid(block: Block, width: int) -> Iterator[Text]:
    """Put as many columns side by side as fit, and the rest in further grids."""
    labels = [line(name) for name in ("", *block.rows)]
    lines: list[Text] = []
    used = width
    for name in block.columns:
        column = [line(name), *(_cell(row.get(name)) for row in block.rows.values())]
        column_width = max(map(len, column)) + 2
        if used + column_width > width:
            yield from _trimmed(lines)
            used = max(map(len, labels)) + 2
            lines = [Text.assemble("  ", label, " " * (used - 2 - len(label))) for label in labels]
        for each, cell in zip(lines, column, strict=True):
            each.append("  ").append(cell).append(" " * (column_width - 2 - len(cell)))
        used += column_width
    yield from _trimmed(lines)


def _trimmed(lines: list[Text]) -> list[Text]:
    for each in lines:
        each.rstrip()
    return lines


def _cell(cell: Cell | None) -> Text:
    if cell is None:
        return Text("-", "dim")
    verdict = worst_verdict(cell)
    return Text(f"{verdict} {cell_share(cell)}".strip() + cell_mark(cell), STYLES[verdict])


def _by_verdict(label: str, cells: dict[str, Cell], width: int) -> Iterator[Text]:
    """List the names of the cells under each verdict, the worst first."""
    for verdict in reversed(Verdict):
        names = [
            f"{name}{cell_mark(cell)} {cell_share(cell)}".strip()
            for name, cell in cells.items()
            if worst_verdict(cell) is verdict
        ]
        if not names:
            continue
        text = line(label) + line(names[0], verdict)
        for name in names[1:]:
            if len(text) + len(name) + 3 > width:
                yield text.append(",")
                text = line(" " * (len(label) + len(verdict) + 1) + name)
            else:
                text += line(f", {name}")
        yield text
        label = " " * len(label)

"""The summary that closes a run on a terminal or in a CI log."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.text import Text

from regulp.reports import summary, wording
from regulp.reports.matrix import Block, Cell, blocks, cell_mark, cell_share
from regulp.results import phrases
from regulp.results.places import whereabouts
from regulp.results.record import ClaimResult, Record, Verdict
from regulp.results.verdicts import sealed, worst_verdict

CLAIMS_IN_FULL = 6
CASES_PER_CLAIM = 2
CLAIMS_IN_BRIEF = 20
CAUSES = 6
MESSAGE_LINES = 12
STALE_ENTRIES = 8

_STYLES = {
    Verdict.PASS: "green",
    Verdict.KNOWN: "cyan",
    Verdict.MEASURED: "cyan",
    Verdict.UNSUPPORTED: "yellow",
    Verdict.FAIL: "bold red",
    Verdict.NOT_RUN: "yellow",
    Verdict.ERROR: "bold magenta",
}
_BLANK = Text()


def print_summary(record: Record, folder: Path | None) -> None:
    """`folder` holds the record's reports, if any were written."""
    record = sealed(record)
    console = Console()
    width = min(max(console.width, 60), 120)
    lines = [*_failures(record), *_other_findings(record, width)]
    for block in blocks(record):
        lines += [_BLANK, Text(block.title, "bold"), *(_grid if block.is_grid else _lists)(block, width)]
    lines += [_BLANK, *_closing(record, folder)]
    for line in lines:
        line.plain = line.plain.encode(console.encoding, "backslashreplace").decode(console.encoding)
    # Soft wrapping keeps a reproducer on one line, ready to paste.
    console.print(Text("\n").join(lines), soft_wrap=True)


def _line(text: str, verdict: Verdict | None = None) -> Text:
    label = Text(f"{verdict} ", _STYLES[verdict]) if verdict else _BLANK
    return Text.assemble(label, phrases.printable(text))


def _quoted(message: str) -> Iterator[Text]:
    """Behind a bar, so that no line of a target's log passes for ours or commands a CI runner."""
    lines = phrases.clipped(message, 1500).strip().split("\n")
    if len(lines) > MESSAGE_LINES:
        lines = [*lines[: MESSAGE_LINES // 2], "[...]", *lines[-MESSAGE_LINES // 2 :]]
    return (_line(f"  | {line.rstrip()}") for line in lines)


def _failures(record: Record) -> Iterator[Text]:
    for claim in [claim for claim in record.claims if claim.verdict is Verdict.MEASURED][:CLAIMS_IN_FULL]:
        yield _line(f"{claim.id}:", claim.verdict)
        yield from (
            _line(f"  {line}") for line in wording.describe_failures(claim, CASES_PER_CLAIM).split("\n")
        )
    failing = summary.varied_failures(record)
    for claim in failing[:CLAIMS_IN_FULL]:
        yield _BLANK
        yield from _failure(claim)
    if rest := failing[CLAIMS_IN_FULL:]:
        yield _BLANK
        for claim in rest[:CLAIMS_IN_BRIEF]:
            found = whereabouts(claim) or wording.diagnosis(claim)
            yield _line(f"{claim.id}: {phrases.failure_count(claim)}{found and '; '}{found}", claim.verdict)
    if len(rest) > CLAIMS_IN_BRIEF:
        yield _line(f"and {phrases.counted(len(rest) - CLAIMS_IN_BRIEF, 'more failing claim')}")


def _failure(claim: ClaimResult) -> Iterator[Text]:
    yield _line(f"{claim.id}: {phrases.failure_count(claim)}", claim.verdict)
    yield from (_line(f"  {line}") for line in wording.describe_failures(claim, CASES_PER_CLAIM).split("\n"))
    if claim.evidence.problem:
        yield from _quoted(claim.evidence.problem.message)


def _other_findings(record: Record, width: int) -> Iterator[Text]:
    others = [finding for finding in summary.findings(record) if finding.verdict is not Verdict.FAIL]
    for verdict in dict.fromkeys(finding.verdict for finding in others):
        alike = [finding for finding in others if finding.verdict is verdict]
        yield _BLANK
        for finding in alike[:CAUSES]:
            yield _line(phrases.listed([claim.id for claim in finding.claims], width // 26), verdict)
            yield from _quoted(finding.cause)
        if hidden := sum(len(finding.claims) for finding in alike[CAUSES:]):
            yield _line(f"and {phrases.counted(hidden, 'more claim')}", verdict)


def _grid(block: Block, width: int) -> Iterator[Text]:
    """As many columns side by side as fit, and the rest in further grids."""
    labels = [_line(name) for name in ("", *block.rows)]
    lines: list[Text] = []
    used = width
    for name in block.columns:
        column = [_line(name), *(_cell(row.get(name)) for row in block.rows.values())]
        column_width = max(map(len, column)) + 2
        if used + column_width > width:
            yield from _trimmed(lines)
            used = max(map(len, labels)) + 2
            lines = [Text.assemble("  ", label, " " * (used - 2 - len(label))) for label in labels]
        for line, cell in zip(lines, column, strict=True):
            line.append("  ").append(cell).append(" " * (column_width - 2 - len(cell)))
        used += column_width
    yield from _trimmed(lines)


def _trimmed(lines: list[Text]) -> list[Text]:
    for line in lines:
        line.rstrip()
    return lines


def _cell(cell: Cell | None) -> Text:
    if cell is None:
        return Text("-", "dim")
    verdict = worst_verdict(cell)
    return Text(f"{verdict} {cell_share(cell)}".strip() + cell_mark(cell), _STYLES[verdict])


def _lists(block: Block, width: int) -> Iterator[Text]:
    """For each row, a list of its columns under each verdict."""
    label_width = max(map(len, block.rows))
    for label, row in block.rows.items():
        for verdict in reversed(Verdict):
            names = [
                f"{name}{cell_mark(cell)} {cell_share(cell)}".strip()
                for name, cell in row.items()
                if worst_verdict(cell) is verdict
            ]
            if not names:
                continue
            line = _line(f"  {label:{label_width}}  ") + _line(names[0], verdict)
            for name in names[1:]:
                if len(line) + len(name) + 3 > width:
                    yield line.append(",")
                    line = _line(" " * (label_width + len(verdict) + 5) + name)
                else:
                    line += _line(f", {name}")
            yield line
            label = ""


def _closing(record: Record, folder: Path | None) -> Iterator[Text]:
    for note in summary.stale_notes(record, STALE_ENTRIES):
        yield _line(f"Stale deviation: {note}")
    if folder:
        yield _line(f"Report: {folder / 'report.html'}")
    for label, words in summary.qualifications(record).items():
        label = f"{label} (*)" if label == "Custom spec" else label
        if "\n" in words.strip():
            yield _line(f"{label}:")
            yield from _quoted(words)
        else:
            yield _line(f"{label}: {words.strip()}")
    top = summary.headline(record)
    run = phrases.one_line(f"{record.target.name}, {record.scope.profile}")
    yield _line(f"{top.title} ({run}). {top.counts}", top.verdict)

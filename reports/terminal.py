"""Prints the summary that closes a run on a terminal or in a CI log."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.text import Text

from regulp.reports import deviations, summary, wording
from regulp.reports.matrix import blocks
from regulp.reports.terminal_matrix import BLANK, line, matrix_lines
from regulp.results import phrases
from regulp.results.evidence import Verdict
from regulp.results.record import ClaimResult, Record
from regulp.results.verdicts import sealed

MOST_LINES = 88
"""The summary is limited to this, so that a run prints at most 100 lines with its progress."""
MEASURED_IN_FULL = 2
MESSAGE_LINES = 12
STALE_ENTRIES = 4


def print_summary(record: Record, folder: Path) -> None:
    """Print what went wrong, the matrix and the verdict. `folder` holds the reports."""
    record = sealed(record)
    console = Console()
    width = min(max(console.width, 60), 120)
    findings, tables, closing = summary.findings(record), blocks(record), [BLANK, *_closing(record, folder)]
    failing = [finding for finding in findings if finding.verdict is Verdict.FAIL]
    measured = [claim for claim in record.claims if claim.verdict is Verdict.MEASURED]
    lines = [each for claim in measured[:MEASURED_IN_FULL] for each in _in_full(claim, 2)]
    # What went wrong comes before the matrix's detail, and failures come before the other verdicts.
    room = MOST_LINES - len(lines) - len(closing) - len(matrix_lines(tables, width, 0))
    others = _other_findings([f for f in findings if f not in failing], width, room // (3 if failing else 1))
    lines += _failures(failing, width, room - len(others)) + others
    lines += matrix_lines(tables, width, MOST_LINES - len(lines) - len(closing)) + closing
    for each in lines:
        each.plain = each.plain.encode(console.encoding, "backslashreplace").decode(console.encoding)
    # Soft wrapping keeps a reproducer on one line, ready to paste.
    console.print(Text("\n").join(lines), soft_wrap=True)


def _quoted(message: str, most: int = MESSAGE_LINES) -> Iterator[Text]:
    """Put a message behind a bar, so that no line of a target's log passes for ours or commands CI."""
    lines = phrases.clipped(message, 1500).strip().split("\n")
    if len(lines) > most:
        lines = [*lines[: most // 2], "[...]", *lines[-most // 2 :]]
    return (line(f"  | {each.rstrip()}") for each in lines)


def _failures(causes: list[summary.Finding], width: int, room: int) -> list[Text]:
    """Show every failing claim in full if there is room, or else one for each cause, most of them briefly."""
    claims = [claim for cause in causes for claim in cause.claims]
    for cases in (2, 1) if len(claims) < room else ():
        lines = [each for claim in claims for each in _in_full(claim, cases)]
        if len(lines) <= room:
            return lines
    shown: list[list[Text]] = []
    for cause in causes:
        entry = _in_brief(cause, width) if shown else _with_example(cause, width)
        if shown and sum(map(len, shown)) + len(entry) >= room:
            break
        shown.append(entry)
    for position, cause in enumerate(causes[: len(shown)]):
        entry = _with_example(cause, width)
        if sum(map(len, shown)) - len(shown[position]) + len(entry) >= room:
            break
        shown[position] = entry
    lines = [each for entry in shown for each in entry]
    if hidden := [claim.id for cause in causes[len(shown) :] for claim in cause.claims]:
        lines.append(line(f"for other causes: {phrases.listed(hidden, width // 32)}", Verdict.FAIL))
    return lines


def _in_full(claim: ClaimResult, cases: int) -> Iterator[Text]:
    yield BLANK
    yield line(claim.id + f": {phrases.failure_count(claim)}" * claim.promise.has_bound, claim.verdict)
    yield from (line(f"  {each}") for each in wording.describe_failures(claim, cases).split("\n"))
    if claim.evidence.problem:
        yield from _quoted(claim.evidence.problem.message)


def _with_example(cause: summary.Finding, width: int) -> list[Text]:
    return [*_in_full(cause.claims[0], 1), *_same_cause(cause, width)]


def _in_brief(cause: summary.Finding, width: int) -> list[Text]:
    first = cause.claims[0]
    words = f"{first.id}: {phrases.failure_count(first)}; {phrases.one_line(cause.cause)}"
    return [line(words, Verdict.FAIL), *_same_cause(cause, width)]


def _same_cause(cause: summary.Finding, width: int) -> list[Text]:
    others = [claim.id for claim in cause.claims[1:]]
    return [line(f"  likewise: {phrases.listed(others, width // 26)}")] if others else []


def _other_findings(findings: list[summary.Finding], width: int, room: int) -> list[Text]:
    """Give each verdict but FAIL an equal share of the room, and at least its first cause."""
    lines: list[Text] = []
    verdicts = dict.fromkeys(finding.verdict for finding in findings)
    for verdict in verdicts:
        share, own = room // len(verdicts) - 1, [BLANK]
        alike = [finding for finding in findings if finding.verdict is verdict]
        while alike:
            names = phrases.listed([claim.id for claim in alike[0].claims], width // 26)
            failed = sum(claim.failed for claim in alike[0].claims)
            entry = [line(names + f": {phrases.counted(failed, 'failure')}" * bool(failed), verdict)]
            entry += _quoted(alike[0].cause, min(max(share - 3, 2), MESSAGE_LINES))
            if len(own) > 1 and len(own) + len(entry) > share:
                hidden = sum(len(finding.claims) for finding in alike)
                own.append(line(f"and {phrases.counted(hidden, 'more claim')}", verdict))
                break
            own += entry
            del alike[0]
        lines += own
    return lines


def _closing(record: Record, folder: Path) -> Iterator[Text]:
    for note in deviations.stale_notes(record, STALE_ENTRIES):
        yield line(f"Stale deviation: {note}")
    yield line(f"Report: {folder / 'report.html'}")
    for label, words in summary.qualifications(record).items():
        label = f"{label} (*)" if label == "Custom spec" else label
        if "\n" in words.strip():
            yield line(f"{label}:")
            yield from _quoted(words)
        else:
            yield line(f"{label}: {words.strip()}")
    top = summary.headline(record)
    run = phrases.one_line(f"{record.target.name}, {record.scope.profile}")
    yield line(f"{top.title} ({run}). {top.counts}", top.verdict)

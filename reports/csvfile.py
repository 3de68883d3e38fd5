"""Renders report.csv, which has a row for each claim."""

import csv
import io

from regulp.reports import deviations, summary, wording
from regulp.reports.examples import ranked_failures
from regulp.results import phrases
from regulp.results.evidence import Kind
from regulp.results.places import whereabouts
from regulp.results.record import Record

STALE_ENTRIES = 200
_DEVICE_KINDS = (Kind.INCONSISTENT, Kind.STRAY_LANE)
_VALUE_KINDS = [kind for kind in Kind if kind not in _DEVICE_KINDS]
COLUMNS = (
    *("id", "interface", "dtype", "variant", "verdict", "promise", "bound", "custom"),
    *("coverage", "checked", "failed", "known", "max_steps", "max_error"),
    *(kind.name.lower() for kind in _VALUE_KINDS),
    *("reading", "diagnosis", "message", "stale_deviations", "reproducer"),
    *("target", "profile", "run", "run_notes"),
    *(kind.name.lower() for kind in _DEVICE_KINDS),
)


def render_csv(record: Record) -> str:
    stale: dict[str, list[int]] = {}
    for position, names in deviations.stale_entries(record).items():
        for name in names:
            stale.setdefault(name, []).append(position + 1)
    notes = " ".join(f"{label}: {words}" for label, words in summary.qualifications(record).items())
    # Each row says what run it is from, as rows get filtered and pasted apart.
    run = [record.target.name, record.scope.profile, summary.headline(record).title, notes]
    run = [_inert(phrases.one_line(text, 1000)) for text in run]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    for claim in record.claims:
        promise, tally, problem = claim.promise, claim.tally, claim.evidence.problem
        measured = (claim.max_steps, claim.max_error) if claim.checked else ("", "")
        row = (
            *(claim.id, promise.interface, promise.dtype, promise.variant, claim.verdict),
            *(promise.text, promise.bound if promise.has_bound else "", "yes" if promise.custom else "no"),
            *(claim.coverage, claim.checked, claim.failed, tally.known, *measured),
            *(tally.by_kind.get(kind, 0) for kind in _VALUE_KINDS),
            claim.reading,
            whereabouts(claim) or wording.diagnosis(claim),
            phrases.one_line(problem.message, 1000)
            if problem
            else "; ".join(deviations.reasons(claim, record)),
            " ".join(map(str, stale.get(claim.id, [])[:STALE_ENTRIES])),
            next((case.reproducer for case in ranked_failures(claim)), ""),
        )
        cells = (_inert(cell) if isinstance(cell, str) else cell for cell in row)
        writer.writerow([*cells, *run, *(tally.by_kind.get(kind, 0) for kind in _DEVICE_KINDS)])
    return text.getvalue()


def _inert(cell: str) -> str:
    """Put an apostrophe before a cell that starts like a formula, so that no spreadsheet runs it."""
    cell = phrases.printable(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell

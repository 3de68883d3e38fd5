"""report.md: a summary for a CI job's page. Every list is bounded, as such pages refuse over 1 MB."""

import re
from collections.abc import Iterable, Iterator

from regulp.reports import deviations, summary, wording
from regulp.reports.matrix import Block, Cell, blocks, cell_mark, cell_share
from regulp.results import phrases
from regulp.results.evidence import Verdict
from regulp.results.places import whereabouts
from regulp.results.record import ClaimResult, Record
from regulp.results.verdicts import worst_verdict

CLAIMS_IN_TABLE = 60
CLAIMS_IN_FULL = 10
CASES_PER_CLAIM = 2
CAUSES = 20
DEVIATIONS = 40
STALE_ENTRIES = 20
CELLS_IN_LIST = 40
SETTINGS = 40

# Underscores inside a word, as in fp8_e5m2, are no markup. `://`, `www.` and `@` would become links.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#$@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def render_markdown(record: Record) -> str:
    top = summary.headline(record)
    parts = [
        f"# regulp: {top.title}",
        f"**{top.verdict}** on **{_text(record.target.name)}**, {_text(record.scope.profile)} profile. "
        f"{top.counts}.",
        *(f"> **{label}:** {_text(words, 1500)}" for label, words in summary.qualifications(record).items()),
        *(
            f"> **Stale deviation:** {_text(note, 600)}"
            for note in deviations.stale_notes(record, STALE_ENTRIES)
        ),
        *_failures(record),
        *_other_findings(record),
        *_deviations(record),
    ]
    for block in blocks(record):
        parts += [f"## {block.title}", _matrix(block)]
    facts = list(summary.run_facts(record).items())[:SETTINGS]
    parts += [
        "A cell gives the worst verdict of its claims, and how many have it where not all do.",
        "## To repeat the run",
        _fenced(record.command, 8000),
        _table(("Setting", "Value"), ((_text(name, 80), _text(value)) for name, value in facts)),
    ]
    return phrases.printable("\n\n".join(parts) + "\n")


def _text(text: str, limit: int = 300) -> str:
    return _MARKUP.sub(r"\\\g<0>", phrases.one_line(text, limit))


def _fenced(text: str, limit: int) -> str:
    text = phrases.clipped(text, limit).strip()
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"


def _table(head: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    head = list(head)
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


def _failures(record: Record) -> Iterator[str]:
    failing = summary.varied_failures(record)
    if not failing:
        return
    yield "## What failed"
    head = ("Claim", "Promised", "Failed", "Worst", "Diagnosis, or kinds of failure")
    yield _table(head, map(_failure_row, failing[:CLAIMS_IN_TABLE]))
    if len(failing) > CLAIMS_IN_TABLE:
        yield f"And {len(failing) - CLAIMS_IN_TABLE:,} more: report.html and report.csv have them all."
    for claim in failing[:CLAIMS_IN_FULL]:
        yield f"### {_text(claim.id)}"
        yield _fenced(wording.describe_failures(claim, CASES_PER_CLAIM), 8000)


def _failure_row(claim: ClaimResult) -> Iterator[str]:
    cells = (
        claim.id,
        claim.promise.text + (" (custom)" if claim.promise.custom else ""),
        wording.failure_share(claim),
        wording.worst_error(claim),
        whereabouts(claim) or wording.diagnosis(claim) or wording.failure_kinds(claim.tally),
    )
    return map(_text, cells)


def _other_findings(record: Record) -> Iterator[str]:
    others = [finding for finding in summary.findings(record) if finding.verdict is not Verdict.FAIL]
    for verdict in dict.fromkeys(finding.verdict for finding in others):
        alike = [finding for finding in others if finding.verdict is verdict]
        yield f"## {verdict}"
        for finding in alike[:CAUSES]:
            yield f"Claims: {_text(phrases.listed([claim.id for claim in finding.claims], 12), 600)}"
            yield _fenced(finding.cause, 1000)
        if hidden := sum(len(finding.claims) for finding in alike[CAUSES:]):
            yield f"And {hidden:,} more: report.html and report.csv have them all."


def _deviations(record: Record) -> Iterator[str]:
    uses = deviations.entry_uses(record)
    if not uses:
        return
    rows = (
        (str(use.number), _text(use.entry.reason), use.words, _text(phrases.listed(list(use.covered), 4)))
        for use in uses[:DEVIATIONS]
    )
    yield "## Known deviations"
    yield _table(("Entry", "Reason", "Covered", "Claims"), rows)
    if len(uses) > DEVIATIONS:
        yield f"And {len(uses) - DEVIATIONS:,} more entries."


def _matrix(block: Block) -> str:
    if block.is_grid:
        columns = block.columns
        rows = (
            [_text(name), *(_cell(row[column]) if column in row else "" for column in columns)]
            for name, row in block.rows.items()
        )
        return _table((block.corner, *map(_text, columns)), rows)
    lists = (
        (_text(name), phrases.listed([f"{_text(c)} {_cell(cell)}" for c, cell in row.items()], CELLS_IN_LIST))
        for name, row in block.rows.items()
    )
    return _table((block.corner, "Verdict by dtype"), lists)


def _cell(cell: Cell) -> str:
    verdict = worst_verdict(cell)
    words = f"{verdict} {cell_share(cell)}".strip()
    return (words if verdict is Verdict.PASS else f"**{words}**") + (" (custom)" if cell_mark(cell) else "")

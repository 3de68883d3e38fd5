"""Renders report.html: one self-contained page, which can be read and printed without JavaScript."""

from collections import Counter
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from regulp.reports import claim_panel, core_map, deviations, examples, plot, summary, vocabulary, wording
from regulp.reports.matrix import Block, blocks
from regulp.results import bins, phrases, places
from regulp.results.evidence import Kind
from regulp.results.record import ClaimResult, Record

EVIDENCE_BYTES = 1_600_000
MESSAGES_CHARACTERS = 150_000
"""Both budgets are shared out among the claims, which keeps the page under 5 MB when they all fail."""
MOST_DEVIATIONS = 500
_DEVIATION_LINKS = 4000

_TEMPLATES = Path(__file__).parent / "templates"
_SHORT_KINDS = {
    Kind.OVER_BOUND: "wrong",
    Kind.SUBNORMAL_INPUT: "subn.",
    Kind.SUBNORMAL_RESULT: "subn.",
    Kind.SPECIAL_VALUE: "special",
    Kind.SIGN_OF_ZERO: "±0",
    Kind.INCONSISTENT: "varies",
    Kind.STRAY_LANE: "stray",
}


def render_html(record: Record) -> str:
    claims = record.claims
    problems = sum(claim.evidence.problem is not None for claim in claims)
    stale = deviations.stale_entries(record)
    uses = deviations.entry_uses(record)[:MOST_DEVIATIONS]
    page = _template().render(
        record=record,
        top=summary.headline(record),
        counts=summary.verdict_counts(claims),
        findings=summary.findings(record),
        blocks=blocks(record),
        uses=uses,
        links_per_entry=_DEVIATION_LINKS // max(len(uses), 1),
        stale=stale,
        stale_numbers=[str(position + 1) for position in stale],
        interfaces=sorted({claim.promise.interface for claim in claims}),
        dtypes=sorted({name for claim in claims for name in claim.promise.dtype.split("-")}),
        checked=sum(claim.checked for claim in claims),
        coverage=_coverage(claims),
        device_facts=list(dict.fromkeys(name for device in record.devices for name in device.facts)),
        share_bytes=EVIDENCE_BYTES // max(sum(map(claim_panel.shares, claims)), 1),
        message_limit=min(max(MESSAGES_CHARACTERS // max(problems, 1), 100), 20_000),
        style="".join((_TEMPLATES / name).read_text("utf-8") for name in ("report.css", "print.css")),
        script=(_TEMPLATES / "report.js").read_text("utf-8"),
    )
    return phrases.printable(page)


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        panel=claim_panel,
        core_map=core_map,
        deviations=deviations,
        examples=examples,
        phrases=phrases,
        places=places,
        plot=plot,
        summary=summary,
        wording=wording,
        promised=_promised,
        measured=_measured,
        block_words=_block_words,
        device_reach=_device_reach,
    )
    return environment.get_template("report.html")


def _coverage(claims: list[ClaimResult]) -> str:
    counts = Counter(claim.coverage for claim in claims if claim.checked)
    kinds = {"complete": "every input for", "sampled": "a sample for"}
    words = [f"{kinds[kind]} {phrases.counted(count, 'claim')}" for kind, count in sorted(counts.items())]
    return "; ".join(words) or "none"


def _device_reach(record: Record) -> dict[str, str]:
    """Say, by device, how many of the judged claims ran on every one of its cores."""
    judged, short = sum(bool(claim.checked) for claim in record.claims), places.unreached(record)
    return {device.key: f"{judged - short.get(device.key, 0):,} of {judged:,}" for device in record.devices}


def _block_words(block: Block) -> dict[str, str]:
    cells = (cell for row in block.rows.values() for cell in row.values())
    return vocabulary.explain_variants(claim.promise.variant for cell in cells for claim in cell)


def _promised(claim: ClaimResult) -> str:
    promise = claim.promise
    if promise.is_exact or not promise.has_bound:
        return "exact" if promise.has_bound else "nothing"
    return f"{promise.bound:g}{' real' * promise.bound_is_real}{' ftz' * ('flushed' in promise.text)}"


def _measured(claim: ClaimResult) -> str:
    """Give the worst result in the unit of the promise, or its kind where a distance would mislead."""
    if not claim.checked:
        return "-"
    if (by_kind := claim.tally.by_kind) and wording.telltale(claim):
        return _SHORT_KINDS[max(by_kind, key=by_kind.__getitem__)]
    return bins.short_value(float(claim.max_error if claim.promise.bound_is_real else claim.max_steps))

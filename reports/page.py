"""report.html: one self-contained page. Only its filters need JavaScript."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from regulp.reports import plot, summary, wording
from regulp.reports.matrix import blocks
from regulp.results import bins, phrases
from regulp.results.places import whereabouts
from regulp.results.record import STEP_BUCKETS, Case, ClaimResult, Kind, Record, Verdict
from regulp.results.verdicts import is_judged, worst_verdict

CASES_BYTES = 1_800_000
MESSAGES_CHARACTERS = 150_000
"""Both are shared out among the claims, which keeps the page under 5 MB when they all fail."""
MOST_FAILURES = 8
_CASE_MARKUP_BYTES = 330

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
    stale = summary.stale_entries(record)
    page = _template().render(
        record=record,
        top=summary.headline(record),
        counts=summary.verdict_counts(claims),
        findings=summary.findings(record),
        blocks=blocks(record),
        stale=stale,
        stale_numbers=[str(position + 1) for position in stale],
        interfaces=sorted({claim.promise.interface for claim in claims}),
        dtypes=sorted({name for claim in claims for name in claim.promise.dtype.split("-")}),
        checked=sum(claim.checked for claim in claims),
        complete=sum(claim.coverage == "complete" for claim in claims),
        case_bytes=CASES_BYTES // max(sum(map(_shares, claims)), 1),
        message_limit=min(max(MESSAGES_CHARACTERS // max(problems, 1), 100), 20_000),
        style=(_TEMPLATES / "report.css").read_text("utf-8"),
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
        wording=wording,
        phrases=phrases,
        is_judged=is_judged,
        worst_verdict=worst_verdict,
        summary=summary,
        plot=plot,
        promised=_promised,
        measured=_measured,
        claim_facts=_claim_facts,
        shown_cases=_shown_cases,
        histogram=_histogram,
    )
    return environment.get_template("report.html")


def _promised(claim: ClaimResult) -> str:
    promise = claim.promise
    if "ulp" not in promise.text:
        return "exact" if promise.has_bound else "nothing"
    return f"{promise.bound:g}{' real' * promise.bound_is_real}{' ftz' * ('flushed' in promise.text)}"


def _measured(claim: ClaimResult) -> str:
    """In the unit of the promise. Where that would hide the failures, their commonest kind."""
    if not claim.checked:
        return "-"
    worst = claim.max_error if claim.promise.bound_is_real else claim.max_steps
    by_kind = claim.tally.by_kind
    if by_kind and worst <= claim.promise.bound and claim.promise.has_bound:
        return _SHORT_KINDS[max(by_kind, key=by_kind.__getitem__)]
    return bins.short_value(float(worst))


def _claim_facts(claim: ClaimResult, record: Record) -> list[tuple[str, str]]:
    promise, evidence = claim.promise, claim.evidence
    facts = {
        "Where": whereabouts(claim),
        "Also matches": wording.other_models(claim),
        "Promised": promise.text,
        "Custom": promise.custom and "Set by the spec file; it differs from the vendor's table.",
        "Table cell": promise.cell and f"{promise.cell} (table {promise.table}, {promise.column})",
        "Source": promise.page,
        "Note": promise.note,
        "Measured": claim.checked and f"at worst {wording.worst_error(claim)}",
        "Failures": claim.failed and f"{phrases.failure_count(claim)}: {wording.failure_kinds(claim)}",
        "Failed tests": wording.failed_tests(claim),
        "Failing inputs": claim.failed and _failing_inputs(claim),
        "Known because": phrases.listed(summary.excuses(claim, record), 3),
        "Allowed": claim.verdict is Verdict.UNSUPPORTED and claim.unsupported_allowed and "by the user",
        "Reading": wording.reading(claim),
        "Coverage": _coverage(claim),
        "mpmath": claim.checked
        and f"decided {evidence.escalated:,} hard cases, audited {evidence.audited:,}",
    }
    observed = [(name[:1].upper() + name[1:], seen) for name, seen in evidence.observations.items()]
    return [(name, words) for name, words in facts.items() if isinstance(words, str) and words] + observed


def _coverage(claim: ClaimResult) -> str:
    evidence = claim.evidence
    if not claim.checked:
        return "nothing was judged"
    out_of = f" out of 2^{claim.promise.input_bits}" if claim.coverage == "sampled" else ""
    details = {
        f"{claim.coverage}: {phrases.counted(claim.checked, 'case')}{out_of}": True,
        f"{evidence.searched:,} of them found by search": evidence.searched,
        f"{evidence.left_out:,} more left out": evidence.left_out,
        f"{len(evidence.parts)} of {claim.total_parts} parts": len(evidence.parts) < claim.total_parts,
    }
    return ", ".join(words for words, applies in details.items() if applies)


def _failing_inputs(claim: ClaimResult) -> str:
    failing = {index for index, count in claim.tally.failed_by_bin.items() if count}
    spans = phrases.listed(bins.describe_ranges(claim.promise.lead_format, failing), 3)
    return spans and f"{claim.promise.lead_operand} within {spans}"


def _shares(claim: ClaimResult) -> int:
    return 4 if claim.failed else 1


def _shown_cases(claim: ClaimResult, share: int) -> list[tuple[str, Case]]:
    """The most telling cases that fit in the claim's shares of `share` bytes, and always one."""
    cases = wording.telling_cases(claim, MOST_FAILURES)
    allowance = share * _shares(claim)
    for count, (_, case) in enumerate(cases):
        elements = sum(min(len(shown.bits), wording.SHOWN_ELEMENTS) for shown in case.operands + case.got * 2)
        allowance -= _CASE_MARKUP_BYTES + len(case.reproducer) + 25 * elements
        if allowance < 0:
            return cases[: max(count, 1)]
    return cases


def _histogram(claim: ClaimResult) -> list[tuple[str, int, int]]:
    """Each bucket that has cases, with its count and its bar's length in percent."""
    counts = claim.tally.histogram
    most = max(counts.values(), default=0)
    return [(name, counts[name], 100 * counts[name] // most) for name in STEP_BUCKETS if counts.get(name)]

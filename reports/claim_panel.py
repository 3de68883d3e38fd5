"""Gathers what report.html shows when one claim is opened."""

from regulp.reports import examples, wording
from regulp.reports.core_map import ran_on
from regulp.reports.vocabulary import explain_variants, translate_cell
from regulp.results import phrases
from regulp.results.evidence import STEP_BUCKETS, Case, Verdict
from regulp.results.record import ClaimResult

MOST_FAILURES = 8
_CASE_MARKUP_BYTES = 330


def findings(claim: ClaimResult) -> list[tuple[str, str]]:
    """List what the run showed of the claim, each with a label."""
    facts = {
        "Also matches": wording.other_models(claim),
        "Promised": claim.promise.text,
        "Custom": claim.promise.custom and "Set by the spec file; it differs from the vendor's table.",
        "Worst": claim.checked and wording.worst_error(claim),
        "Failures": claim.failed and f"{phrases.failure_count(claim)}: {wording.failure_kinds(claim.tally)}",
        "Failing inputs": claim.failed and wording.failing_inputs(claim),
        "Routes": _routes(claim),
        "Failed tests": wording.failed_tests(claim),
        "Allowed": claim.verdict is Verdict.UNSUPPORTED and claim.unsupported_allowed and "by the user",
        "Reading": wording.reading(claim),
    }
    return [(name, words) for name, words in facts.items() if isinstance(words, str) and words]


def background(claim: ClaimResult) -> list[tuple[str, str]]:
    """List where the promise comes from and how it was tested, each with a label."""
    promise, evidence = claim.promise, claim.evidence
    meanings = explain_variants([promise.variant])
    facts = {
        "Variant": "; ".join(f"{word}: {meaning}" for word, meaning in meanings.items()),
        "Table cell": promise.cell and f"{promise.cell} (table {promise.table}, {promise.column})",
        "In English": translate_cell(promise.cell or ""),
        "Source": promise.page,
        "Note": promise.note,
        "Coverage": _coverage(claim),
        "Ran on": phrases.one_line("; ".join(ran_on(claim)), 600),
        "Compared": evidence.compared and f"{phrases.counted(evidence.compared, 'result')}, bit for bit",
        "mpmath": claim.checked and f"decided {evidence.escalated:,} cases, audited {evidence.audited:,}",
    }
    observed = [(name[:1].upper() + name[1:], seen) for name, seen in evidence.observations.items()]
    return [(name, words) for name, words in facts.items() if isinstance(words, str) and words] + observed


def _routes(claim: ClaimResult) -> str:
    by_route = claim.evidence.places.by_route if claim.evidence.places else {}
    return phrases.listed([f"{route} {count:,}" for route, count in by_route.items()], 12)


def _coverage(claim: ClaimResult) -> str:
    evidence = claim.evidence
    if not claim.checked:
        return "nothing was judged"
    out_of = f" out of 2^{claim.promise.input_bits}" if claim.coverage == "sampled" else ""
    details = {
        f"{claim.coverage}: {phrases.counted(claim.checked, 'case')}{out_of}": True,
        f"{evidence.searched:,} of them found by search": evidence.searched,
        f"{evidence.repeated:,} of them repeats in other places or at other times": evidence.repeated,
        f"{evidence.left_out:,} more left out": evidence.left_out,
        f"{len(evidence.parts)} of {claim.total_parts} parts": len(evidence.parts) < claim.total_parts,
    }
    return ", ".join(words for words, applies in details.items() if applies)


def shares(claim: ClaimResult) -> int:
    """Return the claim's shares of the page's room for evidence."""
    has_map = bool(claim.evidence.places and claim.evidence.places.by_core)
    return (4 if claim.failed else 1) + 4 * has_map


def shown_cases(claim: ClaimResult, share_bytes: int) -> list[tuple[str, Case]]:
    """Return the most telling cases that fit in the claim's shares, and always one."""
    cases = examples.telling_cases(claim, MOST_FAILURES)
    allowance = share_bytes * min(shares(claim), 4)
    for count, (_, case) in enumerate(cases):
        widths = (len(shown.bits) for shown in case.operands + case.got + case.want)
        elements = sum(min(width, examples.SHOWN_ELEMENTS) for width in widths)
        allowance -= _CASE_MARKUP_BYTES + len(case.reproducer) + 25 * elements
        if allowance < 0:
            return cases[: max(count, 1)]
    return cases


def histogram(claim: ClaimResult) -> list[tuple[str, int, int]]:
    """List each bucket that has cases, with its count and its bar's length in percent."""
    counts = claim.tally.histogram
    most = max(counts.values(), default=0)
    names = {name: name for name in STEP_BUCKETS} | {STEP_BUCKETS[-1]: "wrong NaN or inf"}
    return [(names[key], counts[key], 100 * counts[key] // most) for key in STEP_BUCKETS if counts.get(key)]

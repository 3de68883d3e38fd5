"""What a record says as a whole: its headline, what qualifies it, and what went wrong."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from regulp.reports.causes import explain
from regulp.reports.deviations import reasons
from regulp.reports.wording import measurement
from regulp.results.evidence import Verdict
from regulp.results.phrases import KIND_WORDS, clipped, counted, failure_count, listed, one_line, settings
from regulp.results.places import describe_device, whereabouts
from regulp.results.record import ClaimResult, Record, Resumed, Soak
from regulp.results.verdicts import has_judged, replaces_promises, scope_limits, worst_verdict

_NEWS_FIRST = (Verdict.FAIL, Verdict.ERROR, Verdict.UNSUPPORTED, Verdict.NOT_RUN, Verdict.KNOWN)


@dataclass(frozen=True)
class Headline:
    verdict: Verdict
    title: str
    counts: str


@dataclass(frozen=True)
class Finding:
    """Holds claims that did not pass, for one cause."""

    verdict: Verdict
    cause: str
    claims: list[ClaimResult]


def verdict_counts(claims: Iterable[ClaimResult]) -> dict[Verdict, int]:
    counts = Counter(claim.verdict for claim in claims)
    return {verdict: counts[verdict] for verdict in Verdict if counts[verdict]}


def headline(record: Record) -> Headline:
    """Sum up the run. Only a conformant record gets that word, so that a search for it finds no other."""
    counts = verdict_counts(record.claims)
    verdict = worst_verdict(record.claims)
    if record.problem and verdict is not Verdict.NOT_RUN:
        verdict = Verdict.ERROR
    elif record.failed_tests and verdict not in (Verdict.NOT_RUN, Verdict.ERROR):
        verdict = Verdict.FAIL
    failing = [claim for claim in record.claims if claim.verdict is Verdict.FAIL]
    if record.conformant:
        title = "Conformant"
    elif failing:
        title = "Fails custom claims" if all(c.promise.custom for c in failing) else "Does not conform"
    elif record.failed_tests:
        title = "Fails a test of the suites"
    elif verdict in (Verdict.ERROR, Verdict.NOT_RUN):
        title = "Unfinished, so no conclusion"
    elif not has_judged(record):
        title = "Nothing was judged"
    elif verdict is Verdict.UNSUPPORTED:
        title = _with_unsupported(record, counts)
        if record.exit_status == 0:
            verdict = worst_verdict(claim for claim in record.claims if claim.verdict is not verdict)
    elif verdict is Verdict.MEASURED:
        title = "Measured, with no verdict"
    elif verdict is Verdict.KNOWN:
        is_full = not (scope_limits(record) or replaces_promises(record))
        title = "Conforms only with known deviations" if is_full else "Known deviations only"
    else:
        title = "Passes a partial run" if scope_limits(record) else "Passes a custom spec"
    each = ", ".join(f"{count:,} {name}" for name, count in counts.items())
    return Headline(verdict, title, counted(len(record.claims), "claim") + (f": {each}" if each else ""))


def _with_unsupported(record: Record, counts: dict[Verdict, int]) -> str:
    """Say what is so of a run in which nothing failed, but the target declined some claims."""
    passed, known = counts.get(Verdict.PASS, 0), counts.get(Verdict.KNOWN, 0)
    judged = [
        f"{counted(passed, 'claim')} hold{'s' * (passed == 1)}" * bool(passed),
        f"{counted(known, 'claim')} {'has' if known == 1 else 'have'} known deviations" * bool(known),
    ]
    limit = "this toolkit cannot build" if "CANN" in record.target.identity else "this target cannot run"
    return ", ".join([*filter(None, judged), f"and {limit} {counts[Verdict.UNSUPPORTED]:,}"])


def qualifications(record: Record) -> dict[str, str]:
    """Return all that must be read with the headline, by label."""
    limits = scope_limits(record)
    custom = [claim.id for claim in record.claims if claim.promise.custom]
    stopped = record.scope.first_failure and any(claim.verdict is Verdict.FAIL for claim in record.claims)
    refused = any(claim.verdict is Verdict.UNSUPPORTED and claim.exit_status for claim in record.claims)
    measured = [f"{c.id}: {measurement(c)}" for c in record.claims if c.verdict is Verdict.MEASURED]
    notes = {
        "Measured": listed(measured, 5),
        "Unfinished": clipped(record.problem or "", 4000),
        "Nothing judged": record.claims and not (record.problem or has_judged(record)) and "no case was run.",
        "Soak": " ".join(map(_soak, record.soaks)),
        "Resumed": " ".join(map(_resumed, record.resumed)),
        "Before the resume": _earlier_trouble(record),
        "Failed tests": _failed_tests(record),
        "Caveat": clipped(record.target.caveat or "", 1000),
        "Partial": limits and f"{one_line('; '.join(limits))}. Only a full run can show conformance.",
        "Custom spec": custom and f"not the vendor's promise for {listed(custom, 5)}.",
        "Unsupported": refused and "such claims fail the run, unless --allow-unsupported names them.",
        "First failure": stopped and "each failing claim stopped early, so its counts are lower limits.",
    }
    return {label: words for label, words in notes.items() if isinstance(words, str) and words}


def _soak(soak: Soak) -> str:
    rate = f", which is 1 in {soak.results / soak.failed:,.0f}" if soak.failed else ""
    speed = f"{soak.results / max(soak.seconds, 1e-3) / 1e6:,.1f} M a second"
    done = f"{counted(soak.rounds, 'whole round')} in {soak.seconds:,.0f} s"
    return f"{done}; {counted(soak.results, 'result')} ({speed}), {soak.failed:,} failed{rate}."


def _resumed(taken: Resumed) -> str:
    when = " to ".join(dict.fromkeys((taken.earliest, taken.latest)))
    what = f"{counted(taken.parts, 'part')} of {counted(taken.claims, 'claim')}"
    return f"{what} came from a checkpoint of {when}; a probe of each claim gave the stored bits."


def _earlier_trouble(record: Record) -> str:
    notes = [
        f"{claim.id} had {counted(attempt.failed, 'failure') if attempt.failed else 'an ERROR'} at "
        f"{attempt.ended}{f' ({one_line(attempt.error, 120)})' if attempt.error else ''}"
        for claim in record.claims
        for attempt in claim.evidence.earlier
    ]
    return listed(notes, 6)


def _failed_tests(record: Record) -> str:
    counts = Counter(test for claim in record.claims for test in claim.evidence.failed_tests)
    named = [f"{test} ({one_line(line, 120)})" for test, line in record.failed_tests.items()]
    return listed(named + [f"{test} ({counted(claims, 'claim')})" for test, claims in counts.items()], 20)


def run_facts(record: Record, *, devices: bool = True) -> dict[str, str]:
    """Return what it takes, besides the command, to repeat the run."""
    scope, timing, target = record.scope, record.timing, record.target
    facts = {
        "Target": target.name,
        **{f"Identity: {name}": value for name, value in target.identity.items()},
        **{f"Option: {name}": value for name, value in target.options.items()},
        "Host": ", ".join(record.hosts),
        **{f"Device {device.key}": describe_device(device) for device in record.devices if devices},
        "Profile": scope.profile,
        "Seed": str(scope.seed),
        "Selection": " ".join(scope.selection) or "all claims",
        "Range": scope.range,
        "Shard": scope.shard,
        "Spec digest": record.spec_digest,
        "Inputs digest": scope.inputs,
        "Versions": settings(dict(sorted(record.versions.items()))),
        "Started": timing.started,
        "Time": f"{timing.seconds:,.1f} s; over all workers, {timing.target_seconds:,.1f} s in the target "
        f"and {timing.judge_seconds:,.1f} s judging",
        "Exit status": str(record.exit_status),
    }
    return {name: value for name, value in facts.items() if value}


def findings(record: Record) -> list[Finding]:
    """Group the claims that did not pass by cause: failures first, and first among them the diagnosed."""
    groups: dict[tuple[Verdict, str], list[ClaimResult]] = {}
    for claim in record.claims:
        if claim.verdict not in (Verdict.PASS, Verdict.MEASURED):
            groups.setdefault((claim.verdict, _cause(claim, record)), []).append(claim)
    found = [Finding(verdict, cause, claims) for (verdict, cause), claims in groups.items()]
    return sorted(found, key=lambda f: (_NEWS_FIRST.index(f.verdict), explain(f.claims[0]).strength))


def varied_failures(record: Record) -> list[ClaimResult]:
    """List the failing claims, one of each cause before a second of any, as the list may be cut short."""
    groups = [finding.claims for finding in findings(record) if finding.verdict is Verdict.FAIL]
    ranked = [(rank, claim) for claims in groups for rank, claim in enumerate(claims)]
    return [claim for _, claim in sorted(ranked, key=lambda pair: pair[0])]


def _cause(claim: ClaimResult, record: Record) -> str:
    if claim.verdict is Verdict.KNOWN:
        return listed(reasons(claim, record), 3, " | ")
    if claim.verdict is Verdict.FAIL:
        if not claim.tally.not_known:
            return failure_count(claim)
        if place := whereabouts(claim):
            return place
        if heading := explain(claim).heading:
            return one_line(heading)
        return ", ".join(words for kind, words in KIND_WORDS.items() if claim.tally.by_kind.get(kind))
    if problem := claim.evidence.problem:
        allowed = claim.verdict is Verdict.UNSUPPORTED and claim.unsupported_allowed
        return f"(allowed) {problem.message}" if allowed else problem.message
    return "selected, but not finished"

"""Derives verdicts from evidence, for a claim and for a whole record."""

from collections.abc import Iterable

from regulp.formats import FloatFormat
from regulp.results.evidence import Evidence, Suite, Tally, Verdict
from regulp.results.phrases import counted
from regulp.results.places import unreached
from regulp.results.record import ClaimResult, Promise, Record
from regulp.spec import Claim, Operation


def closest_reading(evidence: Evidence) -> str:
    """Name the reading with the fewest failures outside the deviations, then the fewest in all."""
    tallies = evidence.tallies
    return min(tallies, key=lambda name: (tallies[name].not_known, tallies[name].failed), default="")


def closest_tally(evidence: Evidence) -> Tally:
    """Return the tally of the closest reading, which is empty where nothing was judged."""
    return evidence.tallies.get(closest_reading(evidence)) or Tally()


def not_known(evidence: Evidence) -> int:
    """Count the failures that no deviation covers, under the reading that fits best."""
    return closest_tally(evidence).not_known


def has_error(evidence: Evidence) -> bool:
    """Return whether the target broke down. It may decline a claim, but not give up on it half way."""
    return bool(evidence.problem and (evidence.problem.verdict is Verdict.ERROR or evidence.checked))


def unstarted(claim: Claim, planned_parts: list[int], total_parts: int, *, complete: bool) -> ClaimResult:
    """Return the claim's entry in a record before anything has been run."""
    lead = claim.operands[claim.lead]
    promise = Promise(
        interface=claim.interface,
        dtype=claim.dtype,
        variant=claim.variant,
        text=claim.promise,
        bound=claim.real_ulp or claim.ulp,
        bound_is_real=claim.real_ulp is not None,
        table=claim.table,
        column=claim.column,
        cell=claim.cell,
        page=claim.page,
        note=claim.note,
        custom=claim.custom,
        lead_operand=lead.name,
        lead_format=lead.format.name,
        input_bits=claim.input_bits,
    )
    return ClaimResult(
        id=claim.id,
        verdict=Verdict.NOT_RUN,
        checked=0,
        failed=0,
        max_steps=0,
        max_error=0.0,
        reading="",
        coverage="sampled",
        promise=promise,
        planned_parts=planned_parts,
        total_parts=total_parts,
        plan_is_complete=complete,
        evidence=Evidence(),
    )


def concluded(result: ClaimResult, evidence: Evidence) -> ClaimResult:
    """Return `result` with this evidence in place of its own, and the verdict that follows."""
    tally = closest_tally(evidence)
    has_failed = tally.not_known or evidence.failed_tests or any(each.failed for each in evidence.earlier)
    if has_error(evidence):
        verdict = Verdict.ERROR
    elif has_failed and result.promise.has_bound:
        verdict = Verdict.FAIL
    elif evidence.problem:
        verdict = Verdict.UNSUPPORTED
    elif not set(result.planned_parts) <= set(evidence.parts) or not evidence.checked:
        verdict = Verdict.NOT_RUN
    elif not result.promise.has_bound:
        verdict = Verdict.MEASURED
    else:
        verdict = Verdict.KNOWN if tally.failed else Verdict.PASS
    complete = result.plan_is_complete and len(evidence.parts) == result.total_parts
    return result.model_copy(
        update={
            "verdict": verdict,
            "checked": evidence.checked,
            "failed": tally.failed,
            "max_steps": tally.max_steps,
            "max_error": tally.max_error,
            "reading": closest_reading(evidence),
            "coverage": "complete" if complete else "sampled",
            "evidence": evidence,
        }
    )


def scope_limits(record: Record) -> list[str]:
    """List each way in which the record's scope is less than full, in words."""
    scope = record.scope
    limits = {
        f"{len(record.claims)} of {scope.claims_in_spec} claims": len(record.claims) < scope.claims_in_spec,
        f"suites: {', '.join(scope.suites) or 'some'}": set(scope.suites) != set(Suite),
        f"range {scope.range}": scope.range is not None,
        f"shard {scope.shard}": scope.shard is not None,
        "the smoke profile": scope.profile == "smoke",
        "inputs from a file": scope.profile == "file",
        "no order probe of all claims together": scope.lacks_order_probe,
        **{
            f"{counted(claims, 'claim')} not on every core of {device}": True
            for device, claims in unreached(record).items()
        },
    }
    return [words for words, applies in limits.items() if applies]


def replaces_promises(record: Record) -> bool:
    """Return whether the user's spec replaced some of the vendor's promises, perhaps by looser ones."""
    return any(claim.promise.custom and claim.promise.table for claim in record.claims)


def has_judged(record: Record) -> bool:
    """Return whether any case at all was judged, without which no run succeeds."""
    return any(claim.checked for claim in record.claims)


def sealed(record: Record) -> Record:
    """Return `record` with its exit status and the word on conformance filled in."""
    status = 2 if record.problem else max((claim.exit_status for claim in record.claims), default=2)
    status = status or (1 if record.failed_tests else 0 if has_judged(record) else 2)
    all_pass = status == 0 and all(claim.verdict is Verdict.PASS for claim in record.claims)
    conformant = all_pass and not scope_limits(record) and not replaces_promises(record)
    return record.model_copy(update={"exit_status": status, "conformant": conformant})


def suites_of(claim: Claim) -> list[Suite]:
    """List the suites that have cases of the claim. Integers and copied bits have only ordinary cases."""
    computes = isinstance(claim.source, FloatFormat) and claim.operation is not Operation.DUPLICATE
    return list(Suite) if computes else [Suite.ACCURACY]


def worst_verdict(claims: Iterable[ClaimResult]) -> Verdict:
    return max((claim.verdict for claim in claims), key=list(Verdict).index, default=Verdict.NOT_RUN)


def is_judged(result: ClaimResult) -> bool:
    return result.verdict in (Verdict.PASS, Verdict.KNOWN, Verdict.MEASURED, Verdict.FAIL)

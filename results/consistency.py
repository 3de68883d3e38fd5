"""Checks that a stored record agrees with itself, so that no report shows what its evidence does not."""

from collections import Counter
from collections.abc import Iterator

from regulp.formats import FORMATS
from regulp.results.evidence import BIN_BITS, STEP_BUCKETS, Tally
from regulp.results.record import ClaimResult, Record
from regulp.results.verdicts import concluded, sealed

_CONCLUSIONS = ("verdict", "checked", "failed", "max_steps", "max_error", "reading", "coverage")


def contradictions(record: Record) -> Iterator[str]:
    claims = record.claims + record.elsewhere
    yield from (f"{name} is listed twice" for name, n in Counter(c.id for c in claims).items() if n > 1)
    for claim in claims:
        yield from (f"{claim.id}: {fault}" for fault in _claim(claim, len(record.deviations)))
    yield from _differences(record, sealed(record), ("conformant", "exit_status"))


def _differences(stored: object, derived: object, names: tuple[str, ...]) -> Iterator[str]:
    for name in names:
        if getattr(stored, name) != getattr(derived, name):
            yield f"{name} is {getattr(stored, name)}, but the evidence gives {getattr(derived, name)}"


def _claim(claim: ClaimResult, entries: int) -> Iterator[str]:
    evidence = claim.evidence
    lead = FORMATS.get(claim.promise.lead_format)
    if lead is None:
        yield f"unknown format {claim.promise.lead_format!r}"
        return
    for parts in (claim.planned_parts, evidence.parts):
        if len(set(parts)) < len(parts) or max(parts, default=-1) >= claim.total_parts:
            yield f"its parts are not distinct ones of the {claim.total_parts} planned"
    if evidence.checked and not evidence.tallies:
        yield "cases were checked, but there is no tally of them"
    bins = set(evidence.digests)
    for tally in evidence.tallies.values():
        bins |= tally.error_by_bin.keys() | tally.failed_by_bin.keys()
        yield from _tally(tally, evidence.checked, entries)
    if stray := bins.difference(range(1 << min(BIN_BITS, lead.bits))):
        yield f"{lead.name} has no bin {min(stray)}"
    yield from _differences(claim, concluded(claim, evidence), _CONCLUSIONS)


def _tally(tally: Tally, checked: int, entries: int) -> Iterator[str]:
    if not tally.known <= tally.failed <= checked:
        yield f"{tally.known} known of {tally.failed} failed of {checked} checked"
    if max(sum(tally.by_kind.values()), sum(tally.failed_by_bin.values())) > tally.failed:
        yield f"more failures are counted by kind or bin than the {tally.failed} in all"
    if not tally.not_known and (tally.failures or any(extent.count for extent in tally.extents.values())):
        yield "failures are listed, but not counted"
    if tally.known > sum(tally.by_deviation.values()) or not all(
        0 <= entry < entries for entry in tally.by_deviation
    ):
        yield "failures are known by no entry of the deviations"
    if any(len(extent.lowest) != len(extent.highest) for extent in tally.extents.values()):
        yield "an extent has different numbers of lowest and highest patterns"
    if unknown := tally.histogram.keys() - STEP_BUCKETS:
        yield f"the histogram has no bucket {min(unknown)!r}"

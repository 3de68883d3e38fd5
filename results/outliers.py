"""Compares any number of runs, such as a lab's chips or one chip's nights, and finds the odd ones out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

from regulp.results.comparing import compare_records
from regulp.results.evidence import Verdict
from regulp.results.places import cores_used
from regulp.results.record import DeviceInfo, Record

Trait = tuple[str, str, Hashable]
"""A claim or the run, what is compared, and whatever two runs must share for it to be comparable."""


@dataclass
class Standing:
    """Holds the little of one run that the table needs, so that hundreds fit in memory."""

    name: str
    started: str
    hosts: list[str]
    devices: list[DeviceInfo]
    verdicts: Counter[Verdict]
    traits: dict[Trait, Hashable]
    regressions: dict[str, str]
    """Says how the run is worse than the first run, or than the most typical one."""
    oddities: dict[str, str] = field(default_factory=dict)
    """By claim, how the run differs from most of the others."""


def rank_runs(names: Sequence[str], load: Callable[[str], Record], *, same_bits: bool) -> list[Standing]:
    """Return the runs with the odd ones out first."""
    first, runs = load(names[0]), list[Standing]()
    for name in names:
        record = load(name) if runs else first
        regressions = compare_records(first, record, same_bits=same_bits).regressions
        verdicts = Counter(claim.verdict for claim in record.claims)
        runs.append(
            Standing(
                name,
                record.timing.started,
                record.hosts,
                record.devices,
                verdicts,
                _traits(record),
                regressions,
            )
        )
    votes = defaultdict[Trait, Counter[Hashable]](Counter)
    for run in runs:
        for trait, value in run.traits.items():
            votes[trait][value] += 1
    for trait, counts in votes.items():
        subject, what, _ = trait
        if what == "verdict":
            counts[None] = len(runs) - counts.total()
        usual = counts.most_common(1)[0][0]
        for run in runs if len(+counts) > 1 else ():
            if (value := run.traits.get(trait, None if what == "verdict" else usual)) != usual:
                words = "other bits" if what == "bits" else f"{value or 'missing'}, not {usual or 'missing'}"
                run.oddities.setdefault(subject, words)
    typical = min(runs, key=lambda run: len(run.oddities))
    if typical is not runs[0]:
        baseline = load(typical.name)
        for run in (run for run in runs if run.oddities):
            run.regressions |= compare_records(baseline, load(run.name), same_bits=same_bits).regressions
    return sorted(runs, key=lambda run: (-len(run.oddities), -len(run.regressions)))


def _traits(record: Record) -> dict[Trait, Hashable]:
    traits: dict[Trait, Hashable] = {("the run", "cores", None): f"{cores_used(record)} cores"}
    for claim in record.claims:
        evidence = claim.evidence
        traits[claim.id, "verdict", None] = claim.verdict
        if record.scope.inputs and evidence.digests and not evidence.problem:
            same_inputs = record.scope.inputs, tuple(evidence.parts), tuple(record.scope.suites)
            traits[claim.id, "bits", same_inputs] = hash(frozenset(evidence.digests.items()))
    return traits

"""Adds up evidence. The sum is the same in any order, so workers, shards and resumes all agree."""

import operator
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TypeVar

from regulp.results.evidence import (
    MOST_DISTINCT,
    STEP_BUCKETS,
    Case,
    Diagnosis,
    DistinctInputs,
    Evidence,
    Extent,
    Likeness,
    Places,
    Tally,
    Traits,
    Verdict,
)
from regulp.results.places import cores_in, cores_text, largest_cells

FAILURES_PER_GROUP = 3
"""This many examples are kept for each kind and suite."""
WORST_CASES = 3

Key = TypeVar("Key", bound=str | int)
Value = TypeVar("Value")


def combine(one: Evidence, other: Evidence) -> Evidence:
    """Add the evidence of two different parts of a plan."""
    problems = [problem for problem in (one.problem, other.problem) if problem]
    shrunk = [case for case in (one.minimal, other.minimal) if case]
    readings = one.tallies | other.tallies
    return Evidence(
        parts=sorted(one.parts + other.parts),
        checked=one.checked + other.checked,
        left_out=one.left_out + other.left_out,
        searched=one.searched + other.searched,
        repeated=one.repeated + other.repeated,
        compared=one.compared + other.compared,
        ran_on=_joined(
            one.ran_on, other.ran_on, lambda a, b: a if a == b else cores_text(cores_in(f"{a},{b}"))
        ),
        places=_either(one.places, other.places, _places),
        failed_after=min(filter(None, (one.failed_after, other.failed_after)), default=None),
        escalated=one.escalated + other.escalated,
        audited=one.audited + other.audited,
        tallies={
            name: _tallies(one.tallies.get(name) or Tally(), other.tallies.get(name) or Tally())
            for name in readings
        },
        digests=_joined(one.digests, other.digests, _digests),
        observations=_joined(one.observations, other.observations, min),
        earlier=sorted(one.earlier + other.earlier, key=lambda attempt: attempt.ended),
        failed_tests=_joined(one.failed_tests, other.failed_tests, min),
        diagnosis=_either(one.diagnosis, other.diagnosis, _diagnoses),
        minimal=min(shrunk, key=_simplicity, default=None),
        problem=min(problems, key=lambda p: (p.verdict is not Verdict.ERROR, p.message), default=None),
    )


def worst_failures(cases: Iterable[Case]) -> list[Case]:
    """Keep a few distinct cases of each kind and suite, furthest from the right result first."""
    kept: list[Case] = []
    for case in _ranked(cases, lambda case: -(1 << 62 if case.steps is None else case.steps)):
        if sum((other.kind, other.suite) == (case.kind, case.suite) for other in kept) < FAILURES_PER_GROUP:
            kept.append(case)
    return kept


def largest_errors(cases: Iterable[Case]) -> list[Case]:
    return _ranked(cases, lambda case: -(case.error or 0.0))[:WORST_CASES]


def first_of_each(cases: Iterable[Case], key: Callable[[Case], Hashable]) -> list[Case]:
    """Keep the first of the cases that share a key."""
    first: dict[Hashable, Case] = {}
    for case in cases:
        first.setdefault(key(case), case)
    return list(first.values())


def _ranked(cases: Iterable[Case], rank: Callable[[Case], float]) -> list[Case]:
    in_order = sorted(cases, key=lambda case: (rank(case), case.position))
    return first_of_each(in_order, lambda case: case.reproducer)


def _simplicity(case: Case) -> tuple[int, int]:
    return sum(int(bits, 16).bit_count() for shown in case.operands for bits in shown.bits), case.position


def _joined(
    one: Mapping[Key, Value], other: Mapping[Key, Value], join: Callable[[Value, Value], Value]
) -> dict[Key, Value]:
    both = {key: join(one[key], other[key]) for key in one.keys() & other.keys()}
    return dict(sorted({**one, **other, **both}.items()))


def _either(one: Value | None, other: Value | None, join: Callable[[Value, Value], Value]) -> Value | None:
    return join(one, other) if one and other else one or other


def _digests(one: str, other: str) -> str:
    return f"{(int(one, 16) + int(other, 16)) % (1 << 64):016x}"


def _diagnoses(one: Diagnosis, other: Diagnosis) -> Diagnosis:
    return Diagnosis(
        compared=one.compared + other.compared,
        models={name: phrase for name, phrase in one.models.items() if name in other.models},
        failures=one.failures and other.failures and one.failures + other.failures,
        likeness={
            name: _likeness(each, other.likeness[name])
            for name, each in one.likeness.items()
            if name in other.likeness
        },
        traits=_traits(one.traits, other.traits),
    )


def _likeness(one: Likeness, other: Likeness) -> Likeness:
    return Likeness(
        phrase=one.phrase,
        reproduced=one.reproduced + other.reproduced,
        extra=one.extra + other.extra,
        differences=_either(one.differences, other.differences, _traits),
    )


def _traits(one: Traits, other: Traits) -> Traits:
    return Traits(
        inputs=[trait for trait in one.inputs if trait in other.inputs],
        results=[trait for trait in one.results if trait in other.results],
    )


def _places(one: Places, other: Places) -> Places:
    return Places(
        by_core=_joined(one.by_core, other.by_core, lambda a, b: _joined(a, b, operator.add)),
        by_lane=_joined(one.by_lane, other.by_lane, operator.add),
        by_cell=largest_cells(_joined(one.by_cell, other.by_cell, operator.add)),
        bits=sorted({*one.bits, *other.bits}),
        by_route=_joined(one.by_route, other.by_route, operator.add),
    )


def joint_extent(one: Extent, other: Extent) -> Extent:
    """Return how far the failures of both extents reach."""
    return Extent(
        count=one.count + other.count,
        max_steps=None
        if one.max_steps is None or other.max_steps is None
        else max(one.max_steps, other.max_steps),
        lowest=list(map(min, one.lowest, other.lowest)),
        highest=list(map(max, one.highest, other.highest)),
    )


def _distinct_inputs(one: DistinctInputs, other: DistinctInputs) -> DistinctInputs:
    digests = sorted({*one.digests, *other.digests})
    if one.too_many or other.too_many or len(digests) > MOST_DISTINCT:
        return DistinctInputs(too_many=True)
    return DistinctInputs(failures=one.failures + other.failures, digests=digests)


def _tallies(one: Tally, other: Tally) -> Tally:
    histogram = _joined(one.histogram, other.histogram, operator.add)
    return Tally(
        failed=one.failed + other.failed,
        known=one.known + other.known,
        by_kind=_joined(one.by_kind, other.by_kind, operator.add),
        by_suite=_joined(one.by_suite, other.by_suite, operator.add),
        by_rule=_joined(one.by_rule, other.by_rule, operator.add),
        by_deviation=_joined(one.by_deviation, other.by_deviation, operator.add),
        extents=_joined(one.extents, other.extents, joint_extent),
        known_extents=_joined(one.known_extents, other.known_extents, joint_extent),
        distinct=_distinct_inputs(one.distinct, other.distinct),
        histogram={bucket: histogram[bucket] for bucket in STEP_BUCKETS if bucket in histogram},
        max_steps=max(one.max_steps, other.max_steps),
        max_error=max(one.max_error, other.max_error),
        error_by_bin=_joined(one.error_by_bin, other.error_by_bin, max),
        failed_by_bin=_joined(one.failed_by_bin, other.failed_by_bin, operator.add),
        failures=worst_failures(one.failures + other.failures),
        known_failures=worst_failures(one.known_failures + other.known_failures),
        worst=largest_errors(one.worst + other.worst),
    )

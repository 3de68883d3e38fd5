"""Chooses the cases that a report shows for a claim, and puts them into words."""

from collections.abc import Iterator

from regulp.results.combining import first_of_each
from regulp.results.evidence import MOST_ERROR, MOST_STEPS, Case, Kind, Shown
from regulp.results.phrases import KIND_WORDS, one_line, printable, settings, steps, ulps
from regulp.results.record import ClaimResult

SHOWN_ELEMENTS = 8
"""The elements shown of a wide operand. Its reproducer has them all."""


def has_distance(case: Case) -> bool:
    """Return whether steps and ulps say how wrong the case is, as they do not for a sign or a NaN."""
    if case.kind is None:
        return True
    from_nan = case.kind is Kind.SPECIAL_VALUE and any("nan" in shown.values for shown in case.operands)
    return 0 < (case.steps or 0) < MOST_STEPS and (case.error or 0) < MOST_ERROR and not from_nan


def mismatch(case: Case) -> str:
    """Quote a failing case's result, as in `-0.0 in place of 0.0`: in bits where the values read alike."""
    for part in ("values", "bits"):
        got, want = (
            ", ".join(word for shown in results for word in getattr(shown, part))
            for results in (case.got, case.want)
        )
        if got != want:
            return f"({got}) in place of ({want})" if "," in got else f"{got} in place of {want}"
    return KIND_WORDS[case.kind or Kind.OVER_BOUND]


def case_title(case: Case) -> str:
    """Say why the case failed, by how much, and where it ran."""
    facts = [KIND_WORDS[case.kind]] if case.kind else []
    if case.steps is not None and has_distance(case):
        facts.append(steps(case.steps))
        if case.error is not None:
            facts.append(f"real error {ulps(case.error)} ulp")
    if case.lane is not None:
        facts.append(f"lane {case.lane}")
    if case.repeats:
        facts.append(
            case.repeats + " in a run" * (case.repeats == "repeatable" and case.only_in_run_of is not None)
        )
    if case.place:
        facts.append(one_line(settings(case.place)))
    return ", ".join(facts)


def case_rows(case: Case) -> Iterator[tuple[str, str, str]]:
    """Yield the label, bits and values of each operand, then of what the target gave and should have."""
    for operand in case.operands:
        yield _row(operand.name, operand)
    for label, results in (
        ("got", case.got),
        ("others" if case.kind is Kind.INCONSISTENT else "want", case.want),
    ):
        for result in results:
            yield _row(label if result.name in ("result", label) else f"{label} {result.name}", result)


def _row(label: str, shown: Shown) -> tuple[str, str, str]:
    hidden = len(shown.bits) - SHOWN_ELEMENTS
    bits = " ".join(shown.bits[:SHOWN_ELEMENTS]) + (f" and {hidden} more" if hidden > 0 else "")
    values = ", ".join(shown.values[:SHOWN_ELEMENTS]) + (
        ", ..." if len(shown.values) > SHOWN_ELEMENTS else ""
    )
    return label, bits, values


def case_table(case: Case) -> list[str]:
    """Align `case_rows` in columns. The values of a wide operand go under its bits."""
    rows = list(case_rows(case))
    label_width = max((len(label) for label, _, _ in rows), default=0)
    bits_width = max((len(bits) for _, bits, _ in rows if len(bits) <= 32), default=0)
    lines = []
    for label, bits, values in rows:
        if len(bits) <= bits_width:
            lines.append(f"{label:{label_width}}  {bits:{bits_width}}  {values}".rstrip())
        else:
            lines += [f"{label:{label_width}}  {bits}", f"{'':{label_width}}  {values}"]
    return lines


def describe_case(case: Case) -> str:
    """Return several lines of plain text, of which the last is the reproducer."""
    return printable("\n  ".join([case_title(case), *case_table(case), case.reproducer]))


def ranked_failures(result: ClaimResult) -> list[Case]:
    """List the failing examples: the one with the largest error, the worst of each other sort, the rest.

    Failures that a deviation covers are listed only where there are no others.
    """
    tally = result.tally
    earlier = [case for attempt in result.evidence.earlier for case in attempt.failures]
    cases = tally.failures or earlier or tally.known_failures
    # The failures are kept by steps, so the largest real errors are often only in `worst`.
    if not (tally.known and (tally.failures or earlier)):
        cases = first_of_each(cases + [case for case in tally.worst if case.kind], _key)
    by_error = sorted(cases, key=lambda case: -(case.error or 0))
    by_steps = sorted(by_error, key=lambda case: -(case.steps or 0))
    one_of_each = {(case.kind, case.steps is None): case for case in reversed(by_error)}
    leaders = [*by_error[:1], *by_steps[:1], *(c for c in by_error if c in one_of_each.values())]
    return first_of_each(leaders + by_error, _key)


def telling_cases(result: ClaimResult, most: int) -> list[tuple[str, Case]]:
    """Label up to `most` failures, and the shrunk one. A claim without failures has its largest errors."""
    failures, largest = ranked_failures(result), result.tally.worst
    if not result.promise.has_bound:
        cases = first_of_each(largest[: max(most - len(failures), 1)] + failures, _key)
        return [("", case) for case in cases[:most]]
    cases = (failures or largest)[:most]
    shrunk = result.evidence.minimal
    labelled = [("shrunk: " * (shrunk is not None and _key(case) == _key(shrunk)), case) for case in cases]
    # Where the failures are small, the largest error that a report quotes can be that of a passing case.
    quoted = failures and has_distance(failures[0]) and (failures[0].error or 0) < result.max_error
    if quoted and largest and not largest[0].kind:
        labelled.insert(1, ("the largest error, in a case that passes: ", largest[0]))
        del labelled[most:]
    if shrunk and most > 1 and not any(label for label, _ in labelled):
        labelled.insert(1, ("shrunk: ", shrunk))
    return labelled


def _key(case: Case) -> tuple[Kind | None, str]:
    return case.kind, " ".join(bits for shown in case.operands + case.got for bits in shown.bits)

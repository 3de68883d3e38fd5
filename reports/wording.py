"""The words for cases and claims that every rendering shares."""

from collections.abc import Iterator

from regulp.reports import causes
from regulp.results.phrases import KIND_WORDS, counted, one_line, printable, settings, ulps
from regulp.results.places import whereabouts
from regulp.results.record import STEP_BUCKETS, Case, ClaimResult, Kind, Shown

SHOWN_ELEMENTS = 8
"""Of a wide operand. Its reproducer has them all."""


def case_title(case: Case) -> str:
    """Why the case failed, by how much, and where it ran."""
    facts = [KIND_WORDS[case.kind]] if case.kind else []
    if case.steps is not None:
        facts.append(counted(case.steps, "step"))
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
    """The label, bits and values of each operand, then of what the target gave and should have given."""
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
    """`case_rows` in aligned columns. The values of a wide operand go under its bits."""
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
    """Several lines of plain text; the last is the reproducer."""
    return printable("\n  ".join([case_title(case), *case_table(case), case.reproducer]))


def telling_cases(result: ClaimResult, most: int) -> list[tuple[str, Case]]:
    """Labelled: up to `most` failures, the worst of each kind first, and the shrunk one after the first.

    A claim without failures has its largest errors instead.
    """
    tally = result.tally
    earlier = [case for attempt in result.evidence.earlier for case in attempt.failures]
    failures = tally.failures or earlier or tally.known_failures
    first_of_kind = {case.kind: case for case in reversed(failures)}
    cases = sorted(failures, key=lambda case: first_of_kind[case.kind] is not case) or tally.worst
    if not result.promise.has_bound:
        largest = [case for case in tally.worst if case not in failures]
        return [("", case) for case in [*largest[: max(most - len(failures), 1)], *failures][:most]]
    labelled = [("", case) for case in cases[:most]]
    if shrunk := result.evidence.minimal:
        if any(case.reproducer == shrunk.reproducer for case in cases[:most]):
            return [("shrunk: " * (case.reproducer == shrunk.reproducer), case) for case in cases[:most]]
        labelled.insert(1, ("shrunk: ", shrunk))
    return labelled


def describe_failures(result: ClaimResult, most: int) -> str:
    """The facts of a failing claim and its most telling cases, as lines of plain text."""
    cases = (label + describe_case(case) for label, case in telling_cases(result, most))
    return "\n".join([*_claim_facts(result), *cases])


def failure_share(result: ClaimResult) -> str:
    """`failure_count` for a narrow column."""
    unexcused = result.failed - result.tally.known
    outside = f", {unexcused:,} not known" if 0 < unexcused < result.failed else ""
    return f"{result.failed:,} of {result.checked:,}{outside}"


def failure_kinds(result: ClaimResult) -> str:
    by_kind = result.tally.by_kind
    return ", ".join(f"{words} {by_kind[kind]:,}" for kind, words in KIND_WORDS.items() if by_kind.get(kind))


def failed_tests(result: ClaimResult) -> str:
    """Name the tests that failed, each with its failed line where no failing case explains it."""
    tests = result.evidence.failed_tests
    explained = result.tally.not_known
    return ", ".join(test if explained else f"{test} ({one_line(line)})" for test, line in tests.items())


def worst_error(result: ClaimResult) -> str:
    worst = f"{counted(result.max_steps, 'step')}, real error {ulps(result.max_error)} ulp"
    unmeasured = result.tally.histogram.get(STEP_BUCKETS[-1])
    return f"{worst}; {counted(unmeasured, 'case')} with no distance" if unmeasured else worst


def measurement(result: ClaimResult) -> str:
    """Sum up a claim that has no bound."""
    wrong = f"; {result.failed:,} wrong at any bound ({failure_kinds(result)})" if result.failed else ""
    return f"at worst {worst_error(result)}, in {counted(result.checked, 'case')}{wrong}"


def reading(result: ClaimResult) -> str:
    """Empty for a claim without readings."""
    if not result.reading:
        return ""
    return f"{result.reading} (the closest; none fits)" if result.failed else result.reading


def other_models(result: ClaimResult) -> str:
    """Return the phrases of the models that the cases compared cannot tell from the one named."""
    return one_line("; ".join(causes.exact_matches(result)[1:]))


def diagnosis(result: ClaimResult) -> str:
    """Return the likely cause with the evidence for it, or nothing if the failures show none."""
    return one_line(causes.explain(result).sentence, 400)


def _claim_facts(result: ClaimResult) -> list[str]:
    """What a judged claim promised and what was measured, a line each."""
    custom = " (custom: differs from the vendor's table)" if result.promise.custom else ""
    facts = {
        "where": whereabouts(result),
        "promised": result.promise.text + custom,
        "worst": worst_error(result),
        "kinds": failure_kinds(result),
        "failed tests": failed_tests(result),
        "reading": reading(result),
        "diagnosis": diagnosis(result),
        "also matches": other_models(result),
    }
    return [f"{label}: {words}" for label, words in facts.items() if words]

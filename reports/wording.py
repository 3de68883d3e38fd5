"""The words for a claim's result that every rendering shares."""

from functools import reduce

from regulp.formats import FORMATS, FloatFormat
from regulp.reports import causes
from regulp.reports.examples import describe_case, has_distance, mismatch, ranked_failures, telling_cases
from regulp.results import bins
from regulp.results.combining import joint_extent
from regulp.results.evidence import MOST_DISTINCT, STEP_BUCKETS, Case, Tally
from regulp.results.phrases import (
    KIND_WORDS,
    counted,
    distinct_inputs,
    listed,
    one_line,
    repeats_note,
    steps,
    ulps,
)
from regulp.results.places import whereabouts
from regulp.results.record import ClaimResult


def describe_failures(result: ClaimResult, most: int) -> str:
    """Return the facts of a failing claim and its most telling cases, as lines of plain text."""
    cases = (label + describe_case(case) for label, case in telling_cases(result, most))
    return "\n".join([*_claim_facts(result), *cases])


def failure_share(result: ClaimResult) -> str:
    """Count the failures in fewer words than `failure_count`, for a narrow column."""
    not_known = result.tally.not_known
    outside = f", {not_known:,} not known" if 0 < not_known < result.failed else ""
    return f"{result.failed:,} of {result.checked:,}{outside}{repeats_note(result)}"


def failure_kinds(tally: Tally) -> str:
    by_kind = tally.by_kind
    return ", ".join(f"{words} {by_kind[kind]:,}" for kind, words in KIND_WORDS.items() if by_kind.get(kind))


def failed_tests(result: ClaimResult) -> str:
    """Name the tests that failed, each with its failed line where no failing case explains it."""
    tests = result.evidence.failed_tests
    explained = result.tally.not_known
    return ", ".join(test if explained else f"{test} ({one_line(line)})" for test, line in tests.items())


def telltale(result: ClaimResult) -> Case | None:
    """Return the failure to quote in place of the largest errors, where those would hide or distort it."""
    promise, failures = result.promise, ranked_failures(result)
    if not (failures and promise.has_bound):
        return None
    worst = result.max_error if promise.bound_is_real else result.max_steps
    if worst > promise.bound and has_distance(failures[0]) and "bit-exact" not in promise.text:
        return None
    return failures[0]


def worst_error(result: ClaimResult, *, brief: bool = False) -> str:
    """Say how wrong the worst result is: by its distance where that tells, and otherwise by its value."""
    tally = result.tally
    if case := telltale(result):
        return mismatch(case)
    if tally.known and tally.failures and result.promise.has_bound:
        return f"{steps(max(case.steps or 0 for case in tally.failures))} outside the deviations"
    words = steps(result.max_steps)
    if not result.promise.is_exact:
        words += f", {'' if brief else 'real error '}{ulps(result.max_error)} ulp"
    if not brief and (unmeasured := tally.histogram.get(STEP_BUCKETS[-1])):
        words += f"; {counted(unmeasured, 'case')} with a wrong or missing NaN or infinity"
    return words


def measurement(result: ClaimResult) -> str:
    """Sum up a claim that has no bound."""
    wrong = f"; {result.failed:,} wrong at any bound ({failure_kinds(result.tally)})" if result.failed else ""
    return f"at worst {worst_error(result)}, in {counted(result.checked, 'case')}{wrong}"


def failing_inputs(result: ClaimResult) -> str:
    """Say how many different inputs failed, and give the least and the greatest of each operand."""
    if sum(result.tally.failed_by_bin.values()) < result.failed:
        # The inputs of a device's inconsistent results are not tallied.
        return ""
    count = distinct_inputs(result)
    many = f"more than {MOST_DISTINCT} distinct inputs" * result.tally.distinct.too_many
    facts = [counted(count, "distinct input") if count else many, *_extents(result)]
    return "; ".join(filter(None, facts))


def _extents(result: ClaimResult) -> list[str]:
    tally, promise = result.tally, result.promise
    extents = [*tally.extents.values(), *tally.known_extents.values()]
    examples = tally.failures + tally.known_failures
    failing = {index for index, count in tally.failed_by_bin.items() if count}
    if not (examples and extents) or sum(extent.count for extent in extents) < result.failed:
        # Release 0.1.0 kept no extent of known failures, but only the plot's bins.
        ranges = listed(bins.describe_ranges(promise.lead_format, failing), 3)
        return [f"{promise.lead_operand} somewhere within {ranges}"] if ranges else []
    reach = reduce(joint_extent, extents)
    element, signs = FORMATS[promise.lead_format], bins.sign_bits(promise.lead_format, failing)
    words = []
    for shown, low, high in zip(examples[0].operands, reach.lowest, reach.highest, strict=False):
        name, codes = shown.name, sorted({low, high})
        if isinstance(element, FloatFormat) and element.sign_bit:
            # Extents leave out the sign, which the bins tell for the lead operand.
            if name == promise.lead_operand and len(shown.bits) == len(signs) == 1:
                codes = [code | min(signs) for code in codes]
            else:
                name = f"|{name}|"
        if shown.name != "mask":
            ends = " to ".join(f"{element.hex(code)} ({element.show(code)})" for code in codes)
            words.append(f"{name} {'from' if low < high else 'only'} {ends}")
    return words


def reading(result: ClaimResult) -> str:
    """Name the reading that fits, or the closest. A claim without readings has none."""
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
    """List what a judged claim promised and what was measured, a line each."""
    custom = " (custom: differs from the vendor's table)" if result.promise.custom else ""
    facts = {
        "where": one_line(whereabouts(result)),
        "promised": result.promise.text + custom,
        "worst": worst_error(result),
        "kinds": failure_kinds(result.tally),
        "inputs": failing_inputs(result),
        "failed tests": failed_tests(result),
        "reading": reading(result),
        "diagnosis": diagnosis(result),
        "also matches": other_models(result),
    }
    return [f"{label}: {words}" for label, words in facts.items() if words]

"""Compares two runs: verdicts, errors and readings, and the outputs themselves through their digests."""

from dataclasses import dataclass, field

from regulp.results import phrases
from regulp.results.bins import describe_ranges
from regulp.results.evidence import Verdict
from regulp.results.places import cores_in, cores_used
from regulp.results.record import ClaimResult, Record, Scope
from regulp.results.verdicts import has_judged, is_judged, worst_verdict
from regulp.spec.batches import InputRange

RANGES_PER_CLAIM = 6
_PROFILES = ("smoke", "standard", "exhaustive")


@dataclass
class Comparison:
    """Says what changed from run A, the baseline, to run B. Each mapping is from a claim's id to words."""

    regressions: dict[str, str] = field(default_factory=dict)
    changes: dict[str, str] = field(default_factory=dict)
    different_bits: dict[str, str] = field(default_factory=dict)
    same_bits: list[str] = field(default_factory=list)
    not_comparable: dict[str, list[str]] = field(default_factory=dict)
    """The claims in both runs whose digests say nothing, by the reason."""


def compare_records(before: Record, after: Record, *, same_bits: bool = False) -> Comparison:
    """Compare two runs. With `same_bits`, outputs that differ or cannot be compared are regressions too."""
    found = Comparison()
    for test, line in after.failed_tests.items():
        if test not in before.failed_tests:
            found.regressions[test] = f"failed: {phrases.one_line(line)}"
    if not (after.problem or has_judged(after)):
        found.regressions["the run"] = "B judged nothing"
    if after.problem:
        found.regressions["the run"] = f"B did not finish: {phrases.one_line(after.problem)}"
    if cores_used(after) < cores_used(before):
        found.regressions["the cores"] = f"{cores_used(before)} -> {cores_used(after)}"
    olds, news = ({claim.id: claim for claim in record.claims} for record in (before, after))
    for name in olds | news:
        old, new = olds.get(name), news.get(name)
        if new is None:
            found.regressions[name] = f"{olds[name].verdict} -> missing"
        elif old is None:
            (found.regressions if new.exit_status else found.changes)[name] = f"missing -> {new.verdict}"
        else:
            obstacle = _obstacle(old, new, plans={before.scope.inputs, after.scope.inputs})
            lost = _lost_coverage(old, new, before.scope, after.scope)
            _compare_judgements(old, new, found, lost, same_inputs=not obstacle)
            if obstacle:
                found.not_comparable.setdefault(obstacle, []).append(name)
            elif ranges := _different_ranges(old, new):
                found.different_bits[name] = ranges
            else:
                found.same_bits.append(name)
    if same_bits:
        unknown = {
            name: why for why, names in found.not_comparable.items() for name in names if news[name].checked
        }
        for name, words in (unknown | dict.fromkeys(found.different_bits, "other bits")).items():
            found.regressions.setdefault(name, words)
    return found


def _obstacle(old: ClaimResult, new: ClaimResult, plans: set[str]) -> str:
    """Say why the two sets of digests cannot be compared; empty where they can."""

    def inputs(result: ClaimResult) -> object:
        evidence = result.evidence
        planned = evidence.checked + evidence.left_out - evidence.searched - evidence.repeated
        return sorted(evidence.parts), result.total_parts, planned

    if "" in plans:
        return "the inputs came from a file"
    if len(plans) > 1:
        return "the runs planned different inputs (profile, seed, range or release)"
    if not all(is_judged(result) and not result.evidence.problem for result in (old, new)):
        return "not judged to the end in both runs"
    if not (old.evidence.digests or new.evidence.digests):
        return "there are no digests of the outputs"
    return "the runs covered different parts of the plan" if inputs(old) != inputs(new) else ""


def _lost_coverage(old: ClaimResult, new: ClaimResult, was: Scope, now: Scope) -> str:
    """Say in what way B tried less of the claim than A did; empty where it tried as much."""
    cores = [sum(len(cores_in(text)) for text in each.evidence.ran_on.values()) for each in (old, new)]
    if 0 < cores[1] < cores[0]:
        return f"{cores[0]} -> {cores[1]} cores"
    if new.coverage == "complete":
        return ""
    # Counts vary a little with the seed and the release, so they decide only where there is no plan.
    ranked = was.profile in _PROFILES and now.profile in _PROFILES
    parts = (len(new.evidence.parts) * old.total_parts, len(old.evidence.parts) * new.total_parts)
    losses = {
        f"range {was.range or 'all'} -> {now.range}": now.range
        and (not was.range or InputRange.union(now.ranges + was.ranges) != now.ranges),
        f"profile {was.profile} -> {now.profile}": ranked
        and _PROFILES.index(now.profile) < _PROFILES.index(was.profile),
        f"suites: only {', '.join(now.suites) or 'some'}": not set(was.suites) <= set(now.suites),
        f"{len(new.evidence.parts)} of {new.total_parts} parts": parts[0] < parts[1]
        or (was.inputs == now.inputs and not set(old.evidence.parts) <= set(new.evidence.parts)),
        f"{old.checked:,} -> {new.checked:,} cases": old.coverage == "complete"
        or (not ranked and new.checked < old.checked),
    }
    return next((words for words, applies in losses.items() if applies), "")


def _different_ranges(old: ClaimResult, new: ClaimResult) -> str:
    indexes = {index for index, _ in old.evidence.digests.items() ^ new.evidence.digests.items()}
    if not indexes:
        return ""
    ranges = phrases.listed(describe_ranges(new.promise.lead_format, indexes), RANGES_PER_CLAIM)
    both = f"both {new.verdict}" if old.verdict is new.verdict else f"{old.verdict} -> {new.verdict}"
    return f"{both}; {new.promise.lead_operand} within {ranges}"


def _compare_judgements(
    old: ClaimResult, new: ClaimResult, found: Comparison, lost: str, *, same_inputs: bool
) -> None:
    def facts(result: ClaimResult) -> dict[str, str]:
        share = f"{result.failed:,}" + ("" if same_inputs else f" of {result.checked:,}")
        return {
            "promise": result.promise.text,
            "failed": share if result.failed else "0",
            "known": f"{result.tally.known:,}",
            "max steps": f"{result.max_steps:,}",
            "real error": phrases.ulps(result.max_error),
            "reading": result.reading or "none",
            "coverage": result.coverage,
        }

    words = []
    worse = _verdict_is_worse(old, new)
    if is_judged(old) and is_judged(new):
        was, now = facts(old), facts(new)
        words = [f"{name} {was[name]} -> {now[name]}" for name in was if was[name] != now[name]]
        if lost:
            worse = True
            words.append(f"less coverage: {lost}")
        if gain := _gained_failures(old, new, same_inputs=same_inputs):
            worse = True
            words.append(gain)
        elif words and _differs_only_by_search(old, new, same_inputs=same_inputs):
            words.append("the planned cases gave the same bits, and only the search differs")
    elif new.failed:
        worse |= new.verdict is Verdict.FAIL
        words.append(phrases.failure_count(new))
    elif new.evidence.problem and old.verdict is not new.verdict:
        words.append(phrases.one_line(new.evidence.problem.message, 200))
    if worse or words or old.verdict is not new.verdict:
        verdicts = " -> ".join(dict.fromkeys((old.verdict, new.verdict)))
        (found.regressions if worse else found.changes)[new.id] = "; ".join([verdicts, *words])


def _verdict_is_worse(old: ClaimResult, new: ClaimResult) -> bool:
    went_unjudged = is_judged(old) and not is_judged(new)
    return went_unjudged or worst_verdict([old, new]) is not old.verdict


def _differs_only_by_search(old: ClaimResult, new: ClaimResult, *, same_inputs: bool) -> bool:
    """Return whether only the search differs. It stops at a failure, unless a deviation covers that."""
    same_outputs = same_inputs and old.evidence.digests == new.evidence.digests
    return same_outputs and old.evidence.searched != new.evidence.searched


def _gained_failures(old: ClaimResult, new: ClaimResult, *, same_inputs: bool) -> str:
    """Say what failures B gained, even where others went away or a deviation covers them."""
    was, now = old.tally, new.tally
    if _differs_only_by_search(old, new, same_inputs=same_inputs):
        return ""
    kinds = [phrases.KIND_WORDS[kind] for kind, n in now.by_kind.items() if n and not was.by_kind.get(kind)]
    if kinds:
        return f"new failures: {', '.join(kinds)}"
    if not same_inputs:
        larger_share = now.failed * old.checked > was.failed * new.checked
        return "a larger share fails, though of other inputs" if larger_share else ""
    if now.failed > was.failed or now.not_known > was.not_known:
        return "more failures"
    if any(count > was.failed_by_bin.get(index, 0) for index, count in now.failed_by_bin.items()):
        return "failures on other inputs"
    return "larger failures" if now.failed and now.max_steps > was.max_steps else ""

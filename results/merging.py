"""Joins the records of shards, or of different selections, into that of one run."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import combinations

from regulp.results.combining import combine
from regulp.results.evidence import Evidence, Suite, Verdict
from regulp.results.phrases import one_line, printable, settings
from regulp.results.record import ClaimResult, Record, Timing
from regulp.results.verdicts import concluded, sealed
from regulp.spec import InputError, load_spec

_SETTINGS: dict[str, Callable[[Record], object]] = {
    "target": lambda record: record.target.name,
    "spec": lambda record: f"{record.spec_digest} ({record.scope.claims_in_spec} claims)",
    "regulp version": lambda record: record.versions.get("regulp"),
    "seed": lambda record: record.scope.seed,
    "profile": lambda record: record.scope.profile,
    "range": lambda record: record.scope.range or "none",
    "inputs digest": lambda record: record.scope.inputs,
    "deviations": lambda record: (
        [f"{e.reason} ({e.scope}; {', '.join(e.claims)})" for e in record.deviations] or "none"
    ),
}


@dataclass(frozen=True)
class _Share:
    """Holds what one run has of one claim."""

    run: str
    result: ClaimResult
    first_failure: bool = False

    @property
    def unfinished(self) -> set[int]:
        return set(self.result.planned_parts) - set(self.result.evidence.parts)

    @property
    def counted(self) -> set[int]:
        """The parts that its counts come from. A part that was cut short is counted, but not listed."""
        evidence = self.result.evidence
        stopped = self.first_failure and self.result.verdict is Verdict.FAIL
        cut_short = evidence.checked and (stopped or not evidence.parts)
        return set(evidence.parts) | (self.unfinished if cut_short else set())


def merge_records(runs: Mapping[str, Record]) -> Record:
    """Return the one record of several runs, which are given by the names that messages should use."""
    _check_alike(runs)
    shares: dict[str, list[_Share]] = {}
    for name, record in runs.items():
        for result in record.claims + record.elsewhere:
            shares.setdefault(result.id, []).append(_Share(name, result, record.scope.first_failure))
    positions = {name: position for position, name in enumerate(load_spec().claims)}
    in_order = sorted(shares, key=lambda name: positions.get(name, len(positions)))
    claims = {name: _claim(shares[name]) for name in in_order}

    # The same run, given twice, took its time once.
    records = list({(r.command, r.scope.shard, r.timing.started): r for r in runs.values()}.values())
    every = list(runs.values())
    first = every[0]
    selections = [record.scope.selection for record in every]
    scope = {
        "selection": _distinct(p for selection in selections for p in selection) if all(selections) else [],
        "suites": [suite for suite in Suite if all(suite in record.scope.suites for record in every)],
        "shard": _shards(every) if any(map(_lacks_parts, claims.values())) else None,
        "lacks_order_probe": _lacks_order_probe(every, len(claims)),
        "first_failure": any(record.scope.first_failure for record in every),
    }
    target = {
        "options": _all_values(record.target.options for record in every),
        "identity": _all_values(record.target.identity for record in every),
        "caveat": " ".join(_distinct(record.target.caveat for record in every)) or None,
    }
    problems = [f"{name}: {r.problem}" for name, r in runs.items() if r.problem and not _made_good(r, claims)]
    devices = [device for record in every for device in record.devices]
    merged = Record(
        target=first.target.model_copy(update=target),
        hosts=_distinct(host for record in every for host in record.hosts),
        devices=list({d.key: d for d in sorted(devices, key=lambda device: device.used)}.values()),
        scope=first.scope.model_copy(update=scope),
        command="\n".join(_distinct(line for record in every for line in record.command.split("\n"))),
        versions=_all_values(record.versions for record in every),
        spec_digest=first.spec_digest,
        deviations=first.deviations,
        problem="\n".join(problems) or None,
        failed_tests={test: line for record in every for test, line in record.failed_tests.items()},
        resumed=[taken for record in records for taken in record.resumed],
        soaks=[soak for record in records for soak in record.soaks],
        timing=Timing(
            started=min(record.timing.started for record in records),
            seconds=sum(record.timing.seconds for record in records),
            target_seconds=sum(record.timing.target_seconds for record in records),
            judge_seconds=sum(record.timing.judge_seconds for record in records),
        ),
        claims=list(claims.values()),
    )
    return sealed(merged)


def _refusal(one: str, other: str, cause: str) -> InputError:
    return InputError(printable(f"cannot merge {one} with {other}: {one_line(cause, 600)}"))


def _check_alike(runs: Mapping[str, Record]) -> None:
    for what, setting in _SETTINGS.items():
        _check_equal(what, {name: setting(record) for name, record in runs.items()})
    # A target that never started has told no identity, and given no results either.
    started = {n: r.target for n, r in runs.items() if r.target.identity or any(c.checked for c in r.claims)}
    for key in _distinct(key for target in started.values() for key in target.identity):
        values = {name: target.identity.get(key, "none") for name, target in started.items()}
        _check_equal(f"target's identity ({key})", values)
    # The default identity, a digest of the source, says nothing of the options.
    if not any(target.identity.keys() - {"source"} for target in started.values()):
        options = {name: settings(dict(sorted(t.options.items()))) or "none" for name, t in started.items()}
        _check_equal("options of a target that states no identity", options)


def _check_equal(what: str, values: Mapping[str, object]) -> None:
    first = next(iter(values), "")
    for name, value in values.items():
        if value != values[first]:
            raise _refusal(first, name, f"they differ in the {what}: {values[first]} against {value}")


def _claim(shares: list[_Share]) -> ClaimResult:
    first = shares[0].result
    _check_equal(f"number of parts of {first.id}", {share.run: share.result.total_parts for share in shares})
    unique = list({_outcome(share): share for share in reversed(shares)}.values())
    for one, other in combinations(reversed(unique), 2):
        if cause := _conflict(one, other) or _conflict(other, one):
            raise _refusal(one.run, other.run, f"{first.id} {cause}; leave one of the two out")
    whole = {
        "planned_parts": list(range(first.total_parts)),
        "plan_is_complete": all(share.result.plan_is_complete for share in shares),
        "unsupported_allowed": all(share.result.unsupported_allowed for share in shares),
    }
    evidence = [share.result.evidence for share in unique if share.result.evidence != Evidence()]
    return concluded(first.model_copy(update=whole), reduce(combine, evidence) if evidence else Evidence())


def _outcome(share: _Share) -> object:
    """Return a key that is equal for a run and its faithful rerun, wherever each case ran."""
    evidence = share.result.evidence
    return (
        frozenset(share.counted),
        frozenset(evidence.parts),
        evidence.checked,
        frozenset(evidence.digests.items()),
        frozenset((name, t.failed, t.known, t.max_steps) for name, t in evidence.tallies.items()),
        frozenset(evidence.failed_tests),
        tuple(attempt.ended for attempt in evidence.earlier),
        evidence.problem and (evidence.problem.verdict, frozenset(share.unfinished)),
    )


def _conflict(one: _Share, other: _Share) -> str:
    if one.counted & other.counted:
        if one.counted == other.counted:
            return "was run in both, with different results"
        return "has some of the same inputs in both, which cannot be counted apart"
    problem = one.result.evidence.problem
    if problem and one.unfinished & set(other.result.evidence.parts):
        return f"is {problem.verdict} in {one.run}, on inputs that were judged in {other.run}"
    return ""


def _lacks_order_probe(records: list[Record], claims: int) -> bool:
    """Return whether some run's claims were not probed after all the others, as with different selections."""
    finished = [record for record in records if not record.problem] or records
    return records[0].scope.profile in ("standard", "exhaustive") and any(
        record.scope.lacks_order_probe or len(record.claims + record.elsewhere) < claims
        for record in finished
    )


def _lacks_parts(claim: ClaimResult) -> bool:
    return len(claim.evidence.parts) < claim.total_parts


def _made_good(record: Record, merged: Mapping[str, ClaimResult]) -> bool:
    """Return whether the run broke off, and others have finished all that it left."""
    left = [(claim.id, _Share("", claim).unfinished) for claim in record.claims if not claim.evidence.problem]
    done = (
        parts <= set(merged[name].evidence.parts) or merged[name].evidence.problem for name, parts in left
    )
    return any(parts for _, parts in left) and all(done)


def _shards(records: list[Record]) -> str | None:
    """Name the shards that were given, unless they are all that there are."""
    labels = _distinct(label for record in records for label in (record.scope.shard or "").split(", "))
    if all(label.endswith(f"/{len(labels)}") for label in labels):
        return None
    return ", ".join(sorted(labels, key=lambda label: (len(label), label)))


def _distinct(values: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, values)))


def _all_values(mappings: Iterable[Mapping[str, str]]) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    for mapping in mappings:
        for name, value in mapping.items():
            values.setdefault(name, []).append(value)
    return {name: " | ".join(_distinct(each)) for name, each in values.items()}

"""Reads a stored run, with the parts that reached only its checkpoint before the run was killed."""

from functools import reduce
from pathlib import Path

from regulp.harness.run.checkpoint import Checkpoint, latest_and_troubles
from regulp.harness.run.reproducers import Reproducers
from regulp.harness.run.work import AFTER_THE_PARTS, Finished
from regulp.results.combining import combine
from regulp.results.evidence import Evidence, Suite, Verdict
from regulp.results.record import DeviationEntry, Record, Scope, TargetInfo, Timing
from regulp.results.store import load_record, results_path
from regulp.results.verdicts import concluded, not_known, sealed, suites_of, unstarted
from regulp.spec import InputError, load_spec
from regulp.stimuli.plan import Plan
from regulp.stimuli.profiles import Profile


def load_run(path: Path) -> Record:
    """Return the record of a run, given its folder or its results file."""
    checkpoint = Checkpoint(results_path(path).parent)
    if path.is_dir() and not results_path(path).exists() and checkpoint.fingerprint():
        record = _unstarted_record(checkpoint)
    else:
        record = load_record(path)
    if not (record.problem and checkpoint.belongs_to(record)):
        return record
    latest, troubles = latest_and_troubles(checkpoint.parts())
    by_claim: dict[str, list[Finished]] = {}
    for finished in latest.values():
        by_claim.setdefault(finished.claim, []).append(finished)
    reproducers = Reproducers(record.target, record.scope)
    for index, claim in enumerate(record.claims):
        parts = [
            each
            for each in by_claim.get(claim.id, [])
            if each.part in (*claim.planned_parts, AFTER_THE_PARTS)
        ]
        if claim.verdict is not Verdict.NOT_RUN or len(parts) <= len(claim.evidence.parts):
            continue
        earlier = [trouble for each in troubles if each.claim == claim.id and (trouble := each.trouble())]
        evidence = reduce(combine, (each.evidence for each in parts), Evidence(earlier=earlier))
        if not not_known(evidence):
            evidence = reduce(combine, filter(None, (each.failed_probe for each in parts)), evidence)
        reproducers.complete(claim.id, evidence)
        if missed := _suites_missed(claim.id, parts):
            claim.plan_is_complete = False
            record.scope.suites = [suite for suite in record.scope.suites if suite not in missed]
        record.claims[index] = concluded(claim, evidence)
        record.target.identity = record.target.identity or parts[0].identity or {}
    return sealed(record)


def _suites_missed(name: str, parts: list[Finished]) -> set[Suite]:
    """Return the suites that pytest's -k left out, which the record of a killed run does not say."""
    claim = load_spec().claims.get(name)
    every = set(suites_of(claim) if claim else Suite)
    return {suite for each in parts if each.evidence.parts for suite in every - set(each.suites)}


def _unstarted_record(checkpoint: Checkpoint) -> Record:
    """Rebuild the record that a run began with, for a checkpoint that has none beside it."""
    run, parts, spec = checkpoint.fingerprint(), checkpoint.parts(), load_spec()
    try:
        profile, ranges = Profile(run["profile"]), None if run["range"] == "None" else run["range"]
        scope = Scope(
            profile=profile,
            seed=int(run["seed"]),
            claims_in_spec=len(spec.claims),
            range=ranges,
            inputs=run["input generators"],
        )
        target, versions = TargetInfo(name=run["target"]), {"regulp": run["regulp version"]}
    except (KeyError, TypeError, ValueError):
        raise InputError("not a checkpoint of regulp", checkpoint.path, 1) from None
    if run.get("spec") != spec.digest:
        raise InputError("was made with --spec, so it needs its results.json beside it", checkpoint.path)
    names = dict.fromkeys(each.claim for each in parts)
    plans = [Plan(spec.claim(name), profile, ranges=scope.ranges) for name in names]
    tallies = (tally for each in parts for tally in each.evidence.tallies.values())
    entries = 1 + max((entry for tally in tallies for entry in tally.by_deviation), default=-1)
    return Record(
        target=target,
        scope=scope,
        command="",
        versions=versions,
        spec_digest=spec.digest,
        deviations=[DeviationEntry(reason="not in the checkpoint", scope="", claims=[])] * entries,
        problem="only the run's checkpoint is left, which does not say what else was selected",
        timing=Timing(started=min((each.ended for each in parts), default="")),
        claims=[unstarted(p.claim, list(range(p.parts)), p.parts, complete=p.complete) for p in plans],
    )

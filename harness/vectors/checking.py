"""`regulp check`: from vector files to a record, with one verdict for each claim."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from regulp.harness.run.provenance import new_record
from regulp.harness.run.reproducers import Reproducers
from regulp.harness.vectors.dumps import is_dump
from regulp.harness.vectors.judging import FileJudge, result_files
from regulp.harness.vectors.manifest import MANIFEST, Entry, read_manifest
from regulp.judge.audit import OracleDisagreementError
from regulp.judge.deviations import Deviations
from regulp.results.evidence import Evidence, Problem, Verdict
from regulp.results.record import ClaimResult, Record, Scope, TargetInfo
from regulp.results.verdicts import concluded, unstarted
from regulp.spec import Claim, InputError, Spec
from regulp.spec.yamlfile import UserFile
from regulp.stimuli.profiles import DEFAULT_SEED


@dataclass(frozen=True)
class Check:
    """Holds a check that is ready to run."""

    record: Record
    """The record so far, in which every claim is NOT_RUN."""
    judge: FileJudge
    jobs: Sequence[Callable[[], Evidence]]
    """For each claim of the record, the function that judges its files."""

    def completed(self, spec: UserFile | None) -> Record:
        """Judge each claim, and return the finished record."""
        started = time.perf_counter()
        claims = list(self.record.claims)
        problem = None
        try:
            for index, job in enumerate(self.jobs):
                claims[index] = concluded(claims[index], _evidence_or_error(job))
                Reproducers(None, self.record.scope, spec).complete(claims[index].id, claims[index].evidence)
        except KeyboardInterrupt:
            problem = "the check was interrupted"
        except OracleDisagreementError as error:
            problem = str(error)
        seconds = {"seconds": time.perf_counter() - started, "judge_seconds": self.judge.seconds}
        timing = self.record.timing.model_copy(update=seconds)
        return self.record.model_copy(update={"claims": claims, "problem": problem, "timing": timing})


def file_check(claim: Claim, paths: Sequence[Path], spec: Spec, deviations: Deviations) -> Check:
    judge = FileJudge(deviations, DEFAULT_SEED)
    scope = Scope(
        profile="file", seed=DEFAULT_SEED, selection=[claim.id], claims_in_spec=len(spec.claims), inputs=""
    )
    target = TargetInfo(name="vector file", options={"file": " ".join(map(str, paths))})
    record = new_record(target, scope, spec, deviations, [unstarted(claim, [0], 1, complete=False)])
    if len(paths) > 1 or is_dump(paths[0]):
        return Check(record, judge, [partial(judge.judge_dumps, claim, paths)])
    return Check(record, judge, [partial(judge.judge_file, claim, paths[0])])


def export_check(folder: Path, spec: Spec, deviations: Deviations, may_be_unsupported: set[str]) -> Check:
    manifest = read_manifest(folder)
    if unknown := [entry.id for entry in manifest.claims if entry.id not in spec.claims]:
        cause = f"{unknown[0]} is not in the spec; give the --spec file that the export was made with"
        raise InputError(cause, folder / MANIFEST)
    judge = FileJudge(deviations, manifest.seed)

    def planned(entry: Entry) -> ClaimResult:
        parts = len(entry.parts)
        result = unstarted(spec.claims[entry.id], list(range(parts)), parts, complete=entry.complete)
        return result.model_copy(update={"unsupported_allowed": entry.id in may_be_unsupported})

    def evidence(entry: Entry) -> Evidence:
        claim = spec.claims[entry.id]
        if claim.id in may_be_unsupported and not result_files(folder, claim):
            return Evidence(problem=Problem(verdict=Verdict.UNSUPPORTED, message="no result file came back"))
        return judge.judge_export(claim, folder, manifest, entry)

    scope = Scope(
        profile=manifest.profile,
        seed=manifest.seed,
        selection=manifest.selection,
        claims_in_spec=len(spec.claims),
        inputs=manifest.inputs,
    )
    target = TargetInfo(
        name="result files", options={"folder": str(folder)}, identity={"export": manifest.export}
    )
    record = new_record(target, scope, spec, deviations, [planned(entry) for entry in manifest.claims])
    return Check(record, judge, [partial(evidence, entry) for entry in manifest.claims])


def _evidence_or_error(job: Callable[[], Evidence]) -> Evidence:
    try:
        return job()
    except InputError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    return Evidence(problem=Problem(verdict=Verdict.ERROR, message=message))

"""Writes the planned inputs of claims to a folder, for a target that runs elsewhere."""

import shutil
import tempfile
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from regulp import __version__
from regulp.harness.run.work import works_of
from regulp.harness.vectors.layout import LineLayout
from regulp.harness.vectors.manifest import (
    BINARY_RESULTS,
    FORMAT_VERSION,
    HEX_RESULTS,
    INPUTS,
    MANIFEST,
    Entry,
    FieldEntry,
    InputsDigest,
    Manifest,
    Stretch,
    read_manifest,
)
from regulp.harness.vectors.writing import write_cases
from regulp.results.store import replace_file
from regulp.spec import Claim, InputError
from regulp.stimuli.plan import Plan, inputs_digest
from regulp.stimuli.profiles import Profile

_BATCH_CASES = 1 << 16


def make_room(folder: Path, claims: Sequence[Claim], profile: Profile) -> Path | None:
    """Clear `folder` of an earlier export, so that old results can never meet new inputs.

    Results may have taken days, so where there are any, they move with their export into a subfolder,
    which is returned.
    """
    folder.mkdir(parents=True, exist_ok=True)
    _require_space(folder, claims, profile)
    earlier = _earlier_ids(folder)
    ids = {claim.id for claim in claims} | earlier

    def files(names: set[str], *suffixes: str) -> list[Path]:
        wanted = {name + suffix for name in names for suffix in suffixes}
        return sorted(path for path in folder.iterdir() if path.name in wanted)

    # The manifest goes first: from then on, an interruption leaves nothing that `check` accepts.
    export = files({MANIFEST}, "") + files(earlier, INPUTS)
    results = files(ids, HEX_RESULTS, BINARY_RESULTS)
    for path in files(ids - earlier, INPUTS):
        raise InputError("is not part of a regulp export; move it away, or choose another --out", path)
    # A file that is newer than the manifest may have been edited since.
    if not results and all(path.stat().st_mtime <= export[0].stat().st_mtime for path in export):
        for path in export:
            path.unlink()
        return None
    aside = next(path for number in count(1) if not (path := folder / f"earlier-{number}").exists())
    aside.mkdir()
    for path in export + results:
        path.rename(aside / path.name)
    return aside


def write_export(
    folder: Path, claims: Sequence[Claim], selection: Sequence[str], profile: Profile, seed: int
) -> Manifest:
    """Write the inputs and their manifest. They enter the folder only once all are whole."""
    with tempfile.TemporaryDirectory(prefix=".regulp-export-", dir=folder) as staging:
        entries = [_write_inputs(Path(staging), Plan(claim, profile, seed)) for claim in claims]
        for path in Path(staging).iterdir():
            path.rename(folder / path.name)
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        export="",
        regulp=__version__,
        profile=profile.value,
        seed=seed,
        selection=list(selection),
        inputs=inputs_digest(profile, seed, None),
        claims=entries,
    ).sealed()
    replace_file(folder / MANIFEST, manifest.model_dump_json(indent=1) + "\n")
    return manifest


def _write_inputs(folder: Path, plan: Plan) -> Entry:
    claim = plan.claim
    layout = LineLayout(claim.operands)
    digest = InputsDigest(len(claim.operands))
    parts = []
    with (folder / f"{claim.id}{INPUTS}").open("wb") as stream:
        for part in range(plan.parts):
            stretches = []
            for batch in plan.batches(part, _BATCH_CASES):
                write_cases(stream, layout, batch.operands)
                digest.add(batch.operands)
                stretches.append((batch.start, len(batch)))
            parts.append(Stretch(start=stretches[0][0], cases=sum(cases for _, cases in stretches)))
    return Entry(
        id=claim.id,
        cases=sum(part.cases for part in parts),
        cases_per_register=claim.cases_per_register,
        complete=plan.complete,
        operands=FieldEntry.of(claim.operands),
        results=FieldEntry.of(claim.results),
        parts=parts,
        inputs_sha256=str(digest),
    )


def _earlier_ids(folder: Path) -> set[str]:
    if not (folder / MANIFEST).exists():
        return set()
    try:
        return {entry.id for entry in read_manifest(folder).claims}
    except InputError as error:
        raise InputError(f"{error}. Move that file away, or export to another folder") from None


def _require_space(folder: Path, claims: Sequence[Claim], profile: Profile) -> None:
    works = works_of(Plan(claim, profile) for claim in claims)
    needed = sum(LineLayout(work.claim.operands).line_bytes * work.long_cases for work in works)
    free = shutil.disk_usage(folder).free
    if needed > free:
        cause = f"the export needs at least {needed / 1e9:,.0f} GB, and {free / 1e9:,.0f} GB are free"
        raise InputError(f"{cause}; select fewer claims or a smaller profile", folder)

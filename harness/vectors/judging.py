"""Judges vector files: anyone's hex file or array dumps, or the results that came back for an export."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial, reduce
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from regulp.harness.run.diagnosis import diagnosed_evidence
from regulp.harness.vectors.dumps import read_dumps
from regulp.harness.vectors.layout import LineLayout
from regulp.harness.vectors.manifest import (
    BINARY_RESULTS,
    HEX_RESULTS,
    INPUTS,
    MANIFEST,
    Entry,
    FieldEntry,
    InputsDigest,
    Manifest,
)
from regulp.harness.vectors.reading import BinaryReader, CasesRead, HexReader
from regulp.judge.deviations import Deviations
from regulp.judge.judgement import Judgement
from regulp.results.combining import combine
from regulp.results.evidence import Evidence
from regulp.spec import Claim, InputError
from regulp.spec.batches import Batch

STANDARD_INPUT = Path("-")


@dataclass
class FileJudge:
    """Judges the cases in files. A malformed file raises InputError, and none of its cases count."""

    deviations: Deviations
    seed: int
    seconds: float = 0.0
    """The time spent so far in judging, without that of reading."""

    def judge_file(self, claim: Claim, path: Path) -> Evidence:
        layout = LineLayout(claim.operands + claim.results)
        judgement = Judgement(claim, self.deviations, self.seed)
        operands = len(claim.operands)
        from_pipe = path == STANDARD_INPUT
        with nullcontext(cast(BufferedIOBase, sys.stdin.buffer)) if from_pipe else path.open("rb") as stream:
            reader = HexReader(stream, Path("<stdin>") if from_pipe else path, layout)
            while cases := reader.read(layout.batch_cases):
                batch = Batch(cases.arrays[:operands], reader.count - len(cases))
                locate = partial(_place, reader, cases)
                with self._timed():
                    judgement.add(batch, cases.arrays[operands:], locate=locate, in_registers=False)
        for line in reader.headings:
            print(f"{reader.path}:{line}: read as a title or header, not as a case", file=sys.stderr)
        if not reader.count:
            raise InputError(f"the file has no cases; a case is a line of {layout}", reader.path)
        return self._evidence_of_file(judgement, reader.path)

    def judge_dumps(self, claim: Claim, paths: Sequence[Path]) -> Evidence:
        judgement = Judgement(claim, self.deviations, self.seed)
        operands = len(claim.operands)
        for start, arrays in read_dumps(claim, paths, LineLayout(claim.operands).batch_cases):
            batch = Batch(tuple(arrays[:operands]), start)
            locate = partial(_case_place, paths[operands], start)
            with self._timed():
                judgement.add(batch, arrays[operands:], locate=locate, in_registers=False)
        return self._evidence_of_file(judgement, paths[0])

    def _evidence_of_file(self, judgement: Judgement, path: Path) -> Evidence:
        with self._timed():
            evidence = diagnosed_evidence(judgement, 0)
        if not evidence.checked:
            raise InputError("the vendor promises nothing for any case of this file", path)
        return evidence

    def judge_export(self, claim: Claim, folder: Path, manifest: Manifest, entry: Entry) -> Evidence:
        _verify(claim, entry, manifest, folder / MANIFEST)
        inputs_path, results_path = folder / f"{claim.id}{INPUTS}", _the_result_file(folder, claim)
        with inputs_path.open("rb") as inputs_stream, results_path.open("rb") as results_stream:
            inputs = HexReader(inputs_stream, inputs_path, LineLayout(claim.operands))
            results = _open_results(results_stream, results_path, claim, entry)
            return reduce(combine, self._judge_parts(claim, entry, inputs, results))

    def _judge_parts(
        self, claim: Claim, entry: Entry, inputs: HexReader, results: HexReader | BinaryReader
    ) -> Iterator[Evidence]:
        digest = InputsDigest(len(claim.operands))
        step = LineLayout(claim.operands).batch_cases
        for part, stretch in enumerate(entry.parts):
            judgement = Judgement(claim, self.deviations, self.seed)
            for offset in range(0, stretch.cases, step):
                wanted = min(step, stretch.cases - offset)
                operands, got = inputs.read(wanted), results.read(wanted)
                if len(operands) < wanted or len(got) < wanted:
                    raise _miscount(inputs if len(operands) < wanted else results, entry)
                digest.add(operands.arrays)
                batch = Batch(operands.arrays, stretch.start + offset)
                with self._timed():
                    judgement.add(batch, got.arrays, locate=partial(_place, results, got))
            with self._timed():
                evidence = diagnosed_evidence(judgement, part)
            yield evidence
        for reader in (inputs, results):
            if extra := reader.read(1):
                cause = f"more than the export's {entry.cases:,} cases; the first one too many is here"
                raise InputError(cause, reader.path, int(extra.lines[0]))
        if str(digest) != entry.inputs_sha256:
            raise InputError("the inputs were changed after the export", inputs.path)

    @contextmanager
    def _timed(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - started


def result_files(folder: Path, claim: Claim) -> list[Path]:
    paths = (folder / f"{claim.id}{suffix}" for suffix in (HEX_RESULTS, BINARY_RESULTS))
    return [path for path in paths if path.exists()]


def _the_result_file(folder: Path, claim: Claim) -> Path:
    found = result_files(folder, claim)
    if not found:
        raise InputError(f"no results: {claim.id}{HEX_RESULTS} (or {BINARY_RESULTS}) is missing", folder)
    if len(found) > 1:
        raise InputError(f"both {found[0].name} and {found[1].name} are here; keep the one to judge", folder)
    return found[0]


def _open_results(stream: BufferedIOBase, path: Path, claim: Claim, entry: Entry) -> HexReader | BinaryReader:
    if path.name.endswith(HEX_RESULTS):
        return HexReader(stream, path, LineLayout(claim.results))
    reader = BinaryReader(stream, path, LineLayout(claim.results))
    size, expected = path.stat().st_size, reader.size(entry.cases)
    if size != expected:
        raise InputError(f"{size:,} bytes, but the export's {entry.cases:,} cases take {expected:,}", path)
    return reader


def _verify(claim: Claim, entry: Entry, manifest: Manifest, path: Path) -> None:
    if entry.seal != entry.expected_seal(manifest.export):
        raise InputError(
            f"the entry of {claim.id} (its counts or digests) was changed after the export", path
        )
    if (entry.operands, entry.results) != (FieldEntry.of(claim.operands), FieldEntry.of(claim.results)):
        raise InputError(f"{claim.id} was exported with other fields than the spec gives it", path)


def _miscount(reader: HexReader | BinaryReader, entry: Entry) -> InputError:
    found = f"ends after {reader.count:,} cases" if reader.count else "is empty"
    return InputError(f"the file {found}, but the export has {entry.cases:,} cases", reader.path)


def _case_place(path: Path, start: int, index: int) -> dict[str, str]:
    return {"file": str(path), "index": str(start + index)}


def _place(reader: HexReader | BinaryReader, cases: CasesRead, index: int) -> dict[str, str]:
    unit = "line" if isinstance(reader, HexReader) else "byte"
    return {"file": str(reader.path), unit: str(cases.lines[index])}

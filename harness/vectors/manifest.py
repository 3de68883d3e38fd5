"""The manifest of an export: what was written, and the digests that show it unchanged.

Stored exports outlive releases, so what goes into a digest of format 1 must never change.
"""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError

from regulp.formats import Bits
from regulp.spec import Field, InputError

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
INPUTS, HEX_RESULTS, BINARY_RESULTS = ".in.hex", ".out.hex", ".out.bin"
MAX_BYTES = 32 << 20


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class FieldEntry(_Section):
    name: str
    format: str
    bits: int
    elements: int
    role: str

    @classmethod
    def of(cls, fields: Sequence[Field]) -> list[Self]:
        return [
            cls(name=f.name, format=f.format.name, bits=f.format.bits, elements=f.width, role=f.role.value)
            for f in fields
        ]


class Stretch(_Section):
    """Consecutive lines that hold one part of the claim's plan."""

    start: NonNegativeInt
    cases: NonNegativeInt


class Entry(_Section):
    id: str
    cases: int
    cases_per_register: int
    complete: bool
    operands: list[FieldEntry]
    results: list[FieldEntry]
    parts: list[Stretch]
    inputs_sha256: str
    seal: str = ""

    def expected_seal(self, export: str) -> str:
        return _digest([export, self.model_dump(exclude={"seal"})])


class Manifest(_Section):
    format_version: int
    export: str
    regulp: str
    profile: str
    seed: int
    selection: list[str]
    inputs: str
    claims: list[Entry]

    @property
    def expected_export(self) -> str:
        """Digest the settings and the claims' ids, but not their entries: damage to one spoils no other."""
        header = self.model_dump(exclude={"export", "claims"})
        return _digest([header, [entry.id for entry in self.claims]])

    def sealed(self) -> Self:
        export = self.expected_export
        claims = [entry.model_copy(update={"seal": entry.expected_seal(export)}) for entry in self.claims]
        return self.model_copy(update={"export": export, "claims": claims})


class InputsDigest:
    """Digests the operands' bits, whatever their spelling and however they are cut into batches."""

    def __init__(self, operands: int) -> None:
        self._hashes = [hashlib.sha256() for _ in range(operands)]

    def add(self, operands: Sequence[Bits]) -> None:
        for running, operand in zip(self._hashes, operands, strict=True):
            running.update(np.ascontiguousarray(operand, operand.dtype.newbyteorder("<")).data)

    def __str__(self) -> str:
        return hashlib.sha256(b"".join(running.digest() for running in self._hashes)).hexdigest()


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"no {MANIFEST} here: this is not an export, or it did not finish", folder)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"larger than the limit of {MAX_BYTES >> 20} MiB", path)
    try:
        data = json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}", path, error.lineno) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}", path) from None
    stated = data.get("format_version") if isinstance(data, dict) else None
    if isinstance(stated, int) and stated > FORMAT_VERSION:
        cause = f"format_version {stated} is newer than this regulp reads ({FORMAT_VERSION}); upgrade regulp"
        raise InputError(cause, path)
    try:
        manifest = Manifest.model_validate(data)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        raise InputError(f"not a manifest of `regulp export`: {place}: {first['msg']}", path) from None
    if manifest.export != manifest.expected_export:
        raise InputError("its settings or its list of claims were changed after the export", path)
    return manifest


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]

"""Stores a record as results.json, and reads it back."""

import gzip
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from pathlib import Path

from pydantic import Field, ValidationError

from regulp.results.consistency import contradictions
from regulp.results.evidence import Case, Evidence, Tally
from regulp.results.phrases import one_line, printable
from regulp.results.record import FORMAT_VERSION, ClaimResult, Record
from regulp.results.verdicts import has_judged, sealed
from regulp.spec import InputError

RESULTS = "results.json"
MAX_BYTES = 128 << 20


def results_path(path: Path) -> Path:
    """Return the results file that a path names, itself or as a folder."""
    return stored_file(path, RESULTS) if path.is_dir() else path


def stored_file(folder: Path, name: str) -> Path:
    """Return the path of one of a run's files, which is compressed if the run is in the history."""
    compressed = folder / f"{name}.gz"
    return compressed if compressed.exists() and not (folder / name).exists() else folder / name


@contextmanager
def open_stored(path: Path) -> Iterator[BufferedIOBase]:
    """Open a `stored_file`, and name it in any error."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(getattr(error, "strerror", None) or str(error), path) from None


def load_record(path: Path) -> Record:
    """Read and check a results.json, given its path or its folder."""
    path = results_path(path)
    data = _read_json(path)
    if not isinstance(data, dict) or type(data.get("format_version")) is not int:
        raise InputError("not a results file of regulp: it has no whole number as format_version", path)
    if data["format_version"] > FORMAT_VERSION:
        stated = one_line(str(data["format_version"]), 20)
        cause = f"format_version {stated} is newer than this regulp reads ({FORMAT_VERSION})"
        raise InputError(f"{cause}; upgrade regulp", path)
    try:
        record = Record.model_validate(data)
    except ValidationError as invalid:
        first = invalid.errors(include_input=False)[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        raise InputError(printable(one_line(cause)), path) from None
    if record.exit_status == 0 and not has_judged(record):
        # Release 0.1.0 stored such a run as a success.
        record = sealed(record)
    for contradiction in contradictions(record):
        raise InputError(f"the record contradicts itself: {printable(one_line(contradiction))}", path)
    return record


def _read_json(path: Path) -> object:
    try:
        with open_stored(path) as file:
            # The size on disk refuses a huge file at once, and the bounded read an endless stream.
            content = None if os.fstat(file.fileno()).st_size > MAX_BYTES else file.read(MAX_BYTES + 1)
        if content is None or len(content) > MAX_BYTES:
            raise InputError(f"larger than the limit of {MAX_BYTES >> 20} MiB", path)
        if not content or content.isspace():
            raise InputError("the file is empty", path, 1)
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}, column {error.colno}", path, error.lineno) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"not UTF-8 text: {error.reason}", path, line) from None
    except ValueError:
        raise InputError("holds a number too long to read", path) from None
    except RecursionError:
        raise InputError("nested far deeper than any results file", path) from None


def as_json(record: Record) -> str:
    """Write the record with a claim on each line, and without the values that are defaults."""
    lists = {"claims": record.claims, "elsewhere": record.elsewhere}
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
    members = [f'"{key}":{encode(value)}' for key, value in record.model_dump(exclude=set(lists)).items()]
    for key, claims in lists.items():
        rows = ",".join("\n" + encode(claim.model_dump(exclude_defaults=True)) for claim in claims)
        members.append(f'"{key}":[{rows}\n]')
    return "{\n" + ",\n".join(members) + "\n}\n"


def replace_file(path: Path, text: str) -> None:
    """Write a file whole or not at all."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        temporary.write_bytes(text.encode(errors="replace"))
        temporary.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        temporary.unlink(missing_ok=True)


class _BriefTally(Tally):
    """Reads no examples and no plot, which are most of a file and which no comparison looks at."""

    error_by_bin: dict[int, float] = Field({}, validation_alias="skipped")
    worst: list[Case] = Field([], validation_alias="skipped")


class _BriefEvidence(Evidence):
    tallies: dict[str, _BriefTally] = Field({})  # type: ignore[assignment]


class _BriefClaim(ClaimResult):
    evidence: _BriefEvidence


class _BriefRecord(Record):
    claims: list[_BriefClaim]  # type: ignore[assignment]


def load_brief_record(path: Path) -> Record | None:
    """Read only what a comparison needs, in half the time. None for all but a sound, finished run."""
    with suppress(InputError, ValidationError), open_stored(results_path(path)) as file:
        record = _BriefRecord.model_validate_json(file.read(MAX_BYTES))
        return None if record.problem or any(contradictions(record)) else record
    return None

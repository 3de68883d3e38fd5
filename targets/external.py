"""`--target exec`: any program that speaks the runner protocol, such as a C model or an RTL test bench."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from regulp.formats import Bits
from regulp.spec import Claim, Field, InputError
from regulp.targets.call_fields import call_fields
from regulp.targets.channels import Bytes, Job
from regulp.targets.doctor import attempt
from regulp.targets.options import parse_batch, parse_count, parse_seconds, parse_words
from regulp.targets.processes import ProcessGroup
from regulp.targets.protocol import Check, SetupError, Target, TargetError
from regulp.targets.runner import FOLDER_VARIABLE, Runner


class External(Target):
    """Starts the program once, and exchanges each batch with it through files."""

    caveat = "These results come from an external program. They are evidence about it, not about silicon."
    guards_itself = True

    def __init__(
        self,
        command: str,
        timeout: str = "600",
        start_timeout: str = "600",
        workers: str = "1",
        batch: str = "65536",
    ) -> None:
        self._command = parse_words("command", command)
        if not self._command:
            raise InputError("--option command is empty")
        self._workers = parse_count("workers", workers)
        self.batch_cases = parse_batch(batch)
        self._runner = Runner(
            self._launch, parse_seconds("timeout", timeout), parse_seconds("start-timeout", start_timeout)
        )
        self._digest = ""

    def max_workers(self) -> int:
        return self._workers

    def checks(self) -> Iterator[Check]:
        yield attempt("program", self._program)

    def start(self, claims: Sequence[Claim], worker: int) -> None:
        self._digest = self._program_digest()
        self._runner.start()

    def close(self) -> None:
        self._runner.close()

    def identity(self) -> Mapping[str, str]:
        return {"model": self._runner.description or "", "program digest": self._digest}

    def run(self, claim: Claim, operands: Sequence[Bits]) -> Sequence[Bits]:
        return _fields(claim, self._runner.call(self._job(claim, operands)))

    def submit(self, claim: Claim, operands: Sequence[Bits]) -> Callable[[], Sequence[Bits]]:
        answer = self._runner.submit(self._job(claim, operands))
        return lambda: _fields(claim, answer())

    def _job(self, claim: Claim, operands: Sequence[Bits]) -> Job:
        count, record = len(operands[0]), _record(claim.operands)

        def fill(memory: Bytes) -> None:
            for field, operand in zip(claim.operands, operands, strict=True):
                memory.view(record)[field.name] = operand

        request = {
            "action": "run",
            "claim": claim.id,
            "cases": count,
            "operands": _describe(claim.operands),
            "results": _describe(claim.results),
            **call_fields(claim),
        }
        return Job(request, count * record.itemsize, fill, count * _record(claim.results).itemsize)

    def _program(self) -> str:
        if found := shutil.which(self._command[0]):
            return found
        raise SetupError(
            f"{self._command[0]} is not an executable file or on PATH; write ./NAME for one in this folder"
        )

    def _program_digest(self) -> str:
        """Return a digest of the program, its arguments and its script, which a rebuild changes."""
        script = next((word for word in self._command[1:] if not word.startswith("-")), "")
        digest = hashlib.sha256(repr(self._command[1:]).encode())
        for path in (Path(self._program()), Path(script)):
            with suppress(OSError):
                if path.is_file():
                    with path.open("rb") as file:
                        digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]

    def _launch(self, group: ProcessGroup) -> None:
        command = [word.replace("{dir}", str(group.folder)) for word in self._command]
        try:
            group.start(command, {FOLDER_VARIABLE: str(group.folder)})
        except FileNotFoundError:
            cause = "names an interpreter that is missing; has its #! line a CRLF line end?"
            raise TargetError(f"{self._program()} {cause}") from None


def _fields(claim: Claim, answer: Bytes) -> list[Bits]:
    records = answer.view(_record(claim.results))
    return [np.ascontiguousarray(records[field.name], field.format.storage) for field in claim.results]


@cache
def _record(fields: tuple[Field, ...]) -> np.dtype[np.void]:
    return np.dtype([(f.name, f.format.storage.newbyteorder("<"), f.shape(0)[1:]) for f in fields])


@cache
def _describe(fields: tuple[Field, ...]) -> str:
    return " ".join(f"{f.name}:{f.format.name}:{f.format.storage.itemsize}x{f.width}" for f in fields)

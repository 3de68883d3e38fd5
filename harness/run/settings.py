"""The settings of a run, which `regulp run` and `pytest suites` both take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

from regulp.spec import InputError
from regulp.spec.batches import InputRange
from regulp.stimuli.profiles import DEFAULT_SEED, Profile

DEFAULT_TARGET = "emulator"
DEFAULT_OUT = Path("regulp-report")
DEFAULT_TIMEOUT = 600.0

HELP = {
    "select": "Claim ids, whole leading parts of ids, or globs, in any letter case. None means all.",
    "target": "emulator, ascend, simulator, exec, numpy, torch, fault:NAME, an entry point or module:name.",
    "option": "A setting of the target. May be repeated.",
    "profile": "How many inputs to try. The default is standard, or smoke on the simulator.",
    "seed": "Seeds the sampled inputs.",
    "out": "The folder to write to.",
    "spec": "A YAML file that adds or overrides claims.",
    "deviations": "A YAML file of known deviations.",
    "allow-unsupported": "Claims that may be UNSUPPORTED without failing the run. May be repeated.",
    "shard": "Run only the I-th of N shares of the work, counting from 1.",
    "resume": "Go on from the checkpoint in the output folder.",
    "range": "Only inputs whose first operand (or scalar) has a bit pattern in this range, in hex.",
    "first-failure": "Stop each claim at its first failure.",
    "call-timeout": "Seconds that one call of a Python target may take.",
}


@dataclass(frozen=True)
class Shard:
    index: int
    count: int

    @classmethod
    def parse(cls, text: str) -> Self:
        index, _, count = (part.strip() for part in text.partition("/"))
        if not (index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count)):
            raise InputError(f"{text!r} is not a shard: write I/N, with I from 1 to N")
        return cls(int(index), int(count))

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"


def refuse_repeated_files(arguments: Sequence[str]) -> None:
    """An option parser keeps only the last, and the claims of the others would go unjudged."""
    for option in ("--spec", "--deviations"):
        if sum(argument.partition("=")[0] == option for argument in arguments) > 1:
            raise InputError(f"{option} takes one file; put the entries of both into one")


def parse_target_options(pairs: Iterable[str] | None) -> dict[str, str]:
    options = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not (name and equals):
            raise InputError(f"--option takes NAME=VALUE, not {pair!r}")
        options[name.strip().replace("-", "_")] = value
    return options


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True)

    select: list[str] = []
    target: str = DEFAULT_TARGET
    options: dict[str, str] = {}
    profile: Profile | None = None
    seed: int = DEFAULT_SEED
    out: Path = DEFAULT_OUT
    spec: Path | None = None
    deviations: Path | None = None
    allow_unsupported: list[str] = []
    shard: Shard | None = None
    range: InputRange | None = None
    resume: bool = False
    first_failure: bool = False
    call_timeout: float = DEFAULT_TIMEOUT

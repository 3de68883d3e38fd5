"""The settings of a run, from which the options of both `regulp run` and `pytest suites` are made."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self, get_args

from regulp.spec import InputError, suggestion
from regulp.spec.batches import InputRange
from regulp.spec.yamlfile import UserFile
from regulp.stimuli.profiles import DEFAULT_SEED, Profile


class Shard(NamedTuple):
    """One of `total` equal shares of a run's work, numbered from 1."""

    number: int
    total: int

    @classmethod
    def parse(cls, text: str) -> Self:
        number, _, total = (part.strip() for part in text.partition("/"))
        if not (number.isdecimal() and total.isdecimal() and 1 <= int(number) <= int(total)):
            raise InputError(f"{text!r} is not a shard: write I/N, with I from 1 to N")
        return cls(int(number), int(total))

    def __str__(self) -> str:
        return f"{self.number}/{self.total}"


class Option(NamedTuple):
    """Describes how a setting is written on the command line."""

    flag: str
    metavar: str
    """Empty for a switch."""
    help: str
    parse: Callable[[str], Any] = str
    gather: Callable[[list[Any]], Any] | None = None
    """Joins the values of an option that may be repeated."""

    def read(self, texts: Sequence[str]) -> Any:
        """Return the setting's value, given the text of each occurrence of the option."""
        if len(texts) > 1 and not self.gather:
            raise InputError(f"{self.flag} is given {len(texts)} times, but takes one {self.metavar}")
        try:
            values = list(map(self.parse, texts))
        except ValueError:
            raise InputError(f"{self.flag} takes {self.metavar}, not {texts[0]!r}") from None
        return self.gather(values) if self.gather else values[0]


def _profile(text: str) -> Profile:
    if text.lower() not in list(Profile):
        hint = suggestion(text, Profile) or f"; choose from {', '.join(Profile)}"
        raise InputError(f"no profile is named {text!r}{hint}")
    return Profile(text)


def _seed(text: str) -> int:
    if not text.strip().isdecimal():
        raise InputError(f"--seed takes a whole number that is not negative, not {text!r}")
    return int(text)


def _seconds(text: str) -> float:
    if not 0 < float(text) < 1e9:
        raise InputError(f"--call-timeout takes a positive number of seconds, not {text!r}")
    return float(text)


def _duration(text: str) -> float:
    number = r"(?:(\d{1,9}(?:\.\d+)?)\s*%s\s*)?"
    found = re.fullmatch(
        number % "d" + number % "h" + number % "m(?:in)?" + number % "s?", text.strip().lower()
    )
    units = zip(found.groups("0") if found else (), (86400, 3600, 60, 1), strict=False)
    if not (seconds := sum(float(amount) * unit for amount, unit in units)):
        raise InputError(f"--soak takes a duration such as 90s, 20m or 1h30m, not {text!r}")
    return seconds


def _folder(text: str) -> Path:
    if not text.strip():
        raise InputError("--out is empty, as an unset variable leaves it; write . for the working folder")
    return Path(text)


def _target_options(pairs: list[str]) -> dict[str, str]:
    options = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not (name and equals):
            raise InputError(f"--option takes NAME=VALUE, not {pair!r}")
        if (name := name.strip().replace("-", "_")) in options:
            raise InputError(f"--option {name} is given twice, but takes one value")
        options[name] = value
    return options


_SELECT = "Claim ids, prefixes such as Exp.float, or globs, in any letter case. The default is all."
_TARGET = "emulator (the default), ascend, simulator, cmodel, exec, numpy, torch, fault:NAME or module:name."
_PROFILE = "smoke, standard or exhaustive. The default is standard, or smoke on the simulator."
_ALLOW = "Claims that may be UNSUPPORTED without failing the run. May be repeated."
_SOAK = "Keep testing with new inputs in shuffled order for this long, as in 90s, 20m or 1h30m."
_RANGE = (
    "Only inputs whose first operand (or scalar) has a bit pattern in this range of hex. May be repeated."
)


class Settings(NamedTuple):
    """Holds all that the user says about a run."""

    select: Annotated[Sequence[str], Option("--select", "SELECT", _SELECT, gather=list)] = ()
    target: Annotated[str, Option("--target", "T", _TARGET)] = "emulator"
    options: Annotated[
        Mapping[str, str],
        Option("--option", "NAME=VALUE", "A setting of the target. May be repeated.", gather=_target_options),
    ] = {}
    profile: Annotated[Profile | None, Option("--profile", "P", _PROFILE, _profile)] = None
    seed: Annotated[int, Option("--seed", "N", "Seeds the sampled inputs.", _seed)] = DEFAULT_SEED
    out: Annotated[Path, Option("--out", "DIR", "The folder to write to.", _folder)] = Path("regulp-report")
    spec: Annotated[
        UserFile | None, Option("--spec", "FILE", "YAML that adds or overrides claims.", UserFile.named)
    ] = None
    deviations: Annotated[
        UserFile | None, Option("--deviations", "FILE", "YAML of known deviations.", UserFile.named)
    ] = None
    allow_unsupported: Annotated[
        Sequence[str], Option("--allow-unsupported", "SELECT", _ALLOW, gather=list)
    ] = ()
    shard: Annotated[
        Shard | None, Option("--shard", "I/N", "Run only shard I of N, counting from 1.", Shard.parse)
    ] = None
    ranges: Annotated[
        tuple[InputRange, ...], Option("--range", "FIRST:LAST", _RANGE, InputRange.parse, InputRange.union)
    ] = ()
    resume: Annotated[bool, Option("--resume", "", "Continue from the checkpoint in the output folder.")] = (
        False
    )
    first_failure: Annotated[bool, Option("--first-failure", "", "Stop each claim at its first failure.")] = (
        False
    )
    soak: Annotated[float | None, Option("--soak", "DURATION", _SOAK, _duration)] = None
    call_timeout: Annotated[
        float,
        Option(
            "--call-timeout", "SECONDS", "The time limit for one call of a Python target (600).", _seconds
        ),
    ] = 600.0

    @classmethod
    def parse(cls, **typed: Any) -> Self:
        """Read the settings from a list of texts for each option that was given, or True for a switch."""
        return cls(
            **{name: given is True or OPTIONS[name].read(given) for name, given in typed.items() if given}  # type: ignore[arg-type]
        )


OPTIONS: dict[str, Option] = {name: get_args(hint)[1] for name, hint in Settings.__annotations__.items()}
DEFAULTS = Settings()

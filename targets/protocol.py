"""What regulp asks of a target. Only `run` is required."""

import hashlib
import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from regulp.formats import Bits
from regulp.spec import Claim

BATCH_SIZES = [1 << power for power in range(12, 25)]


class SetupError(Exception):
    """The target cannot start at all. The message says what to install or mend; the run exits 2."""


class TargetError(Exception):
    """This claim could not be run: a failed build, a crash or a hang. Put the log in the message."""


class UnsupportedError(Exception):
    """The target cannot run this claim, for the reason in the message."""


@dataclass(frozen=True)
class Check:
    """One step of the set-up, as `regulp doctor` shows it."""

    step: str
    ok: bool
    detail: str
    """What was found, or what to mend."""


class Target(ABC):
    """Runs instructions on raw bit patterns.

    Each `--option name=value` reaches the constructor as a text keyword argument. The constructor must be
    cheap and touch no hardware: it also runs in the controlling process, which never calls `start`.
    """

    default_profile: ClassVar[str] = "standard"
    batch_cases: int = 1 << 18
    """The most cases to send in one call: a power of two from 2^12 to 2^24."""
    caveat: str | None = None
    """Shown beside the verdict, for a target whose PASS is no evidence about silicon."""
    guards_itself: ClassVar[bool] = False
    """True where `run` can neither hang nor take the process down, so that it needs no watchdog."""

    @abstractmethod
    def run(self, claim: Claim, operands: Sequence[Bits]) -> Sequence[Bits]:
        """Returns one array for each of `claim.results`, given one for each of `claim.operands`.

        Every array is contiguous, has its field's `shape(cases)` and `format.storage` type, and covers whole
        registers: case i sits at position i % claim.cases_per_register. Operands are read-only.
        """

    def start(self, claims: Sequence[Claim], worker: int) -> None:  # noqa: B027
        """Called once in each worker, numbered from 0, with every claim that it may be given."""

    def close(self) -> None:  # noqa: B027
        """Called once at the end, also after a failed `start`."""

    def identity(self) -> Mapping[str, str]:
        """After `start`: whatever decides the results (chip, versions, flags, a digest of the build).

        It must be the same in every worker. Runs are resumed or merged only where it is equal.
        The default is a digest of the file that defines the target.
        """
        return source_identity(type(self))

    def locate(self, claim: Claim, case: int) -> Mapping[str, str]:
        """Where a case of the latest `run` was executed, such as its device, core and route."""
        return {}

    def options_to_reach(self, place: Mapping[str, str]) -> Mapping[str, str]:
        """The options with which `regulp explain` runs at a place that `locate` gave. Needs no `start`."""
        return {}

    def max_workers(self) -> int | None:
        """How many workers may run at once on one machine; None for one on every core."""
        return 1

    def checks(self) -> Iterator[Check]:
        """The steps that `regulp doctor` reports before it starts the target and runs a claim."""
        return iter(())


def source_identity(definition: object) -> dict[str, str]:
    module = inspect.getmodule(definition)
    try:
        source = inspect.getsource(module) if module else ""
    except (OSError, TypeError):
        return {}
    return {"source": hashlib.sha256(source.encode()).hexdigest()[:16]}

"""What regulp asks of a target. Only `run` is required."""

import hashlib
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits
from regulp.spec import Claim
from regulp.spec.own_kernel import OwnKernel

BATCH_SIZES = [1 << power for power in range(12, 25)]


class SetupError(Exception):
    """The target cannot start at all. The message says what to install or fix; the run exits 2."""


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
    """What was found, or what to fix."""


@dataclass(frozen=True)
class Device:
    """One chip that a target can see."""

    name: str
    cores: int
    used: bool
    """False for a device that the user left out."""
    facts: Mapping[str, str]
    """Its serial number, driver and firmware, or for each the reason why it cannot be read."""


@dataclass(frozen=True)
class Route:
    """One of the ways in which the hardware offers a claim's instruction."""

    name: str
    """Short, stable, and unique among the claim's routes. Deviations files use it."""
    tags: tuple[str, ...]
    """The families that it belongs to, such as `in-place`."""
    same_operands: tuple[int, ...] = ()
    """The positions of operands that share one register here, and so must be equal in every case."""


class PlacedResults(list[Bits]):
    """The results of a call, with the place where each register was computed."""

    def __init__(
        self,
        results: Iterable[Bits],
        device: str,
        cores: NDArray[np.integer],
        routes: NDArray[np.integer],
        strays: NDArray[np.integer],
    ) -> None:
        super().__init__(results)
        self.device = device
        self.cores = cores
        """For each register, the core that ran it."""
        self.routes = routes
        """For each register, its index into `Target.routes(claim)`."""
        self.strays = strays
        """The registers in which a lane that should be zero, or should keep its old value, does not."""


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
    builds_kernels: ClassVar[bool] = False
    """True where `run` calls the user's `claim.kernel`. On any other target such a claim is UNSUPPORTED."""

    @abstractmethod
    def run(self, claim: Claim, operands: Sequence[Bits]) -> Sequence[Bits]:
        """Returns one array for each of `claim.results`, given one for each of `claim.operands`.

        Every array is contiguous, has its field's `shape(cases)` and `format.storage` type, and covers whole
        registers: case i sits at position i % claim.cases_per_register. Operands are read-only.
        """

    def submit(self, claim: Claim, operands: Sequence[Bits]) -> Callable[[], Sequence[Bits]]:
        """Starts `run`, and returns a function that waits for its results. The default runs at once.

        At most two calls may be outstanding, and they are awaited in order. The results stay valid until
        two more calls have been submitted. Either step may raise what `run` raises.
        """
        results = self.run(claim, operands)
        return lambda: results

    def run_everywhere(self, claim: Claim, operands: Sequence[Bits], route: int) -> Iterator[PlacedResults]:
        """Runs the same registers, all on one route, on every core of every used device.

        Yields one item for each device and core. Copies with equal bytes share the very same arrays.
        A target that has `devices` must define this.
        """
        raise NotImplementedError

    def devices(self) -> Sequence[Device]:
        """After `start`: every visible device. Empty for a target whose results do not depend on a place."""
        return ()

    def routes(self, claim: Claim) -> Sequence[Route]:
        """The ways to the instruction. `run` takes those without `same_operands`. Needs no `start`."""
        return ()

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

    def kernel_identity(self, kernel: OwnKernel) -> str:
        """Return a digest of all that the user's kernel is built from, where `builds_kernels` is set."""
        return kernel.digest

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

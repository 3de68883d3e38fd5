"""What the device and the simulator share: build the kernels, and run them through a runner process."""

import json
import random
import shlex
import shutil
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import count, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from regulp.formats import Bits
from regulp.spec import Claim
from regulp.spec.own_kernel import OwnKernel
from regulp.targets.ascend import copies, images
from regulp.targets.ascend.building import Builder
from regulp.targets.ascend.kernels import Kernel, copy_kernel, digest, generator_digest, kernel_for
from regulp.targets.ascend.routes import CTRL_BITS, routes
from regulp.targets.ascend.tiling import Indices, Tiling, repeat, spread
from regulp.targets.ascend.toolkit import Compiler, cann_version, toolkit_home
from regulp.targets.channels import Bytes, Channel, Job
from regulp.targets.doctor import attempt
from regulp.targets.options import parse_seconds, parse_words
from regulp.targets.processes import ProcessGroup
from regulp.targets.protocol import (
    Check,
    PlacedResults,
    Route,
    SetupError,
    Target,
    TargetError,
    UnsupportedError,
)
from regulp.targets.runner import Call, Runner

_COPIED_REGISTERS = 2
_SERIAL_NUMBERS = 1 << 31

Split = Callable[[Bytes], tuple[Bytes, Bits]]
"""Applies `Tiling.split` to the raw output of one launch."""


def service_command(python: str, group: ProcessGroup, *arguments: str) -> list[str]:
    # Python looks for modules beside its script, and the private folder has none.
    return [python, shutil.copy(Path(__file__).with_name("service.py"), str(group.folder)), *arguments]


class KernelTarget(Target):
    """Builds and launches each claim's kernel. A subclass starts the runner, and names its devices."""

    guards_itself = True
    builds_kernels = True

    def __init__(
        self, timeout: str, start_timeout: str, flags: str, cache: str, channel: type[Channel]
    ) -> None:
        self._runner = Runner(
            self._launch,
            parse_seconds("timeout", timeout),
            parse_seconds("start-timeout", start_timeout),
            self._copy,
            channel,
        )
        self._flags = parse_words("flags", flags)
        self._cache = Path(cache).expanduser().resolve() if cache else user_cache_path("regulp") / "kernels"
        self._libraries: dict[Claim, tuple[Kernel, Path]] = {}
        self._physical_cores: dict[int, Indices] = {}
        """For each used device, the hardware's numbers of its cores, in order. They have gaps."""
        self._serials = count(random.SystemRandom().randrange(_SERIAL_NUMBERS))
        self._worker = 0
        self._latest: PlacedResults | None = None

    @abstractmethod
    def _launch(self, group: ProcessGroup) -> None: ...

    @abstractmethod
    def _device_name(self, device: int) -> str: ...

    @property
    @abstractmethod
    def _used(self) -> Sequence[int]: ...

    def checks(self) -> Iterator[Check]:
        steps = {
            "CANN toolkit": lambda: f"version {cann_version()} in {toolkit_home()}",
            "bisheng": lambda: self._builder.compiler.version,
            "build": self._copy_library,
        }
        for step, action in steps.items():
            yield (check := attempt(step, action))
            if not check.ok:
                return

    def start(self, claims: Sequence[Claim], worker: int) -> None:
        self._worker = worker
        self._copy_library()
        # A missing or wrong chip is reported before minutes of compiling.
        self._runner.start()
        kernels = []
        for claim in claims:
            with suppress(UnsupportedError):
                kernels.append(kernel_for(claim))
        self._builder.build(kernels)

    def close(self) -> None:
        self._runner.close()

    def identity(self) -> Mapping[str, str]:
        compiler = self._builder.compiler
        return {
            **{name: value for name, value in self._hello.items() if name != "devices"},
            "CANN": cann_version(),
            "compiler": compiler.version,
            "flags": shlex.join(compiler.flags),
            "CTRL": f"bits {', '.join(map(str, CTRL_BITS))} set for each route and restored",
            "kernels": digest(self._builder.toolchain, generator_digest()),
        }

    def kernel_identity(self, kernel: OwnKernel) -> str:
        headers = self._builder.included(kernel.source)
        return digest(kernel.digest, *headers) if headers else kernel.digest

    def routes(self, claim: Claim) -> Sequence[Route]:
        return routes(claim)

    def run(self, claim: Claim, operands: Sequence[Bits]) -> Sequence[Bits]:
        job, finish = self._spread(claim, operands)
        # The runner reuses its buffer, and the caller may keep these.
        return finish(self._runner.call(job).copy())

    def submit(self, claim: Claim, operands: Sequence[Bits]) -> Callable[[], Sequence[Bits]]:
        job, finish = self._spread(claim, operands)
        answer = self._runner.submit(job)
        return lambda: finish(answer())

    def run_everywhere(self, claim: Claim, operands: Sequence[Bits], route: int) -> Iterator[PlacedResults]:
        way, registers = routes(claim)[route], len(operands[0]) // claim.cases_per_register
        if not all(np.array_equal(operands[i], operands[j]) for i, j in pairwise(way.same_operands)):
            raise ValueError(f"route {way.name} of {claim.id} takes only cases with equal operands")
        taken = np.full(registers, route)
        # Only the very first output is kept from device to device, so memory stays flat on chips that vary.
        first: tuple[Bytes, tuple[list[Bits], Indices]] | None = None
        for device in self._used:
            name, whole = self._device_name(device), repeat(registers, route, self._core_count(device))
            outputs, by_core = copies.collect(
                partial(self._on_every_block, claim, device), operands, whole, name
            )
            first = first or (outputs[0], images.unpack(claim, operands, outputs[0].copy(), whole))
            unpacked = [
                first[1]
                if copies.same_bytes(first[0], output)
                else images.unpack(claim, operands, output, whole)
                for output in outputs
            ]
            for core, index in enumerate(by_core):
                results, strays = unpacked[index]
                yield PlacedResults(results, name, np.broadcast_to(core, registers), taken, strays)

    def locate(self, claim: Claim, case: int) -> Mapping[str, str]:
        assert self._latest is not None
        register = case // claim.cases_per_register
        return {
            "device": self._latest.device,
            "core": str(self._latest.cores[register]),
            "route": routes(claim)[self._latest.routes[register]].name,
        }

    def _spread(self, claim: Claim, operands: Sequence[Bits]) -> tuple[Job, Callable[[Bytes], PlacedResults]]:
        """Share the registers among the cores and routes of this worker's device."""
        device = self._used[self._worker % len(self._used)]
        ways = [route for route in routes(claim) if not route.same_operands]
        registers, least = len(operands[0]) // claim.cases_per_register, max(way.registers for way in ways)
        tiling = spread(registers, len(ways), self._core_count(device), least)
        job, split = self._claim_job(claim, operands, tiling, device)

        def finish(memory: Bytes) -> PlacedResults:
            (output,), (physical,) = split(memory)
            cores, taken = map(tiling.by_register, (self._cores(device, physical), tiling.routes))
            results, strays = images.unpack(claim, operands, output, tiling)
            self._latest = PlacedResults(results, self._device_name(device), cores, taken, strays)
            return self._latest

        return job, finish

    def _on_every_block(
        self, claim: Claim, device: int, operands: Sequence[Bits], tiling: Tiling
    ) -> Iterator[tuple[int, Bytes]]:
        job, split = self._claim_job(claim, operands, tiling, device)
        outputs, physical = split(self._runner.call(job))
        return zip(self._cores(device, physical[:, 0]).tolist(), outputs, strict=True)

    def _cores(self, device: int, physical: Bits) -> Indices:
        """Number the cores from 0, in the order of the hardware's own numbers."""
        known = self._physical_cores[device]
        if len(known) == 1:
            return np.zeros(len(physical), np.intp)
        cores = np.minimum(np.searchsorted(known, physical), len(known) - 1)
        if (known[cores] != physical).any():
            raise TargetError(
                f"a tile ran on a core that {self._device_name(device)} did not show at the start"
            )
        return cores

    @cached_property
    def _builder(self) -> Builder:
        return Builder(Compiler.find(self._flags), self._cache)

    @cached_property
    def _hello(self) -> dict[str, Any]:
        assert self._runner.description
        facts: dict[str, Any] = json.loads(self._runner.description)
        return facts

    def _core_count(self, device: int) -> int:
        return int(self._hello["devices"][device]["cores"])

    def _copy_library(self) -> Path:
        try:
            return self._builder.library(copy_kernel())
        except TargetError as error:
            raise SetupError(
                f"nothing builds for the 950; that takes CANN 9.1.0 or newer, and valid flags: {error}"
            ) from None
        except OSError as error:
            raise SetupError(
                f"kernels cannot be kept: {error}; choose a folder with --option cache=DIR"
            ) from None

    def _copy(self, call: Call) -> None:
        """Find every core and show that kernels run there, so that a broken set-up is not a FAIL."""
        size = _COPIED_REGISTERS * images.REGISTER_BYTES
        sent = np.random.default_rng(0).integers(256, size=size + images.ROUTE_BYTES, dtype=np.uint8)
        built, fill = (copy_kernel(), self._copy_library()), partial(np.copyto, src=sent)
        for device in self._used:
            tiling, seen = repeat(_COPIED_REGISTERS, 0, self._core_count(device)), set[int]()
            for _ in range(copies.MOST_LAUNCHES):
                job, split = self._job(built, tiling, device, len(sent), fill, images.REGISTER_BYTES)
                outputs, physical = split(call(job))
                if (outputs != sent[:size]).any():
                    name = self._device_name(device)
                    raise TargetError(
                        f"a kernel that only copies returned other bytes than it got, on {name}"
                    )
                seen.update(physical[:, 0].tolist())
                if len(seen) >= tiling.blocks:
                    break
            if len(seen) != tiling.blocks:
                raise copies.unreached(self._device_name(device), tiling.blocks, len(seen))
            self._physical_cores[device] = np.array(sorted(seen))

    def _claim_job(
        self, claim: Claim, operands: Sequence[Bits], tiling: Tiling, device: int
    ) -> tuple[Job, Split]:
        if claim not in self._libraries:
            kernel = kernel_for(claim)
            self._libraries[claim] = kernel, self._builder.library(kernel)
        size, fill = images.input_bytes(claim, tiling), partial(images.pack, claim, operands, tiling)
        return self._job(self._libraries[claim], tiling, device, size, fill, images.result_bytes(claim))

    def _job(
        self,
        built: tuple[Kernel, Path],
        tiling: Tiling,
        device: int,
        input_bytes: int,
        fill: Callable[[Bytes], None],
        result_bytes: int,
    ) -> tuple[Job, Split]:
        # Buffers are reused, so each launch marks its tiles with a number of its own.
        (kernel, library), serial = built, next(self._serials) % _SERIAL_NUMBERS
        size = tiling.output_bytes(result_bytes)
        arguments = tiling.blocks, tiling.tiles, tiling.tile_registers, int(tiling.everywhere), serial
        request = {
            "action": "launch",
            "claim": kernel.name,
            "device": device,
            "library": json.dumps(str(library)),
            "launcher": kernel.launcher,
            "arguments": " ".join(map(str, arguments)),
            "bytes": size,
            "poison": images.POISON,
        }

        def split(memory: Bytes) -> tuple[Bytes, Bits]:
            try:
                return tiling.split(memory, serial)
            except TargetError as cause:
                error = TargetError(
                    f"{kernel.name} on {self._device_name(device)}: {cause}{self._runner.logs()}"
                )
                self._runner.abandon(error)
                raise error from None

        return Job(request, input_bytes, fill, size), split

"""What the device and the simulator share: build the kernels, and run them through a runner process."""

import json
import shlex
import sys
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from regulp.formats import Bits
from regulp.spec import Claim
from regulp.targets.ascend import images
from regulp.targets.ascend.building import Builder
from regulp.targets.ascend.kernels import Kernel, copy_kernel, digest, generator_digest, kernel_for
from regulp.targets.ascend.routes import CTRL_BITS, routes
from regulp.targets.ascend.toolkit import Compiler, cann_version, toolkit_home
from regulp.targets.doctor import attempt
from regulp.targets.options import parse_seconds, parse_words
from regulp.targets.processes import ProcessGroup
from regulp.targets.protocol import Check, SetupError, Target, TargetError, UnsupportedError
from regulp.targets.runner import Bytes, Exchange, Runner

_COPIED_PER_CORE = 2


def service_command(group: ProcessGroup, *arguments: str) -> list[str]:
    # -P: a folder named like a module, where regulp happens to be run, must not be imported.
    return [sys.executable, "-P", "-m", "regulp.targets.ascend.service", str(group.folder), *arguments]


class KernelTarget(Target):
    guards_itself = True

    def __init__(self, timeout: str, start_timeout: str, flags: str, cache: str) -> None:
        self._start_timeout = parse_seconds("start-timeout", start_timeout)
        self._runner = Runner(
            self._launch, parse_seconds("timeout", timeout), self._start_timeout, self._copy
        )
        self._flags = parse_words("flags", flags)
        self._cache = Path(cache).expanduser().resolve() if cache else user_cache_path("regulp") / "kernels"
        self._kernels: dict[Claim, Kernel] = {}
        self._tiling = images.Tiling(0, 1, 0)
        self._tile_cores: Bits = np.zeros(0, np.uint32)

    @abstractmethod
    def _launch(self, group: ProcessGroup) -> None: ...

    @abstractmethod
    def _device_name(self) -> str: ...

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
        self._copy_library()
        # A missing or wrong chip is reported before minutes of compiling.
        self._runner.start()
        for claim in claims:
            with suppress(UnsupportedError):
                self._kernel(claim)
        self._builder.build(list(self._kernels.values()))

    def close(self) -> None:
        self._runner.close()

    def identity(self) -> Mapping[str, str]:
        compiler = self._builder.compiler
        return {
            **self._chip,
            "CANN": cann_version(),
            "compiler": compiler.version,
            "flags": shlex.join(compiler.flags),
            "CTRL": f"bits {', '.join(map(str, CTRL_BITS))} set for each route and restored",
            "kernels": digest(self._builder.toolchain, generator_digest()),
        }

    def run(self, claim: Claim, operands: Sequence[Bits]) -> Sequence[Bits]:
        kernel = self._kernel(claim)
        registers = len(operands[0]) // claim.cases_per_register
        tiling = images.Tiling.over(registers, len(routes(claim)), self._cores)
        memory = images.pack(claim, operands, tiling)
        output = self._execute(self._runner.exchange, kernel, tiling, memory, images.result_bytes(claim))
        if stray := images.stray_byte(claim, output, tiling):
            register, byte = stray
            place = {**self.locate(claim, register * claim.cases_per_register), "byte": str(byte)}
            raise TargetError(
                f"the destination holds 0x{output[register * images.REGISTER_BYTES + byte]:02X} outside the "
                f"results, where it should be zero ({'; '.join(map(': '.join, place.items()))})"
            )
        return images.unpack(claim, output, tiling)

    def locate(self, claim: Claim, case: int) -> Mapping[str, str]:
        register, ways = case // claim.cases_per_register, routes(claim)
        return {
            "device": self._device_name(),
            "core": str(self._tile_cores[register // self._tiling.tile_registers]),
            "route": str(ways[register % len(ways)]),
        }

    @cached_property
    def _builder(self) -> Builder:
        return Builder(Compiler.find(self._flags), self._cache)

    @property
    def _chip(self) -> dict[str, str]:
        facts: dict[str, str] = json.loads(self._runner.description or "{}")
        return facts

    @property
    def _cores(self) -> int:
        return int(self._chip["vector cores"])

    def _kernel(self, claim: Claim) -> Kernel:
        if claim not in self._kernels:
            self._kernels[claim] = kernel_for(claim)
        return self._kernels[claim]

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

    def _copy(self, exchange: Exchange) -> None:
        """Shows on every core that kernels run at all, lest a broken set-up be taken for a broken chip."""
        tiling = images.Tiling.over(_COPIED_PER_CORE * self._cores, 1, self._cores)
        sent = np.random.default_rng(0).integers(
            256, size=tiling.padded * images.REGISTER_BYTES, dtype=np.uint8
        )
        output = self._execute(exchange, copy_kernel(), tiling, sent, images.REGISTER_BYTES)
        if not np.array_equal(output[: len(sent)], sent):
            raise TargetError("a kernel that only copies returned other bytes than it was given")

    def _execute(
        self, exchange: Exchange, kernel: Kernel, tiling: images.Tiling, memory: Bytes, result_bytes: int
    ) -> Bytes:
        size = tiling.output_bytes(result_bytes)
        request = {
            "action": "launch",
            "library": json.dumps(str(self._builder.library(kernel))),
            "launcher": kernel.launcher,
            "cores": min(self._cores, tiling.tiles),
            "tiles": tiling.tiles,
            "registers": tiling.tile_registers,
            "bytes": size,
        }
        output = exchange(request, memory, size)
        try:
            self._tiling, self._tile_cores = tiling, tiling.cores(output)
        except TargetError as error:
            logs = self._runner.logs()
            self._runner.abandon()
            raise TargetError(f"{kernel.name} on {self._device_name()}: {error}{logs}") from None
        return output

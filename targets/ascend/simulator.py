"""`--target simulator`: the kernels on the vendor's chip model, through bare ACL calls."""

import os
import platform
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from regulp.spec import Claim, InputError
from regulp.targets.ascend.base import KernelTarget, service_command
from regulp.targets.ascend.toolkit import find_tool
from regulp.targets.channels import FileChannel
from regulp.targets.doctor import attempt
from regulp.targets.options import parse_words
from regulp.targets.processes import ProcessGroup, output_of
from regulp.targets.protocol import Check, Device, SetupError, TargetError

# Not under TMPDIR, which differs between users and between CI jobs on one machine.
_MACHINE_LOCK = "/tmp/regulp-simulator.lock"
_NO_PAUSES = {"NPUSIM_NO_DELAY": "1", "CANNSIM_NO_DELAY": "1"}
_MODES = ("cycle", "functional")
_HELP_SECONDS = 60


class Simulator(KernelTarget):
    default_profile = "smoke"
    batch_cases = 1 << 14
    caveat = (
        "These results come from one simulated core. A PASS is evidence about the chip model, "
        "the compiler and the vendor's software routines, not about silicon."
    )

    def __init__(
        self,
        command: str = "",
        soc: str = "Ascend950",
        mode: str = "cycle",
        timeout: str = "1800",
        start_timeout: str = "600",
        flags: str = "",
        cache: str = "",
        lock: str = _MACHINE_LOCK,
    ) -> None:
        super().__init__(timeout, start_timeout, flags, cache, FileChannel)
        self._command = parse_words("command", command)
        if self._command and "{app}" not in command:
            raise InputError("--option command must contain {app}, where the program to simulate goes")
        self._soc, self._mode = soc, mode.strip().lower()
        if self._mode not in _MODES:
            raise InputError(f"--option mode takes {' or '.join(_MODES)}, not {mode!r}")
        if self._command and self._mode != "cycle":
            raise InputError("--option mode is for the default wrapper; write --pv into --option command")
        self._lock = FileLock(Path(lock).expanduser(), mode=0o666, thread_local=False)

    def checks(self) -> Iterator[Check]:
        yield from super().checks()
        yield attempt("simulator", lambda: self._wrapper[0])
        yield Check("host", True, _describe_host())

    def devices(self) -> Sequence[Device]:
        return [Device(self._device_name(0), 1, True, {})]

    def start(self, claims: Sequence[Claim], worker: int) -> None:
        _ = self._wrapper
        try:
            try:
                self._lock.acquire(blocking=False)
            except Timeout:
                print(
                    f"regulp: waiting for the simulation that holds {self._lock.lock_file}", file=sys.stderr
                )
                self._lock.acquire(poll_interval=0.5)
        except OSError as error:
            raise SetupError(
                f"the simulator's lock cannot be taken: {error}; see --option lock=FILE"
            ) from None
        super().start(claims, worker)

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._lock.release(force=True)

    def identity(self) -> Mapping[str, str]:
        # The command's arguments stay out: they may hold a licence key.
        wrapper = {"simulator": Path(self._wrapper[0]).name, "soc": self._soc, "mode": self._mode}
        return {**wrapper, **super().identity()}

    @cached_property
    def _wrapper(self) -> list[str]:
        if not self._command:
            program = find_tool("npusim", "cannsim")
            return [program, "record", "-s", "{soc}", "-o", "{out}", *self._offered_flags(program), "{app}"]
        if not shutil.which(self._command[0]):
            raise SetupError(f"{self._command[0]}, of --option command, is not an executable file or on PATH")
        return self._command

    def _offered_flags(self, program: str) -> list[str]:
        """Return the flags for this wrapper. Older versions log every core, and have no functional mode."""
        try:
            _, usage = output_of([program, "record", "--help"], _HELP_SECONDS)
        except TargetError as error:
            raise SetupError(str(error)) from None
        flags = ["-n", "0"] if "--core-id" in usage else []
        if self._mode == "functional" and "--pv" not in usage:
            raise SetupError(
                f"`{program} record --help` lists no --pv, so --option mode=functional cannot work"
            )
        return [*flags, "--pv"] if self._mode == "functional" else flags

    def _launch(self, group: ProcessGroup) -> None:
        # Older wrappers take only the path of a program, without arguments.
        app, out = group.folder / "regulp-runner", group.folder / "simulation"
        service = shlex.join(service_command(sys.executable, group, "acl"))
        app.write_text(f"#!/bin/sh\nexec {service}\n", encoding="utf-8")
        app.chmod(0o700)
        out.mkdir()
        command = [
            word.replace("{soc}", self._soc).replace("{out}", str(out)).replace("{app}", str(app))
            for word in self._wrapper
        ]
        # The vendor's model writes dumps where it runs; a user's command may hold relative paths.
        group.start(command, _NO_PAUSES, cwd=None if self._command else out)

    @property
    def _used(self) -> Sequence[int]:
        return [0]

    def _device_name(self, device: int) -> str:
        return "simulator"


def _describe_host() -> str:
    gigabytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{platform.machine()}, {os.cpu_count()} cores, {gigabytes:.0f} GB. "
        "The vendor supports no Arm host, and recommends 16 cores and 32 GB"
    )

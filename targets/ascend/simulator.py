"""`--target simulator`: the kernels on the vendor's chip model, through bare ACL calls."""

import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from regulp.spec import Claim, InputError
from regulp.targets.ascend.base import KernelTarget, service_command
from regulp.targets.ascend.toolkit import find_tool
from regulp.targets.doctor import attempt
from regulp.targets.options import parse_words
from regulp.targets.processes import ProcessGroup
from regulp.targets.protocol import Check, SetupError

# Not under TMPDIR, which differs between users and between CI jobs on one machine.
_MACHINE_LOCK = "/tmp/regulp-simulator.lock"
_NO_PAUSES = {"NPUSIM_NO_DELAY": "1", "CANNSIM_NO_DELAY": "1"}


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
        timeout: str = "1800",
        start_timeout: str = "600",
        flags: str = "",
        cache: str = "",
        lock: str = _MACHINE_LOCK,
    ) -> None:
        super().__init__(timeout, start_timeout, flags, cache)
        self._command = parse_words("command", command)
        if self._command and "{app}" not in command:
            raise InputError("--option command must contain {app}, where the program to simulate goes")
        self._soc = soc
        self._lock = FileLock(Path(lock).expanduser(), mode=0o666, thread_local=False)

    def checks(self) -> Iterator[Check]:
        yield from super().checks()
        yield attempt("simulator", lambda: self._wrapper()[0])

    def start(self, claims: Sequence[Claim], worker: int) -> None:
        self._wrapper()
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
        return {"simulator": Path(self._wrapper()[0]).name, "soc": self._soc, **super().identity()}

    def _wrapper(self) -> list[str]:
        if not self._command:
            return [find_tool("npusim", "cannsim"), "record", "-s", "{soc}", "-o", "{out}", "{app}"]
        if not shutil.which(self._command[0]):
            raise SetupError(f"{self._command[0]}, of --option command, is not an executable file or on PATH")
        return self._command

    def _launch(self, group: ProcessGroup) -> None:
        # Older wrappers take only the path of a program, without arguments.
        app, out = group.folder / "regulp-runner", group.folder / "simulation"
        app.write_text(f"#!/bin/sh\nexec {shlex.join(service_command(group, 'acl'))}\n", encoding="utf-8")
        app.chmod(0o700)
        out.mkdir()
        command = [
            word.replace("{soc}", self._soc).replace("{out}", str(out)).replace("{app}", str(app))
            for word in self._wrapper()
        ]
        # The vendor's model writes dumps where it runs; a user's command may hold relative paths.
        group.start(command, _NO_PAUSES, cwd=None if self._command else out)

    def _device_name(self) -> str:
        return "simulator"

"""`--target ascend`: the kernels on a real 950, through torch_npu."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from regulp.spec import InputError
from regulp.targets.ascend.base import KernelTarget, service_command
from regulp.targets.ascend.boards import board_facts
from regulp.targets.channels import MemoryChannel
from regulp.targets.doctor import attempt
from regulp.targets.options import parse_count
from regulp.targets.processes import ProcessGroup, usable_cores
from regulp.targets.protocol import Check, Device, TargetError


class AscendDevice(KernelTarget):
    batch_cases = 1 << 20

    def __init__(
        self,
        devices: str = "",
        python: str = "",
        workers: str = "16",
        timeout: str = "120",
        start_timeout: str = "300",
        flags: str = "",
        cache: str = "",
    ) -> None:
        super().__init__(timeout, start_timeout, flags, cache, MemoryChannel)
        numbers = re.findall(r"[^,;\s]+", devices)
        if not all(number.isdecimal() and len(number) < 5 for number in numbers):
            raise InputError(f"--option devices takes device numbers such as 0,2,3, not {devices!r}")
        self._chosen = list(dict.fromkeys(map(int, numbers)))
        self._python = os.path.expanduser(python) or sys.executable  # noqa: PTH111
        self._workers = parse_count("workers", workers)

    def max_workers(self) -> int:
        return min(self._workers, usable_cores())

    def devices(self) -> Sequence[Device]:
        return self._devices

    def options_to_reach(self, place: Mapping[str, str]) -> Mapping[str, str]:
        return {"devices": place["device"].removeprefix("npu:")} if "device" in place else {}

    def checks(self) -> Iterator[Check]:
        for check in super().checks():
            yield check
        if check.ok:
            yield attempt("torch_npu and the devices", self._describe_devices)

    def _describe_devices(self) -> str:
        self._runner.start()
        return "\n".join(
            f"{device.name}: {device.cores} cores{'' if device.used else ', left out'}; "
            + "; ".join(f"{fact} {value}" for fact, value in device.facts.items())
            for device in self.devices()
        )

    @cached_property
    def _devices(self) -> list[Device]:
        boards = board_facts([device["physical"] for device in self._hello["devices"]])
        return [
            Device(self._device_name(number), self._core_count(number), number in self._used, facts)
            for number, facts in enumerate(boards)
        ]

    @property
    def _used(self) -> Sequence[int]:
        return self._chosen or range(len(self._hello["devices"]))

    def _launch(self, group: ProcessGroup) -> None:
        if not shutil.which(self._python):
            raise TargetError(f"{self._python}, of --option python, is not an executable file or on PATH")
        lock = str(self._cache / "devices.lock")
        group.start(service_command(self._python, group, "torch", lock, *map(str, self._chosen)))

    def _device_name(self, device: int) -> str:
        return f"npu:{device}"

"""`--target ascend`: the kernels on a real 950, through torch_npu."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from regulp.spec import Claim, InputError
from regulp.targets.ascend.base import KernelTarget, service_command
from regulp.targets.ascend.toolkit import toolkit_home
from regulp.targets.doctor import attempt
from regulp.targets.processes import ProcessGroup
from regulp.targets.protocol import Check
from regulp.targets.runner import Runner


class AscendDevice(KernelTarget):
    batch_cases = 1 << 20

    def __init__(
        self,
        devices: str = "",
        timeout: str = "120",
        start_timeout: str = "300",
        flags: str = "",
        cache: str = "",
    ) -> None:
        super().__init__(timeout, start_timeout, flags, cache)
        numbers = re.findall(r"[^,;\s]+", devices)
        if not all(number.isdecimal() and len(number) < 5 for number in numbers):
            raise InputError(f"--option devices takes device numbers such as 0,2,3, not {devices!r}")
        self._chosen = list(dict.fromkeys(map(int, numbers)))
        self._device = 0

    def max_workers(self) -> int:
        return len(self._devices)

    def options_to_reach(self, place: Mapping[str, str]) -> Mapping[str, str]:
        return {"devices": place["device"].removeprefix("npu:")} if "device" in place else {}

    def checks(self) -> Iterator[Check]:
        yield from super().checks()
        yield attempt("torch_npu", lambda: f"devices {', '.join(map(str, self._devices))}")

    def start(self, claims: Sequence[Claim], worker: int) -> None:
        # The first worker is spared a second import of torch, to count devices.
        self._device = self._devices[worker % len(self._devices)] if worker or self._chosen else 0
        super().start(claims, worker)

    @cached_property
    def _devices(self) -> list[int]:
        if self._chosen:
            return self._chosen
        # Without the toolkit's libraries torch_npu fails too, but less clearly.
        toolkit_home()
        census = Runner(
            lambda group: group.start(service_command(group, "count")),
            self._start_timeout,
            self._start_timeout,
        )
        try:
            census.start()
        finally:
            census.close()
        return list(range(int(census.description or 0)))

    def _launch(self, group: ProcessGroup) -> None:
        group.start(service_command(group, "torch", str(self._device)))

    def _device_name(self) -> str:
        return f"npu:{self._device}"

"""PyTorch as a target, on the CPU or on any of its devices."""

import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from regulp.formats import Bits
from regulp.spec import Claim
from regulp.targets.array_library import ArrayLibrary, is_flushing
from regulp.targets.protocol import SetupError, UnsupportedError


class TorchTarget(ArrayLibrary):
    name = "torch"

    def __init__(self, device: str = "cpu") -> None:
        self._device = device.strip().lower()
        self._on_cpu = self._device.partition(":")[0] == "cpu"
        self._threads: int | None = None
        self.caveat = (
            f"These are the results of torch's operators on {self._device}, not of Reg instructions."
        )

    def start(self, claims: Sequence[Claim], worker: int) -> None:
        try:
            import torch
        except ImportError as error:
            raise SetupError(f"the torch target needs PyTorch: pip install torch ({error})") from error
        try:
            torch.zeros(1, device=self._device).cpu()
        except Exception as error:
            cause = str(error).partition("\n")[0]
            raise SetupError(f"torch cannot use the device {self._device!r}: {cause}") from error
        self.library = torch
        # The flush mode belongs to one thread.
        self._threads = torch.get_num_threads()
        torch.set_num_threads(1)

    def close(self) -> None:
        if self._threads:
            self.library.set_num_threads(self._threads)

    def run(self, claim: Claim, operands: Sequence[Bits]) -> Sequence[Bits]:
        try:
            return super().run(claim, operands)
        except NotImplementedError as error:
            raise UnsupportedError(f"torch on {self._device}: {str(error).partition(chr(10))[0]}") from error

    def find_type(self, name: str) -> Any:
        # torch.int4 is a placeholder, without operations.
        return None if name == "int4" else getattr(self.library, name, None)

    def find_function(self, name: str) -> Any:
        if name in ("gelu", "silu"):
            return getattr(self.library.nn.functional, name)
        return self.library.round if name == "rint" else super().find_function(name)

    def load(self, codes: Bits, element_type: Any) -> Any:
        raw = self.library.from_numpy(codes.view(np.uint8).copy())
        return raw.to(self._device).view(element_type)

    def store(self, array: Any, storage: np.dtype[Any]) -> Bits:
        codes: Bits = array.cpu().contiguous().view(self.library.uint8).numpy().view(storage)
        return codes

    def convert(self, array: Any, element_type: Any) -> Any:
        return array.to(element_type)

    def multiply_add(self, a: Any, b: Any, c: Any) -> Any:
        return self.library.addcmul(c, a, b)

    @contextmanager
    def flush_mode(self) -> Iterator[None]:
        if not self._on_cpu:
            raise UnsupportedError(f"torch cannot set a flush mode on {self._device}")
        before = is_flushing()
        try:
            self.library.set_flush_denormal(True)
            yield
        finally:
            self.library.set_flush_denormal(before)

    def identity(self) -> Mapping[str, str]:
        found = {**super().identity(), "device": self._device}
        backend = getattr(self.library, self._device.partition(":")[0], None)
        if self._on_cpu:
            found["processor"] = f"{platform.machine()} {self.library.backends.cpu.get_cpu_capability()}"
        elif backend and hasattr(backend, "get_device_name"):
            found["processor"] = backend.get_device_name(self._device)
        return found

    def max_workers(self) -> int | None:
        return None if self._on_cpu else 1

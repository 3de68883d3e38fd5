"""The two ways in which the runner process puts bytes on a device, launches a kernel and reads back."""

import ctypes
from collections.abc import Callable
from ctypes import byref, c_char_p, c_int, c_int32, c_size_t, c_void_p
from types import ModuleType
from typing import Protocol

from regulp.targets.ascend.toolkit import SOURCE_ADVICE
from regulp.targets.protocol import SetupError, TargetError
from regulp.targets.runner import Bytes

Launch = Callable[[int | None, int | None, int | None], None]
"""Takes the stream and the device addresses of the output and the input."""

_CHIP_FAMILY = "Ascend950"
_MALLOC_HUGE_FIRST, _HOST_TO_DEVICE, _DEVICE_TO_HOST = 0, 1, 2


class Transport(Protocol):
    facts: dict[str, str]
    """The chip, its vector cores, and the versions on the way to it."""

    def run(self, launch: Launch, source: Bytes, poison: Bytes) -> Bytes:
        """The output, which starts as a copy of `poison`."""


def import_torch() -> ModuleType:
    """torch with its `npu` backend, and at least one device."""
    try:
        import torch
        import torch_npu  # noqa: F401
    except Exception as error:
        raise SetupError(
            f"torch_npu cannot be imported ({error}). Install torch and the torch_npu of the same version "
            f"(pip install torch-npu), and {SOURCE_ADVICE}"
        ) from None
    if not torch.npu.is_available():
        raise SetupError(
            "torch_npu finds no device. Install the Ascend driver and check `npu-smi info` and "
            "ASCEND_RT_VISIBLE_DEVICES; a container also needs /dev/davinci*"
        )
    module: ModuleType = torch
    return module


class TorchTransport:
    def __init__(self, device: int) -> None:
        torch = self._torch = import_torch()
        import torch_npu

        if device >= torch.npu.device_count():
            raise SetupError(f"there is no device {device}; torch_npu finds {torch.npu.device_count()}")
        torch.npu.set_device(device)
        self._device = f"npu:{device}"
        self.facts = {
            "chip": _a_950(torch.npu.get_device_name(device)),
            "vector cores": str(torch.npu.get_device_properties(device).vector_core_num),
            "torch": str(torch.__version__),
            "torch_npu": str(torch_npu.__version__),
        }

    def run(self, launch: Launch, source: Bytes, poison: Bytes) -> Bytes:
        torch = self._torch
        inputs, outputs = (torch.from_numpy(array).to(self._device) for array in (source, poison))
        # Reading this drains torch_npu's queue of uploads, which the kernel would otherwise overtake.
        stream = torch.npu.current_stream().npu_stream
        launch(stream, outputs.data_ptr(), inputs.data_ptr())
        torch.npu.synchronize()
        result: Bytes = outputs.cpu().numpy()
        return result


class AclTransport:
    def __init__(self) -> None:
        try:
            # By name, so that the simulator's folder on LD_LIBRARY_PATH decides which runtime is behind it.
            self._acl = ctypes.CDLL("libascendcl.so", ctypes.RTLD_GLOBAL)
        except OSError as error:
            raise SetupError(f"{error}: {SOURCE_ADVICE}") from None
        self._stream = c_void_p()
        self._call("aclInit", c_char_p())
        self._call("aclrtSetDevice", c_int32(0))
        self._call("aclrtCreateStream", byref(self._stream))
        self._acl.aclrtGetSocName.restype = c_char_p
        name = self._acl.aclrtGetSocName()
        chip = _a_950(name.decode(errors="replace")) if name else "not named by the model"
        # Simulated cores take turns, so more of them would only add start-up time.
        self.facts = {"chip": chip, "vector cores": "1"}

    def run(self, launch: Launch, source: Bytes, poison: Bytes) -> Bytes:
        inputs, outputs = self._upload(source), self._upload(poison)
        launch(self._stream.value, outputs.value, inputs.value)
        self._call("aclrtSynchronizeStream", self._stream)
        result = poison.copy()
        self._copy(c_void_p(result.ctypes.data), outputs, result.nbytes, _DEVICE_TO_HOST)
        self._call("aclrtFree", inputs)
        self._call("aclrtFree", outputs)
        return result

    def _upload(self, array: Bytes) -> c_void_p:
        address = c_void_p()
        self._call("aclrtMalloc", byref(address), c_size_t(array.nbytes), c_int(_MALLOC_HUGE_FIRST))
        self._copy(address, c_void_p(array.ctypes.data), array.nbytes, _HOST_TO_DEVICE)
        return address

    def _copy(self, destination: c_void_p, source: c_void_p, size: int, direction: int) -> None:
        self._call("aclrtMemcpy", destination, c_size_t(size), source, c_size_t(size), c_int(direction))

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._acl, name)(*arguments):
            raise TargetError(f"{name} failed with ACL error {status}")


def _a_950(chip: str) -> str:
    if not chip.startswith(_CHIP_FAMILY):
        raise SetupError(f"this is an {chip}; the precision table is that of the Ascend 950PR and 950DT")
    return chip

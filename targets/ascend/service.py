"""The runner process of the device and the simulator: it copies bytes to a chip, launches and copies back.

    service.py torch LOCK_FILE [DEVICE...]    requests come over the socket on standard input
    service.py acl                            requests come as files, beside this script

It may run in another Python than regulp's, so it keeps to the standard library of Python 3.10.
"""

import ctypes
import faulthandler
import fcntl
import json
import mmap
import os
import socket
import sys
import threading
import time
import traceback
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from ctypes import byref, c_char_p, c_int32, c_size_t, c_uint32, c_void_p
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any

_CHIP_FAMILY = "Ascend950"
_MALLOC_HUGE_FIRST, _HOST_TO_DEVICE, _DEVICE_TO_HOST, _THREAD_LEVEL = 0, 1, 2, 0
_UUID_BYTES = 16
_REQUEST_BYTES = 1 << 16
_WATCH_SECONDS = 0.5
_POLL_SECONDS = 0.002
_SOURCE_ADVICE = "source the CANN toolkit's set_env.sh"

Request = dict[str, str]


class ChipError(Exception):
    """Ends a request with this message as its reply, and no stack."""


class Chip(ABC):
    """Copies and launches through ACL. A subclass opens the devices, and provides memory and streams."""

    facts: dict[str, Any]
    """The reply to `hello`."""

    def __init__(self) -> None:
        try:
            # By name, so that the simulator's folder on LD_LIBRARY_PATH decides which runtime is behind it.
            self._acl = ctypes.CDLL("libascendcl.so", ctypes.RTLD_GLOBAL)
        except OSError as error:
            raise ChipError(f"{error}: {_SOURCE_ADVICE}") from None
        self._acl.aclGetRecentErrMsg.restype = self._acl.aclrtGetSocName.restype = c_char_p
        self._buffers: dict[tuple[int, str], tuple[int, c_void_p]] = {}

    @abstractmethod
    def _select(self, device: int) -> c_void_p:
        """Make a device the current one, and return its stream."""

    @abstractmethod
    def _allocate(self, device: int, role: str, size: int) -> c_void_p:
        """Replace the device's buffer for this role."""

    def _turn(self, device: int) -> Any:
        return nullcontext()

    def launch(self, request: Request, source: int, source_bytes: int, answer: int) -> None:
        """Run a kernel on the bytes at the host address `source`, and copy its output to `answer`."""
        device, size, poison = (int(request[key]) for key in ("device", "bytes", "poison"))
        stream = self._select(device)
        launcher = getattr(_library(json.loads(request["library"])), request["launcher"])
        inputs, outputs = self._buffer(device, "in", source_bytes), self._buffer(device, "out", size)
        self._copy(inputs, c_void_p(source), source_bytes, _HOST_TO_DEVICE)
        self._call("aclrtMemset", outputs, c_size_t(size), c_int32(poison), c_size_t(size))
        blocks, *arguments = (c_uint32(int(word)) for word in request["arguments"].split())
        with self._turn(device):
            # A launch returns no status. Reading the last error also clears it.
            self._acl.aclrtGetLastError(_THREAD_LEVEL)
            launcher(blocks, stream, outputs, inputs, *arguments)
            self._check("the launch", self._acl.aclrtGetLastError(_THREAD_LEVEL))
            self._call("aclrtSynchronizeStream", stream)
        self._copy(c_void_p(answer), outputs, size, _DEVICE_TO_HOST)

    def _buffer(self, device: int, role: str, size: int) -> c_void_p:
        if self._buffers.get((device, role), (0,))[0] < size:
            self._buffers[device, role] = size, self._allocate(device, role, size)
        return self._buffers[device, role][1]

    def _copy(self, destination: c_void_p, source: c_void_p, size: int, direction: int) -> None:
        self._call("aclrtMemcpy", destination, c_size_t(size), source, c_size_t(size), direction)

    def _call(self, name: str, *arguments: object) -> None:
        self._check(name, getattr(self._acl, name)(*arguments))

    def _check(self, step: str, status: int) -> None:
        if status:
            message = (self._acl.aclGetRecentErrMsg() or b"no message").decode(errors="replace")
            raise ChipError(f"{step} failed with ACL error {status}: {message}")


class SimulatedChip(Chip):
    def __init__(self) -> None:
        super().__init__()
        self._stream = c_void_p()
        self._call("aclInit", None)
        self._call("aclrtSetDevice", 0)
        self._call("aclrtCreateStream", byref(self._stream))
        name = self._acl.aclrtGetSocName()
        chip = _a_950(name.decode(errors="replace")) if name else "not named by the model"
        # Simulated cores take turns, so more of them would only add start-up time.
        self.facts = {"chip": chip, "devices": [{"cores": 1}]}

    def _select(self, device: int) -> c_void_p:
        return self._stream

    def _allocate(self, device: int, role: str, size: int) -> c_void_p:
        if (device, role) in self._buffers:
            self._call("aclrtFree", self._buffers[device, role][1])
        address = c_void_p()
        self._call("aclrtMalloc", byref(address), c_size_t(size), _MALLOC_HUGE_FIRST)
        return address


class TorchChip(Chip):
    """Lets torch_npu own the runtime. None of its operators runs, so nothing waits in its queue."""

    def __init__(self, lock_file: str, chosen: Sequence[int], tell: Callable[[str], None]) -> None:
        torch, torch_npu = _import_torch()
        super().__init__()
        self._torch, self._tell = torch, tell
        self._tensors: dict[tuple[int, str], Any] = {}
        visible = range(torch.npu.device_count())
        if missing := [device for device in chosen if device not in visible]:
            raise ChipError(f"there is no device {missing[0]}; torch_npu finds {len(visible)}")
        names, self._lock_bytes = set(), {}
        for device in chosen or visible:
            torch.npu.set_device(device)
            names.add(_a_950(torch.npu.get_device_name(device)))
            self._lock_bytes[device] = zlib.crc32(self._unique_name(device))
        if len(names) > 1:
            raise ChipError(f"the devices are {' and '.join(sorted(names))}; choose with --option devices=")
        self._lock: int | None = None
        with suppress(OSError):
            self._lock = os.open(lock_file, os.O_RDWR | os.O_CREAT, 0o666)
        self.facts = {
            "chip": names.pop(),
            "torch": str(torch.__version__),
            "torch_npu": str(torch_npu.__version__),
            "devices": [
                {
                    "cores": torch.npu.get_device_properties(device).vector_core_num,
                    "physical": self._physical_number(device),
                }
                for device in visible
            ],
        }

    def _select(self, device: int) -> c_void_p:
        self._torch.npu.set_device(device)
        return c_void_p(self._torch.npu.current_stream().npu_stream)

    def _allocate(self, device: int, role: str, size: int) -> c_void_p:
        self._tensors[device, role] = self._torch.empty(size, dtype=self._torch.uint8, device=f"npu:{device}")
        return c_void_p(self._tensors[device, role].data_ptr())

    @contextmanager
    def _turn(self, device: int) -> Iterator[None]:
        """Wait for this runner's turn on a device, so that each launch finds all its cores free."""
        if self._lock is None:
            yield
            return
        try:
            fcntl.lockf(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, self._lock_bytes[device])
        except OSError:
            self._tell("waiting")
            fcntl.lockf(self._lock, fcntl.LOCK_EX, 1, self._lock_bytes[device])
            self._tell("running")
        try:
            yield
        finally:
            fcntl.lockf(self._lock, fcntl.LOCK_UN, 1, self._lock_bytes[device])

    def _physical_number(self, device: int) -> int | None:
        number = c_int32()
        ask = getattr(self._acl, "aclrtGetPhyDevIdByUserDevId", None)
        return number.value if ask and not ask(device, byref(number)) else None

    def _unique_name(self, device: int) -> bytes:
        uuid = ctypes.create_string_buffer(_UUID_BYTES)
        if not self._acl.aclrtDeviceGetUuid(device, uuid):
            return uuid.raw
        return f"{socket.gethostname()} {self._physical_number(device)}".encode()


def _import_torch() -> tuple[Any, Any]:
    try:
        import torch
        import torch_npu
    except Exception as error:
        raise ChipError(
            f"{sys.executable} cannot import torch_npu ({error}). Install torch and the torch_npu of the "
            "same version (pip install torch-npu; for CANN 9.1.0 that is 2.7.1, or 2.9.0 to 2.12.0), or name "
            "a Python that has them with --option python=FILE. torch_npu needs CANN's ops package "
            f"(Ascend-cann-950-ops) beside the toolkit, and that you {_SOURCE_ADVICE}"
        ) from None
    if not torch.npu.is_available():
        raise ChipError(
            "torch_npu finds no device. Install the Ascend driver and check `npu-smi info` and "
            "ASCEND_RT_VISIBLE_DEVICES; a container also needs /dev/davinci*"
        )
    return torch, torch_npu


def _a_950(chip: str) -> str:
    if not chip.startswith(_CHIP_FAMILY):
        raise ChipError(f"this is an {chip}; the precision table is that of the Ascend 950PR and 950DT")
    return chip


@cache
def _library(path: str) -> ctypes.CDLL:
    return ctypes.CDLL(path)


def _address(buffer: mmap.mmap | bytearray) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(buffer))


def serve_socket(lock_file: str, *devices: str) -> None:
    """Answer the requests on standard input. The data stays in buffers that regulp shares."""
    link, slots = socket.socket(fileno=0), dict[str, mmap.mmap]()

    def reply(line: str) -> None:
        link.send(line.encode(errors="replace"))

    while True:
        message, descriptors, _, _ = socket.recv_fds(link, _REQUEST_BYTES, 1)
        if not message or (request := _parsed(message))["action"] == "stop":
            return
        with _replying_to_errors(reply):
            if request["action"] == "hello":
                chip = TorchChip(lock_file, list(map(int, devices)), reply)
                reply(f"ok {json.dumps(chip.facts)}\n")
                continue
            for descriptor in descriptors:
                slots[request["slot"]] = mmap.mmap(descriptor, 0)
                os.close(descriptor)
            start = _address(slots[request["slot"]])
            chip.launch(request, start, int(request["input"]), start + int(request["answer"]))
            reply("ok\n")


def serve_files(folder: Path) -> None:
    """Answer the requests in a folder, as a simulator's wrapper passes on no socket and may run elsewhere."""
    for file in (folder / f"{number}.request" for number in count()):
        while not file.exists():
            time.sleep(_POLL_SECONDS)
        if (request := _parsed(file.read_bytes()))["action"] == "stop":
            return
        reply = partial(file.with_suffix(".done").write_text, encoding="utf-8", errors="replace")
        with _replying_to_errors(reply):
            if request["action"] == "hello":
                chip = SimulatedChip()
                reply(f"ok {json.dumps(chip.facts)}\n")
                continue
            source, answer = bytearray(file.with_suffix(".in").read_bytes()), bytearray(int(request["bytes"]))
            chip.launch(request, _address(source), len(source), _address(answer))
            file.with_suffix(".out").write_bytes(answer)
            reply("ok\n")


def _parsed(message: bytes) -> Request:
    return dict(line.split(" ", 1) for line in message.decode().splitlines())


@contextmanager
def _replying_to_errors(reply: Callable[[str], object]) -> Iterator[None]:
    """Answer with one line for any error in the block. An unforeseen one also leaves its stack in the log."""
    try:
        yield
    except Exception as error:
        cause = str(error)
        if not isinstance(error, ChipError):
            traceback.print_exc()
            cause = f"{type(error).__name__}: {cause}"
        reply(" ".join(["error", *cause.split()]) + "\n")


def _leave_with(folder: Path) -> None:
    """Exit once the folder is gone, as a wrapper may move this process out of the group that regulp ends."""
    while folder.exists():
        time.sleep(_WATCH_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    faulthandler.enable()
    threading.Thread(target=_leave_with, args=[Path(__file__).parent], daemon=True).start()
    if sys.argv[1] == "torch":
        serve_socket(*sys.argv[2:])
    else:
        serve_files(Path(__file__).parent)
    # The vendor's model can crash or spin in its teardown, so there is none.
    os._exit(0)

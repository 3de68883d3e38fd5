"""A stand-in for torch_npu, over the stand-in ACL library.

Uploads wait in a queue until `npu_stream` is read, so a launch with an older handle overtakes them.
"""

import ctypes
from ctypes import byref, c_size_t, c_uint32, c_void_p
from types import SimpleNamespace

import numpy as np
import torch

__version__ = "stand-in"
VECTOR_CORES = 4

_acl = ctypes.CDLL("libascendcl.so")
_acl.aclrtGetSocName.restype = ctypes.c_char_p
_stream = c_void_p()
_uploads = []
_current = None


def _call(name, *arguments):
    if status := getattr(_acl, name)(*arguments):
        raise RuntimeError(f"NPU function error: {name}, error code is {status}")


def _copy(destination, source, size, kind):
    _call("aclrtMemcpy", c_void_p(destination), c_size_t(size), c_void_p(source), c_size_t(size), kind)


def _drain():
    while _uploads:
        tensor, array = _uploads.pop()
        _copy(tensor.data_ptr(), array.ctypes.data, array.nbytes, 1)


class _DeviceTensor:
    def __init__(self, array, device):
        self._size, self._address = array.nbytes, c_void_p()
        if device != _current:
            raise RuntimeError(f"a tensor for device {device}, while the current device is {_current}")
        _call("aclrtMalloc", byref(self._address), c_size_t(self._size), 0)
        _uploads.append((self, array))

    def __del__(self):
        _acl.aclrtFree(self._address)

    def data_ptr(self):
        return self._address.value

    def cpu(self):
        array = np.empty(self._size, np.uint8)
        _copy(array.ctypes.data, self.data_ptr(), self._size, 2)
        return torch.Tensor(array)


class _Stream:
    @property
    def npu_stream(self):
        _drain()
        return _stream.value


def _device_count():
    count = c_uint32()
    _call("aclrtGetDeviceCount", byref(count))
    return count.value


def _set_device(device):
    global _current
    _call("aclrtSetDevice", device)
    _call("aclrtCreateStream", byref(_stream))
    _current = device


def _synchronize():
    _call("aclrtSynchronizeStream", _stream)
    _drain()


_call("aclInit", None)
torch.backends["npu"] = _DeviceTensor
torch.npu = SimpleNamespace(
    is_available=lambda: _device_count() > 0,
    device_count=_device_count,
    set_device=_set_device,
    get_device_name=lambda _: _acl.aclrtGetSocName().decode(),
    get_device_properties=lambda _: SimpleNamespace(vector_core_num=VECTOR_CORES),
    current_stream=_Stream,
    synchronize=_synchronize,
)

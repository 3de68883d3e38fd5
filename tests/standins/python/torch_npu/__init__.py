"""A stand-in for torch_npu, over the stand-in ACL library."""

import ctypes
from ctypes import byref, c_int64, c_size_t, c_uint32, c_void_p
from types import SimpleNamespace

import torch

__version__ = "stand-in"
_VECTOR_CORE_NUM = 201

_acl = ctypes.CDLL("libascendcl.so")
_acl.aclrtGetSocName.restype = ctypes.c_char_p
_streams = {}
_current = None


def _call(name, *arguments):
    if status := getattr(_acl, name)(*arguments):
        raise RuntimeError(f"NPU function error: {name}, error code is {status}")


class _DeviceTensor:
    def __init__(self, size, device):
        self._address = c_void_p()
        if device != _current:
            raise RuntimeError(f"a tensor for device {device}, while the current device is {_current}")
        _call("aclrtMalloc", byref(self._address), c_size_t(size), 0)

    def __del__(self):
        _acl.aclrtFree(self._address)

    def data_ptr(self):
        return self._address.value


def _device_count():
    count = c_uint32()
    _call("aclrtGetDeviceCount", byref(count))
    return count.value


def _properties(device):
    cores = c_int64()
    _call("aclrtGetDeviceInfo", device, _VECTOR_CORE_NUM, byref(cores))
    return SimpleNamespace(vector_core_num=cores.value)


def _set_device(device):
    global _current
    _call("aclrtSetDevice", device)
    if device not in _streams:
        _call("aclrtCreateStream", byref(_streams.setdefault(device, c_void_p())))
    _current = device


_call("aclInit", None)
torch.backends["npu"] = _DeviceTensor
torch.npu = SimpleNamespace(
    is_available=lambda: _device_count() > 0,
    device_count=_device_count,
    set_device=_set_device,
    get_device_name=lambda _: _acl.aclrtGetSocName().decode(),
    get_device_properties=_properties,
    current_stream=lambda: SimpleNamespace(npu_stream=_streams[_current].value),
)

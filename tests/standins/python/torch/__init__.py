"""As much of torch as it takes to move bytes. Importing torch_npu adds the `npu` backend."""

__version__ = "stand-in"
backends = {}


class Tensor:
    def __init__(self, array):
        self._array = array

    def to(self, device):
        kind, _, index = device.partition(":")
        return backends[kind](self._array, int(index or 0))

    def numpy(self):
        return self._array


def from_numpy(array):
    if not (array.dtype == "uint8" and array.flags.c_contiguous and array.flags.writeable):
        raise TypeError("the stand-in takes only contiguous, writable bytes")
    return Tensor(array)
